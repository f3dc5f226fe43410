"""The bytes of a groupshared variable that an access touches, as the bits of an integer."""

from dataclasses import replace

from hlsl_linalg.flow.facts import MemoryAccess
from hlsl_linalg.flow.graph.terms import Term
from hlsl_linalg.memory.addresses.footprints import repeated
from hlsl_linalg.memory.addresses.regions import Region
from hlsl_linalg.memory.kernel import Model
from hlsl_linalg.memory.order.schedule import Visit
from hlsl_linalg.memory.values.axes import NO_AXES


class ByteSets:
    def __init__(self, model: Model, size: int) -> None:
        self._model = model
        self._size = size
        self.all = (1 << size) - 1

    def _placed(self, start: int, bits: int) -> int:
        if not -bits.bit_length() < start < self._size:
            return 0
        return (bits << start if start >= 0 else bits >> -start) & self.all

    def hull(self, region: Region) -> int:
        """From the first byte of an exact region to its last."""
        start, end = self._model.regions.bounds_of(region)
        low, high = int(max(start, 0)), int(min(end, self._size))
        return ((1 << high - low) - 1) << low if low < high else 0

    def exactly(self, region: Region) -> int:
        return self._placed(*self._model.footprints.bits(region))

    def at_most(self, visit: Visit) -> int:
        """With any values for the unknowns, and any number of iterations for the loops that they end."""
        model, access = self._model, visit.event
        view, region = model.view, model.regions.of(visit)
        assert isinstance(access, MemoryAccess)
        vague = NO_AXES | view.open_axes(access.path.loop)
        if region is None:
            return self.all
        start, _, offset, stride = model.schedule.terms(visit)
        layout = view.analyses.simplify(access.call.arguments["layout"]) if access.call else 0
        if view.axes_of(stride) or isinstance(layout, Term):
            return self.all
        if region.is_exact and not view.axes.of_all([*region.atoms, *region.guards]) & vague:
            return self.exactly(region)
        unit = access.call.call.match.access.unit_bytes if access.call and access.call.call.match.access else 0
        constant, atoms, runs = 0, dict[Term, int](), list[tuple[int, int]]()
        for term, scale in ((start, 1), (offset, unit)):
            form = view.forms.of(term)
            constant += form.constant * scale
            for atom, factor in form.atoms.items():
                if not view.axes_of(atom) & vague:
                    atoms[atom] = atoms.get(atom, 0) + factor * scale
                    continue
                values, step = view.analyses.ranges.of(atom), abs(factor * scale)
                if values.high - values.low < self._size:
                    constant += factor * scale * (values.low if factor > 0 else values.high)
                    runs.append((step * values.step, (values.high - values.low) // (values.step or 1) + 1))
                elif view.axes_of(atom) & NO_AXES or factor < 0 or values.low < 0:
                    runs.append((step, 0))
                else:
                    runs.append((step, self._size // step + 1))
        guards = tuple([each for each in region.guards if not view.axes_of(each) & vague])
        known = replace(region, constant=constant, atoms=atoms, guards=guards)
        first, bits = model.footprints.bits(known)
        for step, count in runs:
            if not count:
                # It may add any multiple of its step, a negative one too.
                back = (first + bits.bit_length()) // step + 1
                first, count = first - back * step, (self._size - first) // step + back + 1
            bits = repeated(bits, step, count)
        return self._placed(first, bits)
