"""What the run-time values in offsets and strides must satisfy."""

from dataclasses import field
from math import gcd, lcm
from typing import Final

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.footprint import lines_of
from hlsl_linalg.flow.graph.terms import (
    HAS_SYMBOL,
    ExitValue,
    IndexedSelect,
    LoopPhi,
    Operation,
    ScalarValue,
    Select,
    Symbol,
    Term,
)
from hlsl_linalg.flow.values import UNSPELLED, Affine, Analyses, Range
from hlsl_linalg.requirements.host.names import Names
from hlsl_linalg.rules.addresses.alignment import in_units, promised_align
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.resolution import Access, Role

# These hold whichever revision the shader is written for.
_DIRECT3D_MATRIX_OFFSET: Final = 128
_DIRECT3D_VECTOR_OFFSET: Final = 64
_DIRECT3D_STRIDE: Final = 16


@struct
class Demand:
    value: str
    multiple: int = 1
    least: int = 0
    calls: list[CallFacts] = field(default_factory=list)


@struct
class Misalignment:
    """Offsets or strides that the shader's own constants, ids or counters take off their alignment."""

    role: Role
    multiple: int
    """In bytes."""
    calls: list[CallFacts] = field(default_factory=list)


def alignments(call: CallFacts, access: Access) -> tuple[int, int]:
    """Of the offset and the stride, in bytes: the strictest of HLSL's, Direct3D's and the call's own promise."""
    if access.groupshared:
        return access.offset_multiple, access.stride_multiple
    direct3d = _DIRECT3D_VECTOR_OFFSET if access.matrix is None else _DIRECT3D_MATRIX_OFFSET
    offset = lcm(access.offset_multiple, direct3d, promised_align(call) or 1)
    return offset, lcm(access.stride_multiple, _DIRECT3D_STRIDE)


