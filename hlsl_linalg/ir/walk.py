"""The parts of expressions, statements and functions. Nothing here recurses, since trees can be very deep."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any, Final

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import Block, Expression, Function, Statement

_COMPOUND: Final = frozenset((tree.If, tree.Loop, tree.Switch))
_OPERANDS: Final[dict[type, Callable[[Any], tuple[Expression, ...]]]] = {
    **dict.fromkeys((tree.Read, tree.Constant), lambda _: ()),
    **dict.fromkeys((tree.Binary, tree.Logical, tree.Comma), attrgetter("left", "right")),
    **dict.fromkeys((tree.Convert, tree.Unary), lambda node: (node.operand,)),
    **dict.fromkeys((tree.Member, tree.Swizzle), lambda node: (node.base,)),
    **dict.fromkeys(
        (tree.Intrinsic, tree.LinalgCall),
        lambda node: node.arguments if node.receiver is None else (node.receiver, *node.arguments),
    ),
    tree.Index: attrgetter("base", "index"),
    tree.Assign: attrgetter("target", "value"),
    tree.Call: lambda node: node.arguments if node.this is None else (node.this, *node.arguments),
    tree.Conditional: attrgetter("condition", "if_true", "if_false"),
    tree.Construct: attrgetter("parts"),
    tree.Opaque: attrgetter("operands"),
}


def operands_of(node: Expression) -> tuple[Expression, ...]:
    return _OPERANDS[type(node)](node)


def parts_of(statement: Statement) -> tuple[list[Expression], list[Block]]:
    """The expressions that stand directly in a statement, and its blocks, less one that a constant rules out."""
    if type(statement) is tree.Evaluate:
        return [statement.expression], []
    if type(statement) is tree.Declare or type(statement) is tree.Jump:
        return [statement.value] if statement.value else [], []
    if type(statement) is tree.If:
        blocks = [statement.then, statement.otherwise]
        if isinstance(statement.condition, tree.Constant):
            del blocks[bool(statement.condition.value)]
        return [statement.condition], blocks
    if isinstance(statement, tree.Loop):
        return [each for each in (statement.condition, statement.step) if each], [statement.body]
    assert isinstance(statement, tree.Switch)
    return [statement.value], [case.body for case in statement.cases]


def subexpressions(*roots: Expression) -> list[Expression]:
    """The roots and all that is in them, each before its operands."""
    found = list(roots)
    for node in found:
        found += _OPERANDS[type(node)](node)
    return found


def statements_in(block: Block) -> list[Statement]:
    """At any depth, in the order of the text."""
    found, pending = [], list(reversed(block))
    while pending:
        found.append(statement := pending.pop())
        if type(statement) in _COMPOUND:
            for inner in reversed(parts_of(statement)[1]):
                pending += reversed(inner)
    return found


def expressions_in(block: Block) -> list[Expression]:
    return [node for statement in statements_in(block) for node in subexpressions(*parts_of(statement)[0])]


def assigned_by(node: Expression) -> tuple[Expression, ...]:
    """The lvalues that this node itself may assign. A call may assign statics as well."""
    if type(node) is tree.Assign:
        return (node.target,)
    if type(node) is tree.Call:
        pairs = zip(node.function.parameters, node.arguments, strict=False)
        places = tuple([argument for parameter, argument in pairs if parameter.storage != "in"])
        return places if node.this is None else (node.this, *places)
    if type(node) is tree.Intrinsic:
        if node.builtin.resets_receiver and node.receiver:
            return (node.receiver,)
        is_updating = node.builtin.atomic and node.receiver is None
        return tuple([node.arguments[index] for index in ((0, *node.outputs) if is_updating else node.outputs)])
    if type(node) is tree.LinalgCall:
        # `Set`, which may diverge, changes an element and leaves the matrix the same one.
        is_renewed = node.match.mutates_owner and not node.match.operation.may_diverge
        return (node.receiver,) if is_renewed and node.receiver else ()
    return node.operands if type(node) is tree.Opaque else ()


def reachable_expressions(function: Function) -> list[Expression]:
    """Those of a function, of all that it calls, and of the initialisers of the statics that they name."""
    found = expressions_in(function.body() or ())
    seen: set[object] = {function}
    for node in found:
        if isinstance(node, tree.Call) and node.function not in seen:
            seen.add(node.function)
            found += expressions_in(node.function.body() or ())
        elif isinstance(node, tree.Read) and node.variable.initializer and node.variable not in seen:
            seen.add(node.variable)
            found += subexpressions(node.variable.initializer)
    return found


def reachable_functions(function: Function) -> list[Function]:
    callees = [node.function for node in reachable_expressions(function) if isinstance(node, tree.Call)]
    return list(dict.fromkeys([function, *callees]))
