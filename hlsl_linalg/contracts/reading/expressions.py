"""Parses an expression with Python's `ast`, and keeps only the forms that a contract may use."""

import ast
import re
import warnings
from collections.abc import Collection
from keyword import iskeyword
from typing import Final, Protocol

from hlsl_linalg.contracts.nodes import ELEMENT_TYPES, ContractError, Node, literal
from hlsl_linalg.contracts.reading.functions import FUNCTIONS, call
from hlsl_linalg.contracts.reading.lines import Text, is_name
from hlsl_linalg.contracts.reading.shader import ARRAY, element, member
from hlsl_linalg.contracts.scalars import applied, checked
from hlsl_linalg.source.files import Span
from hlsl_linalg.source.wording import suggestion
from hlsl_linalg.spec.types import LAYOUTS
from hlsl_linalg.syntax.lexing import QUOTED

OPTIMAL_LAYOUTS: Final = LAYOUTS[2:]

_NESTING: Final = 100
_SYMBOLS: Final = dict(
    zip(
        "Add Sub Mult Div FloorDiv Mod Pow LShift RShift BitAnd BitOr BitXor MatMult And Or Not Invert USub".split()
        + "Eq NotEq Lt LtE Gt GtE".split(),
        "+ - * / // % ** << >> & | ^ @ and or not ~ negative == != < <= > >=".split(),
        strict=True,
    )
)
_HINTS: Final = {
    r"//\s*\w+\s+\w": "`//` divides; a remark starts with `#`",
    r"&&": "write `and`",
    r"\|\|": "write `or`",
    r"!(?!=)": "write `not`",
    r"\?": "write `a if condition else b`",
    r"\b\d[\d.]*[fhuFHU]\b": "numbers take no suffix here",
    r"\S\s*([-+*/@]|\band|\bor)$": "to go on in the next comment, leave a bracket open",
    r"%$": "write a share as a fraction, such as `0.01`",
    r"^[^(]*[^=<>!]=(?!=)": "write `==` to compare",
}
_TYPES_INSTEAD: Final = {"half": "f16", "float": "f32", "double": "f64", "int": "i32", "uint": "u32"}
_FUNCTIONS_INSTEAD: Final = {
    **{word: f"astype(x, {type})" for word, type in _TYPES_INSTEAD.items()},
    **dict.fromkeys(("mul", "matmul", "dot"), "a @ b"),
    "ceil": "cdiv(a, b)",
    "floor": "x // 1",
    "pow": "x ** y",
    "relu": "maximum(x, 0)",
    "saturate": "clip(x, 0, 1)",
    "sigmoid": "1 / (1 + exp(-x))",
}
"""For the words that HLSL, NumPy or PyTorch would lead one to write."""


class Names(Protocol):
    def value_of(self, name: Span) -> Node: ...

    def scoped(self, name: Span) -> Node | None: ...

    def macro_call(self, name: str, whole: Span) -> Node | None: ...

    def before_run(self, buffer: Node, span: Span) -> Node: ...


def parse(source: Text, names: Names) -> Node:
    if not source.text:
        raise ContractError("an expression is missing here", Span(source.file, source.start - 1, source.start))
    # In ASCII, `ast` counts columns as we do. Names are read from the original.
    text = re.sub(
        r"[^ -~]", lambda found: "_" if found[0].isalnum() else " " if found[0].isspace() else "$", source.text
    )
    text = re.sub(rf"{QUOTED}|[A-Za-z_]\w*", _without_keyword, text)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval")
    except SyntaxError as error:
        at = min(max((error.offset or len(text)) - 1, 0), len(text) - 1)
        help = next((hint for pattern, hint in _HINTS.items() if re.search(pattern, text)), "it has Python's syntax")
        reason = "" if error.msg.startswith("invalid syntax") else f": {error.msg}"
        span = Span(source.file, source.start + at, source.start + at + 1)
        raise ContractError(f"this expression does not parse{reason}", span, help) from None
    except (MemoryError, RecursionError):
        raise _too_deep(source.span) from None
    return _Converter(source, names).convert(tree.body, 0)


def _without_keyword(word: re.Match[str]) -> str:
    return "_" * len(word[0]) if iskeyword(word[0]) and is_name(word[0]) else word[0]


def _too_deep(span: Span) -> ContractError:
    return ContractError(f"this expression is nested more than {_NESTING} deep", span, "name its parts with `let`")


def word_among(word: Span, what: str, choices: Collection[str]) -> str:
    if word.text not in choices:
        foreign = _FUNCTIONS_INSTEAD if choices is FUNCTIONS else _TYPES_INSTEAD if choices is ELEMENT_TYPES else {}
        if instead := foreign.get(word.text.rpartition(".")[2]):
            raise ContractError(f"`{word.text}` is not {what}", word, f"write `{instead}`")
        message = f"`{word.text}` is not {what}{suggestion(word.text, choices)}"
        raise ContractError(message, word, f"there are {', '.join(choices)}")
    return word.text


