"""Evaluates the expanded operand of `#if`, in 64 bits."""

import re
from collections.abc import Callable
from typing import Final

from hlsl_linalg.syntax.faults import Fault, nested_too_deeply
from hlsl_linalg.syntax.lexing import character_code, is_word
from hlsl_linalg.syntax.limits import NESTING
from hlsl_linalg.syntax.preprocess.environment import Environment
from hlsl_linalg.syntax.preprocess.expansion import spelling
from hlsl_linalg.syntax.preprocess.macros import QUERIES, Token

_LEVELS: Final = (",", "?", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE: Final = {operator: level for level, row in enumerate(_LEVELS) for operator in row.split()}
_INTEGER: Final = re.compile(
    r"(?:0x([0-9a-f]{1,32})|0b([01]{1,64})|(0[0-7]{0,32})|([1-9][0-9]{0,32}))(u?l{0,2}|l{1,2}u)"
)

_Value = tuple[int, bool]
"""A number, and whether it is unsigned."""


class Condition:
    def __init__(
        self, tokens: list[Token], end: int, environment: Environment, has_include: Callable[[str], bool]
    ) -> None:
        self._tokens = [*tokens, Token("", end - 1, end, False, None)]
        self._index = 0
        self._environment = environment
        self._has_include = has_include

    def holds(self) -> bool:
        value, _ = self._binary(0, True, 0)
        if self._tokens[self._index].text:
            raise self._expected("an operator")
        return value != 0

    def _binary(self, least: int, live: bool, depth: int) -> _Value:
        """`live` is False in an operand that is not evaluated, where dividing by zero is no mistake."""
        left = self._unary(live, depth)
        while _PRECEDENCE.get(self._tokens[self._index].text, -1) >= least:
            token = self._take()
            level = _PRECEDENCE[token.text]
            chosen = left[0] != 0
            if token.text == "?":
                if_true = self._binary(0, live and chosen, depth + 1)
                self._expect(":")
                if_false = self._binary(level, live and not chosen, depth + 1)
                left = _wrapped((if_true if chosen else if_false)[0], if_true[1] or if_false[1])
                continue
            decided = token.text == ("||" if chosen else "&&")
            right = self._binary(level + 1, live and not decided, depth)
            if token.text in ("/", "%") and right[0] == 0:
                if live:
                    raise Fault("preprocessor", "this condition divides by zero", *token.site)
                right = 1, right[1]
            left = _apply(token.text, left, right)
        return left

    def _unary(self, live: bool, depth: int) -> _Value:
        token = self._tokens[self._index]
        text = token.text
        if depth > NESTING:
            raise nested_too_deeply("the operators of this condition", *token.site)
        if text == "(":
            self._take()
            inner = self._binary(0, live, depth + 1)
            self._expect(")")
            return inner
        if text in ("+", "-", "~", "!"):
            self._take()
            value, unsigned = self._unary(live, depth + 1)
            if text == "!":
                return int(value == 0), False
            return _wrapped(value if text == "+" else -value if text == "-" else ~value, unsigned)
        if is_word(text):
            return int(self._word(self._take())), False
        constant = _constant(text)
        if constant is None:
            raise self._expected("an integer")
        self._take()
        return constant

    def _word(self, word: Token) -> bool:
        parenthesised = self._tokens[self._index].text == "("
        if word.text == "defined":
            self._index += parenthesised
            if not is_word(self._tokens[self._index].text):
                raise self._expected("the name of a macro")
            name = self._take().text
            if parenthesised:
                self._expect(")")
            return self._environment.get(name) is not None
        if not parenthesised:
            return word.text == "true"
        if word.text not in QUERIES:
            raise Fault("preprocessor", f"`{word.text}` is called in a condition, but is not a macro", *word.site)
        first = self._index + 1
        while self._tokens[self._index].text not in (")", ""):
            self._take()
        self._expect(")")
        operand = spelling(self._tokens[first : self._index - 1])
        if word.text == "__has_include":
            return self._has_include(operand)
        if word.text in ("__has_feature", "__has_extension"):
            return operand == "hlsl_vk_buffer_pointer" and self._environment.get("__spirv__") is not None
        return word.text == "__is_identifier"

    def _take(self) -> Token:
        self._index += 1
        return self._tokens[self._index - 1]

    def _expect(self, text: str) -> None:
        if self._tokens[self._index].text != text:
            raise self._expected(f"`{text}`")
        self._take()

    def _expected(self, what: str) -> Fault:
        token = self._tokens[self._index]
        found = f"in this condition, not `{token.text}`" if token.text else "at the end of this condition"
        return Fault("preprocessor", f"expected {what} {found}", *token.site)


def _constant(text: str) -> _Value | None:
    if text.startswith("'"):
        code = character_code(text)
        return None if code is None else (code, False)
    match = _INTEGER.fullmatch(text.lower())
    if match is None:
        return None
    value = sum(int(digits, base) for digits, base in zip(match.groups(), (16, 2, 8, 10), strict=False) if digits)
    return _wrapped(value, "u" in match[5] or value >= 1 << 63)


def _wrapped(value: int, unsigned: bool) -> _Value:
    value &= (1 << 64) - 1
    return value if unsigned or value < 1 << 63 else value - (1 << 64), unsigned


def _apply(operator: str, left: _Value, right: _Value) -> _Value:
    if operator == ",":
        return right
    if operator in ("<<", ">>"):
        count = right[0] if 0 <= right[0] < 64 else 64
        return _wrapped(left[0] << count if operator == "<<" else left[0] >> min(count, 63), left[1])
    unsigned = left[1] or right[1]
    a, b = _wrapped(left[0], unsigned)[0], _wrapped(right[0], unsigned)[0]
    if operator in ("/", "%"):
        quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
        return _wrapped(quotient if operator == "/" else a - quotient * b, unsigned)
    arithmetic = {"+": a + b, "-": a - b, "*": a * b, "&": a & b, "|": a | b, "^": a ^ b}
    if operator in arithmetic:
        return _wrapped(arithmetic[operator], unsigned)
    truths = {"<": a < b, ">": a > b, "<=": a <= b, ">=": a >= b, "==": a == b, "!=": a != b}
    return int(truths[operator] if operator in truths else bool(a and b) if operator == "&&" else bool(a or b)), False
