"""Computes a property of terms on demand, and iterates where a loop makes the graph of terms cyclic."""

from typing import Final, Generic, TypeVar

from hlsl_linalg.flow.graph.simplifier import Simplifier
from hlsl_linalg.flow.graph.terms import ExitValue, LoopPhi, ScalarValue, Term

T = TypeVar("T")

_GROWTHS_BEFORE_WIDENING: Final = 2
"""Enough for an index that takes two or three values in turn to settle."""


class _Round(Generic[T]):
    """One solution of the loops in a nest. Inner loops keep their assumptions, so depth does not multiply the cost."""

    def __init__(self) -> None:
        self.assumed: dict[Term, T] = {}
        self.results: dict[ScalarValue, T] = {}
        self.growths: dict[Term, int] = {}
        self.provisional: list[Term] = []
        self.has_changed = True


class Domain(Generic[T]):
    """Its terms are simplified ones."""

    def __init__(self, simplifier: Simplifier) -> None:
        self.simplifier = simplifier
        self._known: dict[ScalarValue, T] = {}
        self._round: _Round[T] | None = None

    def of_number(self, value: int | float) -> T:
        raise NotImplementedError

    def transfer(self, term: Term) -> T:
        """Of any term but a `LoopPhi`, from those of its inputs."""
        raise NotImplementedError

    def join(self, left: T, right: T) -> T:
        raise NotImplementedError

    def covers(self, wider: T, narrower: T) -> bool:
        raise NotImplementedError

    def widen(self, old: T, new: T, term: Term) -> T:
        return self.join(old, new)

    def of_raw(self, value: ScalarValue) -> T:
        return self.of(self.simplifier.simplify(value))

    def of(self, value: ScalarValue) -> T:
        result = self._known.get(value)
        if result is not None:
            return result
        if not isinstance(value, Term):
            return self.of_number(value)
        round = self._round
        if type(value) is LoopPhi:
            result = self.carried(value)
        elif round is not None and value.loop is None and isinstance(value, ExitValue):
            # An earlier nest is solved by itself, once.
            self._round = None
            result = self.transfer(value)
            self._round = round
        else:
            result = self.transfer(value)
        self._known[value] = result
        if round is not None and value.loop is not None:
            round.provisional.append(value)
        return result

    def carried(self, term: LoopPhi) -> T:
        initial = self.of_raw(term.initial)
        if self._round is not None:
            return self._assume(term, initial, self._round)
        round: _Round[T] = _Round()
        self._round = round
        while round.has_changed:
            round.has_changed, round.results = False, {}
            self._assume(term, initial, round)
            while round.provisional:
                self._known.pop(round.provisional.pop(), None)
        self._round = None
        self._known.update(round.results)
        return round.results[term]

    def _assume(self, term: LoopPhi, initial: T, round: _Round[T]) -> T:
        assumed = round.assumed.get(term, initial)
        if not self.covers(assumed, initial):
            assumed = self._grow(assumed, initial, term, round)
        self._known[term] = assumed
        round.provisional.append(term)
        result = round.results[term] = self.join(initial, self.of_raw(term.next))
        if not self.covers(assumed, result):
            assumed, round.has_changed = self._grow(assumed, result, term, round), True
        round.assumed[term] = assumed
        return assumed

    def _grow(self, old: T, new: T, term: Term, round: _Round[T]) -> T:
        growths = round.growths[term] = round.growths.get(term, 0) + 1
        return self.join(old, new) if growths <= _GROWTHS_BEFORE_WIDENING else self.widen(old, new, term)
