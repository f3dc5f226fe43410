"""Holds a function's needs against a device, as the runtime will when it creates the pipeline."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod
from typing import Literal

from hlsl_linalg.ir.tree import Entry
from hlsl_linalg.requirements.devices.alternatives import nearest_shape, nearest_types
from hlsl_linalg.requirements.devices.device import Capability, Device, Support
from hlsl_linalg.requirements.usage.collection import Conversion, Usage
from hlsl_linalg.requirements.usage.records import NOT_MUL_OPTIMAL, SHAPED, Kind, Need, Use, by_need
from hlsl_linalg.requirements.wording import component, listing, operation
from hlsl_linalg.source.diagnostics import Severity
from hlsl_linalg.source.structs import struct
from hlsl_linalg.source.wording import either
from hlsl_linalg.spec.threads import WAVE_SIZES

Status = Literal["yes", "conditional", "unknown", "no"]
Extent = tuple[int, int]


@struct
class Problem:
    rule: str
    severity: Severity
    """An error means that it will not run; anything less, that it runs on a condition."""
    message: str
    alternative: str
    sites: Sequence[Use | Conversion] = ()
    attribute: Extent | None = None
    """The `[WaveSize]`, `[numthreads]` or other text that is to blame, if the sites are not."""

    @property
    def needs(self) -> set[Need]:
        return {site.need for site in self.sites if isinstance(site, Use)}


@struct
class Verdict:
    device: Device
    status: Status
    problems: list[Problem]
    wave_sizes: list[int]
    """Those at which it runs; empty for a tier."""
    remarks: list[str]
    """What bears on speed or precision, and fails nothing."""


def judge(entry: Entry, usage: Usage, device: Device, *, is_complete: bool) -> Verdict:
    """`is_complete` is False if the shader may have calls that the analysis missed."""
    matcher = _Matcher(entry, device)
    matcher.match(usage)
    problems = _merged(matcher.problems)
    if any(problem.severity == "error" for problem in problems):
        return Verdict(device, "no", problems, [], [])
    status: Status = "unknown" if not is_complete else "conditional" if problems else "yes"
    return Verdict(device, status, problems, [] if device.is_tier else matcher.working, list(matcher.remarks))


def _merged(problems: list[Problem]) -> list[Problem]:
    """Needs that differ only in what is not at fault make one problem."""
    merged: dict[tuple[str, str], Problem] = {}
    for problem in problems:
        key = problem.message, problem.alternative
        merged[key] = replace(problem, sites=[*merged[key].sites, *problem.sites]) if key in merged else problem
    return list(merged.values())


def _offers(device: Device, need: Need) -> list[Capability]:
    """The entries with the need's types, bias and destination."""
    bias = need.types[0] if need.has_bias else None
    return [
        each
        for each in device.capabilities
        if (each.kind, each.types, each.bias) == (need.kind, need.types, bias)
        and (need.kind is not Kind.AccumulateStore or each.destinations & need.flags)
    ]


