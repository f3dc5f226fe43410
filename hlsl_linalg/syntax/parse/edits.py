"""Parses an edited body by parsing only the statements that have changed, in the innermost block around them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from functools import cache
from itertools import count
from operator import attrgetter
from typing import Any, Final

from hlsl_linalg.source.structs import field_names
from hlsl_linalg.syntax.lexing import without_quoted
from hlsl_linalg.syntax.limits import DECLARATION_TOKENS
from hlsl_linalg.syntax.nodes import Alias, Binary, Block, Identifier, If, Literal, Loop, Node, Statement, Variable
from hlsl_linalg.syntax.parse.braces import pair_braces
from hlsl_linalg.syntax.parse.draft import ScopedBody
from hlsl_linalg.syntax.parse.names import TYPE, VALUE, Table
from hlsl_linalg.syntax.parse.trees import Tree, parse_body

_PLACELESS: Final = frozenset([int, str, bool, frozenset])


def reparse(body: ScopedBody, table: Table, old_text: str, old: Tree) -> Tree | None:
    """What `parse_body` would give, from the tree of another body with the same names around it. None if in doubt."""
    text = body.text
    if len(text) > DECLARATION_TOKENS or text[-1] != "}" or not old.ledger.holds_in(table):
        return None
    growth = len(text) - len(old_text)
    low = _common_length(text[:-1], old_text[:-1])
    high = len(old_text) - _common_length(text[: low - 1 : -1], old_text[: low - 1 : -1])
    root = Block(0, len(old_text), old.statements)
    block, before, depth = _innermost_block(root, old_text, low, high)

    seams = _seams(block, old_text)
    start = max([seam for seam in seams if seam <= low])
    end = min([seam for seam in seams if seam >= high])
    piece = text[start : end + growth]
    if len(piece) == len(text) - 2 or not pair_braces(without_quoted(piece))[1]:
        return None
    earlier = [statement for statement in block.statements if statement.start < start]
    later = [statement for statement in block.statements if statement.start >= end]
    replaced = block.statements[len(earlier) : len(block.statements) - len(later)]

    local = dict(body.locals) | _declared(before + earlier)
    new = parse_body("{".rjust(start) + piece + "}", table, body.owners, tuple(local.items()), depth)
    changed = _declared(replaced).items() ^ _declared(new.statements).items()
    if not new.is_separable or any(old_text.find(name, end, block.end) >= 0 for name, _ in changed):
        return None
    statements = (*earlier, *new.statements, *(_moved(tuple(later), growth) if growth else later))
    new.statements = _spliced(root, block, Block(block.start, block.end + growth, statements)).statements
    new.ledger.extend(old.ledger)
    return new


def _common_length(one: str, other: str) -> int:
    """For how many characters two texts agree."""
    return bisect_left(range(len(one)), True, key=lambda last: not other.startswith(one[: last + 1]))


def _innermost_block(root: Block, text: str, low: int, high: int) -> tuple[Block, list[Statement], int]:
    """The block around a stretch of text, the statements whose names it sees, and how deep it lies."""
    found = root, 0, 0
    before: list[Statement] = []
    around: Statement | None = root
    for depth in count():
        parts: Iterable[Statement | None]
        if isinstance(around, Block) and text[around.start] == "{":
            found, parts = (around, len(before), depth), around.statements
        elif isinstance(around, If):
            parts = *around.declarations, around.then, around.otherwise
        elif isinstance(around, Loop):
            parts = *around.initializers, around.body
        else:
            break
        around = None
        for part in filter(None, parts):
            if part.end <= low:
                before.append(part)
            elif part.start < low and high < part.end:
                around = part
    block, seen, depth = found
    return block, before[:seen], depth


def _seams(block: Block, text: str) -> list[int]:
    """Offsets that lie between its statements. A variable's extent leaves out its `;`, and its decorations."""
    seams = [block.start + 1, block.end - 1]
    for statement in block.statements:
        if not isinstance(statement, Variable):
            seams.append(statement.end)
        elif text[statement.end] == ";":
            seams.append(statement.end + 1)
    return seams


def _declared(statements: Iterable[Statement]) -> Table:
    declarations = [statement for statement in statements if isinstance(statement, (Variable, Alias))]
    return {each.name.text: TYPE if isinstance(each, Alias) else VALUE for each in declarations}


def _spliced(node: Any, old: Block, new: Block) -> Any:
    """A node, or a tuple of them, in a text where one block has become another."""
    if node is old:
        return new
    if isinstance(node, tuple):
        return tuple([_spliced(each, old, new) for each in node])
    if not isinstance(node, Node) or node.end <= old.start:
        return node
    if node.start >= old.end:
        return _moved(node, new.end - old.end) if new.end != old.end else node
    kind: type = type(node)
    start, end, *fields = _reader(kind)(node)
    return kind(start, end + new.end - old.end, *[_spliced(field, old, new) for field in fields])


def _moved(node: Any, distance: int) -> Any:
    """A node, or a tuple of them, further along in the text."""
    kind: type = type(node)
    if kind is Identifier or kind is Literal:
        return kind(node.start + distance, node.end + distance, node.text)
    if kind is Binary:
        left, right = _moved(node.left, distance), _moved(node.right, distance)
        return Binary(node.start + distance, node.end + distance, node.operator, left, right)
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
