"""Completion, of only those names of the API that are legal at the cursor."""

import re
from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

from lsprotocol import types as lsp

from hlsl_linalg.server.features.enumerators import HOLDERS, holder_before, meaning_of
from hlsl_linalg.server.features.signatures import documentation, label
from hlsl_linalg.server.features.snippets import Snippet
from hlsl_linalg.server.protocol.markdown import block, paragraphs
from hlsl_linalg.server.protocol.translation import Translator
from hlsl_linalg.server.queries.aliases import Alias
from hlsl_linalg.server.queries.api_header import api_header
from hlsl_linalg.server.queries.cursor import Bracket, Cursor, Name, line_before, read_cursor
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
from hlsl_linalg.server.queries.probes import Answers, Prober, owner_of
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.spec.calls.binding import ENUMERATIONS
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.types import InterpretedVector, Record, Value
from hlsl_linalg.syntax.preprocess.includes import LINALG_HEADER

Kind = lsp.CompletionItemKind

_NAMESPACE = "dx::linalg"
_HEADER_NAME = re.compile(r'\s*#\s*include\s*([<"])((?:[\w.]+/)*)([\w.]*)$')


class Offer(NamedTuple):
    text: str
    kind: lsp.CompletionItemKind
    detail: str = ""
    documentation: str = ""
    snippet: str = ""
    """What follows the text, in an editor that takes snippets."""


def as_items(offers: list[Offer], typed: Span, translator: Translator) -> list[lsp.CompletionItem]:
    client, replaced = translator.client, translator.range(typed)
    has_arguments = re.compile(r"\w*[ \t]*[(<]").match(typed.file.text, typed.end)
    takes_snippets = client.declares("textDocument.completion.completionItem.snippetSupport") and not has_arguments
    has_later_kinds = client.declares("textDocument.completion.completionItemKind.valueSet")
    formats = "textDocument.completion.completionItem.documentationFormat"
    return [
        lsp.CompletionItem(
            label=offer.text.removeprefix(f"{_NAMESPACE}::"),
            kind=offer.kind if has_later_kinds or offer.kind <= Kind.Reference else Kind.Value,
            detail=offer.detail or None,
            documentation=translator.documentation(offer.documentation, formats),
            sort_text=f"{index:03}",
            text_edit=lsp.TextEdit(replaced, offer.text + offer.snippet if takes_snippets else offer.text),
            insert_text_format=lsp.InsertTextFormat.Snippet if takes_snippets and offer.snippet else None,
        )
        for index, offer in enumerate(offers)
    ]


def offers_of_paths(file: SourceFile, offset: int) -> tuple[int, list[Offer]]:
    """The header and its namespace, which need no linalg in the file yet; and where the text to replace begins."""
    line = line_before(file, offset)
    if header := _HEADER_NAME.match(line):
        opening, folder, name = header.groups()
        rest = LINALG_HEADER if not folder else LINALG_HEADER.removeprefix("dx/") * f"/{folder}".endswith("/dx/")
        closing = '"' if opening == '"' else ">"
        is_closed = re.compile(rf"[\w./]*{closing}").match(file.text, offset)
        return offset - len(name), [Offer(rest + closing * (not is_closed), Kind.File)] * bool(rest)
    cursor = read_cursor(file, offset, ()) if re.search(r"(?:dx\s*::|namespace\s)\s*\w*$", line) else None
    if cursor and cursor.name.access == "::" and cursor.name.owner.lstrip(":") == "dx":
        return cursor.word.start, [Offer(_NAMESPACE.removeprefix("dx::"), Kind.Module)]
    if cursor and file.text[cursor.statement : cursor.word.start].split() == ["using", "namespace"]:
        return cursor.word.start, [Offer(_NAMESPACE, Kind.Module)]
    return offset, []


