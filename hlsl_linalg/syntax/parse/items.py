"""Parses the items of some text at namespace scope, reusing the tree of each that was parsed before."""

from dataclasses import replace

from hlsl_linalg.syntax.cache import Cache
from hlsl_linalg.syntax.faults import Fault, nested_too_deeply
from hlsl_linalg.syntax.lexing import without_quoted, words_in
from hlsl_linalg.syntax.limits import NESTING
from hlsl_linalg.syntax.nodes import Broken, Function, Item, Namespace
from hlsl_linalg.syntax.parse.braces import pair_braces
from hlsl_linalg.syntax.parse.draft import ScopedBody, cut_body
from hlsl_linalg.syntax.parse.names import Ledger, Owners, Table
from hlsl_linalg.syntax.parse.outline import Masked, Outline
from hlsl_linalg.syntax.parse.trees import Tree, parse_item, parse_run

ItemTrees = Cache[tuple[str, Owners] | tuple[str, Owners, frozenset[str]], Tree]
"""By an item's text. A function is also kept by its text without its body, and the words of that which the body has."""


def parse_items(text: str, offset: int, table: Table, ledger: Ledger | None, trees: ItemTrees) -> list[Item]:
    """Of text that stands at `offset`. Their names enter the table, and the `ledger` that an included file has."""
    faults = []
    code = without_quoted(text)
    pairs, is_balanced = pair_braces(code)
    if not is_balanced:
        from hlsl_linalg.syntax.parse.balancer import Balancer

        balancer = Balancer(text)
        text, faults = balancer.balanced(pairs), balancer.faults
        code = without_quoted(text)
        pairs, _ = pair_braces(code)
    items = _Scopes(Outline(text, code, pairs), table, ledger, trees).items(0, len(text), -offset, ())
    return [_broken(fault, offset) for fault in faults] + items


def words_of(items: list[Item]) -> frozenset[str]:
    words: frozenset[str] = frozenset()
    return words.union(*[item.words for item in items])


class _Scopes:
    def __init__(self, outline: Outline, table: Table, ledger: Ledger | None, trees: ItemTrees) -> None:
        self._outline = outline
        self._table = table
        self._ledger = ledger
        self._trees = trees

    def items(self, start: int, end: int, origin: int, owners: Owners) -> list[Item]:
        """The items between `start` and `end`, with offsets that count from `origin`."""
        if len(owners) > NESTING:
            return [_broken(nested_too_deeply("namespaces", start - 1, start), -origin)]
        items: list[Item] = []
        unseen: list[tuple[int, str]] = []
        for offset, text, namespace in self._outline.stretches(start, end):
            tree = self._trees.get((text, owners)) if namespace is None else None
            if tree is None and namespace is None:
                unseen.append((offset, text))
                continue
            if unseen:
                items += self._run(unseen, origin, owners)
                unseen = []
            if namespace is None:
                items.append(self._item(offset, text, tree, origin, owners))
            else:
                items.append(self._namespace(offset, offset + len(text), namespace, end, origin, owners))
        return items + self._run(unseen, origin, owners) if unseen else items

    def _namespace(self, start: int, opening: int, name: str, limit: int, origin: int, owners: Owners) -> Item:
        closing = self._outline.pairs.get(opening, limit - 1)
        inner = self.items(opening + 1, closing, start, (*owners, name))
        return Item(start - origin, (Namespace(0, closing + 1 - start, name, tuple(inner)),), words_of(inner) | {name})

    def _run(self, unseen: list[tuple[int, str]], origin: int, owners: Owners) -> list[Item]:
        """Setting up a parse takes about as long as parsing a short item, so neighbours share one."""
        if len(unseen) == 1:
            return [self._item(*unseen[0], None, origin, owners)]
        run = [self._outline.without_bodies(start, text) for start, text in unseen]
        items = []
        for (start, text), masked, tree in zip(unseen, run, parse_run(run, self._table, owners), strict=True):
            if tree is not None:
                self._keep(text, masked, owners, tree)
            items.append(self._item(start, text, tree, origin, owners))
        return items

    def _item(self, start: int, text: str, tree: Tree | None, origin: int, owners: Owners) -> Item:
        if tree is None or not tree.ledger.holds_in(self._table):
            masked = self._outline.without_bodies(start, text)
            tree = self._parse_alone(text, masked, owners)
            self._keep(text, masked, owners, tree)
        self._table |= tree.ledger.declared
        if self._ledger is not None:
            self._ledger.extend(tree.ledger)
        return Item(start - origin - tree.start, tree.statements, tree.words)

    def _parse_alone(self, text: str, masked: Masked, owners: Owners) -> Tree:
        """This is the way of an edited item, and most edits leave the head of their function as it was."""
        head, bodies = masked
        if list(bodies) != [len(head) - 2]:
            return parse_item(text, masked, self._table, owners)
        body, words = cut_body(len(head) - 2, text[len(head) - 2 :]), words_in(head)
        key = head, owners, words & body.words
        known = self._trees.get(key)
        if known is not None and known.ledger.holds_in(self._table):
            match known.statements:
                case [Function(body=ScopedBody() as old) as function] if old.start == body.start:
                    body.owners, body.locals = old.owners, old.locals
                    return Tree((replace(function, end=body.end, body=body),), known.ledger, words | body.words)
        tree = parse_item(text, masked, self._table, owners)
        self._trees.put(key, tree, len(text))
        return tree

    def _keep(self, text: str, masked: Masked, owners: Owners, tree: Tree) -> None:
        # A body is kept as text, which is far lighter than nodes.
        in_bodies = sum(map(len, masked[1].values())) if masked[1] else 0
        self._trees.put((text, owners), tree, len(text) - in_bodies * 3 // 4 + 50)


def _broken(fault: Fault, offset: int) -> Item:
    return Item(offset, (Broken(fault.start, fault.end, fault.message, frozenset(), fault.rule),), frozenset())
