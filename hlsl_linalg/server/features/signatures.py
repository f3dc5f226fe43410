"""Signature help: the overloads that a call may mean, with the units and limits of each parameter."""

from collections.abc import Iterable
from typing import NamedTuple

from lsprotocol import types as lsp

from hlsl_linalg.emit.declarations import function_parameter, template_parameter
from hlsl_linalg.server.protocol.markdown import paragraphs
from hlsl_linalg.server.protocol.translation import Translator
from hlsl_linalg.server.queries.api_header import api_header
from hlsl_linalg.server.queries.cursor import Bracket
from hlsl_linalg.server.queries.overloads import Overload, is_free, overloads_of, written_template_parameters
from hlsl_linalg.server.queries.probes import Answers
from hlsl_linalg.source.wording import counted, either
from hlsl_linalg.spec import types
from hlsl_linalg.spec.calls.binding import BUILT_IN
from hlsl_linalg.spec.constraints.matrices import AlignMultiple
from hlsl_linalg.spec.model import Operation, Parameter, TemplateParameter
from hlsl_linalg.spec.resolution import Role
from hlsl_linalg.spec.revisions import DEFAULT_REVISION
from hlsl_linalg.spec.terms import Apply, Term, names_in, spell
from hlsl_linalg.spec.wording import requirements


class Signature(NamedTuple):
    label: str
    documentation: str
    parameters: tuple[tuple[str, str], ...]
    """Each with its label and documentation."""


def as_help(signatures: Iterable[Signature], position: int, translator: Translator) -> lsp.SignatureHelp:
    def described(text: str) -> lsp.MarkupContent | str | None:
        return translator.documentation(text, "textDocument.signatureHelp.signatureInformation.documentationFormat")

    def information(signature: Signature) -> lsp.SignatureInformation:
        parameters = [lsp.ParameterInformation(label, described(text)) for label, text in signature.parameters]
        return lsp.SignatureInformation(signature.label, described(signature.documentation), parameters)

    return lsp.SignatureHelp(list(map(information, signatures)), 0, position)


def signatures_of(call: Bracket, answers: Answers) -> dict[str, Signature]:
    name = call.callee.word
    template = api_header(answers.dialect.api).types.get(name)
    if template and template.template_parameters and call.mark == "<" and is_free(call.callee):
        labels = list(map(template_parameter, template.template_parameters))
        return {name: Signature(f"{name}<{', '.join(labels)}>", template.summary, tuple((x, "") for x in labels))}
    overloads = overloads_of(call, answers)
    if call.mark == "<":
        overloads = [each for each in overloads if written_template_parameters(each.operation)]
    # Those that the arguments rule out help only when none is left.
    overloads = [each for each in overloads if each.fits] or overloads
    return {each.operation.key: _signature(each, call.mark) for each in overloads}


def label(overload: Overload, is_resolved: bool = False) -> str:
    """The declaration on one line, with the types that are known so far."""
    spelling = _Spelling(overload, is_resolved)
    head = f"<{', '.join(spelling.templates)}>" * bool(spelling.templates)
    return f"{spelling.result} {overload.operation.name}{head}({', '.join(spelling.parameters)})"


def documentation(operation: Operation) -> str:
    clauses = operation.rules()
    return paragraphs(operation.summary, requirements(clauses) if clauses else "")


def _signature(overload: Overload, mark: str) -> Signature:
    operation = overload.operation
    spelling = _Spelling(overload, False)
    described: list[Parameter | TemplateParameter]
    described = [*(written_template_parameters(operation) if mark == "<" else operation.parameters)]
    parameters = tuple(
        (text, _describe(parameter, overload))
        for text, parameter in zip(spelling.templates if mark == "<" else spelling.parameters, described, strict=True)
    )
    return Signature(label(overload), documentation(operation), parameters)


class _Spelling:
    """A declaration with what its matrix and arguments have settled. Template arguments wait until it resolves."""

    def __init__(self, overload: Overload, is_resolved: bool) -> None:
        operation, self._binding = overload.operation, overload.binding
        written = written_template_parameters(operation)
        self._settled = self._binding.names.keys() - (() if is_resolved else [each.name for each in written])
        self.result = spell(self._fill(operation.result))
        self.parameters = [
            function_parameter(each.model_copy(update={"type": self._fill(each.type)})) for each in operation.parameters
        ]
        self.templates = []
        for each in written:
            value = each.name if is_resolved else each.default
            default = None if value is None else self._fill(value, each.kind)
            self.templates.append(template_parameter(each.model_copy(update={"default": default})))

    def _fill(self, term: Term, kind: str = "") -> Term:
        if isinstance(term, Apply) and not term.member:
            template = api_header(DEFAULT_REVISION).types.get(term.template)
            kinds = [each.kind for each in template.template_parameters] if template else [""] * len(term.arguments)
            return term.model_copy(update={"arguments": tuple(map(self._fill, term.arguments, kinds))})
        if not names_in(term) <= self._settled:
            # Messages too spell an enumerator without its holder.
            return term.rpartition("::")[2] if isinstance(term, str) else term
        value, wanted = self._binding.evaluate(term), BUILT_IN.get(kind)
        if isinstance(value, types.Type):
            return value.name
        if isinstance(wanted, types.Enumeration):
            return next((name for name, code in wanted.values.items() if code == value), value)
        return str(bool(value)).lower() if wanted is types.BOOL else value


def _describe(parameter: Parameter | TemplateParameter, overload: Overload) -> str:
    name = parameter.noun if isinstance(parameter, Parameter) else f"`{parameter.name}`"
    return requirements([name, *_units(parameter.role, overload)]).replace("; ", ": ", 1)


def _units(role: Role | None, overload: Overload) -> list[str]:
    operation, binding = overload.operation, overload.binding
    access, owner = operation.access, binding.request.owner
    if access is None:
        return []
    if role == "layout":
        return [either(access.layouts)]
    if role == "align":
        demands = [each.describe() for each in operation.constraints if isinstance(each, AlignMultiple)]
        return ["in bytes", "the driver is promised that the address is a multiple of it", *demands]
    if role not in ("offset", "stride"):
        return []
    multiple = access.offset_multiple if role == "offset" else access.stride_multiple
    clauses = [f"in {access.unit}s", *[f"a multiple of {multiple} bytes"] * (multiple > 1)]
    if role == "stride" and owner and access.unit != "array element":
        size = binding.scalars.components[owner.component].bits // 8 if access.unit == "byte" else 1
        clauses.append(f"a row takes {counted(owner.columns * size, access.unit)}, a column {owner.rows * size}")
    return clauses
