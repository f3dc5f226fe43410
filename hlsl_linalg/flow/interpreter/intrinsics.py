"""What HLSL's built-in functions and resource methods yield, and how uniform that is."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hlsl_linalg.flow.facts import AccessKind, Buffer
from hlsl_linalg.flow.graph.terms import GROUP, THREAD, WAVE, PathCondition, ScalarValue, Symbol, Term, Value, leaves_of
from hlsl_linalg.flow.interpreter.memory import Step, is_buffer
from hlsl_linalg.flow.interpreter.shapes import is_followed, part_count, part_type, scalar_of
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.spec.types import BOOL, VOID, NumericMatrix, Resource, Scalar, Type

if TYPE_CHECKING:
    from hlsl_linalg.flow.interpreter.entry import Interpreter


def call_intrinsic(interpreter: Interpreter, node: tree.Intrinsic) -> Value:
    name, builtin, expressions = node.name, node.builtin, interpreter.expressions
    if builtin.atomic:
        return _atomic(interpreter, node)
    handle = None if node.receiver is None else expressions.scalar(node.receiver)
    values: tuple[Value, ...] = ()
    for at, argument in enumerate(node.arguments):
        if at not in node.outputs:
            values += (expressions.evaluate(argument),)
    for position in node.outputs:
        inputs = leaves_of(values) if handle is None else (handle, *leaves_of(values))
        output = node.arguments[position]
        value = interpreter.state.builder.unknown((name, position), "", inputs, scalar_of(output.type))
        _give(interpreter, node, output, value)
    if handle is not None:
        return _method(interpreter, node, handle, values)
    if builtin.lanes:
        interpreter.memory.converge(node)
    if node.type is VOID:
        barrier = node.barrier(values)
        if barrier is not None:
            interpreter.memory.barrier(node, barrier.groupshared, barrier.device, barrier.syncs)
        return 0
    if builtin.by_component:
        return _by_component(interpreter, node, values, node.arguments[-1].type, node.type)
    if builtin.uniformity != "arguments":
        return _across_lanes(interpreter, node, values)
    if name == "NonUniformResourceIndex":
        return values[0]
    reduced = _reduce(interpreter, node, values) if name in ("all", "any", "dot", "mul") else None
    if reduced is not None:
        return reduced
    if not values:
        return interpreter.state.builder.unknown(name, f"{name}()", (), scalar_of(node.type))
    return interpreter.state.builder.derived(name, leaves_of(values), scalar_of(node.type))


def _give(interpreter: Interpreter, node: tree.Intrinsic, output: tree.Expression, value: Value) -> None:
    lvalue = interpreter.lvalues.resolve(output)
    if lvalue is not None:
        interpreter.lvalues.assign(lvalue, value, output, node)


def _method(interpreter: Interpreter, node: tree.Intrinsic, handle: ScalarValue, values: tuple[Value, ...]) -> Value:
    assert node.receiver is not None
    if node.builtin.resets_receiver:
        _give(interpreter, node, node.receiver, interpreter.state.builder.derived(node.name, leaves_of(values)))
    if node.type is VOID:
        if node.builtin.memory == "write" and not _record(interpreter, "write", node, handle, values, values[-1]):
            interpreter.memory.change(handle)
            interpreter.facts.handed_on += values
        return 0
    label = f".{node.name}()"
    value = interpreter.memory.read_resource(handle, node.receiver.type, label, leaves_of(values), node.type)
    if node.builtin.memory == "read":
        _record(interpreter, "read", node, handle, values, value)
    return value


def _record(
    interpreter: Interpreter,
    kind: AccessKind,
    node: tree.Intrinsic,
    handle: ScalarValue,
    values: tuple[Value, ...],
    value: Value,
) -> bool:
    """Record the access that a method makes, if it is a buffer's and is told where."""
    receiver = node.receiver
    if receiver is None or not isinstance(receiver.type, Resource) or not is_buffer(receiver.type) or not values:
        return False
    buffer, address = Buffer(handle, receiver.type, receiver), interpreter.state.aggregates.whole(values[0])
    if receiver.type.family == "raw":
        type = node.type if kind == "read" else node.arguments[1].type
        interpreter.memory.access_bytes(kind, buffer, address, type, node, value)
    elif kind == "read":
        interpreter.memory.access(kind, buffer, (Step(receiver.type, address),), node, value)
    return receiver.type.family == "raw" or kind == "read"


