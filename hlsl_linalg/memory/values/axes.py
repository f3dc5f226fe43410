"""The axes along which the executions of an access differ, and which of them a term depends on.

A set of axes is the bits of an integer: the thread, the group ids, each loop's counter, a matrix's row and column.
"""

from collections.abc import Iterable
from functools import cached_property
from typing import Final

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import (
    BY_IDIOM,
    GROUP,
    HAS_PHI,
    HAS_SYMBOL,
    HAS_UNTRACKED,
    THREAD,
    Counter,
    ExitValue,
    Id,
    Loop,
    LoopPhi,
    Operation,
    Origin,
    ScalarValue,
    Symbol,
    Term,
    leaves_of,
    loops_around,
)
from hlsl_linalg.ir import tree
from hlsl_linalg.memory.values.memo import Memo, memoized

THREADS: Final = 1
GROUPS: Final = (2, 4, 8)
ANY_GROUP: Final = sum(GROUPS)
# These bits are no axes. They tell what else is in a term.
UNKNOWN: Final = 16
OWN_DATA: Final = 32
"""An unknown that each thread reads for itself, or gets from a linalg call."""
PHI: Final = 64
"""A value that a loop carries, and that only stepping through the loop tells."""
NO_AXES: Final = UNKNOWN | OWN_DATA | PHI


def bits_of(mask: int) -> list[int]:
    found = []
    while mask:
        found.append(mask & -mask)
        mask ^= found[-1]
    return found


def is_call_of(term: Term, name: str) -> bool:
    return isinstance(term, Symbol) and isinstance(term.site, tree.Intrinsic) and term.site.name == name


