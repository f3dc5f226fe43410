"""What the preprocessor keeps of a shader's files, and what it leaves out."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Final

from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.syntax.lexing import TOKEN, is_word
from hlsl_linalg.syntax.preprocess.fragments import Fragment, Included, Skipped
from hlsl_linalg.syntax.preprocess.lines import Directive, Lines

CONDITIONAL_DIRECTIVES: Final = ("if", "ifdef", "ifndef", "elif", "else", "endif")


class _Conditional:
    def __init__(self, opening: Directive, is_reached: bool) -> None:
        self.opening = opening
        self.is_reached = is_reached
        self.is_settled = not is_reached
        """No later branch can be taken."""
        self.has_else = False
        self.decider = opening
        """The last directive whose condition was evaluated."""


class Conditionals:
    """The open `#if`s of one file. What they leave out is entered in its fragment."""

    def __init__(self, fragment: Fragment) -> None:
        self.is_active = True
        self._fragment = fragment
        self._open: list[_Conditional] = []

    def innermost(self) -> Directive | None:
        return self._open[-1].opening if self._open else None

    def follow(self, directive: Directive, holds: Callable[[Directive], bool]) -> None:
        name = directive.name
        if name.startswith("if"):
            self._open.append(_Conditional(directive, self.is_active))
        elif not self._open:
            raise directive.malformed(f"this `#{name}` has no `#if`")
        conditional = self._open.pop() if name == "endif" else self._open[-1]
        if conditional.is_reached and not self.is_active:
            self._fragment.skipped[-1].end = directive.start
        self.is_active = name == "endif" and conditional.is_reached
        try:
            if name != "endif":
                self._branch(conditional, directive, holds)
        finally:
            if conditional.is_reached and not self.is_active:
                text = self._fragment.lines.text
                self._fragment.skipped.append(Skipped(conditional.decider, text.find("\n", directive.end), len(text)))

    def _branch(self, conditional: _Conditional, directive: Directive, holds: Callable[[Directive], bool]) -> None:
        if conditional.has_else:
            raise directive.malformed(f"this `#{directive.name}` comes after `#else`")
        conditional.has_else = directive.name == "else"
        if not conditional.is_settled:
            # Should the condition be malformed, no branch is taken: an `#else` would be a guess.
            conditional.is_settled = True
            conditional.decider = conditional.decider if conditional.has_else else directive
            self.is_active = conditional.is_settled = conditional.has_else or holds(directive)


def active_comments(root: Fragment | None, file: SourceFile) -> list[Span]:
    """The comments in the active text of a file; all of them, if the file has not been preprocessed."""
    readings = _readings(root, {}).get(file, []) if root else []
    lines = readings[0].lines if readings else Lines(file)
    return [
        lines.span(start, end)
        for start, end in lines.comments
        if not readings or any(_is_active(fragment, start) for fragment in readings)
    ]


def swallowed_lines(fragment: Fragment) -> list[Diagnostic]:
    message = "this `//` comment ends in a backslash, so the next line is part of it and is not compiled"
    help = "remove the backslash, or put a character after it; in Shift-JIS it may be half of the last character"
    lines = fragment.lines
    backslashes = [lines.span(joint - 1, joint).end for joint, _ in lines.swallowing if _is_active(fragment, joint)]
    spans = [Span(lines.file, start, start + 1) for start in backslashes]
    return [Diagnostic("comment-continues", "warning", message, span, help=help) for span in spans]


def left_out(root: Fragment, has_linalg: Callable[[str, SourceFile], bool]) -> list[Diagnostic]:
    """A note at the first condition that leaves out linalg code, for a shader in which none is left."""
    for readings in _readings(root, {}).values():
        lines = readings[0].lines
        for skipped in readings[0].skipped:
            is_ever_read = any(_is_active(fragment, skipped.start) for fragment in readings)
            if not is_ever_read and has_linalg(lines.text[skipped.start : skipped.end], lines.file):
                return [_note(lines, skipped, _definitions(root))]
    return []


def _definitions(root: Fragment) -> dict[str, list[str]]:
    """Each macro that the shader defines, with the names in its definition."""
    defines = [
        _names_in(piece.operand)
        for fragment, *_ in _readings(root, {}).values()
        for piece in fragment.lines.pieces
        if isinstance(piece, Directive) and piece.name == "define" and _is_active(fragment, piece.start)
    ]
    return {names[0]: names[1:] for names in defines if names}


def _names_in(text: str) -> list[str]:
    return [word for word in dict.fromkeys(TOKEN.findall(text)) if is_word(word) and word != "defined"]


def _note(lines: Lines, skipped: Skipped, definitions: dict[str, list[str]]) -> Diagnostic:
    cause = skipped.cause
    words = _names_in(cause.operand)
    for word in words if cause.name in ("if", "elif") else ():
        words += [each for each in definitions.get(word, ()) if each not in words]
    message = f"`#{cause.name} {' '.join(cause.operand.split())}` leaves out the linalg code, so it is not checked"
    names = " or ".join([f"`{word}`" for word in words])
    help = f"to check it, change {names} with the compiler's options, or in the configuration" if words else ""
    return Diagnostic("inactive-linalg", "note", message, lines.span(cause.start, cause.end), help=help)


def _is_active(fragment: Fragment, offset: int) -> bool:
    passed = bisect_right(fragment.skipped, offset, key=lambda skipped: skipped.start)
    return passed == 0 or fragment.skipped[passed - 1].end <= offset


def _readings(fragment: Fragment, found: dict[SourceFile, list[Fragment]]) -> dict[SourceFile, list[Fragment]]:
    """Each file of a shader, with what it gave each time that it was read."""
    known = found.setdefault(fragment.lines.file, [])
    if fragment not in known:
        known.append(fragment)
        for part in fragment.parts:
            if isinstance(part, Included):
                _readings(part.fragment, found)
    return found
