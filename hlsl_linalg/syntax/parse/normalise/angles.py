"""Tells the `<` that opens template arguments from the `<` that compares."""

from typing import Final

from hlsl_linalg.syntax.faults import nested_too_deeply
from hlsl_linalg.syntax.limits import NESTING
from hlsl_linalg.syntax.parse.draft import Draft
from hlsl_linalg.syntax.parse.names import IS_202X, TYPE, UNKNOWN, VALUE, Names, is_api_name

_NEVER_IN_ARGUMENTS: Final = frozenset(["", ";", "{", "}", "=", "+=", "-=", "*=", "/=", "++", "--"])
_ONLY_AFTER_ARGUMENTS: Final = frozenset(["::", ">", ",", ")", ";"])
_UNKNOWN_REACH: Final = 200
"""How many tokens to look through for the `>` of a name that is not known."""


class Angles:
    def __init__(self, draft: Draft, names: Names) -> None:
        self._draft = draft
        self._names = names
        self._known: dict[int, list[int]] = {}

    def arguments(self, word: int, may_declare: bool, is_type: bool, depth: int = 0) -> list[int]:
        """The `<` after a word, the commas and the `>`; or nothing, if the `<` compares.

        `may_declare` says that the word might be the type of a declaration, and `is_type` that it must be one.
        """
        found = self._known.get(word)
        if found is None:
            found = self._known[word] = self._decide(word, may_declare, is_type, depth)
        return found

    def forget(self) -> None:
        self._known.clear()

    def _decide(self, word: int, may_declare: bool, is_type: bool, depth: int) -> list[int]:
        draft = self._draft
        tokens = draft.tokens
        before = tokens[word - 1]
        if is_type or before == "template":
            kind = TYPE
        elif before == "::":
            kind = self._names.kind(tokens[word], tokens[word - 2])
        else:
            kind = self._names.kind(tokens[word], "." if before == "." else None)
        if kind == VALUE and is_api_name(tokens[word]):
            # An enumerator `Multiply` does not hide the template that a `using namespace` brings in.
            kind = UNKNOWN
        if kind == VALUE or (kind == UNKNOWN and depth > _UNKNOWN_REACH):
            return []
        if depth > NESTING:
            raise nested_too_deeply("template arguments", draft.starts[word], draft.end(word))
        marks, stop = self._scan(word + 1, kind == UNKNOWN, depth)
        if not marks:
            if is_type or (kind == TYPE and may_declare and before != "::"):
                raise draft.expected(stop, "`>`")
            return []
        following = tokens[stop + 1]
        if before == ".":
            # Which member this is depends on a type that is not known yet, so it must look like a call.
            return marks if following in ("(", "::") else []
        if kind != UNKNOWN or following == "(" or following in _ONLY_AFTER_ARGUMENTS:
            return marks
        return marks if may_declare and following.isidentifier() else []

    def _scan(self, opening: int, is_unknown: bool, depth: int) -> tuple[list[int], int]:
        """The marks of the arguments if they are closed, and the token at which they end or the search does."""
        draft = self._draft
        tokens = draft.tokens
        marks = [opening]
        brackets = 0
        index = opening + 1
        while not is_unknown or index < opening + _UNKNOWN_REACH:
            token = tokens[index]
            if token in _NEVER_IN_ARGUMENTS:
                break
            if token in ("(", "["):
                brackets += 1
            elif token in (")", "]"):
                brackets -= 1
                if brackets < 0:
                    break
            elif brackets:
                pass
            elif token == ",":
                marks.append(index)
            elif token == ">":
                return [*marks, index], index
            elif token == "<" and tokens[index - 1].isidentifier():
                inner = self.arguments(index - 1, False, False, depth + 1)
                index = inner[-1] if inner else index
            elif token == ">>" and depth and (not is_unknown or tokens[index + 1] in _ONLY_AFTER_ARGUMENTS):
                if self._names.entry(IS_202X):
                    draft.split_shift(index)
                    continue
                raise draft.fault(index, "`>>` does not close two lists of template arguments in HLSL: write `> >`")
            elif is_unknown and token in ("&&", "||", "?"):
                break
            index += 1
        return [], index
