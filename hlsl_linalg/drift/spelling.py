"""Spells the types and conditions of a declaration: as written, or in a form in which equal ones are equal."""

from typing import Final

from hlsl_linalg.syntax import nodes

_NAMESPACES: Final = frozenset(("dx", "linalg", "hlsl", "__detail"))
_SYNONYMS: Final = {
    "uint32_t": "uint",
    "dword": "uint",
    "int32_t": "int",
    "float16_t": "half",
    "float32_t": "float",
    "float64_t": "double",
    "vector<uint, 2>": "uint2",
    "true": "1",
    "false": "0",
}
_COMMUTATIVE: Final = frozenset(("&&", "||", "==", "!=", "+", "*"))
_MIRRORED: Final = {">": "<", ">=": "<="}


def operands(expression: nodes.Expression, operator: str) -> list[nodes.Expression]:
    """The terms of a chain such as `a && b && c`."""
    found, pending = [], [expression]
    while pending:
        each = pending.pop()
        if isinstance(each, nodes.Binary) and each.operator == operator:
            pending += (each.right, each.left)
        else:
            found.append(each)
    return found


class Speller:
    """With `names`, which stand in for the template parameters, it gives the canonical form."""

    def __init__(self, names: dict[str, str] | None = None) -> None:
        self._names = names
        self.mentioned: list[str] = []
        """Every plain name spelled so far, in order."""

    def __call__(self, expression: nodes.Expression | None) -> str:
        text = self._spell(expression)
        return text if self._names is None else _SYNONYMS.get(text, text)

    def _spell(self, expression: nodes.Expression | None) -> str:
        match expression:
            case nodes.Identifier(text=text):
                self.mentioned.append(text)
                return (self._names or {}).get(text, text)
            case nodes.Literal(text=text):
                number = integer(text)
                return text if self._names is None or number is None else str(number)
            case nodes.Name(parts=parts):
                return self.qualified(parts)
            case nodes.Binary():
                return self._binary(expression)
            case nodes.Unary(operator=operator, operand=operand):
                return operator + self._nested(operand)
            case nodes.Cast(type=type, operand=operand):
                return f"({self(type)}){self._nested(operand)}"
            case nodes.Conditional(condition=condition, if_true=if_true, if_false=if_false):
                return f"{self._nested(condition)} ? {self(if_true)} : {self(if_false)}"
            case nodes.Qualified(type=type, modifiers=modifiers):
                return " ".join([*sorted(modifiers), self(type)])
            case nodes.Sizeof(operand=operand):
                return f"sizeof({self(operand)})"
            case nodes.Call(callee=callee, arguments=arguments):
                return f"{self(callee)}({', '.join(map(self, arguments))})"
        return "" if expression is None else "..."

    def qualified(self, parts: tuple[nodes.NamePart, ...]) -> str:
        texts = [
            part.text + ("" if part.arguments is None else f"<{', '.join(map(self, part.arguments))}>")
            for part in parts
            if part.text not in _NAMESPACES
        ]
        if self._names is not None:
            # `MatrixUse::A`, `MatrixUseEnum::A` and `MatrixUse::MatrixUseEnum::A` are one enumerator.
            if len(texts) > 1 and texts[-1].endswith("Enum"):
                return texts[-1]
            holders = [{"ComponentEnum": "ComponentType"}.get(text, text.removesuffix("Enum")) for text in texts[:-1]]
            texts = [*dict.fromkeys(holders), *texts[-1:]]
        return "::".join(texts)

    def _nested(self, expression: nodes.Expression) -> str:
        return f"({self(expression)})" if isinstance(expression, nodes.Binary | nodes.Conditional) else self(expression)

    def _binary(self, binary: nodes.Binary) -> str:
        operator = binary.operator
        terms = operands(binary, operator) if operator in ("&&", "||") else [binary.left, binary.right]
        texts = [self._nested(term) for term in terms]
        if self._names is not None and operator in _COMMUTATIVE:
            texts.sort()
        elif self._names is not None and operator in _MIRRORED:
            operator, texts = _MIRRORED[operator], texts[::-1]
        return f" {operator} ".join(texts)


def integer(literal: str) -> int | None:
    try:
        return int(literal.rstrip("uUlL"), 0)
    except ValueError:
        return None
