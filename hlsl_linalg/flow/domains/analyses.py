"""The domains of one entry point, and what they say on a given path. Everything is worked out on first use."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from hlsl_linalg.flow.domains.lanes import Lanes
from hlsl_linalg.flow.domains.origins import Origins
from hlsl_linalg.flow.domains.ranges import PathRanges, Ranges, Zeroed
from hlsl_linalg.flow.domains.uniformity import Screen, Uniformity
from hlsl_linalg.flow.graph.affine import AffineForms
from hlsl_linalg.flow.graph.builder import TermBuilder
from hlsl_linalg.flow.graph.group import Group
from hlsl_linalg.flow.graph.simplifier import Simplifier
from hlsl_linalg.flow.graph.terms import (
    GROUP,
    HAS_PHI,
    THREAD,
    WAVE,
    Counter,
    Id,
    Loop,
    LoopPhi,
    Operation,
    PathCondition,
    ScalarValue,
    Symbol,
    Term,
    conjuncts,
    loops_around,
)


class Analyses:
    """Ask nothing of it until the interpreter has finished."""

    def __init__(self, builder: TermBuilder, group: Group, earlier: Analyses | None = None) -> None:
        """What does not depend on the wave size is taken over from `earlier` analyses of the same terms."""
        self.builder = builder
        self.group = group
        self.forms: AffineForms = earlier.forms if earlier else AffineForms(group.index)
        self.simplifier: Simplifier = earlier.simplifier if earlier else Simplifier(builder, self.forms)
        self.simplify = self.simplifier.simplify
        self.ranges = Ranges(self.simplifier)
        self.ranges_on = PathRanges(self.ranges).on
        self.zeroed = Zeroed(self.ranges)
        self.origins: Origins = earlier.origins if earlier else Origins(self.simplifier)
        self.prover: object = None
        """Kept here for the layer above, which makes one when the ranges leave a question open."""
        self.unproved: list[str] = []
        """Why it gave up, each time that it did."""
        self._screens: tuple[Screen, Screen] = earlier._screens if earlier else (Screen(GROUP), Screen(WAVE))
        self._uniformities: dict[tuple[Ranges, int], Uniformity] = {}
        self._offenders: dict[tuple[PathCondition, int], tuple[tuple[int, PathCondition], ...]] = {}

    def sources_of(self, values: list[ScalarValue], within: Loop | None = None) -> list[Term]:
        """The ids, counters, unknowns and loop phis that some values are made of, as the shader names them.

        `within` a loop, it does not look into what that loop leaves alone.
        """
        pending, seen, sources = values[::-1], set[Term](), list[Term]()
        while pending:
            term = pending.pop()
            if isinstance(term, Term) and term.flags & HAS_PHI:
                term = self.simplify(term)
            if isinstance(term, Term) and term not in seen and (within is None or within in loops_around(term.loop)):
                seen.add(term)
                pending += term.inputs()[::-1]
                if type(term) is not Operation and isinstance(term, (Id, Counter, Symbol, LoopPhi)):
                    sources.append(term)
        return sources

    def ranges_at(self, path: PathCondition | None) -> Ranges:
        """Like `ranges_on`, but the general ones for a path that no thread can take."""
        return self.ranges_on(path) or self.ranges

    def uniformity(self, path: PathCondition | None, tolerated: int) -> Uniformity:
        return self._uniformity(self.ranges_at(path), tolerated)

    @cached_property
    def _lanes(self) -> Lanes:
        return Lanes(self.group, self.ranges)

    def _uniformity(self, ranges: Ranges, tolerated: int) -> Uniformity:
        if (ranges, tolerated) not in self._uniformities:
            general = None if ranges is self.ranges else self.uniformity(None, tolerated)
            self._uniformities[ranges, tolerated] = Uniformity(ranges, self._lanes, tolerated, general)
        return self._uniformities[ranges, tolerated]

    def level(self, value: ScalarValue, path: PathCondition | None, tolerated: int) -> int:
        """How uniform a value is on a path; exact if worse than `tolerated`."""
        if not isinstance(value, Term) or self._screens[tolerated > GROUP].clears(self.simplifier.so_far(value)):
            return GROUP
        value = self.simplify(value)
        if not isinstance(value, Term):
            return GROUP
        level = self.uniformity(None, tolerated).of(value)
        if level > tolerated:
            level = min(level, self._level_where(value, self.ranges_at(path), tolerated))
        return GROUP if level < THREAD and self.group.most_waves == 1 else level

    def _level_where(self, value: Term, ranges: Ranges, tolerated: int) -> int:
        """Each part of `a && b` matters only where those before it hold."""
        parts = conjuncts(value)
        level = self._uniformity(ranges, tolerated).of(parts[0])
        for before, part in pairwise(parts):
            narrowed = ranges.assuming(before)
            if narrowed is None or level == THREAD:
                break
            ranges = narrowed
            level = max(level, self._uniformity(ranges, tolerated).of(part))
        return level

    def varying_test(self, path: PathCondition, tolerated: int) -> tuple[int, PathCondition | None]:
        """How uniformly threads reach a point and, if worse than `tolerated`, the outermost test that makes it so."""
        worst, culprit = tolerated, None
        for level, step in self._offending_steps(path, tolerated):
            loop = step.loop if step.enters_loop else None
            if level <= worst or (loop and not self.ranges_at(path).of(loop.counter).high):
                continue
            steps = loop.back.steps(step) if loop and loop.back else [step]
            found = self.written_test(steps, tolerated)
            if found[0] > worst:
                worst, culprit = found
        return worst, culprit

    def _offending_steps(self, path: PathCondition | None, tolerated: int) -> tuple[tuple[int, PathCondition], ...]:
        if path is None:
            return ()
        found = self._offenders.get((path, tolerated))
        if found is None:
            found, so_far = self._offending_steps(path.parent, tolerated), tolerated
            for level, step in found:
                so_far = so_far if step.enters_loop else max(so_far, level)
            if so_far < THREAD:
                condition = path.loop.again if path.enters_loop and path.loop else path.condition
                level = self.level(condition, path.parent, tolerated)
                found = (*found, (level, path)) if level > so_far else found
            self._offenders[path, tolerated] = found
        return found

    def written_test(self, steps: Sequence[PathCondition], tolerated: int) -> tuple[int, PathCondition | None]:
        """The least uniform of the tests, as they stand in the source, that make up some steps."""
        levels = [self.level(step.condition, step.parent, tolerated) for step in steps]
        worst = max(levels, default=GROUP)
        if worst <= tolerated:
            return worst, None
        step = steps[levels.index(worst)]
        return worst, self.written_test(step.sources, tolerated)[1] or step
