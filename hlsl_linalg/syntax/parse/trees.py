"""Parses the text of items or of a body: normalise, run tree-sitter, convert."""

from collections import ChainMap
from typing import Final

from hlsl_linalg.source.structs import struct
from hlsl_linalg.syntax.faults import Fault, past_limit
from hlsl_linalg.syntax.lexing import only_words, words_in
from hlsl_linalg.syntax.nodes import Broken, Statement
from hlsl_linalg.syntax.parse.convert.statements import StatementReader
from hlsl_linalg.syntax.parse.draft import Draft, ScopedBody, cut_body
from hlsl_linalg.syntax.parse.grammar import parse_tree
from hlsl_linalg.syntax.parse.names import Ledger, Locals, Names, Owners, Table
from hlsl_linalg.syntax.parse.normalise.statements import StatementNormaliser
from hlsl_linalg.syntax.parse.outline import Masked

_ATTEMPTS: Final = 6


@struct
class Tree:
    statements: tuple[Statement, ...]
    ledger: Ledger
    words: frozenset[str]
    """Of an item."""
    start: int = 0
    """Where its text begins, as its nodes count: after those of the items that were parsed with it."""
    is_separable: bool = False
    """Of a body whose statements affect each other only by declaring variables and aliases."""


def parse_run(items: list[Masked], table: Table, owners: Owners) -> list[Tree | None]:
    """Parse neighbouring items in one go. Each gives what it would alone, or None where there is a mistake."""
    try:
        return _parse_run(items, table, owners)
    except (Fault, RecursionError):
        return [None] * len(items)


def parse_item(text: str, item: Masked, table: Table, owners: Owners) -> Tree:
    masked, bodies = item
    return _parse(
        text, masked, {start: cut_body(start, body) for start, body in bodies.items()}, table, owners, None, 0
    )


def parse_body(text: str, table: Table, owners: Owners, local: Locals, depth: int = 0) -> Tree:
    """Or a block that lies `depth` statements deep in a body, after spaces that give it its offset."""
    return _parse(text, text, {}, table, owners, local, depth)


def _parse_run(items: list[Masked], table: Table, owners: Owners) -> list[Tree | None]:
    text = "".join([masked for masked, _ in items])
    spaced = only_words(text)
    draft = Draft(text, text)
    declared: Table = {}
    names = Names(ChainMap(declared, table), owners, {})
    bodies: dict[int, ScopedBody] = {}
    normaliser = StatementNormaliser(draft, names, bodies, [])
    trees: list[Tree | None] = []
    index = end = 0
    for masked, body_texts in items:
        start, end = end, end + len(masked)
        words = frozenset(spaced[start:end].split())
        for offset in body_texts:
            bodies[start + offset] = cut_body(start + offset, body_texts[offset])
        if body_texts:
            words = words.union(*[bodies[start + offset].words for offset in body_texts])
        names.ledger = Ledger()
        first, mistakes = index, len(draft.statements)
        index = normaliser.item(index, end)
        declared |= names.ledger.declared
        is_sound = draft.starts[first] == start and draft.starts[index] == end and len(draft.statements) == mistakes
        trees.append(Tree((), names.ledger, words, start) if is_sound else None)

    reader = StatementReader(draft)
    nodes = parse_tree(draft.normalised).children[::-1]
    end = 0
    for (masked, _), tree in zip(items, trees, strict=True):
        end += len(masked)
        found: list[Statement] = []
        while nodes and nodes[-1].end_byte <= end:
            reader.declaration(nodes.pop(), (), found)
        if nodes and nodes[-1].start_byte < end:
            return [None] * len(items)
        if tree is not None:
            tree.statements = tuple(found)
    return trees


def _parse(
    text: str,
    masked: str,
    bodies: dict[int, ScopedBody],
    table: Table,
    owners: Owners,
    local: Locals | None,
    depth: int,
) -> Tree:
    rejected: list[Fault] = []
    while True:
        names = Names(table, owners, dict(local or ()))
        try:
            draft = Draft(text, masked)
            normaliser = StatementNormaliser(draft, names, bodies, rejected)
            reader = StatementReader(draft)
            if local is not None:
                normaliser.body(depth)
                start = draft.starts[0]
                block = reader.block(parse_tree(draft.normalised[start:], start).children[0], depth)
                is_tangled = draft.has_oddities or draft.statements or names.ledger.declared
                return Tree(block.statements, names.ledger, frozenset(), is_separable=not is_tangled)
            normaliser.item(0, len(masked))
            statements = reader.declarations(parse_tree(draft.normalised).children)
            words = words_in(masked)
            if bodies:
                words = words.union(*[body.words for body in bodies.values()])
            return Tree(statements, names.ledger, words)
        except RecursionError:
            fault = past_limit("this is nested too deeply to parse", 0, 1)
        except Fault as found:
            fault = found
        rejected.append(fault)
        if fault.is_limit or len(rejected) == _ATTEMPTS:
            words = words_in(text)
            return Tree((Broken(fault.start, fault.end, fault.message, words, fault.rule),), names.ledger, words)