def _atomic(interpreter: Interpreter, node: tree.Intrinsic) -> Value:
    state, lvalues = interpreter.state, interpreter.lvalues
    inputs = [each for at, each in enumerate(node.arguments) if at not in node.outputs]
    handle = None if node.receiver is None else interpreter.expressions.scalar(node.receiver)
    destination = lvalues.resolve(inputs.pop(0)) if handle is None and inputs else None
    values = tuple([interpreter.expressions.evaluate(each) for each in inputs])
    if destination is not None and destination.is_memory:
        interpreter.memory.access("atomic", destination.root, destination.steps, node, values)
    elif destination is not None:
        lvalues.assign(destination, state.opaque(node.arguments[0].type), node.arguments[0], None)
    elif handle is not None and not _record(interpreter, "atomic", node, handle, values, values[1:]):
        interpreter.memory.change(handle)
        interpreter.facts.handed_on += values
    type = node.arguments[node.outputs[0]].type if node.outputs else node.type
    ticket = state.builder.unknown(
        object(), f"{node.name}()", (), scalar_of(type), THREAD, is_volatile=True, loop=state.path.loop
    )
    ticket.site = node
    for position in node.outputs:
        _give(interpreter, node, node.arguments[position], ticket)
    return ticket


def _by_component(
    interpreter: Interpreter, node: tree.Intrinsic, values: tuple[Value, ...], source: Type, type: Type
) -> Value:
    aggregates = interpreter.state.aggregates
    if not part_count(type):
        return _component(interpreter, node, leaves_of(values), scalar_of(source), scalar_of(type))
    if not aggregates.is_worth_splitting(values, type):
        return interpreter.state.builder.derived(node.name, leaves_of(values))
    results = []
    for at in range(part_count(type)):
        parts = tuple([aggregates.part(value, node.arguments[i].type, at) for i, value in enumerate(values)])
        results.append(_by_component(interpreter, node, parts, source, part_type(type, at)))
    return tuple(results)


def _component(
    interpreter: Interpreter, node: tree.Intrinsic, values: tuple[ScalarValue, ...], source: Scalar, type: Scalar
) -> ScalarValue:
    builder, name = interpreter.state.builder, node.name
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


def _reduce(interpreter: Interpreter, node: tree.Intrinsic, values: tuple[Value, ...]) -> Value | None:
    builder, aggregates, element = interpreter.state.builder, interpreter.state.aggregates, scalar_of(node.type)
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


def _across_lanes(interpreter: Interpreter, node: tree.Intrinsic, values: tuple[Value, ...]) -> Value:
    name, group = node.name, interpreter.facts.analyses.group
    interpreter.facts.asks_about_waves = True
    if name == "WaveGetLaneCount":
        return group.size
    if name == "WaveGetLaneIndex":
        return group.lane
    if name == "GetGroupWaveIndex" and group.threads:
        return group.wave
    if name == "GetGroupWaveCount" and group.threads:
        return group.wave_count()
    if node.builtin.uniformity == "one_lane":
        return _from_one_lane(interpreter, node, values[0], leaves_of(values[1:]), node.type)
    level = {"thread": THREAD, "wave": WAVE}.get(node.builtin.uniformity, GROUP)
    term = _lane_result(interpreter, node, leaves_of(values), level, node.type)
    term.reduced = len(term.operands)
    return term


def _from_one_lane(
    interpreter: Interpreter, node: tree.Intrinsic, value: Value, lane: tuple[ScalarValue, ...], type: Type
) -> Value:
    if isinstance(value, tuple) and is_followed(type):
        return tuple(
            [_from_one_lane(interpreter, node, part, lane, part_type(type, at)) for at, part in enumerate(value)]
        )
    operand = interpreter.state.aggregates.whole(value)
    term = _lane_result(interpreter, node, (operand, *lane), GROUP, type)
    term.lane_value, term.reduced = None if part_count(type) else operand, 1
    return term


def _lane_result(
    interpreter: Interpreter, node: tree.Intrinsic, inputs: tuple[ScalarValue, ...], level: int, type: Type
) -> Symbol:
    # Which lanes take part may change from one iteration to the next.
    label, loop = f"{node.name}()", interpreter.state.path.loop
    term = interpreter.state.builder.unknown(label, label, inputs, scalar_of(type), level, is_volatile=True, loop=loop)
    term.site, term.changes_in = term.site or node, Term(BOOL, 0, None, inputs).loop
    return term
