"""What HLSL's built-in functions and resource methods yield, and how uniform that is."""

from hlsl_linalg.flow.graph.terms import GROUP, THREAD, WAVE, PathCondition, ScalarValue, Symbol, Term, Value
from hlsl_linalg.flow.interpreter.aggregates import is_followed, leaves_of, part_count, part_type, scalar_of
from hlsl_linalg.flow.interpreter.machine import Machine
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.spec.types import BOOL, VOID, NumericMatrix, Scalar, Type


def call_intrinsic(machine: Machine, node: tree.Intrinsic) -> Value:
    name, builtin = node.name, node.builtin
    if builtin.atomic:
        return _atomic(machine, node)
    resource = None if node.receiver is None else machine.leaf(node.receiver)
    values = tuple([machine.evaluate(each) for at, each in enumerate(node.arguments) if at not in node.outputs])
    for position in node.outputs:
        inputs = leaves_of(values) if resource is None else (resource, *leaves_of(values))
        output = node.arguments[position]
        _give(machine, node, output, machine.builder.unknown((name, position), "", inputs, scalar_of(output.type)))
    if node.receiver is not None and resource is not None:
        if builtin.memory == "write":
            machine.change_memory(resource)
        if node.type is VOID:
            return 0
        return machine.read_resource(resource, node.receiver.type, f".{name}()", leaves_of(values), node.type)
    if node.type is VOID:
        _barrier(machine, node, values)
        return 0
    if builtin.by_component:
        return _by_component(machine, node, values, node.arguments[-1].type, node.type)
    if builtin.uniformity != "arguments":
        return _across_lanes(machine, node, values)
    if name == "NonUniformResourceIndex":
        return values[0]
    reduced = _reduce(machine, node, values) if name in ("all", "any", "dot", "mul") else None
    if reduced is not None:
        return reduced
    if not values:
        return machine.builder.unknown(name, f"{name}()", (), scalar_of(node.type))
    return machine.builder.derived(name, leaves_of(values), scalar_of(node.type))


def _give(machine: Machine, node: tree.Intrinsic, output: tree.Expression, value: Value) -> None:
    place = machine.place(output)
    if place is not None:
        machine.assign(place, value, output, node)


def _atomic(machine: Machine, node: tree.Intrinsic) -> Value:
    inputs = [each for at, each in enumerate(node.arguments) if at not in node.outputs]
    if node.receiver is not None:
        machine.change_memory(machine.leaf(node.receiver))
    elif inputs:
        target = inputs.pop(0)
        place = machine.place(target)
        if place is not None:
            machine.load(place, target)
            machine.assign(place, machine.opaque(target.type), target, None)
    for argument in inputs:
        machine.evaluate(argument)
    type = node.arguments[node.outputs[0]].type if node.outputs else node.type
    ticket = machine.builder.unknown(
        object(), f"{node.name}()", (), scalar_of(type), THREAD, is_volatile=True, loop=machine.path.loop
    )
    ticket.site = node
    for position in node.outputs:
        _give(machine, node, node.arguments[position], ticket)
    return ticket


def _barrier(machine: Machine, node: tree.Intrinsic, values: tuple[Value, ...]) -> None:
    barrier = node.barrier(values)
    if barrier is not None and barrier.groupshared:
        machine.pass_barrier(barrier.syncs)
    if barrier is not None and not (barrier.groupshared and barrier.syncs):
        machine.facts.weak_barriers.append((len(machine.facts.shared_accesses), node))


def _by_component(machine: Machine, node: tree.Intrinsic, values: tuple[Value, ...], source: Type, type: Type) -> Value:
    aggregates = machine.aggregates
    if not part_count(type):
        return _component(machine, node, leaves_of(values), scalar_of(source), scalar_of(type))
    if not aggregates.is_worth_splitting(values, type):
        return machine.builder.derived(node.name, leaves_of(values))
    results = []
    for at in range(part_count(type)):
        parts = tuple([aggregates.part(value, node.arguments[i].type, at) for i, value in enumerate(values)])
        results.append(_by_component(machine, node, parts, source, part_type(type, at)))
    return tuple(results)


