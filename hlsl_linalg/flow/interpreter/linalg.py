"""Records each linalg call, and gives its result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.facts import AccessKind, Buffer, CallFacts, MatrixOperand
from hlsl_linalg.flow.graph.terms import THREAD, Origin, ScalarValue, Value, leaves_of
from hlsl_linalg.flow.interpreter.shapes import scalar_of
from hlsl_linalg.flow.interpreter.state import State
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.walk import assigned_by
from hlsl_linalg.spec.resolution import Role
from hlsl_linalg.spec.types import SCOPE_THREAD, UINT, USE_B, VOID, Matrix, Resource, VectorRef

if TYPE_CHECKING:
    from hlsl_linalg.flow.interpreter.entry import Interpreter

_KINDS: Final[dict[str, AccessKind]] = {"load": "read", "store": "write", "accumulate": "atomic"}
_NUMBERS: Final = frozenset(("offset", "stride", "layout", "align", "index"))


def call_linalg(interpreter: Interpreter, node: tree.LinalgCall) -> Value:
    match, state, expressions, memory = node.match, interpreter.state, interpreter.expressions, interpreter.memory
    owner, matrices = None, []
    is_in_place = match.mutates_owner and bool(assigned_by(node))
    if node.receiver is not None:
        if is_in_place and tree.root_variable(node.receiver):
            owner = interpreter.lvalues.resolve(node.receiver)
        value = interpreter.lvalues.load(owner, node.receiver) if owner else expressions.evaluate(node.receiver)
        matrices.append(MatrixOperand(node.receiver, state.aggregates.whole(value)))
    arguments: dict[Role, ScalarValue] = {}
    array = buffer = None
    bias: tuple[ScalarValue, ...] = ()
    data: tuple[Value, ...] = ()
    for at, role in enumerate(match.roles):
        argument = node.arguments[at]
        if role in _NUMBERS:
            arguments[role] = argument.value if type(argument) is tree.Constant else expressions.scalar(argument)
        elif role == "matrix":
            matrices.append(MatrixOperand(argument, expressions.scalar(argument)))
        elif role == "memory" and isinstance(argument.type, Resource):
            arguments[role] = expressions.scalar(argument)
            buffer = Buffer(arguments[role], argument.type, argument)
        elif role == "memory":
            array = interpreter.lvalues.resolve(argument)
        elif isinstance(argument.type, VectorRef):
            bias = leaves_of(state.aggregates.parts(expressions.evaluate(argument), argument.type))
        else:
            data += (expressions.evaluate(argument),)
    arguments.update(match.fixed)
    if match.operation.is_static:
        matrices = []
    clock = len(interpreter.facts.assignment_log)
    facts = CallFacts(node, state.callers, {}, state.path, arguments, matrices, state.is_trusted, clock, None, bias)
    facts.data = data
    interpreter.facts.calls.append(facts)
    if match.access is not None and buffer is not None:
        memory.access_bytes(_KINDS[match.access.kind], buffer, 0, VOID, node).call = facts
    elif match.access is not None and array is not None and array.is_groupshared:
        facts.shared = memory.access(_KINDS[match.access.kind], array.root, array.steps, node)
        facts.shared.call = facts
    if match.scope != SCOPE_THREAD:
        memory.converge(node)
    facts.result = _result(state, facts, is_in_place)
    if owner and node.receiver:
        interpreter.lvalues.assign(owner, facts.result, node.receiver, node)
    return facts.result if node.type is not VOID else 0


def _result(state: State, facts: CallFacts, is_in_place: bool) -> Value:
    node, builder = facts.call, state.builder
    match = node.match
    if isinstance(node.type, Matrix):
        origin = Origin(node)
        origin.layout = facts.arguments.get("layout")
        return origin
    if node.type is VOID:
        return Origin(node) if is_in_place else 0
    label = f"{match.name}()"
    if match.owner is None or not match.operation.may_diverge:
        # Only `AccumulatorLayout` has no arguments. What the others compute is per thread as far as we know.
        if not node.arguments:
            use = builder.unknown(label, label, (), scalar_of(node.type))
            use.high = USE_B
            return use
        term = builder.unknown(object(), label, (), UINT, THREAD, is_volatile=True, loop=state.path.loop)
        term.site = node
        return term
    index = (facts.arguments["index"],) if "index" in facts.arguments else ()
    shape = match.owner.rows, match.owner.columns
    limits = {"Length": [shape[0] * shape[1]], "GetCoordinate": [shape[0] - 1, shape[1] - 1]}.get(match.name)
    parts: list[Value] = []
    for axis in range(len(limits) if limits else 1):
        key = (match, axis) if limits else object()
        loop = None if limits else state.path.loop
        term = builder.unknown(key, label, index, scalar_of(node.type), THREAD, is_volatile=True, loop=loop)
        term.high, term.site = limits[axis] if limits else None, term.site or node
        parts.append(term)
    return parts[0] if len(parts) == 1 else tuple(parts)
