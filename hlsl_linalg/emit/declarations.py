"""One overload of the model as HLSL: its declaration, and a body that calls DXC's built-in."""

from hlsl_linalg.emit.line_breaks import WIDTH, lay_out
from hlsl_linalg.spec.constraints.base import Source
from hlsl_linalg.spec.model import Operation, Parameter, Revision, TemplateParameter
from hlsl_linalg.spec.terms import Apply, Term, apply, spell

_LONG_TYPE = WIDTH - len("   Result;")
_OUTPUT_COMPONENT = "__detail::TypeTraits<OutputTy>::CompType"


def template_parameter(parameter: TemplateParameter) -> str:
    return f"{parameter.kind} {parameter.name}" + (
        "" if parameter.default is None else f" = {spell(parameter.default)}"
    )


def function_parameter(parameter: Parameter) -> str:
    type = parameter.type
    if isinstance(type, Apply) and type.template == "groupshared":
        return "groupshared {0} {2}[{1}]".format(*type.arguments, parameter.name)
    default = "" if parameter.default is None else f" = {parameter.default}"
    return f"{'const ' * parameter.is_const}{spell(type)} {parameter.name}{default}"


def declaration(operation: Operation, source: Source, indent: int, ending: str) -> list[str]:
    """With the constraints that `source` imposes."""
    conditions = [each.condition() for each in operation.constraints if source in each.imposed_by]
    conditions += [f"{each.name} == {each.default}" for each in operation.template_parameters if each.is_echo]
    result = apply("hlsl::enable_if", " && ".join(conditions), operation.result, member="type")
    specifiers = "[[nodiscard]] " * operation.nodiscard + "static " * operation.is_static
    type = spell(result if conditions else operation.result)
    front = specifiers + type
    back = f"{operation.name}({', '.join(map(function_parameter, operation.parameters))}){ending}"
    lines = []
    if operation.template_parameters:
        lines = lay_out(f"template <{', '.join(map(template_parameter, operation.template_parameters))}>", indent)
    if indent + len(f"{front} {back}") <= WIDTH or "<" not in front:
        return lines + lay_out(f"{front} {back}", indent)
    parts = [specifiers.strip(), type] if specifiers and indent + len(front) > WIDTH else [front]
    return lines + [line for part in (*parts, back) for line in lay_out(part, indent)]


def _is(term: Term, template: str) -> bool:
    return term == template or (isinstance(term, Apply) and term.template == template)


def statements(revision: Revision, operation: Operation) -> list[str]:
    result = spell(operation.result)
    if operation.lowering is None:
        return [f"{result} Result = {{{operation.parameters[0].name}}};", "return Result;"]
    dxil = revision.dxil_operations[operation.lowering.operation]
    handles = {"this": "__handle"} | {
        p.name: f"{p.name}.__handle" for p in operation.parameters if _is(p.type, "Matrix")
    }
    operands = [spell(operation.lowering.operands[name]) for name in dxil.operands]

    def call(*first: str) -> str:
        return (
            f"{revision.builtin_prefix}{dxil.builtin}({', '.join([*first, *(handles.get(o, o) for o in operands)])});"
        )

    if dxil.builtin_returns:
        return [f"return {f'({result})' * result.endswith('Enum')}{call()}"]
    if result == "void":
        return [call("__handle") if operation.mutates_owner else call()]
    part = ".__handle" * _is(operation.result, "Matrix") + ".Data" * _is(operation.result, "InterpretedVector")
    bias = [line for each in operation.parameters if each.role == "bias" for line in _converted_bias(each)]
    declared = (
        [f"{result} Result;"] if len(result) < _LONG_TYPE else [f"using ResultTy = {result};", "ResultTy Result;"]
    )
    return [*bias, *declared, call(f"Result{part}"), "return Result;"]


def _converted_bias(bias: Parameter) -> list[str]:
    if _is(bias.type, "VectorRef"):
        source, length, stored = "BiasCT", "Padded", "Stored"
        loading = [
            "static const int Count = __detail::ScalarCountFromPackedComponents<BiasCT, M>::Value;",
            "using StoredTy = vector<typename __detail::ComponentTypeTraits<BiasCT>::Type, Count>;",
            f"StoredTy Stored = {bias.name}.Buf.template Load<StoredTy>({bias.name}.Offset);",
            "// Whole scalars are converted, so their padding has to be cut off afterwards.",
            "static const int Padded = __detail::DstN<OutputCT, BiasCT, Count>::Value;",
        ]
    else:
        source, length, stored, loading = "__detail::TypeTraits<BiasTy>::CompType", "M", bias.name, []
    return [
        f"static const ComponentEnum OutputCT = {_OUTPUT_COMPONENT};",
        *loading,
        f"InterpretedVector<OutputTy, {length}, OutputCT> Converted = Convert<OutputCT, {source}>({stored});",
        "vector<OutputTy, M> ConvertedBias = (vector<OutputTy, M>)Converted.Data;",
    ]
