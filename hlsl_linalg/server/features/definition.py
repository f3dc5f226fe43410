"""Go to definition: into the user's files, or into the generated header."""

from collections.abc import Iterator

from hlsl_linalg.ir.tree import Reference
from hlsl_linalg.server.queries.api_header import ApiHeader, api_header
from hlsl_linalg.server.queries.meanings import Meanings
from hlsl_linalg.server.state.includers import INCLUDE
from hlsl_linalg.source.files import Span
from hlsl_linalg.spec.types import Matrix
from hlsl_linalg.syntax.preprocess.includes import LINALG_HEADER, builtin_header


def definitions(meanings: Meanings) -> Iterator[Span]:
    header, word = api_header(meanings.dialect.api), meanings.word
    include = INCLUDE.search(word.file.line_text(word.line))
    if include and builtin_header(include[0][:-1].replace("<", "/").replace('"', "/")) == LINALG_HEADER:
        yield header.top()
    elif macro := meanings.macro():
        yield macro
    elif meanings.calls:
        yield from (header.operation(call.match.operation) for call in meanings.calls)
    elif declared := [each.definition for each in meanings.references if each.definition]:
        yield from (meanings.unit.locate(*each)[0] for each in declared)
    elif overloads := meanings.overloads():
        yield from (header.operation(each.operation) for each in overloads)
    else:
        yield from filter(None, (_in_header(each, header) for each in meanings.references))


def _in_header(reference: Reference, header: ApiHeader) -> Span | None:
    if reference.kind == "member":
        owner = "Matrix" if isinstance(reference.type, Matrix) else reference.type.name.partition("<")[0]
        return header.member(owner, reference.name)
    return header.type(reference.name) if reference.kind == "type" else None
