"""Compiles a linalg call. The model says which DXIL operation it is, and what each argument is for."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Final

from hlsl_linalg.execute.closures.addresses import address
from hlsl_linalg.execute.linalg import matrices, transfers, vectors
from hlsl_linalg.execute.linalg.invocation import Invocation
from hlsl_linalg.execute.machine import Closure, Machine
from hlsl_linalg.execute.refusal import unsupported
from hlsl_linalg.execute.values.taint import Value
from hlsl_linalg.ir import tree
from hlsl_linalg.spec.resolution import Role
from hlsl_linalg.spec.types import SCOPE_WAVE

if TYPE_CHECKING:
    from hlsl_linalg.execute.closures.compiler import Compiler

OPERATIONS: Final[dict[str, Callable[[Invocation], Value]]] = {
    "FillMatrix": matrices.fill,
    "CopyConvertMatrix": matrices.cast,
    "MatrixMultiply": matrices.multiply,
    "MatrixMultiplyAccumulate": matrices.multiply,
    "MatrixAccumulate": matrices.add,
    "MatrixQueryAccumulatorLayout": matrices.accumulator_layout,
    "MatrixLength": matrices.length,
    "MatrixGetCoordinate": matrices.coordinate,
    "MatrixGetElement": matrices.get,
    "MatrixSetElement": matrices.set_element,
    "MatrixLoadFromDescriptor": transfers.load,
    "MatrixLoadFromMemory": transfers.load,
    "MatrixStoreToDescriptor": transfers.store,
    "MatrixStoreToMemory": transfers.store,
    "MatrixAccumulateToDescriptor": transfers.accumulate,
    "MatrixAccumulateToMemory": transfers.accumulate,
    "VectorAccumulateToDescriptor": transfers.accumulate_vector,
    "MatVecMul": vectors.multiply,
    "MatVecMulAdd": vectors.multiply,
    "MatrixOuterProduct": vectors.outer_product,
    "Convert": vectors.convert,
}
_ADDRESSES: Final = ("offset", "stride", "layout", "align", "index")


def _argument(compiler: Compiler, node: tree.LinalgCall, role: Role, argument: tree.Expression) -> Closure:
    if role == "memory" and node.match.access and node.match.access.groupshared:
        return address(compiler, argument).targets
    return compiler.decisive(argument, "an address") if role in _ADDRESSES else compiler.value(argument)


def _agreed(call: Invocation) -> list[tuple[str, Any]]:
    found = [("the matrix", call.this.identity)] if call.this else []
    for role, value in zip(call.match.roles, call.values, strict=True):
        if role == "matrix":
            found.append(("the matrix", value.identity))
        elif role != "value":
            found.append(("the buffer" if role == "memory" else f"the {role}", value))
    return found


def linalg_call(compiler: Compiler, node: tree.LinalgCall) -> Closure:
    match, native_16bit = node.match, compiler.native_16bit
    operation = OPERATIONS.get(match.calls[-1].operation) if match.calls else vectors.label
    if operation is None:
        raise unsupported(f"`{match.name}`", node)
    arguments = [_argument(compiler, node, *each) for each in zip(match.roles, node.arguments, strict=True)]
    receiver = compiler.reference(node.receiver) if node.receiver and not match.operation.is_static else None
    knows_mapping = match.operation.may_diverge or operation is matrices.accumulator_layout
    knows_waves = match.scope == SCOPE_WAVE or match.operation.may_diverge

    def evaluate(machine: Machine) -> Value:
        place, values = receiver and receiver(machine), [each(machine) for each in arguments]
        call = Invocation(machine, node, native_16bit, place and place.load(machine), values)
        machine.launch.depends_on_mapping |= knows_mapping
        machine.launch.depends_on_wave_size |= knows_waves
        if match.scope:
            machine.observer.matrix_operation(machine, node, _agreed(call))
        result = operation(call)
        if place and match.mutates_owner:
            (place.put if match.operation.may_diverge else place.store)(machine, result)
            return None
        return result

    return evaluate
