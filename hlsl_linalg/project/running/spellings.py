"""The preview's spellings, where no type check meets them: libraries keep them in templates that few shaders use."""

from collections.abc import Iterator

from hlsl_linalg.source.structs import field_names
from hlsl_linalg.syntax import nodes
from hlsl_linalg.syntax.unit import Unit

_ACCUMULATE = "InterlockedAccumulate"


def accumulates_vector_first(unit: Unit) -> bool:
    """Whether a call of the API's free `InterlockedAccumulate` has the preview's order, whatever its types are."""
    functions = [each for each in _within(unit.items) if isinstance(each, nodes.Function)]
    is_shadowed = any(each.name.text == _ACCUMULATE for each in functions)
    for function in functions:
        if function.body is None or _ACCUMULATE not in function.body.words:
            continue
        vectors = [[each.name.text] for each in function.parameters if _spelling(each.type) == ["vector"]]
        calls = [each for each in _within(unit.body(function.body)) if isinstance(each, nodes.Call)]
        for arguments in [each.arguments for each in calls if _is_of_api(_spelling(each.callee), is_shadowed)]:
            if len(arguments) == 4 or (len(arguments) == 3 and _spelling(arguments[0]) in vectors):
                return True
    return False


def _is_of_api(callee: list[str], is_shadowed: bool) -> bool:
    return callee[-2:] == ["linalg", _ACCUMULATE] or (callee == [_ACCUMULATE] and not is_shadowed)


def _spelling(node: nodes.Expression) -> list[str]:
    if isinstance(node, nodes.Name):
        return [part.text for part in node.parts]
    return [node.text] if isinstance(node, nodes.Identifier) else []


def _within(node: object) -> Iterator[nodes.Node]:
    """Every node, less those of function bodies and of the items that lack the word."""
    if isinstance(node, nodes.Item):
        yield from _within(node.declarations if _ACCUMULATE in node.words else ())
    elif isinstance(node, tuple):
        for each in node:
            yield from _within(each)
    elif isinstance(node, nodes.Node):
        yield node
        yield from _within(tuple(getattr(node, name) for name in field_names(type(node))))
