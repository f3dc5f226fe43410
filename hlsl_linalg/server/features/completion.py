"""Completion, of only those names of the API that are legal at the cursor."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import NamedTuple

from lsprotocol import types as lsp

from hlsl_linalg.server.features.signatures import as_markup, documentation, label
from hlsl_linalg.server.protocol.markdown import block, paragraphs
from hlsl_linalg.server.queries.api_header import api_header
from hlsl_linalg.server.queries.cursor import Bracket, Cursor, Name
from hlsl_linalg.server.queries.overloads import (
    Overload,
    in_api_namespace,
    is_free,
    legal_overloads,
    matrix_in,
    may_hold,
    overloads_of,
    questions_for,
    written_template_parameters,
)
from hlsl_linalg.server.queries.probes import Answers, owner_of
from hlsl_linalg.spec.calls.binding import ENUMERATIONS
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.types import COMPONENT_ENUM, InterpretedVector, Record, Type, Value

Kind = lsp.CompletionItemKind
Ask = Callable[[list[str]], list[Answers]]

_HOLDERS = {enumeration.name: holder for holder, enumeration in ENUMERATIONS.items()}


class _Offer(NamedTuple):
    text: str
    kind: lsp.CompletionItemKind
    detail: str = ""
    documentation: str = ""


def completions(cursor: Cursor, ask: Ask, replaced: lsp.Range) -> list[lsp.CompletionItem]:
    """In a template, or with variants, what is legal in all of them."""
    name, typed_holder = cursor.name, _holder(cursor.name)
    call = cursor.brackets[-1] if cursor.is_whole_argument and (typed_holder or is_free(name)) else None
    questions = questions_for(call) if call else [] if typed_holder or is_free(name) else [owner_of(name)]
    lists = [{each.text: each for each in _offers(name, call, answers)} for answers in ask(questions)]
    offers = [offer for offer in (lists[0].values() if lists else ()) if all(offer.text in each for each in lists)]
    return [
        lsp.CompletionItem(
            label=offer.text.removeprefix("dx::linalg::"),
            kind=offer.kind,
            detail=offer.detail or None,
            documentation=as_markup(offer.documentation) if offer.documentation else None,
            sort_text=f"{index:03}",
            text_edit=lsp.TextEdit(replaced, offer.text),
        )
        for index, offer in enumerate(offers)
    ]


def _holder(name: Name) -> str:
    """The struct of enumerators that stands before the name, if one does."""
    last = name.owner.split("::")[-1].strip() if name.access == "::" else ""
    return last if last in ENUMERATIONS else _HOLDERS.get(last, "")


def _offers(name: Name, call: Bracket | None, answers: Answers) -> Iterator[_Offer]:
    dialect, holder = answers.dialect, _holder(name)
    expected = _expected_enumerators(call, answers) if call else {}
    qualifier = "" if name.access else answers.qualifier
    if holder:
        for word in expected.get(holder, ()) if expected else dialect.enumerators(ENUMERATIONS[holder]):
            yield _enumerator("", holder, word, dialect)
    elif expected:
        for holder, words in expected.items():
            yield from (_enumerator(f"{qualifier}{holder}::", holder, word, dialect) for word in words)
    elif not is_free(name):
        yield from _members(answers.types[0], name.access == "::", dialect)
    elif name.word or in_api_namespace(name):
        for word, type in api_header(dialect.api).types.items():
            yield _Offer(qualifier + word, Kind.Class if type.template_parameters else Kind.Enum, "", type.summary)
        yield from _operations(list(legal_overloads(dialect, None)), qualifier, Kind.Function)


def _expected_enumerators(call: Bracket, answers: Answers) -> dict[str, list[str]]:
    """By holder, those that can be the call's next argument."""
    dialect, position = answers.dialect, len(call.earlier)
    template = api_header(dialect.api).types.get(call.callee.word)
    if template and call.mark == "<" and is_free(call.callee):
        holders = [_HOLDERS.get(each.kind) for each in template.template_parameters[position : position + 1]]
        return {holder: list(dialect.enumerators(ENUMERATIONS[holder])) for holder in holders if holder}
    expected: dict[str, list[str]] = {}
    overloads = overloads_of(call, answers)
    for overload in [each for each in overloads if each.fits] or overloads:
        operation = overload.operation
        if call.mark == "<":
            slots = [(each.kind, each.name, each.role) for each in written_template_parameters(operation)]
        else:
            slots = [(str(each.type), each.name, each.role) for each in operation.parameters]
        for kind, name, role in slots[position : position + 1]:
            if holder := _HOLDERS.get(kind):
                layouts = operation.access.layouts if operation.access and role == "layout" else None
                expected.setdefault(holder, []).extend(
                    word
                    for word, code in dialect.enumerators(ENUMERATIONS[holder]).items()
                    if (layouts is None or word in layouts) and _allows(overload, name, code)
                )
    return expected


def _allows(overload: Overload, parameter: str, code: int) -> bool:
    binding = copy(overload.binding)
    binding.names = binding.names | {parameter: code}
    return may_hold(binding)


def _enumerator(prefix: str, holder: str, word: str, dialect: Dialect) -> _Offer:
    detail = ""
    if ENUMERATIONS[holder] is COMPONENT_ENUM:
        code, scalars = COMPONENT_ENUM.values[word], dialect.scalars
        held = scalars.native[code].name if code in scalars.native else f"{scalars.per_scalar(code)} in a uint"
        detail = f"{scalars.components[code].bits} bits, {held}"
    return _Offer(prefix + word, Kind.EnumMember, detail, api_header(dialect.api).types[holder].summary)


def _members(owner: Type | None, is_static: bool, dialect: Dialect) -> Iterator[_Offer]:
    matrix = matrix_in(owner)
    if matrix:
        overloads = [each for each in legal_overloads(dialect, matrix) if each.operation.is_static == is_static]
        yield from _operations(overloads, "", Kind.Method)
    elif isinstance(owner, Record) and owner.name.partition("<")[0] in api_header(dialect.api).types and not is_static:
        yield from (_Offer(field.name, Kind.Field, field.type.name) for field in owner.fields)
    declaring = owner if isinstance(owner, InterpretedVector) else matrix
    for word, member in dialect.members(declaring).items() if declaring and is_static else ():
        if isinstance(member, Value):
            yield _Offer(word, Kind.Constant, f"{member.type} = {member.value}")
        else:
            yield _Offer(word, Kind.TypeParameter, member.name)


def _operations(overloads: list[Overload], qualifier: str, kind: lsp.CompletionItemKind) -> Iterator[_Offer]:
    for name in dict.fromkeys(each.operation.name for each in overloads):
        first, *others = [each for each in overloads if each.operation.name == name]
        more = (paragraphs(block([label(each)]), documentation(each.operation)) for each in others)
        yield _Offer(qualifier + name, kind, label(first), paragraphs(documentation(first.operation), *more))