class Axes:
    def __init__(self, facts: EntryFacts) -> None:
        self._facts = facts
        self._analyses = analyses = facts.analyses
        self._group = group = analyses.group
        self._group_ids: list[ScalarValue] = [group.group_id(axis) for axis in range(3)]
        self.terms: dict[int, Term] = {THREADS: group.index} | {GROUPS[at]: group.group_id(at) for at in range(3)}
        """What takes a value for each step along an axis."""
        self._known: Memo[ScalarValue, int] = Memo(self._compute)
        self._known |= {term: bit for bit, term in self.terms.items()}
        self._known |= {group.wave: THREADS, group.lane: THREADS, group.size: 0}
        self.of = self._known.__getitem__
        """Of a simplified value. With `UNKNOWN`, there may be more axes than it really has."""
        self.counters = memoized(self._counters)
        self._next = PHI << 1
        self._sources: dict[Term, tuple[object, list[ScalarValue]]] = {}
        self.coordinates: dict[int, tuple[CallFacts, int]] = {}
        """For a row or a column: the `GetCoordinate`, and both its axes."""
        self.element_loops: dict[Loop, tuple[ScalarValue, ...]] = {}
        """The loops over `Length()` that ask for coordinates."""
        self.coordinate_axes = 0
        for call in facts.calls:
            if call.call.match.name == "GetCoordinate":
                self._add_coordinates(call)

    def _add_coordinates(self, call: CallFacts) -> None:
        analyses, parts = self._analyses, leaves_of(call.result)
        index = analyses.forms.of(analyses.simplify(call.arguments["index"]))
        counter = next((each for each in index.atoms if isinstance(each, Counter)), None)
        if counter is None or (index.atoms != {counter: 1} and index.atoms.get(counter) != -1):
            return
        symbols = [each for each in map(analyses.simplify, parts) if isinstance(each, Term) and each not in self._known]
        bits = [self._add(each) for each in symbols]
        self.coordinates |= {bit: (call, sum(bits)) for bit in bits}
        self.coordinate_axes |= sum(bits)
        self.element_loops.setdefault(counter.owner, tuple(symbols))

    def _add(self, term: Term) -> int:
        bit, self._next = self._next, self._next << 1
        self.terms[bit], self._known[term] = term, bit
        return bit

    def of_all(self, values: Iterable[ScalarValue]) -> int:
        mask, known = 0, self._known
        for value in values:
            axes = known.get(value)
            if axes is None:
                # A long chain of terms recurses through here, which `of` would do on the C stack.
                axes = self.of_all(value.operands) if type(value) is Operation else self._compute(value)
                known[value] = axes
            mask |= axes
        return mask

    def _counters(self, loop: Loop | None) -> int:
        """Those of a loop and of the loops around it."""
        return self.of_all([each.counter for each in loops_around(loop)])

    def _compute(self, term: ScalarValue) -> int:
        if isinstance(term, Operation):
            return self.of_all(term.operands)
        if not isinstance(term, Term):
            return 0
        if isinstance(term, Counter):
            return self._add(term)
        if isinstance(term, Id):
            return self.of(term.definition or 0)
        if isinstance(term, LoopPhi) and not term.type.is_float:
            return self._of_phi(term)
        if isinstance(term, (LoopPhi, ExitValue, Origin)):
            return self._anything(term.loop)
        if not isinstance(term, Symbol):
            return self.of_all(term.inputs())
        if self._is_computed(term):
            return self._anything(term.loop) | OWN_DATA
        if is_call_of(term, "WaveIsFirstLane"):
            return THREADS
        if self.is_first_lanes(term):
            return self.of_all(term.operands[:1])
        mask = UNKNOWN | self.of_all(self.sources(term)[1])
        is_own = mask & THREADS and term.is_free and self._analyses.level(term, None, BY_IDIOM) == THREAD
        return mask | OWN_DATA if is_own else mask

    def _is_computed(self, term: Symbol) -> bool:
        return isinstance(term.site, tree.LinalgCall) and term.high is None and term.is_volatile

    def _anything(self, loop: Loop | None) -> int:
        return UNKNOWN | THREADS | ANY_GROUP | self.counters(loop)

    def _of_phi(self, phi: LoopPhi) -> int:
        pending: list[ScalarValue] = [phi]
        mask, seen = PHI, set[Term]()
        while pending:
            term = self._analyses.simplify(pending.pop()) if seen else pending.pop()
            if not isinstance(term, Term) or term in seen:
                continue
            seen.add(term)
            if isinstance(term, (Id, Counter)):
                mask |= self.of(term)
            elif isinstance(term, Origin) or term.flags & (HAS_SYMBOL | HAS_UNTRACKED):
                return self._anything(phi.loop) | self.of_all([self._analyses.simplify(phi.initial)]) & OWN_DATA
            else:
                pending += term.inputs()
        around = self._anything(phi.loop) & ~UNKNOWN
        return mask & (around | PHI) | self.of(phi.owner.counter)

    def is_first_lanes(self, term: Symbol) -> bool:
        """Whether it is what its operand is in the first lane of the wave."""
        return term.lane_value is not None and (
            is_call_of(term, "WaveReadLaneFirst") or self._analyses.level(term.operands[0], None, BY_IDIOM) < THREAD
        )

    def sources(self, term: Term) -> tuple[object, list[ScalarValue]]:
        """A term that is not computed is taken for some function of these values; the first result tells which."""
        if term not in self._sources:
            is_plain = isinstance(term, Symbol) and not self._is_computed(term)
            self._sources[term] = self._of_symbol(term) if isinstance(term, Symbol) and is_plain else self._walk(term)
        return self._sources[term]

    def _of_symbol(self, term: Symbol) -> tuple[object, list[ScalarValue]]:
        original, group = term.original or term, self._group
        found = list(term.operands)
        if isinstance(term.site, tree.LinalgCall):
            # How many elements a lane holds, or which, goes by its place in the wave.
            found += [group.lane] if term.operands else []
        elif term.is_volatile:
            found += term.when or [loop.counter for loop in loops_around(term.changes_in)]
            if term.reduced and term.level < THREAD and self._is_alike_in_waves(term):
                found = [*found[term.reduced :], *self._group_ids]
            elif term.level == THREAD or term.level > GROUP or self.of_all(term.operands[: term.reduced]) & THREADS:
                found = [*found[term.reduced :], group.index if term.level == THREAD else group.wave, *self._group_ids]
            elif original in self._shared_reads:
                found += self._group_ids
        return original.key, found

    def _is_alike_in_waves(self, term: Symbol) -> bool:
        """Whether each wave gathers the same from its lanes, as when all sum up the waves' totals."""
        sources = self._analyses.sources_of(list(term.operands[: term.reduced]))
        varying = [each for each in sources if isinstance(each, (Id, Symbol)) and each.level > GROUP]
        return varying == [self._group.lane]

    @cached_property
    def _shared_reads(self) -> set[ScalarValue]:
        """The reads of groupshared memory, of which each group has its own."""
        simplify, accesses = self._analyses.simplify, self._facts.accesses
        reads = [each.value for each in accesses if each.kind == "read" and isinstance(each.memory, tree.Variable)]
        terms = [simplify(each) for each in reads if isinstance(each, Term)]
        return {each.original or each for each in terms if isinstance(each, Symbol)}

    @cached_property
    def makers(self) -> dict[ScalarValue, list[CallFacts]]:
        """The linalg calls that give each value, or change the matrix that it is."""
        found: dict[ScalarValue, list[CallFacts]] = {}
        for call in self._facts.calls:
            changed = self._analyses.origins.sources(call.matrices[0].value) if call.call.match.mutates_owner else []
            for value in leaves_of(call.result) if call.result else changed:
                found.setdefault(value, []).append(call)
        return found

    def _walk(self, start: Term) -> tuple[object, list[ScalarValue]]:
        """Through loops and linalg calls, to the values that go into them from outside."""
        around, simplify = loops_around(start.loop), self._analyses.simplify
        pending, seen, found, recipe = [start], {start}, list[ScalarValue](), list[object]()
        while pending:
            term = pending.pop()
            calls = self.makers.get(term, [])
            recipe += [call.call.match for call in calls] or [getattr(term, "operator", term)]
            inputs = [each for call in calls for each in self._inputs_of(call)] if calls else self._plain_inputs(term)
            for each in map(simplify, inputs):
                if not isinstance(each, Term):
                    found.append(each)
                elif each not in seen:
                    seen.add(each)
                    is_inner = isinstance(each, (LoopPhi, ExitValue, Origin)) or each in self.makers
                    is_outside = not is_inner and each.loop in (None, *around) and not self._holds_walk(each)
                    if is_outside:
                        found.append(each)
                    else:
                        pending.append(each)
        counters = [loop.counter for loop in around if isinstance(start, (LoopPhi, ExitValue))]
        return tuple(recipe), found + list[ScalarValue](counters)

    def _holds_walk(self, term: Term) -> bool:
        """Whether it may lead back to where a walk started."""
        return bool(term.inputs()) and bool(term.flags & (HAS_SYMBOL | HAS_UNTRACKED | HAS_PHI))

    def _plain_inputs(self, term: Term) -> list[ScalarValue]:
        return self._of_symbol(term)[1] if isinstance(term, Symbol) else list(term.inputs())

    def _inputs_of(self, call: CallFacts) -> list[ScalarValue]:
        match = call.call.match
        found = [*call.arguments.values(), *[each.value for each in call.matrices], *leaves_of(call.data), *call.bias]
        if match.mutates_owner:
            found += [step.condition for step in call.path.steps()]
        if call.shared is not None:
            found += [call.shared.start, *self._group_ids]
        if match.operation.may_diverge and not match.mutates_owner:
            found += (
                self.element_loops.get(call.path.loop, ()) or [self._group.lane]
                if call.path.loop
                else [self._group.lane]
            )
        return found
