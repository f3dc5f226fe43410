"""Converts tree-sitter's expressions to ours."""

from hlsl_linalg.syntax.faults import past_limit
from hlsl_linalg.syntax.limits import TREE_DEPTH
from hlsl_linalg.syntax.nodes import (
    Assignment,
    Binary,
    Call,
    Cast,
    Conditional,
    Expression,
    Identifier,
    InitializerList,
    Literal,
    Member,
    Name,
    NamePart,
    PackExpansion,
    Sizeof,
    Subscript,
    Unary,
)
from hlsl_linalg.syntax.parse.draft import Draft
from hlsl_linalg.syntax.parse.grammar import TreeNode, parse_tree, unreadable


class ExpressionReader:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.text = draft.text
        self._folded = draft.folded

    def expression(self, node: TreeNode, depth: int) -> Expression:
        start = node.start_byte
        if not node.child_count:
            if start in self._folded:
                return self._folded[start]
            end = node.end_byte
            text = self.text[start:end]
            return Identifier(start, end, text) if text >= "A" else self._leaf(start, end, text)
        kind = node.type
        end = node.end_byte
        depth += 1
        if depth > TREE_DEPTH:
            raise past_limit(f"this expression is more than {TREE_DEPTH:,} levels deep", start, start + 1)
        if kind == "binary_expression":
            left, operator, right = node.children
            text = operator.type
            if text == ">":
                text = self.text[operator.start_byte]
            return Binary(start, end, text, self.expression(left, depth), self.expression(right, depth))
        if kind == "call_expression":
            callee, arguments = node.children
            if self.text[end - 1] != ")":
                return Unary(start, end, self.text[end - 2 : end], self.expression(callee, depth), True)
            return Call(start, end, self.expression(callee, depth), self._list(arguments, depth))
        if kind == "field_expression":
            base, _, field = node.children
            member, qualifier = self.split_name(field)
            return Member(start, end, self.expression(base, depth), member, qualifier)
        if kind == "assignment_expression":
            left, operator, right = node.children
            target = self.expression(left, depth)
            is_bare = type(target) is Conditional and target.end == left.end_byte
            return _assignment(start, end, operator.type, target, is_bare, self.expression(right, depth))
        if kind == "parenthesized_expression":
            return self.expression(node.children[1], depth)
        if kind == "subscript_expression":
            base, indices = node.children
            return Subscript(start, end, self.expression(base, depth), _sequence(self._list(indices, depth)))
        if kind == "unary_expression" or kind == "update_expression":
            return self._unary(node, start, end, depth)
        if kind == "conditional_expression":
            condition, if_true, if_false = [self.expression(child, depth) for child in node.named_children]
            return Conditional(start, end, condition, if_true, if_false)
        if kind == "initializer_list":
            return InitializerList(start, end, self._list(node, depth))
        if kind == "comma_expression":
            return self._commas(node, depth)
        raise unreadable(node)

    def name(self, node: TreeNode) -> Expression:
        if node.child_count:
            raise unreadable(node)
        return self.expression(node, 0)

    def split_name(self, node: TreeNode) -> tuple[NamePart, tuple[NamePart, ...]]:
        """The last part of a name, and those before it."""
        start = node.start_byte
        if start not in self._folded:
            end = node.end_byte
            return NamePart(start, end, self.text[start:end], None), ()
        folded = self._folded[start]
        if isinstance(folded, Name):
            return folded.parts[-1], folded.parts[:-1]
        if isinstance(folded, Identifier):
            return NamePart(folded.start, folded.end, folded.text, None), ()
        raise unreadable(node)

    def _leaf(self, start: int, end: int, text: str) -> Expression:
        if text[0] in "+-":
            # The grammar counts a sign as part of a number.
            operand = self._folded.get(start + 1) or self._leaf(start + 1, end, text[1:])
            return Unary(start, end, text[0], operand, False)
        return (Identifier if text >= "A" or text[0] == "$" else Literal)(start, end, text)

    def _list(self, node: TreeNode, depth: int) -> tuple[Expression, ...]:
        ellipses = self.draft.ellipses
        elements = []
        for child in node.named_children:
            element = self.expression(child, depth)
            if ellipses and child.end_byte in ellipses:
                element = PackExpansion(element.start, element.end, element)
            elements.append(element)
        return tuple(elements)

    def _unary(self, node: TreeNode, start: int, end: int, depth: int) -> Expression:
        first, second = node.children
        operator = self.text[start : start + len(first.type)]
        operand = self.expression(second, depth)
        if isinstance(operand, Assignment) and second.type != "parenthesized_expression":
            # The grammar reads `(Base)derived = value` as a cast of the assignment.
            target = self._prefixed(start, operand.target.end, operator, operand.target)
            return Assignment(start, end, operand.operator, target, operand.value)
        return self._prefixed(start, end, operator, operand)

    def _prefixed(self, start: int, end: int, operator: str, operand: Expression) -> Expression:
        if start not in self.draft.casts:
            return Unary(start, end, operator, operand, False)
        target = self.draft.casts[start]
        return Sizeof(start, end, operand) if target is None else Cast(start, end, target, operand)

    def _commas(self, node: TreeNode, depth: int) -> Expression:
        """The grammar nests commas to the right."""
        operands = []
        while node.type == "comma_expression":
            left, _, node = node.children
            depth += 1
            operands.append(self.expression(left, depth))
        return _sequence((*operands, self.expression(node, depth)))


def read_island(draft: Draft, start: int, end: int) -> Expression:
    """Parse a stretch of normalised text as one expression."""
    statement = parse_tree(b"return " + draft.normalised[start:end] + b";", start - len("return ")).children[0]
    return ExpressionReader(draft).expression(statement.children[1], 0)


def _assignment(
    start: int, end: int, operator: str, target: Expression, is_bare: bool, value: Expression
) -> Expression:
    """The grammar reads `c ? a : b = 1` as an assignment to the conditional, even without parentheses around it."""
    if not is_bare or not isinstance(target, Conditional):
        return Assignment(start, end, operator, target, value)
    last = target.if_false
    inner = _assignment(last.start, end, operator, last, last.end == target.end, value)
    return Conditional(start, end, target.condition, target.if_true, inner)


def _sequence(operands: tuple[Expression, ...]) -> Expression:
    result = operands[0]
    for operand in operands[1:]:
        result = Binary(result.start, operand.end, ",", result, operand)
    return result
