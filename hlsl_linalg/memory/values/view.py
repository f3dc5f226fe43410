"""A kernel as it runs at one wave size, in one group or in the first two along some axes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import prod
from typing import Final

from hlsl_linalg.flow.domains.intervals import EITHER, Range, exactly
from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.graph.affine import Affine, AffineForms, combine
from hlsl_linalg.flow.graph.evaluation import Evaluator, Frame, Undecided
from hlsl_linalg.flow.graph.simplifier import Simplifier
from hlsl_linalg.flow.graph.tables import Cells
from hlsl_linalg.flow.graph.terms import (
    HAS_GROUP_ID,
    HAS_POSITION,
    Counter,
    ExitValue,
    Id,
    Loop,
    ScalarValue,
    Symbol,
    Term,
)
from hlsl_linalg.flow.graph.trips import Test
from hlsl_linalg.memory.values.axes import ANY_GROUP, GROUPS, NO_AXES, THREADS, bits_of
from hlsl_linalg.memory.values.memo import memoized
from hlsl_linalg.memory.values.numbers import Numbers
from hlsl_linalg.memory.values.outline import Outline
from hlsl_linalg.spec.types import UINT

MOST_ROWS: Final = 1 << 19
TOO_MANY_ROWS: Final = f"one of its accesses is made in more than {MOST_ROWS:,} ways"
OPEN_ITERATIONS: Final = 2
"""A loop whose length is up to the host may repeat, but is not taken to run longer than that."""
_STEPS_FOR_A_VALUE: Final = 20_000
_STEPS_FOR_A_LOOP: Final = 2_000
_STEPS_IN_A_SAMPLE: Final = 4
ALL_ITERATIONS: Final = -1


class TooMuch(Exception):
    """A budget is spent. Says what there was too much of."""


class View:
    def __init__(self, outline: Outline, size: int, group: tuple[int, ...], compared: int) -> None:
        """Along the `compared` axes there are the groups 0 and 1; along the others there is the one in `group`."""
        self.outline = outline
        self.facts = outline.facts
        self.analyses = analyses = outline.facts.analyses
        self.axes = axes = outline.axes
        self.size = size
        self.group = group
        self.compared = compared
        self.is_sample = False
        """If so, only the start of each loop is enumerated, which can show a conflict but not rule one out."""
        self.threads = analyses.group.threads
        self.waves = -(-self.threads // size)
        settled = ANY_GROUP & ~compared
        self.axes_of: Callable[[ScalarValue], int] = memoized(lambda value: axes.of(value) & ~settled)
        self.constants: dict[Term, Cells] = {analyses.group.size: size}
        self.constants |= {axes.terms[bit]: group[at] for at, bit in enumerate(GROUPS) if not bit & compared}
        self.serials: dict[object, int] = {}
        self.scalars = Numbers(self, {}, 1)
        """For the terms that have no axes."""
        self.forms = _Forms(self)
        self.stepper = _Stepper(self)
        self.ranges = _Ranges(self)
        self._grids: dict[tuple[int, int], Numbers] = {}

    def fixed_value(self, term: Term) -> int | None:
        """Of an unknown that the contract pins down."""
        limit = self.analyses.ranges_at(self.facts.start).limits.get(term)
        return None if limit is None or limit.step else limit.low

    def is_open(self, loop: Loop) -> bool:
        """Whether the loop has no linear test that ends it without the help of unknowns."""
        return bool(self.open_axes(loop) & self.axes.of(loop.counter))

    def open_axes(self, loop: Loop | None) -> int:
        """The counters of the open loops among a loop and those around it."""
        if loop is None:
            return 0
        if loop not in self.ranges.open_axes:
            self.ranges.of(loop.counter)
        return self.ranges.open_axes[loop]

    def count(self, axis: int) -> int:
        return self.threads if axis == THREADS else self.ranges.of(self.axes.terms[axis]).high + 1

    def along(self, axis: int, stride: int) -> range:
        """The points of an axis, with every `stride`-th thread."""
        if axis == THREADS:
            return range(0, self.threads, stride)
        return range(min(self.count(axis), _STEPS_IN_A_SAMPLE) if self.is_sample else self.count(axis))

    def grid(self, mask: int, stride: int) -> Numbers:
        """A row for each point along some axes."""
        key = mask, stride if mask & THREADS else 0
        if key not in self._grids:
            self._grids[key] = self.product({bit: self.along(bit, stride) for bit in bits_of(mask)}, {})
        return self._grids[key]

    def product(self, points: dict[int, Sequence[int]], given: dict[Term, Cells]) -> Numbers:
        length, inner, columns = prod(map(len, points.values())), 1, dict(given)
        if length > MOST_ROWS:
            raise TooMuch(TOO_MANY_ROWS)
        for bit, along in points.items():
            column = sorted([*along] * inner) if inner > 1 else [*along]
            inner *= len(along)
            columns[self.axes.terms[bit]] = column * (length // inner) if length else []
        return Numbers(self, columns, length)


class _Forms(AffineForms):
    """In these, what the view settles is a constant."""

    def __init__(self, view: View) -> None:
        AffineForms.__init__(self, view.analyses.group.index)
        self._view = view

    def spread(self, term: Term) -> Affine | None:
        if term.flags & (HAS_POSITION | HAS_GROUP_ID) and not self._view.axes_of(term):
            number = self._view.scalars.of(term)
            if isinstance(number, int) and abs(number) <= term.type.greatest:
                return Affine(int(number), {})
        if isinstance(term, Id) and term.definition == 0:
            return Affine(0, {})
        general = self._view.analyses.forms.of(term)
        if term in general.atoms:
            return AffineForms.spread(self, term)
        # The general form has done the long way down to the atoms, and most of those stay as they are.
        if all([atom in self.of(atom).atoms for atom in general.atoms]):
            return general
        form = Affine(general.constant, {})
        for atom, factor in general.atoms.items():
            form = combine(form, self.of(atom), factor, term.type.bits)
        return form


class _Stepper(Simplifier):
    """Evaluates simplified terms in given iterations. A frame for `ALL_ITERATIONS` leaves its counter as it is."""

    def __init__(self, view: View) -> None:
        Simplifier.__init__(self, view.analyses.builder, view.forms)
        self._changed_flags = 0
        self._simplify, self._general = view.analyses.simplify, view.analyses.simplifier

    def simplify(self, value: ScalarValue) -> ScalarValue:
        return self._simplify(value)

    def tests(self, loop: Loop) -> list[Test]:
        """What the view settles can only make more of them linear."""
        tests = self._general.tests(loop)
        return tests if len(tests) == 1 and tests[0].slope else Simplifier.tests(self, loop)

    def all_iterations(self, outside: Frame, loop: Loop) -> Frame:
        frame = outside.enter(loop, ALL_ITERATIONS)
        if not frame.values:
            frame.values.update({each: each for each in (loop.counter, *loop.carried)})
        return frame

    def at(self, value: ScalarValue, frame: Frame) -> ScalarValue:
        self.steps_left = _STEPS_FOR_A_VALUE
        try:
            return self.value(value, frame)
        except Undecided:
            raise TooMuch("a value that its loops carry takes too long to follow") from None

    def exit(self, term: ExitValue, frame: Frame) -> ScalarValue:
        steps, self.steps_left = self.steps_left, _STEPS_FOR_A_LOOP
        try:
            return Evaluator.exit(self, term, frame)
        except Undecided:
            return term
        finally:
            self.steps_left = steps


class _Ranges(Ranges):
    """Over the view's groups, and over the iterations in which the body of a loop runs."""

    def __init__(self, view: View) -> None:
        Ranges.__init__(self, view.stepper)
        self._view = view
        self.open_axes: dict[Loop, int] = {}
        """Those of each loop whose counter has been asked about."""

    def source(self, term: Id | Symbol, ranges: Ranges) -> Range:
        view, group = self._view, self._view.analyses.group
        number = view.constants.get(term)
        if isinstance(number, int):
            return exactly(number)
        if term is group.index:
            return Range(0, view.threads - 1, 1)
        if term is group.wave or term is group.lane:
            return Range(0, (view.waves if term is group.wave else min(view.size, view.threads)) - 1, 1)
        return EITHER if isinstance(term, Id) and term.flags == HAS_GROUP_ID else Ranges.source(self, term, ranges)

    def _counter(self, term: Counter) -> Range:
        loop, view = term.owner, self._view
        last = Ranges._counter(self, term).high
        if loop not in self.open_axes:
            around, tests = view.open_axes(loop.parent), view.stepper.tests(loop)
            has_end = any([test.slope and not view.axes_of(test.condition) & (NO_AXES | around) for test in tests])
            self.open_axes[loop] = around | (0 if has_end and last < UINT.greatest else view.axes.of(term))
        if self.open_axes[loop] & view.axes.of(term):
            return Range(0, min(last, OPEN_ITERATIONS - 1), 1)
        return Range(0, max(last - (loop.node.tests_first and loop.node.condition is not None), 0), 1)
