"""Builds a unit from fragments, reusing included files, items and bodies that were parsed before."""

from __future__ import annotations

from collections.abc import Set

from hlsl_linalg.source.diagnostics import Diagnostic, Note
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.source.options import Options
from hlsl_linalg.syntax.cache import Cache
from hlsl_linalg.syntax.faults import Fault, nested_too_deeply
from hlsl_linalg.syntax.lexing import words_in
from hlsl_linalg.syntax.limits import NESTING
from hlsl_linalg.syntax.nodes import (
    Binary,
    Block,
    Body,
    Broken,
    Expression,
    ExpressionStatement,
    Item,
    Namespace,
    RewrittenBody,
)
from hlsl_linalg.syntax.parse.braces import Balancer, pair_braces
from hlsl_linalg.syntax.parse.draft import ScopedBody
from hlsl_linalg.syntax.parse.edits import reparse
from hlsl_linalg.syntax.parse.names import IS_202X, Ledger, Table
from hlsl_linalg.syntax.parse.outline import stretches, without_bodies
from hlsl_linalg.syntax.parse.seams import Pending, is_closed, leading_includes
from hlsl_linalg.syntax.parse.trees import Tree, parse_body, parse_item
from hlsl_linalg.syntax.preprocess import activity, locations
from hlsl_linalg.syntax.preprocess.fragments import Fragment, Included
from hlsl_linalg.syntax.preprocess.history import History

Owners = tuple[str, ...]
Locals = tuple[tuple[str, int], ...]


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
        self._included_items: Cache[tuple[str, Owners], Tree] = Cache(700_000)
        # A shader's own items serve only its next variant or edit, and every node kept slows the garbage collector.
        self._own_items: Cache[tuple[str, Owners], Tree] = Cache(80_000)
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
        tree = (latest and reparse(body, table, *latest)) or parse_body(body.text, table, body.owners, body.locals)
        if tree.steps:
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
                self._text(pending, table, ledger, result.items)
                inner = self._include(part.fragment, table)
                if ledger is not None:
                    ledger.extend(inner.ledger)
                result.items.append(inner.placed(offset))
                pending = Pending(offset + part.fragment.length)
            else:
                pending.add(part.fragment.text())
        self._text(pending, table, ledger, result.items)
        return result

    def _include(self, fragment: Fragment, table: Table) -> _Items:
        known = self._includes.get(fragment)
        if known is not None and known.ledger.holds_in(table):
            table.update(known.ledger.declared)
            return known
        result = self._fragment(fragment, 0, table, True)
        result.whole = (Namespace(0, fragment.length, "", tuple(result.items)),)
        result.words = _words_of(result.items)
        self._includes.put(fragment, result, fragment.length + 200)
        return result

    def _text(self, pending: Pending, table: Table, ledger: Ledger | None, items: list[Item]) -> None:
        text = "".join(pending.texts)
        pairs, is_balanced = pair_braces(text)
        if not is_balanced:
            balancer = Balancer(text)
            text = balancer.balanced(pairs)
            pairs, _ = pair_braces(text)
            items += [_broken(fault, pending.offset) for fault in balancer.faults]
        items += self._scope(text, 0, len(text), pairs, -pending.offset, (), table, ledger)

    def _scope(
        self,
        text: str,
        start: int,
        end: int,
        pairs: dict[int, int],
        origin: int,
        owners: Owners,
        table: Table,
        ledger: Ledger | None,
    ) -> list[Item]:
        """The items between `start` and `end`, with offsets that count from `origin`.

        Only an included file has a `ledger`.
        """
        if len(owners) > NESTING:
            return [_broken(nested_too_deeply("namespaces", start - 1, start), -origin)]
        items = []
        trees = self._own_items if ledger is None else self._included_items
        for stretch in stretches(text, start, end, pairs):
            if stretch.namespace is not None:
                inside = (*owners, stretch.namespace)
                inner = self._scope(
                    text, stretch.opening + 1, stretch.end - 1, pairs, stretch.start, inside, table, ledger
                )
                namespace = Namespace(0, stretch.end - stretch.start, stretch.namespace, tuple(inner))
                items.append(Item(stretch.start - origin, (namespace,), _words_of(inner) | {stretch.namespace}))
                continue
            key = text[stretch.start : stretch.end], owners
            tree = trees.get(key)
            if tree is None or not tree.ledger.holds_in(table):
                masked, body_ends = without_bodies(text, stretch.start, stretch.end, pairs)
                tree = parse_item(key[0], masked, body_ends, table, owners)
                # A body is kept as text, which is far lighter than nodes.
                in_bodies = sum([after - opening for opening, after in body_ends.items()])
                trees.put(key, tree, len(key[0]) - in_bodies * 3 // 4 + 50)
            table.update(tree.ledger.declared)
            if ledger is not None:
                ledger.extend(tree.ledger)
            items.append(Item(stretch.start - origin, tree.statements, tree.words))
        return items


def _words_of(items: list[Item]) -> frozenset[str]:
    return frozenset[str]().union(*[item.words for item in items])


def _broken(fault: Fault, offset: int) -> Item:
    return Item(offset, (Broken(fault.start, fault.end, fault.message, frozenset(), fault.rule),), frozenset())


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
