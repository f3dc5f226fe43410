"""The header generated from the model, with the place and documentation of each name in it."""

import re
from functools import cache
from typing import NamedTuple

from hlsl_linalg.emit.header import header_text
from hlsl_linalg.server.state.generated import write_generated
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.spec.model import Operation, TemplateParameter
from hlsl_linalg.spec.revisions import revision_named

_TYPE = r"(?m)^((?:///.*\n)*)(?:template <([^>]*)>\s)?(?:struct|class|using) (\w+)\b"


class ApiType(NamedTuple):
    start: int
    """Where its name stands."""
    summary: str
    template_parameters: tuple[TemplateParameter, ...]


class ApiHeader:
    def __init__(self, api: str) -> None:
        revision = revision_named(api)
        self._api = api
        self._text = text = header_text(revision, "annex")
        self.types: dict[str, ApiType] = {}
        """Those of `dx::linalg` itself."""
        self._helpers: dict[str, ApiType] = {}
        public, detail = text.index("namespace linalg {"), text.index("namespace __detail {")
        position = text.index("} // namespace __detail")
        for match in re.finditer(_TYPE, text):
            comment, parameters, name = match.groups("")
            pairs = [each.split() for each in parameters.split(",") if each]
            found = ApiType(
                match.start(3),
                " ".join(comment.replace("///", "").split()),
                tuple(TemplateParameter.model_construct(kind=each[0], name=each[-1]) for each in pairs),
            )
            is_helper = match.start() < public or detail < match.start() < position
            (self._helpers if is_helper else self.types).setdefault(name, found)
        self._operations: dict[str, int] = {}
        # They are printed in the model's order.
        for operation in revision.operations:
            declaration = re.compile(rf"(?m)^[^/\n]*?\b({operation.name})\(").search(text, position)
            assert declaration is not None
            self._operations[operation.key], position = declaration.start(1), declaration.end()

    def top(self) -> Span:
        return self._span(0, "")

    def operation(self, operation: Operation) -> Span:
        return self._span(self._operations[operation.key], operation.name)

    def type(self, name: str) -> Span | None:
        found = self.types.get(name) or self._helpers.get(name)
        return self._span(found.start, name) if found else None

    def member(self, owner: str, name: str) -> Span | None:
        """An enumerator, a field, a constant or a type within one of the API's types."""
        found = self.types.get(owner) or self._helpers.get(owner)
        if found is None:
            return None
        start = self._text.rfind("\nstruct ", 0, found.start) if owner.endswith("Enum") else found.start
        match = re.compile(rf"(?m)^[^/\n]*? ({re.escape(name)})(?: =| {{|;)").search(self._text, start)
        return self._span(match.start(1), name) if match else None

    def _span(self, start: int, name: str) -> Span:
        file = SourceFile(write_generated(f"linalg-{self._api}.hlsli", self._text), self._text)
        return Span(file, start, start + len(name))


@cache
def api_header(api: str) -> ApiHeader:
    return ApiHeader(api)
