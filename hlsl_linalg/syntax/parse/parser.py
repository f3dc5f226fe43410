"""Builds a unit from fragments, reusing included files, items and bodies that were parsed before."""

from __future__ import annotations

from collections.abc import Set

from hlsl_linalg.source.diagnostics import Diagnostic, Note
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.source.options import Options
from hlsl_linalg.syntax.cache import Cache
from hlsl_linalg.syntax.lexing import words_in
from hlsl_linalg.syntax.nodes import (
    Binary,
    Block,
    Body,
    Expression,
    ExpressionStatement,
    Item,
    Namespace,
    RewrittenBody,
)
from hlsl_linalg.syntax.parse.draft import ScopedBody
from hlsl_linalg.syntax.parse.items import ItemTrees, parse_items, words_of
from hlsl_linalg.syntax.parse.names import IS_202X, Ledger, Locals, Owners, Table
from hlsl_linalg.syntax.parse.seams import Pending, is_closed, leading_includes
from hlsl_linalg.syntax.parse.trees import Tree, parse_body
from hlsl_linalg.syntax.preprocess import activity, locations
from hlsl_linalg.syntax.preprocess.fragments import Fragment, Included
from hlsl_linalg.syntax.preprocess.history import History


class _Items:
    """The items of a fragment. For an included one, `whole` holds them as one nameless namespace."""

    def __init__(self) -> None:
        self.items: list[Item] = []
        self.ledger = Ledger()
        self.whole: tuple[Namespace, ...] = ()
        self.words: frozenset[str] = frozenset()

    def placed(self, offset: int) -> Item:
        return Item(offset, self.whole, self.words)


class Parser:
    def __init__(self) -> None:
        self._includes: Cache[Fragment, _Items] = Cache(6_000_000)
        self._preambles: Cache[tuple[tuple[Fragment, ...], int], tuple[list[_Items], Table]] = Cache(2_000_000)
        self._included_items: ItemTrees = Cache(700_000)
        # A shader's own items serve only its next variant or edit, and every node kept slows the garbage collector.
        self._own_items: ItemTrees = Cache(80_000)
        self._bodies: Cache[tuple[str, Owners, Locals], tuple[Block, Ledger]] = Cache(120_000)
        # The body that was parsed last among the same names is likely to be this one before an edit.
        self._latest_bodies: Cache[tuple[Owners, Locals], tuple[str, Tree]] = Cache(60_000)

    def unit(self, fragment: Fragment, options: Options) -> ParsedUnit:
        hlsl_version = options.hlsl_version
        leading = leading_includes(fragment)
        key = (tuple([included for _, included in leading]), hlsl_version)
        preamble = self._preambles.get(key)
        if preamble is None:
            table: Table = {IS_202X: int(hlsl_version > 2021)}
            preamble = [self._include(included, table) for included in key[0]], table
            self._preambles.put(key, preamble, sum([included.length for included in key[0]]) + 1000)
        # A copy takes a tenth of the time of entering the names again.
        table = preamble[1].copy()
        items = [each.placed(fragment.starts[index]) for (index, _), each in zip(leading, preamble[0], strict=True)]
        items += self._fragment(fragment, leading[-1][0] + 1 if leading else 0, table, False).items
        return ParsedUnit(self, fragment, tuple(items), table, options)

    def body(self, body: ScopedBody, table: Table) -> Block:
        key = body.text, body.owners, body.locals
        known = self._bodies.get(key)
        if known is None or not known[1].holds_in(table):
            tree = self._parse_body(body, table)
            known = Block(0, len(body.text), tree.statements), tree.ledger
            self._bodies.put(key, known, len(body.text) + 50)
        return known[0]

    def _parse_body(self, body: ScopedBody, table: Table) -> Tree:
        key = body.owners, body.locals
        latest = self._latest_bodies.get(key)
        tree = None
        if latest is not None and _resembles(body.text, latest[0]):
            from hlsl_linalg.syntax.parse.edits import reparse

            tree = reparse(body, table, *latest)
        tree = tree or parse_body(body.text, table, body.owners, body.locals)
        if tree.is_separable:
            self._latest_bodies.put(key, (body.text, tree), len(body.text) + 50)
        return tree

    def _fragment(self, fragment: Fragment, first_part: int, table: Table, is_included: bool) -> _Items:
        result = _Items()
        ledger = result.ledger if is_included else None
        pending = Pending(fragment.starts[first_part] if first_part < len(fragment.parts) else fragment.length)
        for part, offset in zip(fragment.parts[first_part:], fragment.starts[first_part:], strict=True):
            if not isinstance(part, Included):
                pending.add(part.text)
            elif part.fragment.length == 0:
                continue
            elif pending.is_closed() and is_closed(part.fragment):
                result.items += self._text(pending, table, ledger)
                inner = self._include(part.fragment, table)
                if ledger is not None:
                    ledger.extend(inner.ledger)
                result.items.append(inner.placed(offset))
                pending = Pending(offset + part.fragment.length)
            else:
                pending.add(part.fragment.text())
        result.items += self._text(pending, table, ledger)
        return result

    def _include(self, fragment: Fragment, table: Table) -> _Items:
        known = self._includes.get(fragment)
        if known is not None and known.ledger.holds_in(table):
            table.update(known.ledger.declared)
            return known
        result = self._fragment(fragment, 0, table, True)
        result.whole = (Namespace(0, fragment.length, "", tuple(result.items)),)
        result.words = words_of(result.items)
        self._includes.put(fragment, result, fragment.length + 200)
        return result

    def _text(self, pending: Pending, table: Table, ledger: Ledger | None) -> list[Item]:
        trees = self._own_items if ledger is None else self._included_items
        return parse_items("".join(pending.texts), pending.offset, table, ledger, trees)


