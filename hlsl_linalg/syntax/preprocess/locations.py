"""Maps between offsets in the preprocessed text and places in files."""

from bisect import bisect_left, bisect_right
from itertools import accumulate

from hlsl_linalg.source.diagnostics import Note
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.syntax.preprocess.fragments import Copied, Expanded, Fragment, Included
from hlsl_linalg.syntax.preprocess.macros import Macro, MacroCall, Token

_MACRO_NOTES = 8


class _Place:
    """The part that holds an offset, with the inclusions that lead to it, outermost first."""

    def __init__(self, root: Fragment, offset: int) -> None:
        self.fragment = root
        self.path: list[Included] = []
        self.start = 0
        while True:
            index = bisect_right(self.fragment.starts, offset - self.start) - 1
            self.start += self.fragment.starts[index]
            part = self.fragment.parts[index]
            if not isinstance(part, Included):
                break
            self.path.append(part)
            self.fragment = part.fragment
        self.part: Copied | Expanded = part

    def tokens(self, start: int, end: int) -> list[Token]:
        """Those that a stretch of the preprocessed text touches."""
        if isinstance(self.part, Copied):
            return []
        starts = _token_starts(self.part, self.start)
        first = max(bisect_right(starts, start) - 1, 0)
        return self.part.tokens[first : bisect_left(starts, end)]

    def extent(self, start: int, end: int) -> tuple[int, int]:
        """Where in its file this part's share of a stretch was written."""
        part = self.part
        if isinstance(part, Copied):
            return part.start + max(start - self.start, 0), part.start + min(end - self.start, len(part.text))
        tokens = self.tokens(start, end)
        goes_beyond = start < self.start or end > self.start + len(part.text)
        if not tokens or (goes_beyond and len(tokens) == len(part.tokens)):
            return part.start, part.end
        sites = [token.site for token in tokens]
        return min([site[0] for site in sites]), max([site[1] for site in sites])

    def current(self, macro: Macro) -> Macro:
        for included in reversed(self.path):
            macro = included.replaced.get(macro, macro)
        return macro


def locate(root: Fragment, start: int, end: int) -> tuple[Span, tuple[Note, ...]]:
    if root.length == 0:
        return root.lines.span(0, 0), ()
    start = max(min(start, root.length - 1), 0)
    end = min(max(end, start + 1), root.length)
    first = _Place(root, start)
    low, high = first.extent(start, end)
    if end <= first.start + len(first.part.text):
        return first.fragment.lines.span(low, high), _macro_notes(first, first.tokens(start, end), (low, high))
    last = _Place(root, end - 1)
    if last.path == first.path:
        high = last.extent(start, end)[1]
    return first.fragment.lines.span(low, high), ()


def editable(root: Fragment, start: int, end: int) -> Span | None:
    if not 0 <= start < end <= root.length:
        return None
    first, last = _Place(root, start), _Place(root, end - 1)
    low, high = first.extent(start, end)[0], last.extent(start, end)[1]
    lines = first.fragment.lines
    source = lines.text[low:high]
    if last.path != first.path or "#" in source.replace("#INF", "") or not _is_balanced(source):
        return None
    for place in (first, last):
        if isinstance(place.part, Expanded):
            made = [token for token in place.part.tokens if low <= token.site[0] and token.site[1] <= high]
            if len(made) != len(place.tokens(start, end)) or _is_quoted_or_pasted(place.part, low, high):
                return None
    uses = [fragment for fragment, _ in _inclusions(root, lines.file, 0) if _offsets_in(fragment, low)]
    return lines.span(low, high) if len(uses) == 1 else None


def offsets(root: Fragment, file: SourceFile, offset: int) -> list[int]:
    return [
        start + found
        for fragment, start in _inclusions(root, file, 0)
        for found in _offsets_in(fragment, fragment.lines.offset(offset))
    ]


def _is_balanced(source: str) -> bool:
    """False for the `a) + b` of `SAME(a) + b`, which is written in two pieces."""
    depths = list(accumulate([(character == "(") - (character == ")") for character in source], initial=0))
    return min(depths) == depths[-1] == 0


def _is_quoted_or_pasted(part: Expanded, low: int, high: int) -> bool:
    """Whether a macro around an argument might also use it with `#` or `##`, which leaves no trace in the tokens."""
    calls = [token.call for token in part.tokens if token.call is not None]
    return any("#" in call.macro.text and call.start < low and high < call.end for call in calls)


def _inclusions(fragment: Fragment, file: SourceFile, start: int) -> list[tuple[Fragment, int]]:
    found = [(fragment, start)] if fragment.lines.file is file else []
    for part, offset in zip(fragment.parts, fragment.starts, strict=True):
        if isinstance(part, Included) and part.fragment.length:
            found += _inclusions(part.fragment, file, start + offset)
    return found


def _offsets_in(fragment: Fragment, offset: int) -> list[int]:
    for part, start in zip(fragment.parts, fragment.starts, strict=True):
        if isinstance(part, Copied) and part.start <= offset < part.start + len(part.text):
            return [start + offset - part.start]
        if isinstance(part, Expanded) and part.start <= offset < part.end:
            placed = list(zip(part.tokens, _token_starts(part, start), strict=False))
            spelled = [
                at + min(offset - token.start, len(token.text) - 1)
                for token, at in placed
                if token.call is None and token.start <= offset < token.end
            ]
            return spelled or _innermost_call(placed, offset) or [start + bool(placed)]
    return []


def _innermost_call(placed: list[tuple[Token, int]], offset: int) -> list[int]:
    """Where the output of the smallest call around an offset begins, each time that it is used."""
    sites = [token.site for token, _ in placed if token.site[0] <= offset < token.site[1]]
    if not sites:
        return []
    low, high = max(sites)
    inside = [False] + [low <= token.site[0] and token.site[1] <= high for token, _ in placed]
    return [at for index, (_, at) in enumerate(placed) if inside[index + 1] and not inside[index]]


def _token_starts(part: Expanded, start: int) -> list[int]:
    return list(accumulate([len(token.text) + 1 for token in part.tokens], initial=start + 1))


def _macro_notes(place: _Place, tokens: list[Token], site: tuple[int, int]) -> tuple[Note, ...]:
    """A note in each macro, outermost first, whose body holds all of the tokens that the call at `site` made."""
    chains = [_chain(token) for token in tokens if token.call is not None and token.site == site]
    notes = []
    for level in zip(*chains, strict=False):
        call = level[0][0]
        if any(other is not call for other, _ in level):
            break
        macro = place.current(call.macro)
        if macro.lines is None:
            notes.append(Note(f"`{macro.name}` is defined as `{macro.text}` outside the source"))
        else:
            shift = macro.start - call.macro.start
            start, end = min([token.start for _, token in level]), max([token.end for _, token in level])
            notes.append(Note(f"in the macro `{macro.name}`", macro.lines.span(start + shift, end + shift)))
    if len(notes) > _MACRO_NOTES:
        del notes[_MACRO_NOTES // 2 : -_MACRO_NOTES // 2]
    return tuple(notes)


def _chain(token: Token) -> list[tuple[MacroCall, Token]]:
    """The calls that made a token, outermost first, each with the token of its body that led on."""
    chain = []
    while token.call is not None:
        chain.append((token.call, token))
        token = token.call.anchor
    return chain[::-1]