def demands_of(facts: EntryFacts) -> tuple[list[Demand], list[Misalignment]]:
    """Meeting the demands is enough, if there is no misalignment. Values whose remainders cancel would do as well."""
    analyses = facts.analyses
    collector = _Collector(analyses, Names(facts))
    misaligned: dict[tuple[Role, int], Misalignment] = {}
    for call in facts.calls:
        access = call.call.match.access
        if access is None or analyses.ranges_on(call.path) is None:
            continue
        lines = lines_of(access, analyses.simplify(call.arguments.get("layout", -1)))
        roles: tuple[Role, ...] = ("offset", "stride") if lines else ("offset",)
        for role, multiple in zip(roles, alignments(call, access), strict=False):
            if not collector.require(call, call.arguments[role], in_units(multiple, access)):
                misaligned.setdefault((role, multiple), Misalignment(role, multiple)).calls.append(call)
        if lines and access.kind != "load":
            least = -(-max(each.bytes for each in lines) // access.unit_bytes)
            collector.require_at_least(call, call.arguments["stride"], least)
    return collector.result(), list(misaligned.values())


def demands_of_call(facts: EntryFacts, call: CallFacts, multiples: dict[Role, int]) -> list[Demand]:
    """What makes some of its arguments multiples of so many units."""
    collector = _Collector(facts.analyses, Names(facts))
    for role, multiple in multiples.items():
        collector.require(call, call.arguments[role], multiple)
    return collector.result()


class _Collector:
    def __init__(self, analyses: Analyses, names: Names) -> None:
        self._names = names
        self._analyses = analyses
        self._demands: dict[Term, Demand] = {}
        self._can_be_met: dict[tuple[CallFacts, ScalarValue, int], bool] = {}
        self._given: dict[Term, bool] = {}

    def require(self, call: CallFacts, value: ScalarValue, multiple: int) -> bool:
        """False if no demand on the host makes it a multiple."""
        key = call, self._analyses.simplify(value), multiple
        if key not in self._can_be_met:
            # A loop's variable comes back to itself.
            self._can_be_met[key] = True
            self._can_be_met[key] = self._demand(*key)
        return self._can_be_met[key]

    def _demand(self, call: CallFacts, value: ScalarValue, multiple: int) -> bool:
        analyses = self._analyses
        ranges, form = analyses.ranges_at(call.path), analyses.forms.of(value)
        if ranges.of(value).multiple % multiple == 0:
            return True
        open_atoms = {atom: n for atom, n in form.atoms.items() if n * ranges.of(atom).multiple % multiple}
        if remainder := form.constant % multiple:
            # The host has to make up for it: with values that are wholly its own, if there are any.
            given = {atom: n for atom, n in open_atoms.items() if self._is_given(atom)}
            given = given or {atom: n for atom, n in open_atoms.items() if _has_given_part(atom)}
            if not given or remainder % gcd(multiple, *given.values()):
                return False
            self._add(call, Affine(remainder, given).to_term(analyses.builder), multiple)
            open_atoms = {atom: n for atom, n in open_atoms.items() if atom not in given}
        return all([self._demand_of(call, atom, multiple // gcd(multiple, n)) for atom, n in open_atoms.items()])

    def _demand_of(self, call: CallFacts, atom: Term, multiple: int) -> bool:
        if options := _alternatives(atom):
            return all([self.require(call, option, multiple) for option in options])
        if isinstance(atom, Operation) and atom.operator == "*" and not self._is_given(atom):
            # Of an index and a pitch, the host answers only for the pitch.
            index, pitch = sorted(atom.operands, key=lambda each: (self._is_given(each), _has_given_part(each)))
            steps = self._analyses.ranges_at(call.path).of(index).multiple
            return self.require(call, pitch, multiple // gcd(multiple, steps))
        if self._is_given(atom) or _has_given_part(atom):
            self._add(call, atom, multiple)
            return True
        return False

    def require_at_least(self, call: CallFacts, value: ScalarValue, least: int) -> None:
        form = self._analyses.forms.of(self._analyses.simplify(value))
        if len(form.atoms) == 1:
            [(atom, factor)] = form.atoms.items()
            if factor > 0 and self._is_given(atom) and form.constant < least:
                self._add(call, atom, 1, -((form.constant - least) // factor))

    def _add(self, call: CallFacts, value: ScalarValue, multiple: int, least: int = 0) -> None:
        assert isinstance(value, Term)
        demand = self._demands.setdefault(value, Demand(self._names.of(value)))
        demand.multiple, demand.least = lcm(demand.multiple, multiple), max(demand.least, least)
        demand.calls.append(call)

    def _is_given(self, value: ScalarValue) -> bool:
        """Whether it comes from constants, buffers and inputs alone."""
        if not isinstance(value, Operation):
            return not isinstance(value, Term) or (isinstance(value, Symbol) and bool(value.label))
        if value not in self._given:
            self._given[value] = all([self._is_given(each) for each in value.operands])
        return self._given[value]

    def result(self) -> list[Demand]:
        """Without what is demanded of an expression and follows from the demands on its values."""
        plain = {term: each.multiple for term, each in self._demands.items() if isinstance(term, Symbol)}
        limits: dict[Term, Range] = {term: Range(0, term.type.greatest // n * n, n) for term, n in plain.items()}
        ranges = self._analyses.ranges.given(limits)
        merged: dict[str, Demand] = {}
        for term, each in self._demands.items():
            is_implied = term not in plain and not each.least and ranges.of(term).multiple % each.multiple == 0
            if not is_implied and each.value.strip("(") != UNSPELLED:
                known = merged.setdefault(each.value, Demand(each.value))
                known.multiple, known.least = lcm(known.multiple, each.multiple), max(known.least, each.least)
                known.calls += each.calls
        return list(merged.values())


def _has_given_part(value: ScalarValue) -> bool:
    return isinstance(value, Term) and bool(value.flags & HAS_SYMBOL)


def _alternatives(term: Term) -> tuple[ScalarValue, ...]:
    """The values of which it is always one."""
    if isinstance(term, Select | LoopPhi) or (isinstance(term, Operation) and term.operator in ("min", "max")):
        return term.inputs()[-2:]
    if isinstance(term, Symbol) and term.lane_value is not None:
        return (term.lane_value,)
    if isinstance(term, ExitValue):
        return (term.value,)
    return term.items if isinstance(term, IndexedSelect) else ()
