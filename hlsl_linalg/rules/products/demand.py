"""Which matrices are needed: a backward walk from the operations that store or read one."""

from collections.abc import Iterator
from typing import Final

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import (
    ExitValue,
    IndexedSelect,
    Loop,
    Operation,
    Origin,
    ScalarValue,
    Select,
    Term,
    Value,
    loops_around,
)
from hlsl_linalg.flow.queries import trip_count
from hlsl_linalg.flow.values import Range, Ranges

Element = tuple[tuple[Term, int], ...]
"""The values of the indices at which a matrix was put into an array; empty if it is needed wherever it went."""

_READ_NO_ELEMENT: Final = ("Length", "GetCoordinate", "Set")


def is_consumer(call: CallFacts) -> bool:
    return bool(call.matrices) and not isinstance(call.result, Origin) and call.call.match.name not in _READ_NO_ELEMENT


class Demand:
    """At first, only that of the linalg calls, which is enough for most products."""

    def __init__(self, facts: EntryFacts) -> None:
        self._facts = facts
        self._makers = {call.result: call for call in facts.calls if isinstance(call.result, Origin)}
        self._ranges: dict[Loop | None, Ranges] = {None: facts.analyses.ranges}
        self.elements: dict[Term, set[Element]] = {}
        """For each needed term."""
        self.users: dict[Term, set[Term | CallFacts]] = {}
        """What it is needed by."""
        consumers = filter(is_consumer, reversed(facts.calls))
        self._walk([(operand.value, call, ()) for call in consumers for operand in call.matrices])

    def add(self, value: Value) -> None:
        if isinstance(value, tuple):
            for part in value:
                self.add(part)
        else:
            self._walk([(value, None, ())])

    def _walk(self, pending: list[tuple[ScalarValue, Term | CallFacts | None, Element]]) -> None:
        """Each comes with its user, and the element that it is wanted for."""
        while pending:
            term, user, element = pending.pop()
            if not isinstance(term, Term):
                continue
            known = self.elements.get(term)
            if known is None:
                known = self.elements[term] = set()
                self.users[term] = set()
            if user is not None:
                self.users[term].add(user)
            # An element tells which item a subscript took only while no other array comes between.
            if (
                element
                and isinstance(user, (CallFacts, IndexedSelect))
                and not isinstance(term, (IndexedSelect, Origin))
            ):
                element = ()
            if element in known or () in known:
                continue
            known.add(element)
            if isinstance(term, Origin):
                if call := self._makers.get(term):
                    pending += [(operand.value, call, element) for operand in call.matrices]
            elif isinstance(term, Select):
                pending += [(term.if_false, term, element), (term.if_true, term, element + _written(term))]
            elif isinstance(term, IndexedSelect):
                pending += [(item, term, wanted) for item, wanted in self._picked(term, element, {})]
            elif not (isinstance(term, ExitValue) and self._is_refilled(term)):
                inputs = (term.value,) if isinstance(term, ExitValue) else term.inputs()
                pending += [(each, term, ()) for each in inputs]

    def _is_refilled(self, term: ExitValue) -> bool:
        """Whether a loop leaves a matrix that owes nothing to any other, as one that clears an array does."""
        left = self._facts.analyses.simplify(term)
        return isinstance(left, Origin) and left in self._makers and not self._makers[left].matrices

    def _picked(
        self, value: ScalarValue, element: Element, positions: dict[Term, int]
    ) -> Iterator[tuple[ScalarValue, Element]]:
        """What subscripts can give. An index has one position at a time, so `a[i]` finds what `a[i] = b` put there."""
        if isinstance(value, IndexedSelect):
            known = {**dict(element), **positions}.get(value.index)
            possible = self._ranges_in(value.index.loop).of_raw(value.index) if known is None else (known,)
            for position, item in enumerate(value.items):
                if position in possible:
                    yield from self._picked(item, element, {**positions, value.index: position})
        elif isinstance(value, Select) and (written := _written(value)) and written[0][0] in positions:
            if written[0] in positions.items():
                yield from self._picked(value.if_true, (*dict.fromkeys(element + written),), positions)
            else:
                yield from self._picked(value.if_false, element, positions)
        else:
            yield value, element

    def _ranges_in(self, loop: Loop | None) -> Ranges:
        """Narrowed by trip counts, but by no other test: a store under a guard counts."""
        if loop not in self._ranges:
            trips = {each.counter: trip_count(self._facts, each) for each in loops_around(loop)}
            limits: dict[Term, Range] = {each: Range(0, n - 1, int(n > 1)) for each, n in trips.items() if n}
            self._ranges[loop] = self._facts.analyses.ranges.given(limits)
        return self._ranges[loop]


def _written(term: Select) -> Element:
    """The index and the position, if this is an array's element after an assignment at that index."""
    test = term.condition
    if term.branch is None and isinstance(test, Operation) and test.operator == "==":
        index, position = test.operands
        if isinstance(index, Term) and isinstance(position, int):
            return ((index, position),)
    return ()