class _Matcher:
    def __init__(self, entry: Entry, device: Device) -> None:
        self._entry = entry
        self._device = device
        self._name = "Tier 1" if device.is_tier else f"`{device.name}`"
        self._lacks = f"{self._name} does not {'guarantee' if device.is_tier else 'support'}"
        self._threads = prod(entry.numthreads) if entry.numthreads else 0
        self._allowed = [size for size in device.wave_sizes or WAVE_SIZES if size in (entry.wave_sizes or WAVE_SIZES)]
        self.working = self._allowed
        self.problems: list[Problem] = []
        self.remarks: dict[str, None] = {}

    def match(self, usage: Usage) -> None:
        entry, device = self._entry, self._device
        if usage.calls and not device.has_linalg:
            call = usage.calls[0].call
            message, way_out = f"{self._name} has no linear algebra", "give it a shader without `dx::linalg`"
            self.problems.append(Problem("unsupported-type", "error", message, way_out, [], (call.start, call.end)))
            return
        if not self._allowed:
            message = f"{self._name} has waves of {listing(device.wave_sizes)} lanes, which `[WaveSize]` rules out"
            way_out = f"allow a wave size of {listing(device.wave_sizes)}"
            self.problems.append(
                Problem("unsupported-wave-size", "error", message, way_out, [], entry.wave_size_extent)
            )
        needs = by_need(usage.uses)
        sizes = {need: self._match(need, uses) for need, uses in needs.items()}
        self._agree_on_wave_size({need: some for need, some in sizes.items() if some}, needs)
        self._match_conversions(usage)
        if device.is_tier and entry.wave_sizes and any(need.kind in SHAPED for need in needs):
            message = f"{self._lacks} Wave or ThreadGroup matrices at a wave size of {listing(entry.wave_sizes)}"
            way_out = "query the device for that size, or drop `[WaveSize]`"
            self.problems.append(Problem("unsupported-wave-size", "note", message, way_out, [], entry.wave_size_extent))

    def _match(self, need: Need, uses: list[Use]) -> list[int]:
        """The wave sizes at which a need is met. If there are none, a problem says why."""

        def fail(rule: str, what: str, way_out: str) -> list[int]:
            self.problems.append(Problem(rule, "error", f"{self._lacks} {what}", way_out, uses))
            return []

        typed = _offers(self._device, need)
        if not typed:
            return fail("unsupported-type", operation(need), nearest_types(need, self._device))
        if need.kind is Kind.ThreadMatrixVectorMultiply:
            problem = self._layout_problem(need, uses, typed[0].support)
            self.problems += [problem] if problem else []
        shaped = [each for each in typed if need.shape.is_multiple_of(each.tile)]
        if not shaped:
            way_out = nearest_shape(need, self._at_allowed_sizes(typed) or typed)
            return fail("unsupported-shape", operation(need, with_shape=True), way_out)
        if not self._allowed:
            return []
        usable = self._at_allowed_sizes(shaped)
        if not usable:
            what = f"{operation(need, with_shape=True)} at a wave size of {listing(self._allowed)}"
            return fail("unsupported-wave-size", what, self._other_wave_sizes(need, typed, shaped))
        if need.kind is Kind.ThreadGroupMatrixMultiply:
            limits = [each.group_sizes for each in usable if each.group_sizes is not None]
            if self._device.is_tier or not self._threads:
                self._doubt_group_size(need, uses, limits)
            else:
                usable = [each for each in usable if self._threads in (each.group_sizes or ())]
            if not usable:
                what = f"{operation(need)} in a group of {self._threads} threads"
                return fail("unsupported-group-size", what, self._other_group_size(limits))
        self._remark(need, usable)
        return [size for size in self._allowed if any(size in each.wave_sizes for each in usable)]

    def _at_allowed_sizes(self, capabilities: list[Capability]) -> list[Capability]:
        return [each for each in capabilities if any(size in each.wave_sizes for size in self._allowed)]

    def _other_wave_sizes(self, need: Need, typed: list[Capability], shaped: list[Capability]) -> str:
        sizes = {size for each in shaped for size in each.wave_sizes}
        other_tiles = self._at_allowed_sizes(typed)
        padding = f", or {nearest_shape(need, other_tiles)}" if other_tiles else ""
        return f"allow a wave size of {listing(sizes)}{padding}"

    def _layout_problem(self, need: Need, uses: list[Use], support: Support) -> Problem | None:
        is_traced = all(use.is_traced for use in uses)
        why = "" if is_traced else ", which the compiler has to assume, as it cannot trace this matrix to its `Load`"
        if need.transposes and not support & Support.TRANSPOSE:
            rule, what = "unsupported-transpose", "a transposed layout"
            way_out = "keep a transposed copy of the matrix, and load that as MulOptimal"
            if not support & Support.EMULATED_INPUTS:
                way_out += "; or load RowMajor data as ColMajor"
        elif need.flags & NOT_MUL_OPTIMAL and support & Support.EMULATED_INPUTS:
            rule, what = "emulated-layout", "a layout other than MulOptimal"
            why = why or f", as {'a device may emulate' if self._device.is_tier else 'it emulates'} FP8"
            way_out = "have the host convert the matrix to MulOptimal, and load it as that"
        else:
            return None
        way_out = way_out if is_traced else "load the matrix in the function that multiplies it, on every path"
        return Problem(rule, "error", f"{self._lacks} {operation(need)} from {what}{why}", way_out, uses)

    def _doubt_group_size(self, need: Need, uses: list[Use], limits: list[range]) -> None:
        if self._device.is_tier:
            group = f"a group of {self._threads} threads" if self._threads else "any one size of group"
            message = f"{self._lacks} {operation(need)} in {group}"
            way_out = "query the device for its limits, or use Wave matrices"
        else:
            message = f"{self._name} supports {operation(need)} only in some sizes of group, which the caller sets"
            way_out = f"call it from a group of {_group_sizes(limits)}"
        self.problems.append(Problem("unsupported-group-size", "note", message, way_out, uses))

    def _other_group_size(self, limits: list[range]) -> str:
        nearest = min((size for sizes in limits for size in sizes), key=lambda size: abs(size - self._threads))
        return f"it takes {_group_sizes(limits)}; the nearest is {nearest}"

    def _remark(self, need: Need, usable: list[Capability]) -> None:
        if all(each.support & Support.EMULATED_INPUTS for each in usable):
            self.remarks[f"{operation(need)} {'may be' if self._device.is_tier else 'is'} emulated"] = None
        if all(each.support & Support.EMULATED_OUTPUTS for each in usable):
            self.remarks[f"{operation(need)} keeps its sums in another precision"] = None
        preferred = {each.preferred_group_size for each in usable} - {0}
        if preferred and self._threads not in preferred:
            self.remarks[f"{operation(need)} prefers groups of {listing(preferred)} threads"] = None

    def _agree_on_wave_size(self, sizes: dict[Need, list[int]], uses: dict[Need, list[Use]]) -> None:
        """One wave size has to serve all the operations at once."""
        narrowest: Need | None = None
        # Multiplies first: a matrix can be constructed wherever it can be multiplied.
        for need in sorted(sizes, key=lambda need: need.kind is Kind.MatrixConstruction):
            shared = [size for size in self.working if size in sizes[need]]
            if narrowest and not shared:
                message = (
                    f"{self._name} supports {operation(need, with_shape=True)} only at a wave size of "
                    f"{listing(sizes[need])}, but the other operations only at {listing(self.working)}"
                )
                way_out = "split the shader in two, or choose types and shapes that share a wave size"
                self.problems.append(Problem("unsupported-wave-size", "error", message, way_out, uses[need]))
                return
            if shared != self.working:
                self.working, narrowest = shared, need
        if narrowest:
            failing = listing(set(self._allowed) - set(self.working))
            message = (
                f"this runs on {self._name} at a wave size of {listing(self.working)}, but the driver may choose "
                f"{failing}, where {operation(narrowest, with_shape=True)} "
                f"{'are' if narrowest.kind is Kind.MatrixConstruction else 'is'} not supported"
            )
            way_out = f"write `[WaveSize({self._widest_run()})]`"
            self.problems.append(Problem("unsupported-wave-size", "warning", message, way_out, uses[narrowest]))

    def _widest_run(self) -> str:
        least = most = self.working[0]
        while most * 2 in self.working:
            most *= 2
        return f"{least}" if least == most else f"{least}, {most}"

    def _match_conversions(self, usage: Usage) -> None:
        vectors = {each.types[2] for each in self._device.capabilities if each.kind is Kind.ThreadMatrixVectorMultiply}
        # The multiply that takes such a vector has been blamed already.
        blamed = {use.need.types[2] for use in usage.uses if use.need.kind is Kind.ThreadMatrixVectorMultiply}
        for target in sorted({each.target for each in usage.conversions} - vectors - blamed):
            message = f"{self._name} does not promise a `Convert` to {component(target)}, which it takes in no multiply"
            way_out = f"convert to {either(map(component, sorted(vectors)))}" if vectors else "convert it by hand"
            sites = [each for each in usage.conversions if each.target == target]
            self.problems.append(Problem("unsupported-type", "warning", message, way_out, sites))


def _group_sizes(limits: list[range]) -> str:
    spelled = (
        f"{sizes[0]} threads" if len(sizes) == 1 else f"a multiple of {sizes[0]} threads up to {sizes[-1]}"
        for sizes in dict.fromkeys(limits)
    )
    return either(spelled)