class _Converter:
    def __init__(self, source: Text, names: Names) -> None:
        self._source = source
        self._names = names

    def _span(self, tree: ast.expr) -> Span:
        start = self._source.start
        return Span(self._source.file, start + tree.col_offset, start + (tree.end_col_offset or 0))

    def convert(self, tree: ast.expr, depth: int) -> Node:
        """A value, which a struct is not."""
        node = self._convert(tree, depth)
        if node.bare().op == "record":
            example = f"{node.text}.{next(iter(node.bare().value), 'member')}"
            raise ContractError(f"`{node.text}` is a struct: name one of its members, as in `{example}`", node.span)
        return node

    def _convert(self, tree: ast.expr, depth: int) -> Node:
        span, depth = self._span(tree), depth + 1
        if depth > _NESTING:
            raise _too_deep(span)

        def convert(part: ast.expr | None) -> Node:
            return literal(None, span) if part is None else self.convert(part, depth)

        match tree:
            case ast.Constant(value=int() | float() as number):
                return literal(checked(number, span), span)
            case ast.Constant(value=value) if value is None or value is ...:
                return literal(value, span)
            case ast.Name():
                return self._names.value_of(span)
            case ast.Tuple(elts=parts):
                return Node("tuple", span, tuple([convert(part) for part in parts]))
            case ast.List(elts=parts):
                return Node("tuple", span, tuple([convert(part) for part in parts]), ARRAY)
            case ast.UnaryOp(op=ast.UAdd(), operand=operand):
                return convert(operand)
            case ast.UnaryOp(op=op, operand=operand):
                return applied(_symbol(op), span, convert(operand))
            case ast.BinOp(left=left, op=op, right=right):
                return applied(_symbol(op), span, convert(left), convert(right))
            case ast.Compare(left=left, ops=ops, comparators=others):
                sides = [convert(side) for side in (left, *others)]
                tests = [applied(_symbol(op), span, *sides[at : at + 2]) for at, op in enumerate(ops)]
                return _joined("and", span, tests)
            case ast.BoolOp(op=op, values=parts):
                operands = []
                for part in parts:
                    operands.append(last := convert(part))
                    if last.is_number and bool(last.value) == isinstance(op, ast.Or):
                        return last
                return _joined(_symbol(op), span, operands)
            case ast.IfExp(test=test, body=if_true, orelse=if_false):
                condition = convert(test)
                if condition.is_number:
                    return convert(if_true if condition.value else if_false)
                return Node("if", span, (condition, convert(if_true), convert(if_false)))
            case ast.Slice(lower=lower, upper=upper, step=step):
                return Node("slice", span, (convert(lower), convert(upper), convert(step)))
            case ast.Subscript(value=base, slice=index):
                return element(self._convert(base, depth), convert(index), span)
            case ast.Attribute(value=base, attr=word):
                if scoped := self._names.scoped(span):
                    return scoped
                return member(self._convert(base, depth), span.text[-len(word) :], span)
            case ast.Call():
                return self._call(tree, span, depth)
        raise ContractError("a contract cannot use this form of expression", span)

    def _call(self, tree: ast.Call, span: Span, depth: int) -> Node:
        callee = self._span(tree.func)
        name = callee.text
        if isinstance(tree.func, ast.Attribute) and tree.func.attr in FUNCTIONS:
            raise ContractError("a contract has no methods or modules", callee, f"write `{tree.func.attr}(...)`")
        if name not in FUNCTIONS and name.isidentifier() and (expanded := self._names.macro_call(name, span)):
            return expanded
        word_among(callee, "a function of contracts", FUNCTIONS)
        positional = [self._argument(name, at, each, depth) for at, each in enumerate(tree.args)]
        keywords = {each.arg or "**": self._argument(name, each.arg, each.value, depth) for each in tree.keywords}
        node = call(name, span, positional, keywords)
        if name == "view" and not _is_stored(node.args[0]):
            raise ContractError("`view` takes a buffer, a slice of one, or what `astype` gives", node.args[0].span)
        return self._names.before_run(node.args[0], span) if name == "old" else node

    def _argument(self, function: str, place: int | str | None, tree: ast.expr, depth: int) -> Node:
        span = self._span(tree)
        if function in ("astype", "view") and place in (1, "type"):
            return literal(word_among(span, "a type", ELEMENT_TYPES), span)
        if function == "to_layout" and place in (1, "layout"):
            return literal(word_among(span, "an optimal layout", OPTIMAL_LAYOUTS), span)
        takes_string = (function, place) in (("einsum", 0), ("pad", 2), ("pad", "mode"))
        if takes_string and isinstance(tree, ast.Constant) and isinstance(tree.value, str):
            return literal(tree.value, span)
        return self.convert(tree, depth)


def _symbol(operator: ast.AST) -> str:
    return _SYMBOLS[type(operator).__name__]


def _joined(op: str, span: Span, operands: list[Node]) -> Node:
    result, *others = operands
    for other in others:
        result = applied(op, span, result, other)
    return result


def _is_stored(node: Node) -> bool:
    """Whether it keeps the type that it is stored in."""
    if node.op in ("let", "index", "reshape", "transpose"):
        return _is_stored(node.args[0])
    return node.op in ("buffer", "old", "astype", "view")