def _component(
    machine: Machine, node: tree.Intrinsic, values: tuple[ScalarValue, ...], source: Scalar, type: Scalar
) -> ScalarValue:
    builder, name = machine.builder, node.name
    if node.builtin.fold is None:
        return builder.derived(name, values, type)
    if len(values) == 3:
        first, second, third = values
        if name == "select":
            return builder.choice(first, second, third, type, PathCondition(None, first, node.arguments[0], True))
        if name == "mad":
            return builder.binary("+", builder.binary("*", first, second, type), third, type)
        if name == "clamp":
            return builder.function("min", (builder.function("max", (first, second), type, type), third), type, type)
    if name in ("and", "or"):
        return builder.both(*values) if name == "and" else builder.either(*values)
    if name in ("asuint", "asint") and not source.is_float:
        return builder.cast(values[0], source, type)
    return builder.function(name, values, source, type)


def _reduce(machine: Machine, node: tree.Intrinsic, values: tuple[Value, ...]) -> Value | None:
    builder, aggregates, element = machine.builder, machine.aggregates, scalar_of(node.type)
    types = [argument.type for argument in node.arguments]
    if node.name == "mul" and not all(part_count(type) for type in types):
        left, right = [aggregates.convert(value, types[at], node.type) for at, value in enumerate(values)]
        return aggregates.binary("*", left, right, node.type)
    if not values or any(part_count(type) and not aggregates.is_worth_splitting(values, type) for type in types):
        return None
    flat = [
        [builder.cast(leaf, scalar, element) for leaf, scalar in aggregates.flatten([value], [type], leaf_count(type))]
        for value, type in zip(values, types, strict=True)
    ]
    if node.name in ("all", "any"):
        total: ScalarValue = int(node.name == "all")
        for part in flat[0]:
            total = builder.both(total, part) if node.name == "all" else builder.either(total, part)
        return total
    depth = types[0].columns if isinstance(types[0], NumericMatrix) else len(flat[0])
    width = types[-1].columns if isinstance(types[-1], NumericMatrix) else 1
    sums: list[Value] = []
    for row in range(0, len(flat[0]), depth):
        for column in range(width):
            total = 0
            for left, right in zip(flat[0][row : row + depth], flat[-1][column::width], strict=False):
                total = builder.binary("+", total, builder.binary("*", left, right, element), element)
            sums.append(total)
    return aggregates.construct(sums, [element] * len(sums), node.type)


def _across_lanes(machine: Machine, node: tree.Intrinsic, values: tuple[Value, ...]) -> Value:
    name, group = node.name, machine.group
    if name == "WaveGetLaneCount":
        return group.size
    if name == "WaveGetLaneIndex":
        return group.lane
    if name == "GetGroupWaveIndex" and group.threads:
        return group.wave
    if name == "GetGroupWaveCount" and group.threads:
        return group.wave_count()
    if node.builtin.uniformity == "one_lane":
        return _from_one_lane(machine, node, values[0], leaves_of(values[1:]), node.type)
    level = {"thread": THREAD, "wave": WAVE}.get(node.builtin.uniformity, GROUP)
    term = _lane_result(machine, node, leaves_of(values), level, node.type)
    term.reduced = len(term.operands)
    return term


def _from_one_lane(
    machine: Machine, node: tree.Intrinsic, value: Value, lane: tuple[ScalarValue, ...], type: Type
) -> Value:
    if isinstance(value, tuple) and is_followed(type):
        return tuple([_from_one_lane(machine, node, part, lane, part_type(type, at)) for at, part in enumerate(value)])
    operand = machine.aggregates.whole(value)
    term = _lane_result(machine, node, (operand, *lane), GROUP, type)
    term.lane_value, term.reduced = None if part_count(type) else operand, 1
    return term


def _lane_result(
    machine: Machine, node: tree.Intrinsic, inputs: tuple[ScalarValue, ...], level: int, type: Type
) -> Symbol:
    # Which lanes take part may change from one iteration to the next.
    label, loop = f"{node.name}()", machine.path.loop
    term = machine.builder.unknown(label, label, inputs, scalar_of(type), level, is_volatile=True, loop=loop)
    term.site, term.changes_in = term.site or node, Term(BOOL, 0, None, inputs).loop
    return term
