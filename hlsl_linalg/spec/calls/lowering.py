"""From an overload that fits a call to its `Match`: types, fixed operands, memory access and DXIL calls."""

from functools import partial
from typing import Final

from hlsl_linalg.spec import types
from hlsl_linalg.spec.calls.binding import Binding
from hlsl_linalg.spec.components import strip_vector
from hlsl_linalg.spec.constraints.matrices import AlignMultiple
from hlsl_linalg.spec.model import DxilOperation, Revision
from hlsl_linalg.spec.resolution import Access, DxilCall, Match, Miss, Operand, Role
from hlsl_linalg.spec.terms import Term
from hlsl_linalg.spec.types import Array, Enumeration, InterpretedVector, Matrix, Scalar, Type, Vector, VectorRef

_FIXABLE: Final[tuple[Role, ...]] = ("stride", "layout", "align")

Supplied = tuple[Type, int | None, int | None]
"""What an operand receives: its type, its value if the call's types fix it, and the argument that it comes from."""


def mangle(type: Type) -> str:
    """A type in a callee's suffix."""
    if isinstance(type, Matrix):
        return f"mC{type.component}M{type.rows}N{type.columns}U{type.use}S{type.scope}"
    if isinstance(type, Vector):
        return f"v{type.length}{mangle(type.element)}"
    if isinstance(type, Array):
        return mangle(type.element)
    assert isinstance(type, Scalar)
    return f"{'f' if type.is_float else 'i'}{type.bits}"


def llvm_type(type: Type) -> str:
    if isinstance(type, Matrix):
        return f"%dx.types.LinAlgMatrix{mangle(type)[1:]}"
    if isinstance(type, Vector):
        return f"<{type.length} x {llvm_type(type.element)}>"
    if isinstance(type, Array):
        return f"{llvm_type(type.element)} addrspace(3)*"
    if isinstance(type, Scalar):
        return {16: "half", 32: "float", 64: "double"}[type.bits] if type.is_float else f"i{type.bits}"
    if isinstance(type, Enumeration):
        return "i32"
    return "void" if type is types.VOID else "%dx.types.Handle"


def _data(type: Type) -> Type:
    return type.data if isinstance(type, InterpretedVector) else type


def _call(
    revision: Revision, dxil: DxilOperation, result: Type, supplied: dict[str, Supplied], roles: tuple[Role, ...]
) -> DxilCall:
    operands = []
    for name, kind in dxil.operands.items():
        type, constant, argument = supplied[name]
        spelling = llvm_type(type) if kind == "value" else kind.removeprefix("control ")
        role = None if argument is None else roles[argument]
        operands.append(Operand(name, spelling, kind.startswith("control"), constant, role, argument))
    overloads = tuple(result if name == "result" else supplied[name][0] for name in dxil.overloads)
    callee = ".".join([f"dx.op.linAlg{dxil.name}", *map(mangle, overloads)])
    opcode = revision.opcode_base + dxil.index
    return DxilCall(dxil.name, callee, opcode, llvm_type(result), overloads, tuple(operands))


def _supply(term: Term, binding: Binding, parameters: tuple[Type, ...]) -> Supplied:
    operation = binding.operation
    if term in ("this", "ConvertedBias"):
        return binding.type("Matrix" if term == "this" else operation.result), None, None
    name = term.removesuffix(".Data") if isinstance(term, str) else None
    for index, parameter in enumerate(operation.parameters):
        if parameter.name == name:
            if index >= len(parameters):
                return types.UINT, parameter.default, None
            return _data(parameters[index]), None, index
    return types.UINT, binding.number(term), None


def _bias_conversion(revision: Revision, binding: Binding, bias: Type, roles: tuple[Role, ...]) -> list[DxilCall]:
    """A bias from a buffer is converted with its padding, and cut to length afterwards."""
    scalars = binding.scalars
    if isinstance(bias, VectorRef):
        source = bias.component
        stored = types.vector_of(scalars.element_type(source), scalars.scalar_count(source, bias.length))
    else:
        assert isinstance(bias, Vector)
        source, stored = scalars.component_of(bias.element), bias
    target = scalars.component_of(binding.type("OutputTy"))
    if source == target:
        return []
    result = types.vector_of(scalars.element_type(target), stored.length * scalars.per_scalar(source))
    supplied: dict[str, Supplied] = {
        "inputVector": (stored, None, roles.index("bias")),
        "inputInterpretation": (types.UINT, source, None),
        "outputInterpretation": (types.UINT, target, None),
    }
    return [_call(revision, revision.dxil_operations["Convert"], result, supplied, roles)]


