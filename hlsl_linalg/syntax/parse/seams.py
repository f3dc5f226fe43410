"""Tells where an included file stands between two declarations, so that it can be parsed and reused on its own."""

from hlsl_linalg.syntax.parse.braces import excess
from hlsl_linalg.syntax.preprocess.fragments import Fragment, Included


def leading_includes(fragment: Fragment) -> list[tuple[int, Fragment]]:
    """The includes with which a shader begins, each with its place among the parts."""
    leading = []
    for index, part in enumerate(fragment.parts):
        if not isinstance(part, Included):
            if part.text.strip():
                break
        elif not is_closed(part.fragment):
            break
        elif part.fragment.length:
            leading.append((index, part.fragment))
    return leading


class Pending:
    """Text that has not been parsed yet, since the last include that was parsed as a whole."""

    def __init__(self, offset: int) -> None:
        self.offset = offset
        self.texts: list[str] = []
        self._counted = 0
        self._excess = 0
        self._last = ";"

    def add(self, text: str) -> None:
        self.texts.append(text)

    def is_closed(self) -> bool:
        text = "".join(self.texts[self._counted :]).rstrip()
        self._counted = len(self.texts)
        self._excess += excess(text)
        self._last = text[-1:] or self._last
        return self._excess == 0 and self._last in ";}"


def is_closed(fragment: Fragment) -> bool:
    """Whether a fragment ends between two declarations."""
    if fragment.is_closed is None:
        pending = Pending(0)
        for part in fragment.parts:
            if not isinstance(part, Included):
                pending.add(part.text)
            elif part.fragment.length:
                pending.add(";" if is_closed(part.fragment) else part.fragment.text())
        fragment.is_closed = pending.is_closed()
    return fragment.is_closed
