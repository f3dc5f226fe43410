"""What completion inserts after a name, in LSP's snippet syntax, for editors that take it."""

from collections.abc import Iterable, Sequence
from itertools import count

from hlsl_linalg.server.features.enumerators import HOLDERS
from hlsl_linalg.server.queries.overloads import written_template_parameters
from hlsl_linalg.spec.calls.binding import ENUMERATIONS
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.model import Operation, TemplateParameter

_USUAL = ("F16", "Wave")
"""These lead their lists of choices."""


class Snippet:
    """Numbers the stops of one snippet."""

    def __init__(self, dialect: Dialect, qualifier: str) -> None:
        self._dialect = dialect
        self._qualifier = qualifier
        self._stops = count(1)

    def template(self, parameters: Iterable[TemplateParameter]) -> str:
        return _listed("<", [self._stop(each.name, each.kind) for each in parameters if each.default is None], ">")

    def alias(self, parameters: Iterable[str]) -> str:
        return _listed("<", list(map(self._stop, parameters)), ">")

    def call(self, operation: Operation) -> str:
        head = self.template(written_template_parameters(operation))
        layouts = operation.access.layouts if operation.access else ()
        wanted = [each for each in operation.parameters if each.default is None]
        return f"{head}({', '.join(self._stop(each.name, str(each.type), layouts) for each in wanted)})"

    def _stop(self, name: str, kind: str = "", allowed: Sequence[str] = ()) -> str:
        holder = HOLDERS.get(kind)
        if holder is None:
            return f"${{{next(self._stops)}:{name}}}"
        choices = sorted(allowed or self._dialect.enumerators(ENUMERATIONS[holder]), key=lambda x: x not in _USUAL)
        return f"{self._qualifier}{holder}::${{{next(self._stops)}|{','.join(choices)}|}}"


def _listed(opening: str, items: list[str], closing: str) -> str:
    return f"{opening}{', '.join(items)}{closing}" if items else ""
