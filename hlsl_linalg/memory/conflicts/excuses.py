"""Why two accesses that overlap may not conflict: they never both run, or they write the same."""

from collections.abc import Container, Iterable, Iterator

from hlsl_linalg.flow.facts import Event, MemoryAccess
from hlsl_linalg.flow.graph.terms import BY_IDIOM, THREAD, ScalarValue, leaves_of
from hlsl_linalg.memory.addresses.agreement import SAME_WAVE
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.kernel import Model
from hlsl_linalg.memory.order.schedule import Visit
from hlsl_linalg.memory.values.axes import NO_AXES, THREADS

Side = tuple[Visit, Region]
Doubt = tuple[list[Side], list[Side]]
"""The accesses in each of two regions that may share a byte."""


class Effects(dict[Event, object]):
    """Two accesses with one effect never conflict: reads, atomics, or writes of one constant. None for the rest."""

    def may_conflict(self, one: Event, other: Event) -> bool:
        return self[one] is None or self[one] != self[other]

    def are_alike(self, events: Iterable[Event]) -> bool:
        """Whether no two of them conflict, wherever they lie."""
        effects = {self[each] for each in events}
        return None not in effects and len(effects) < 2

    def open_pairs(self, model: Model, doubt: Doubt, racing: Container[Event] = ()) -> Iterator[tuple[Side, Side]]:
        """Those that may conflict, of which neither is known to race by the time that it is asked for."""
        firsts, seconds = doubt
        for first in firsts:
            for second in seconds:
                if first[0].event in racing:
                    break
                is_open = second[0].event not in racing and self.may_conflict(first[0].event, second[0].event)
                if is_open and (firsts is seconds or not excludes(model, first, second)):
                    yield first, second


def writes_of(first: Side, second: Side) -> tuple[object, ...]:
    """Equal for two pairs of accesses that put the same values into the same places."""
    return first[1], second[1], _written(first[0]), _written(second[0])


def _written(visit: Visit) -> object:
    access = visit.event
    assert isinstance(access, MemoryAccess)
    return (
        access.kind,
        visit.frame,
        access.call.matrices[0].value if access.call and access.call.matrices else access.value,
    )


def excludes(model: Model, first: Side, second: Side) -> bool:
    """Whether they are on the two sides of a test that goes one way for any two executions that overlap."""
    opposed = model.schedule.opposed(first[0].guards, second[0].guards)
    return any(_is_told(model, each, model.agreement.of(first[1], second[1])) for each in opposed)


def is_written_alike(model: Model, visit: Visit, region: Region) -> bool:
    """Whether an ordinary write's address tells what it writes, as where each lane stores its wave's total."""
    access = visit.event
    assert isinstance(access, MemoryAccess)
    if access.call is not None or access.kind != "write" or not model.agreement.tells_atoms(region):
        return False
    agreed = model.agreement.of(region, region) | visit.stepped
    return all(_is_told(model, model.view.analyses.simplify(each), agreed) for each in leaves_of(access.value))


def _is_told(model: Model, value: ScalarValue, agreed: int) -> bool:
    """Whether it is the same for two executions that agree along some axes."""
    open_axes = model.view.axes_of(value) & ~(agreed | NO_AXES)
    if open_axes == THREADS and agreed & SAME_WAVE:
        return model.view.analyses.level(value, None, BY_IDIOM) < THREAD
    return not open_axes
