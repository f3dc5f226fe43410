"""What a shader's names mean in a contract: its uniforms, macros and `static const`s."""

from collections.abc import Iterator
from functools import cache
from typing import Final

from hlsl_linalg.contracts.nodes import ContractError, Node, literal
from hlsl_linalg.contracts.scalars import applied
from hlsl_linalg.contracts.uniforms import MOST_SCALARS, parts_of
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.arithmetic import convert
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.source.files import Span
from hlsl_linalg.source.wording import suggestion
from hlsl_linalg.spec.types import Enumeration, Record, Resource, Scalar, Type
from hlsl_linalg.syntax.faults import Fault
from hlsl_linalg.syntax.unit import Unit

ARRAY: Final = object()
"""The value of a `tuple` node that is a list, or an array or vector of the shader's."""
_SYMBOLS: Final = {"&&": "and", "||": "or", "!": "not", "min": "minimum", "max": "maximum", "abs": "abs"}


def member(base: Node, word: str, span: Span) -> Node:
    """A field, components of a vector, or the transpose."""
    whole = base.bare()
    if whole.op == "record":
        if word not in whole.value:
            raise ContractError(f"`{base.text}` has no member `{word}`{suggestion(word, whole.value)}", span)
        return placed(whole.args[whole.value.index(word)], span)
    if word == "T":
        return Node("transpose", span, (base, literal(None, span)))
    for letters in ("xyzw", "rgba"):
        if whole.op == "tuple" and set(word) <= set(letters[: len(whole.args)]):
            return _picked(whole, [letters.index(letter) for letter in word], span)
    raise ContractError(f"`{base.text}` has no member `{word}`", span, "an array has only `.T`")


def element(base: Node, index: Node, span: Span) -> Node:
    whole = base.bare()
    if whole.op == "tuple" and isinstance(index.value, int):
        if not -len(whole.args) <= index.value < len(whole.args):
            raise ContractError(f"`{base.text}` has {len(whole.args)} elements, so none at {index.value}", span)
        return placed(whole.args[index.value], span)
    # That is an array of indices, not one index for each axis.
    return Node("index", span, (base, Node("tuple", span, (index,)) if index.bare().value is ARRAY else index))


def placed(node: Node, span: Span) -> Node:
    """The same value, written elsewhere."""
    return Node(node.op, span, node.args, node.value) if node.op != "let" else Node("let", span, (node,))


def _picked(vector: Node, lanes: list[int], span: Span) -> Node:
    parts = tuple([vector.args[lane] for lane in lanes])
    return placed(parts[0], span) if len(parts) == 1 else Node("tuple", span, parts)


class Shader:
    """The names in force at one entry point."""

    def __init__(self, unit: Unit, program: tree.Program, entry: tree.Entry) -> None:
        self._names = {variable: name for name, variable in program.globals().items()}
        self._unit = unit
        self._entry = entry
        self._variables: dict[tree.Variable, Node] = {}
        self.types: dict[str, Scalar] = {}
        """Of each scalar of the uniforms that have been named."""
        self.typed = cache(self._typed)

    def is_macro(self, text: str, name: str) -> bool:
        """Whether a name is a macro as some text starts with it."""
        return self._expanded(text).partition("(")[0].strip() != name

    def _expanded(self, text: str) -> str:
        try:
            return self._unit.expand_macros(text, self._entry.function.start)
        except Fault:
            return text

    def _typed(self, text: str) -> tree.Expression | None:
        """What a piece of HLSL is here; None if it is not a value."""
        assert self._entry.type_expression
        found = self._entry.type_expression(self._expanded(text))
        return None if found is None or isinstance(found.type, tree.ErrorType) else found

    def lower(self, found: tree.Expression, span: Span) -> Node:
        """An expression of the shader's as one of a contract's."""

        def lower(part: tree.Expression) -> Node:
            return self.lower(part, span)

        match found:
            case tree.Constant(value=value):
                return literal(value, span)
            case tree.Read(variable=variable) if variable.storage == "uniform" or variable.is_const:
                if variable not in self._variables:
                    self._variables[variable] = self._variable(variable, span)
                return placed(self._variables[variable], span)
            case tree.Member(base=base, index=index) if (whole := lower(base).bare()).op == "record":
                return whole.args[index]
            case tree.Swizzle(base=base, lanes=lanes):
                return _picked(Node("tuple", span, tuple(_scalars(lower(base)))), list(lanes), span)
            case tree.Index(base=base, index=position):
                return element(lower(base), lower(position), span)
            case tree.Construct(parts=parts):
                return _shaped(found.type, iter([each for part in parts for each in _scalars(lower(part))]), span)
            case tree.Convert(operand=operand) if _keeps_value(operand.type, found.type):
                return lower(operand)
            case tree.Unary(operator=op, operand=operand):
                return applied("negative" if op == "-" else _SYMBOLS.get(op, op), span, lower(operand))
            case tree.Binary() | tree.Logical() if isinstance(found.type, Scalar):
                op = "//" if found.operator == "/" and not found.type.is_float else found.operator
                return applied(_SYMBOLS.get(op, op), span, lower(found.left), lower(found.right))
            case tree.Conditional(condition=condition, if_true=if_true, if_false=if_false):
                return Node("if", span, (lower(condition), lower(if_true), lower(if_false)))
            case tree.Intrinsic(name="min" | "max" | "abs" as name, arguments=arguments):
                return applied(_SYMBOLS[name], span, *[lower(each) for each in arguments])
        raise _unusable(span)

    def _variable(self, variable: tree.Variable, span: Span) -> Node:
        if leaf_count(variable.type) > MOST_SCALARS or isinstance(variable.type, Resource):
            raise _unusable(span)
        if variable.storage == "uniform":
            return self._uniform(self._names.get(variable, variable.name), variable.type, span)
        if variable.initializer is None:
            raise _unusable(span)
        value = self.lower(variable.initializer, span)
        return Node("let", span, (value,)) if value.args else value

    def _uniform(self, name: str, type: Type, span: Span) -> Node:
        if isinstance(type, Scalar | Enumeration):
            self.types[name] = type.underlying if isinstance(type, Enumeration) else type
            return Node("unknown", span, value=name)
        return _aggregate(type, [self._uniform(name + suffix, part, span) for suffix, part in parts_of(type)], span)


def _unusable(span: Span) -> ContractError:
    help = "it can use uniforms, buffers, and macros and `static const`s that are arithmetic on constants and uniforms"
    return ContractError(f"a contract cannot use `{span.text}`", span, help)


def _keeps_value(source: Type, target: Type) -> bool:
    if not isinstance(source, Scalar) or not isinstance(target, Scalar):
        return False
    return target.is_float or (not source.is_float and target.kind != "bool")


def _scalars(node: Node) -> list[Node]:
    whole = node.bare()
    return [each for part in whole.args for each in _scalars(part)] if whole.op in ("tuple", "record") else [node]


def _shaped(type: Type, scalars: Iterator[Node], span: Span) -> Node:
    if not isinstance(type, Scalar | Enumeration):
        return _aggregate(type, [_shaped(part, scalars, span) for _, part in parts_of(type)], span)
    found = next(scalars, None)
    if found is None:
        raise _unusable(span)
    return literal(convert(found.value, type), span) if found.is_number and isinstance(type, Scalar) else found


def _aggregate(type: Type, parts: list[Node], span: Span) -> Node:
    if isinstance(type, Record):
        return Node("record", span, tuple(parts), [field.name for field in type.fields])
    return Node("tuple", span, tuple(parts), ARRAY)