def _lower(
    revision: Revision, binding: Binding, result: Type, parameters: tuple[Type, ...], roles: tuple[Role, ...]
) -> tuple[DxilCall, ...]:
    lowering = binding.operation.lowering
    if lowering is None:
        return ()
    dxil = revision.dxil_operations[lowering.operation]
    supplied = {name: _supply(lowering.operands[name], binding, parameters) for name in dxil.operands}
    before = _bias_conversion(revision, binding, parameters[roles.index("bias")], roles) if "bias" in roles else []
    result = binding.type("Matrix") if binding.operation.mutates_owner else _data(result)
    return (*before, _call(revision, dxil, result, supplied, roles))


def _fixed(revision: Revision, binding: Binding, parameters: tuple[Type, ...]) -> dict[Role, int]:
    lowering, fixed = binding.operation.lowering, {}
    if lowering is not None:
        operands = revision.dxil_operations[lowering.operation].operands
        for role in _FIXABLE:
            if role in operands and (value := _supply(lowering.operands[role], binding, parameters)[1]) is not None:
                fixed[role] = value
    return fixed


def _access(binding: Binding) -> Access | None:
    access, owner = binding.operation.access, binding.request.owner
    if access is None:
        return None
    if owner is None:
        element_bytes = _bytes(binding.type("InputTy"))
    else:
        stored = binding.number("TargetCT" if "TargetCT" in binding.names else "CT")
        element_bytes = binding.scalars.components[stored].bits // 8
    unit_bytes = element_bytes if access.unit == "matrix component" else 1
    if access.unit == "array element":
        # The header counts four 8-bit components to an array element, and converts all others one to one.
        element_bytes, unit_bytes = (1, 4) if element_bytes == 1 else (_bytes(binding.type("T")),) * 2
    multiples = [c.multiple for c in binding.operation.constraints if type(c) is AlignMultiple]
    return Access(
        kind=access.kind,
        groupshared=access.unit != "byte",
        matrix=owner,
        element_bytes=element_bytes,
        unit_bytes=unit_bytes,
        offset_multiple=access.offset_multiple,
        stride_multiple=access.stride_multiple,
        align_multiple=multiples[0] if multiples else 1,
        direct3d_multiples=access.direct3d_multiples,
    )


def _bytes(type: Type) -> int:
    scalar = strip_vector(type)
    assert isinstance(scalar, Scalar)
    return scalar.bits // 8


def match_of(revision: Revision, binding: Binding, flaw: Miss | None) -> Match:
    operation, request = binding.operation, binding.request
    written_roles: list[Role] = []
    targets: list[Type] = []
    scope = request.owner.scope if request.owner else types.SCOPE_THREAD
    for parameter, argument in zip(operation.parameters, request.arguments, strict=False):
        written_roles.append(parameter.role)
        # Only a number or a resource converts to another type.
        targets.append(argument if argument.is_linalg or type(argument) is Array else binding.type(parameter.type))
        if type(argument) is Matrix:
            scope = max(scope, argument.scope)
    roles, parameters, result = tuple(written_roles), tuple(targets), binding.type(operation.result)
    written_templates = operation.template_parameters[: len(request.template_arguments)]
    return Match(
        operation=operation,
        request=request,
        name=operation.name,
        owner=request.owner,
        result=result,
        parameters=parameters,
        roles=roles,
        fixed=_fixed(revision, binding, parameters),
        align_is_written="align" in roles or "align" in [parameter.role for parameter in written_templates],
        scope=types.SCOPE_THREAD if operation.may_diverge else scope,
        compute_only=scope != types.SCOPE_THREAD,
        mutates_owner=operation.mutates_owner,
        must_use_result=operation.must_use_result,
        access=_access(binding),
        lower=partial(_lower, revision, binding, result, parameters, roles),
        flaw=flaw,
    )
