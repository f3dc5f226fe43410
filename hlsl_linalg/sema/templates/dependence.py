"""Where a template must say `template` before a Matrix's member, or `typename` before a Matrix type.

Templates are typed instance by instance, so dependence on a parameter is read from the syntax. In doubt there is none.
"""

from typing import Final

from hlsl_linalg.sema.context import Context
from hlsl_linalg.sema.lookup.scopes import Scope, Struct, Symbol, define
from hlsl_linalg.sema.lookup.search import look_up
from hlsl_linalg.source.diagnostics import Edit, Fix
from hlsl_linalg.spec.types import VOID
from hlsl_linalg.syntax import nodes

_LOOK_BEHIND: Final = 80
_MAX_STEPS: Final = 6
"""How many declarations are followed from a name."""


def check_member_template(context: Context, callee: nodes.Member | nodes.Name, name: nodes.NamePart) -> None:
    if context.scope.trail is None or _has_keyword(context, "template", name):
        return
    if isinstance(callee, nodes.Member):
        is_dependent = _has_dependent_type(context.scope, context.base, callee.base)
    else:
        is_dependent = _parts_depend(context.scope, context.base, callee.parts[:-1], _MAX_STEPS)
    if is_dependent:
        message = f"`{name.text}<...>` needs `template` here, as the Matrix's type depends on a template parameter"
        _ask_for(context, "template", name, message)


def check_member_type(context: Context, type: nodes.Expression) -> None:
    type = type.type if isinstance(type, nodes.Qualified) else type
    if not isinstance(type, nodes.Name) or context.scope.trail is None or _has_keyword(context, "typename", type):
        return
    owner = type.parts[:-1]
    if owner and not _is_within(context.scope, owner[-1].text) and _is_templated(context, owner):
        message = f"`{type.parts[-1].text}` needs `typename` here, as what holds it depends on a template parameter"
        _ask_for(context, "typename", type, message)


def _is_templated(context: Context, owner: tuple[nodes.NamePart, ...]) -> bool:
    """A member of the struct being defined, and an alias of that struct, need no `typename`."""
    symbol = _declaration(context.scope, context.base, owner[0].text, owner[0])
    if symbol is not None and isinstance(symbol.meaning, Struct) and _is_within(context.scope, symbol.meaning.word):
        return False
    return _parts_depend(context.scope, context.base, owner, _MAX_STEPS)


def _is_within(scope: Scope | None, word: str) -> bool:
    while scope is not None and (scope.struct is None or scope.struct.word != word):
        scope = scope.parent
    return scope is not None


def _has_keyword(context: Context, keyword: str, node: nodes.Node) -> bool:
    start = context.base + node.start
    text = context.compilation.unit.text_between
    before = text(start - _LOOK_BEHIND, start).rstrip(": \t\r\n" if keyword == "typename" else None)
    return len(before) < len(keyword) or before.endswith(keyword) or text(start, start + len(keyword)) == keyword


def _ask_for(context: Context, keyword: str, node: nodes.Node, message: str) -> None:
    start, end = context.base + node.start, context.base + node.end
    span = context.compilation.unit.editable(start, end)
    fix = Fix(f"Insert `{keyword}`", (Edit(span, f"{keyword} {span.text}"),)) if span else None
    context.fail_at("dependent-name", message, start, end, f"write `{keyword}` before it", (), fix)


def _declaration(scope: Scope, base: int, word: str, node: nodes.Node) -> Symbol | None:
    """What a name means, if that is declared in a template around it."""
    symbols = look_up(scope, word, base + node.start, False)
    current: Scope | None = scope
    while symbols and current is not None and not current.is_specialised:
        if current is symbols[0].scope:
            return symbols[0] if current.trail is not None else None
        current = current.parent
    return None


def _name_depends(scope: Scope, base: int, word: str, node: nodes.Node, steps: int) -> bool:
    symbol = _declaration(scope, base, word, node) if steps else None
    if symbol is None:
        return False
    declared = symbol.node
    if isinstance(declared, nodes.Alias) and not declared.templates:
        return _depends(symbol.scope, symbol.base, declared.type, steps - 1)
    if isinstance(declared, nodes.Variable) and declared.initializer is not None and "const" in declared.modifiers:
        return _depends(symbol.scope, symbol.base, declared.initializer, steps - 1)
    return symbol.scope.binds_template


def _parts_depend(scope: Scope, base: int, parts: tuple[nodes.NamePart, ...], steps: int) -> bool:
    if parts and _name_depends(scope, base, parts[0].text, parts[0], steps):
        return True
    for symbol in look_up(scope, parts[0].text, base + parts[0].start, True)[:1] if parts and steps else ():
        if isinstance(symbol.node, nodes.Alias) and symbol.node.templates:
            # An alias need not use its parameters.
            inner = Scope(symbol.scope, scope.trail)
            inner.binds_template = True
            for parameter, argument in zip(symbol.node.templates[-1], parts[0].arguments or (), strict=False):
                if _depends(scope, base, argument, steps):
                    define(inner, parameter.name, VOID)
            return _depends(inner, symbol.base, symbol.node.type, steps - 1)
    return any(_depends(scope, base, argument, steps) for part in parts for argument in part.arguments or ())


def _depends(scope: Scope, base: int, node: nodes.Expression, steps: int) -> bool:
    """Whether a type or a constant does."""
    if isinstance(node, nodes.Identifier):
        return _name_depends(scope, base, node.text, node, steps)
    if isinstance(node, nodes.Name):
        return not node.rooted and _parts_depend(scope, base, node.parts, steps)
    if isinstance(node, nodes.Qualified):
        return _depends(scope, base, node.type, steps)
    if isinstance(node, nodes.Binary):
        return _depends(scope, base, node.left, steps) or _depends(scope, base, node.right, steps)
    if isinstance(node, nodes.Conditional):
        return _depends(scope, base, node.condition, steps)
    return isinstance(node, (nodes.Unary, nodes.Cast)) and _depends(scope, base, node.operand, steps)


def _has_dependent_type(scope: Scope, base: int, node: nodes.Expression) -> bool:
    if isinstance(node, nodes.Identifier):
        symbol = _declaration(scope, base, node.text, node)
        if symbol is None or not isinstance(symbol.node, nodes.Variable):
            return False
        return _depends(symbol.scope, symbol.base, symbol.node.type, _MAX_STEPS)
    if isinstance(node, nodes.Subscript):
        return _has_dependent_type(scope, base, node.base)
    if isinstance(node, nodes.Member):
        if isinstance(node.base, nodes.Identifier) and node.base.text == "this":
            return _has_dependent_type(scope, base, nodes.Identifier(node.start, node.end, node.member.text))
        arguments = node.member.arguments or ()
        return _has_dependent_type(scope, base, node.base) or any(
            _depends(scope, base, a, _MAX_STEPS) for a in arguments
        )
    if not isinstance(node, nodes.Call):
        return False
    if isinstance(node.callee, nodes.Member):
        return _has_dependent_type(scope, base, node.callee)
    if isinstance(node.callee, nodes.Name) and _depends(scope, base, node.callee, _MAX_STEPS):
        return True
    return any(_has_dependent_type(scope, base, argument) for argument in node.arguments)
