"""Turns a statement with a mistake in it into one `Broken`, and finds where the next statement begins."""

from hlsl_linalg.syntax.faults import Fault
from hlsl_linalg.syntax.lexing import indentation
from hlsl_linalg.syntax.nodes import Broken
from hlsl_linalg.syntax.parse.draft import Draft, Missing


class Recovery:
    """A statement ends at its `;` or `}`; or, being half typed, before a line indented no deeper than its first."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._unfinished: tuple[Broken, Fault] | None = None
        """The latest broken statement, if a line ended it, and the fault as it was first noticed."""
        self._resumed_at = -1

    def skip(self, first: int, fault: Fault) -> int:
        """Put a placeholder for the statement that begins at `first`, and return the token after it."""
        draft = self._draft
        noticed = max(fault.index if isinstance(fault, Missing) else draft.index_at(fault.start), first)
        earlier = self._unfinished if first == self._resumed_at else None
        after = self._end(first, noticed, first if earlier is None and isinstance(fault, Missing) else noticed)
        words = frozenset([token for token in draft.tokens[first:after] if token.isidentifier()])
        draft.restore(first, min(max(after, noticed + 1), draft.count))
        if earlier is None:
            shown = self._cut_short(first, after) if after < noticed else fault
            broken = Broken(shown.start, shown.end, shown.message, words, shown.rule)
            draft.statements[draft.starts[first]] = (broken,)
            draft.replace(first, after, b";")
        else:
            # This line does not parse either, so it was part of the statement before.
            broken, fault = earlier
            broken.start, broken.end, broken.message = fault.start, fault.end, fault.message
            broken.words |= words
            draft.blank(first, after)
        self._unfinished = None if draft.tokens[after - 1] in (";", "}") else (broken, fault)
        self._resumed_at = after
        return after

    def _end(self, first: int, noticed: int, earliest: int) -> int:
        draft = self._draft
        tokens = draft.tokens
        indent = indentation(draft.text, draft.starts[first])
        head = tokens[first : first + 8]
        keyword = next((token for token in head if token in ("if", "for", "do", ";")), "")
        braces = parentheses = 0
        for index in range(first, draft.count):
            token = tokens[index]
            if braces == 0 and index > first and (token == "}" or (index >= earliest and self._begins(index, indent))):
                return index
            if token in ("(", ")"):
                parentheses += 1 if token == "(" else -1
            elif token in ("{", "}"):
                braces += 1 if token == "{" else -1
            if braces > 0 or index < noticed or (keyword == "if" and tokens[index + 1] == "else"):
                continue
            if token == ";" and not (keyword == "for" and parentheses > 0):
                return index + 1
            if token == "}" and tokens[index + 1] not in (";", ",", ")", "while" if keyword == "do" else ";"):
                return index + 1
        return draft.count

    def _begins(self, index: int, indent: int) -> bool:
        draft = self._draft
        token = draft.tokens[index]
        return (
            (token == "[" or (token.isidentifier() and token != "else"))
            and draft.starts_line(index)
            and indentation(draft.text, draft.starts[index]) <= indent
        )

    def _cut_short(self, first: int, after: int) -> Fault:
        """The fault of a statement that ran on into the next, and was noticed only there."""
        draft = self._draft
        tokens = draft.tokens[first:after]
        last = tokens[-1]
        if last in (".", "::", ":"):
            return draft.expected(after, "a name")
        if not last[-1].isalnum() and last[-1] not in "_)]}>\"'":
            return draft.expected(after, "an expression")
        for opening, closing in (("(", ")"), ("[", "]")):
            if tokens.count(opening) > tokens.count(closing):
                return draft.expected(after, f"`{closing}`")
        return draft.expected(after, "`;`")
