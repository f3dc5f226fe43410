"""The bytes of a groupshared variable that an access may touch: at all, in given iterations, and in each wave."""

from typing import Final

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.domains.intervals import exactly
from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.facts import SharedAccess
from hlsl_linalg.flow.footprint import lines_of
from hlsl_linalg.flow.graph.terms import HAS_POSITION, Loop, Term

Extent = tuple[int, int]
"""Bytes, the second past the end."""
_Values = tuple[tuple[Term, int], ...]
"""Of some ids or loop counters."""
_NOTHING: Final = (0, 0)


def overlap(one: Extent, other: Extent) -> bool:
    return one[0] < other[1] and other[0] < one[1] and one[0] < one[1] and other[0] < other[1]


class Extents:
    def __init__(self, analyses: Analyses) -> None:
        self._analyses = analyses
        self._symbols: dict[SharedAccess, set[Term]] = {}
        self._extents: dict[tuple[SharedAccess, _Values, _Values], Extent] = {}
        self._waves: dict[tuple[SharedAccess, _Values, int], list[Extent]] = {}
        self._narrowed: dict[tuple[Ranges, _Values], Ranges] = {}

    def of(self, access: SharedAccess, iterations: dict[Loop, int] | None = None) -> Extent:
        return self._extent(access, (), self._counters(access, iterations) if iterations else ())

    def by_wave(self, access: SharedAccess, iterations: dict[Loop, int], size: int) -> list[Extent]:
        group, counters = self._analyses.group, self._counters(access, iterations)
        if (access, counters, size) not in self._waves:
            places = [{group.size: size, group.wave: wave} for wave in range(-(-group.threads // size))]
            symbols = self._symbols_of(access)
            self._waves[access, counters, size] = [
                self._extent(access, tuple([each for each in place.items() if each[0] in symbols]), counters)
                for place in places
            ]
        return self._waves[access, counters, size]

    def has_place(self, access: SharedAccess) -> bool:
        return any(symbol.flags & HAS_POSITION for symbol in self._symbols_of(access))

    def _symbols_of(self, access: SharedAccess) -> set[Term]:
        if access not in self._symbols:
            call = access.call
            address = [call.arguments["offset"], call.arguments["stride"]] if call else [access.start]
            self._symbols[access] = self._analyses.symbols_in(address)
        return self._symbols[access]

    def _counters(self, access: SharedAccess, iterations: dict[Loop, int]) -> _Values:
        symbols = self._symbols_of(access)
        return tuple([(loop.counter, at) for loop, at in iterations.items() if loop.counter in symbols])

    def _extent(self, access: SharedAccess, place: _Values, counters: _Values) -> Extent:
        key = access, place, counters
        if key not in self._extents:
            on_path = self._analyses.ranges_on(access.path)
            ranges = on_path and self._given(self._given(on_path, place), counters)
            extent = self._reach(access, ranges) if ranges else _NOTHING
            self._extents[key] = _NOTHING if ranges and ranges.is_contradictory() else extent
        return self._extents[key]

    def _given(self, ranges: Ranges, values: _Values) -> Ranges:
        """Kept, as neighbouring accesses have most of their addresses in common."""
        if (ranges, values) not in self._narrowed:
            self._narrowed[ranges, values] = ranges.given({symbol: exactly(value) for symbol, value in values})
        return self._narrowed[ranges, values]

    def _reach(self, access: SharedAccess, ranges: Ranges) -> Extent:
        start, call = ranges.of_raw(access.start), access.call
        if call is None or call.call.match.access is None:
            return start.low, start.high + access.size
        unit, layout = call.call.match.access.unit_bytes, self._analyses.simplify(call.arguments["layout"])
        offset, stride = ranges.of_raw(call.arguments["offset"]), ranges.of_raw(call.arguments["stride"])
        span = max([lines.span(stride.high * unit) for lines in lines_of(call.call.match.access, layout)], default=0)
        return start.low + offset.low * unit, start.high + min(offset.high * unit + span, access.size)