def offers_at(cursor: Cursor, prober: Prober, aliases: list[Alias]) -> list[Offer]:
    """In a template, or with variants, what is legal in all of them."""
    name, typed_holder = cursor.name, holder_before(cursor.name)
    if not cursor.is_use or not (name.word or name.access or cursor.is_whole_argument):
        return []
    call = cursor.brackets[-1] if cursor.is_whole_argument and (typed_holder or is_free(name)) else None
    questions = questions_for(call) if call else [] if typed_holder or is_free(name) else [owner_of(name)]
    aliases = [] if typed_holder or name.access == "." or in_api_namespace(name) else aliases

    def read(answers: Answers) -> dict[str, Offer]:
        count = len(questions)
        own = [
            Offer(
                each.name,
                Kind.Class,
                type.name if type else each.definition,
                "",
                _snippet(answers).alias(each.parameters),
            )
            for each, type, found in zip(aliases, answers.types[count:], answers.last_names[count:], strict=True)
            if each.name == found and (type is None or matrix_in(type))
        ]
        return {each.text: each for each in _offers(name, call, answers._replace(types=answers.types[:count]), own)}

    lists = list(prober.ask([*questions, *(name.owner + name.access + each.name for each in aliases)], read))
    offers = [offer for offer in (lists[0].values() if lists else ()) if all(offer.text in each for each in lists)]
    # An editor offers the words of the file only if no server offers anything.
    initials = {part[0].lower() for offer in offers for part in offer.text.removeprefix(f"{_NAMESPACE}::").split("::")}
    return offers if name.access or not name.word or name.word[0].lower() in initials else []


def _snippet(answers: Answers) -> Snippet:
    return Snippet(answers.dialect, answers.qualifier)


def _offers(name: Name, call: Bracket | None, answers: Answers, aliases: list[Offer]) -> Iterator[Offer]:
    dialect, holder = answers.dialect, holder_before(name)
    expected = _expected_enumerators(call, answers) if call else {}
    qualifier = "" if name.access else answers.qualifier
    if holder:
        for word in expected.get(holder, ()) if expected else dialect.enumerators(ENUMERATIONS[holder]):
            yield _enumerator("", holder, word, dialect)
    elif expected:
        for holder, words in expected.items():
            yield from (_enumerator(f"{qualifier}{holder}::", holder, word, dialect) for word in words)
    elif not is_free(name):
        yield from aliases
        yield from _members(name.access == "::", answers)
    elif name.word or in_api_namespace(name):
        yield from aliases
        for word, type in api_header(dialect.api).types.items():
            kind, snippet = Kind.Class if type.template_parameters else Kind.Enum, _snippet(answers)
            yield Offer(qualifier + word, kind, "", type.summary, snippet.template(type.template_parameters))
        yield from _operations(list(legal_overloads(dialect, None)), qualifier, Kind.Function, answers)


def _expected_enumerators(call: Bracket, answers: Answers) -> dict[str, list[str]]:
    """By holder, those that can be the call's next argument."""
    dialect, position = answers.dialect, len(call.earlier)
    template = api_header(dialect.api).types.get(call.callee.word)
    if template and call.mark == "<" and is_free(call.callee):
        holders = [HOLDERS.get(each.kind) for each in template.template_parameters[position : position + 1]]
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
            if holder := HOLDERS.get(kind):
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


def _enumerator(prefix: str, holder: str, word: str, dialect: Dialect) -> Offer:
    summary = api_header(dialect.api).types[holder].summary
    return Offer(prefix + word, Kind.EnumMember, meaning_of(holder, word, dialect), summary)


def _members(is_static: bool, answers: Answers) -> Iterator[Offer]:
    dialect, [owner] = answers.dialect, answers.types
    matrix = matrix_in(owner)
    if matrix:
        overloads = [each for each in legal_overloads(dialect, matrix) if each.operation.is_static == is_static]
        yield from _operations(overloads, "", Kind.Method, answers)
    elif isinstance(owner, Record) and owner.name.partition("<")[0] in api_header(dialect.api).types and not is_static:
        yield from (Offer(field.name, Kind.Field, field.type.name) for field in owner.fields)
    declaring = owner if isinstance(owner, InterpretedVector) else matrix
    for word, member in dialect.members(declaring).items() if declaring and is_static else ():
        if isinstance(member, Value):
            yield Offer(word, Kind.Constant, f"{member.type} = {member.value}")
        else:
            yield Offer(word, Kind.TypeParameter, member.name)


def _operations(overloads: list[Overload], qualifier: str, kind: Kind, answers: Answers) -> Iterator[Offer]:
    for name in dict.fromkeys(each.operation.name for each in overloads):
        first, *others = [each for each in overloads if each.operation.name == name]
        more = (paragraphs(block([label(each)]), documentation(each.operation)) for each in others)
        text = paragraphs(documentation(first.operation), *more)
        yield Offer(qualifier + name, kind, label(first), text, _snippet(answers).call(first.operation))
