"""Parses an edited body by parsing only those of its outermost statements that have changed."""

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from typing import Any, Final

from hlsl_linalg.source.structs import field_names
from hlsl_linalg.syntax.limits import DECLARATION_TOKENS
from hlsl_linalg.syntax.nodes import Identifier, Literal, Node
from hlsl_linalg.syntax.parse.draft import ScopedBody
from hlsl_linalg.syntax.parse.names import Table
from hlsl_linalg.syntax.parse.normalise.statements import Step
from hlsl_linalg.syntax.parse.trees import Tree, parse_body

_PLACELESS: Final = frozenset([int, str, bool, frozenset])


def reparse(body: ScopedBody, table: Table, old_text: str, old: Tree) -> Tree | None:
    """What `parse_body` would give, from the tree of another body with the same names around it. None if in doubt."""
    text, steps = body.text, old.steps
    if not steps or len(text) > DECLARATION_TOKENS or not old.ledger.holds_in(table):
        return None
    growth = len(text) - len(old_text)
    seams = [1, *[end for end, _ in steps[:-1]], len(old_text) - 1]
    first = bisect_left(seams, True, 1, len(steps), key=lambda seam: not text.startswith(old_text[:seam])) - 1
    start = seams[first]
    after = bisect_left(seams, True, first, key=lambda seam: seam + growth >= start and text.endswith(old_text[seam:]))
    if after == len(seams) or after - first == len(steps):
        return None
    end = seams[after] + growth

    local = dict(body.locals) | _declared(steps[:first])
    new = parse_body("{".ljust(start) + text[start:end] + "}", table, body.owners, tuple(local.items()))
    if new.steps is None:
        return None
    changed = _declared(steps[first:after]).items() ^ _declared(new.steps).items()
    if any(text.find(name, end) >= 0 for name, _ in changed):
        return None

    earlier = tuple([statement for statement in old.statements if statement.start < start])
    later = tuple([statement for statement in old.statements if statement.start >= seams[after]])
    new.statements = earlier + new.statements + (_moved(later, growth) if growth else later)
    new.steps = steps[:first] + new.steps + [(seam + growth, declared) for seam, declared in steps[after:]]
    new.ledger.extend(old.ledger)
    return new


def _declared(steps: list[Step]) -> Table:
    return {name: kind for _, declared in steps for name, kind in declared.items()}


def _moved(node: Any, distance: int) -> Any:
    """A copy of a node, or of a tuple of them, further along in the text."""
    kind: type = type(node)
    if kind is Identifier or kind is Literal:
        return kind(node.start + distance, node.end + distance, node.text)
    fields = []
    for field in node if kind is tuple else _reader(kind)(node):
        fields.append(field if not field or type(field) in _PLACELESS else _moved(field, distance))
    if kind is tuple:
        return tuple(fields)
    fields[0] += distance
    fields[1] += distance
    return kind(*fields)


@cache
def _reader(kind: type) -> Callable[[Node], tuple[Any, ...]]:
    return attrgetter(*field_names(kind))
