"""Which of the many values of a loop counter or a group id a search tries."""

from collections.abc import Callable
from functools import cached_property
from typing import Final

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.graph.affine import Affine
from hlsl_linalg.flow.graph.terms import (
    HAS_COUNTER,
    HAS_GROUP_ID,
    HAS_PHI,
    Loop,
    Operation,
    PathCondition,
    ScalarValue,
    Select,
    Term,
    loops_around,
)

_ALL_VALUES_UP_TO: Final = 64
_FIRST_ITERATIONS: Final = 3
"""With the last, these tell two or three buffers that take turns from one that does not."""
_OPEN_LOOP: Final = 1 << 24
"""A counter that can go this far has no bound but that of its type."""
_LONGEST_OPEN_LOOP: Final = 128
_SAMPLES: Final = (0, 1, 2, 3, 4, 5, 6, 7, 8, 16, 32, 64, 128)
_MOST_SURVEYED_TERMS: Final = 400
_HAS_MANY_VALUES: Final = HAS_COUNTER | HAS_GROUP_ID | HAS_PHI


class Candidates:
    """`subjects` and `paths` hold the comparisons near whose turning points a fault is likely."""

    def __init__(
        self,
        analyses: Analyses,
        subjects: list[ScalarValue],
        paths: list[PathCondition],
        is_suspect: Callable[[ScalarValue], bool] | None,
    ) -> None:
        self._is_suspect = is_suspect
        self._analyses = analyses
        self._subjects = subjects
        self._paths = paths
        self._candidates: dict[Term, list[int]] = {}
        self._lasts: dict[Term, int] = {}

    def of(self, symbol: Term) -> list[int]:
        if symbol not in self._candidates:
            last = self._last(symbol)
            if last <= _ALL_VALUES_UP_TO:
                values = spread(last + 1)
            else:
                is_open = symbol.loop is not None and last >= _OPEN_LOOP
                ends = [] if is_open or symbol.loop is None else [last]
                last = _LONGEST_OPEN_LOOP if is_open else last
                likeliest = [0, 1, 2, *ends, *self._leads(symbol)]
                values = [*likeliest, *_SAMPLES, *sorted(self._hints(symbol)), *[end - 1 for end in ends]]
            self._candidates[symbol] = [value for value in dict.fromkeys(values) if 0 <= value <= last]
        return self._candidates[symbol]

    def telling_iterations(self, loop: Loop) -> list[int]:
        """A loop's first few and its last, and those in which something changes course."""
        last = self._last(loop.counter)
        ends, most = ([], _LONGEST_OPEN_LOOP) if last >= _OPEN_LOOP else ([last, last - 1], last)
        values = [*range(_FIRST_ITERATIONS), *ends, *sorted(self._hints(loop.counter))]
        return [value for value in dict.fromkeys(values) if 0 <= value <= most]

    def has_end(self, loop: Loop) -> bool:
        return self._last(loop.counter) < _OPEN_LOOP

    def _last(self, symbol: Term) -> int:
        if symbol not in self._lasts:
            analyses = self._analyses
            inside = [analyses.ranges_at(path) for path in self._paths if symbol.loop in loops_around(path.loop)]
            self._lasts[symbol] = max([ranges.of(symbol).high for ranges in inside or [analyses.ranges]])
        return self._lasts[symbol]

    def _hints(self, symbol: Term) -> set[int]:
        """The values near which some comparison, `min` or quotient changes its course."""
        return _near_zeros(self._all_turning_points, symbol)

    def _leads(self, symbol: Term) -> list[int]:
        """The hints of the last test on the way to a suspect value, which may lie at the end of a long `else if`."""
        pending = list(self._subjects)
        tests: list[ScalarValue] = []
        while pending and self._is_suspect is not None:
            for atom in self._analyses.forms.of(pending.pop()).atoms:
                if isinstance(atom, Select) and (options := list(filter(self._is_suspect, atom.inputs()[1:]))):
                    pending, tests = options[:1], [atom.condition]
        return sorted(_near_zeros(self._turning_points(tests), symbol))

    @cached_property
    def _all_turning_points(self) -> list[Affine]:
        guards = [step.condition for path in self._paths for step in path.steps()]
        return self._turning_points([*self._subjects, *guards])

    def _turning_points(self, pending: list[ScalarValue]) -> list[Affine]:
        """The sums at whose zeros something in these values changes its course."""
        analyses = self._analyses
        seen: set[Term] = set()
        found = []
        while pending and len(seen) < _MOST_SURVEYED_TERMS:
            term = analyses.simplify(pending.pop())
            if not isinstance(term, Term) or term in seen or not term.flags & _HAS_MANY_VALUES:
                continue
            seen.add(term)
            pending += term.inputs()
            if not isinstance(term, Operation) or term.operator in ("+", "-", "*", "<<"):
                continue
            if len(term.operands) == 2 and not term.operand_type.is_float:
                left, right = term.operands
                right = 1 << (right & 31) if term.operator == ">>" and isinstance(right, int) else right
                found.append(analyses.forms.difference(left, right))
        return found


def _near_zeros(forms: list[Affine], symbol: Term) -> set[int]:
    roots = [-form.constant // form.atoms[symbol] for form in forms if symbol in form.atoms]
    return {root + shift for root in roots for shift in (-1, 0, 1)}


def spread(count: int) -> list[int]:
    """The numbers below `count`, with the likeliest to go wrong first."""
    return [0, 1, 2, count - 1, *range(3, count - 1)] if count > 3 else list(range(count))
