"""Parses the text of one item or one body: normalise, run tree-sitter, convert."""

from typing import Final

from hlsl_linalg.source.structs import struct
from hlsl_linalg.syntax.faults import Fault, past_limit
from hlsl_linalg.syntax.lexing import words_in
from hlsl_linalg.syntax.nodes import Broken, Statement
from hlsl_linalg.syntax.parse.convert.statements import StatementReader
from hlsl_linalg.syntax.parse.draft import Draft, ScopedBody, cut_body
from hlsl_linalg.syntax.parse.grammar import parse_tree
from hlsl_linalg.syntax.parse.names import Ledger, Names, Table
from hlsl_linalg.syntax.parse.normalise.statements import StatementNormaliser, Step

_ATTEMPTS: Final = 6


@struct
class Tree:
    statements: tuple[Statement, ...]
    ledger: Ledger
    words: frozenset[str]
    """Of an item."""
    steps: list[Step] | None = None
    """Of a body whose outermost statements affect each other through their locals alone."""


def parse_item(text: str, masked: str, body_ends: dict[int, int], table: Table, owners: tuple[str, ...]) -> Tree:
    bodies = {start: cut_body(text, start, end) for start, end in body_ends.items()} if body_ends else {}
    return _parse(text, masked, bodies, table, owners, None)


def parse_body(text: str, table: Table, owners: tuple[str, ...], local: tuple[tuple[str, int], ...]) -> Tree:
    return _parse(text, text, {}, table, owners, local)


def _parse(
    text: str,
    masked: str,
    bodies: dict[int, ScopedBody],
    table: Table,
    owners: tuple[str, ...],
    local: tuple[tuple[str, int], ...] | None,
) -> Tree:
    rejected: list[Fault] = []
    while True:
        names = Names(table, owners, dict(local or ()))
        try:
            draft = Draft(text, masked)
            normaliser = StatementNormaliser(draft, names, bodies, rejected)
            reader = StatementReader(draft)
            if local is not None:
                steps = normaliser.body()
                block = reader.block(parse_tree(draft.normalised).children[0], 0)
                is_tangled = draft.has_oddities or draft.statements or draft.bodies or names.ledger.declared
                return Tree(block.statements, names.ledger, frozenset(), None if is_tangled else steps)
            normaliser.item()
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