def _resembles(text: str, old: str) -> bool:
    """An edit that leaves half of a text leaves a quarter at one end."""
    quarter = len(old) // 4 + 1
    return text.startswith(old[:quarter]) or text.endswith(old[-quarter:])


class ParsedUnit:
    """The `Unit` of one shader."""

    def __init__(
        self, parser: Parser, fragment: Fragment, items: tuple[Item, ...], table: Table, options: Options
    ) -> None:
        self.items = items
        self.is_complete = not fragment.diagnostics
        self.has_failed_macro = fragment.has_failed_call
        self.builtin_includes = fragment.builtin_includes
        self._parser = parser
        self._fragment = fragment
        self.mentions_linalg = fragment.mentions_linalg
        self._table = table
        self._history = History(fragment, options)

    def is_row_major(self, offset: int) -> bool:
        return self._history.is_row_major(offset)

    def expand_macros(self, text: str, offset: int) -> str:
        return self._history.expand(text, offset)

    def left_out(self, words: Set[str]) -> list[Diagnostic]:
        return activity.left_out(self._fragment, lambda text, _: not words.isdisjoint(words_in(text)))

    def text_between(self, start: int, end: int) -> str:
        return self._fragment.text_between(start, end)

    def body(self, body: Body) -> Block:
        if isinstance(body, RewrittenBody):
            return body.block
        assert isinstance(body, ScopedBody)
        return self._parser.body(body, self._table)

    def expression(self, text: str) -> Expression | None:
        statements = parse_body(f"{{0, ({text});}}", self._table, (), ()).statements
        match statements:
            case [ExpressionStatement(expression=Binary(operator=",", right=expression))]:
                return expression
        return None

    def locate(self, start: int, end: int) -> tuple[Span, tuple[Note, ...]]:
        return locations.locate(self._fragment, start, end)

    def editable(self, start: int, end: int) -> Span | None:
        return locations.editable(self._fragment, start, end)

    def offsets(self, file: SourceFile, offset: int) -> list[int]:
        return locations.offsets(self._fragment, file, offset)
