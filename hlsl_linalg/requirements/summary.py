"""Everything that the `requirements` command says about one compilation."""

from collections.abc import Sequence
from dataclasses import field
from typing import Final

from hlsl_linalg.analysis import Analysis
from hlsl_linalg.flow.facts import EntryFacts
from hlsl_linalg.requirements.cost.liveness import Peak, peaks
from hlsl_linalg.requirements.cost.shared_tiles import SharedTile, shared_tiles
from hlsl_linalg.requirements.cost.traffic import Traffic, innermost_traffic
from hlsl_linalg.requirements.devices.device import TIER1, Device
from hlsl_linalg.requirements.devices.matching import Verdict, judge
from hlsl_linalg.requirements.devices.queries import Query, queries_for
from hlsl_linalg.requirements.host.buffers import Buffer, buffers_of
from hlsl_linalg.requirements.host.demands import Demand, Misalignment, demands_of
from hlsl_linalg.requirements.host.duties import Duties, duties_of
from hlsl_linalg.requirements.usage import psv0, rdat
from hlsl_linalg.requirements.usage.collection import Usage
from hlsl_linalg.requirements.usage.functions import Kept, kept_functions
from hlsl_linalg.requirements.usage.records import FEATURE_BIT, Record, merge
from hlsl_linalg.rules.memory.size import groupshared_sizes
from hlsl_linalg.source.options import Options
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.dialect import dialect_for
from hlsl_linalg.spec.threads import COMMON_WAVE_SIZES

_STAGES_WITH_PSV0: Final = (None, "compute", "pixel", "vertex", "geometry", "hull", "domain", "mesh", "amplification")


@struct
class Footprint:
    """Estimates, from the source alone."""

    peaks: list[Peak]
    groupshared: dict[str, int]
    traffic: list[Traffic]
    shared_tiles: list[SharedTile]


@struct
class FunctionSummary:
    function: Kept
    records: list[Record]
    tier1: Verdict
    verdicts: list[Verdict]
    queries: list[Query]
    feature_flags: int = 0
    block: psv0.Block | None = None
    """None in a library, and where the compiler writes no records."""
    properties: list[int] | None = None
    """In a library, its rows of RDAT's property table."""
    buffers: list[Buffer] = field(default_factory=list)
    demands: list[Demand] = field(default_factory=list)
    misalignments: list[Misalignment] = field(default_factory=list)
    duties: Duties | None = None
    footprint: Footprint | None = None


@struct
class Summary:
    functions: list[FunctionSummary]
    tables: rdat.Tables
    is_written: bool
    """Whether this revision's compiler puts the feature bit and the records in the container."""
    is_complete: bool


def summarise(analysis: Analysis, devices: Sequence[Device], *, is_complete: bool) -> Summary:
    """`is_complete` is False if the analysis may have missed calls. Entry points without facts use no linalg."""
    options = analysis.options
    is_written = dialect_for(options.api, options.native_16bit).revision.writes_usage_records
    summary = Summary([], rdat.Tables(), is_written, is_complete)
    functions = kept_functions(analysis.entries, options)
    if analysis.program and not analysis.entries:
        functions = [Kept.root(entry, Usage(), None) for entry in analysis.program.entries]
    for function in functions:
        entry, usage = function.entry, function.usage
        tier1, *verdicts = (judge(entry, usage, device, is_complete=is_complete) for device in (TIER1, *devices))
        each = FunctionSummary(function, merge(usage.uses), tier1, verdicts, queries_for(entry, usage.uses, tier1))
        if is_written:
            each.feature_flags = FEATURE_BIT if usage.calls else 0
            if options.stage == "lib" or entry.is_export or entry.stage not in _STAGES_WITH_PSV0:
                each.properties = summary.tables.add_function(each.records)
            else:
                each.block = psv0.block_of(each.records)
        each.duties = next((duties_of(one) for one in analysis.contracts if one.entry is entry), None)
        if function.facts:
            each.buffers = buffers_of(function.facts, options.native_16bit)
        if function.facts and usage.calls:
            each.demands, each.misalignments = demands_of(function.facts)
            each.footprint = _footprint(function.facts, options)
        summary.functions.append(each)
    return summary


def _footprint(facts: EntryFacts, options: Options) -> Footprint:
    group = facts.analyses.group
    is_chosen = facts.entry.wave_sizes or options.wave_sizes
    groupshared: dict[str, int] = {}
    for variable, size in groupshared_sizes(facts, options.native_16bit).items():
        groupshared[variable.name] = groupshared.get(variable.name, 0) + size
    return Footprint(
        peaks(facts, list(group.wave_sizes if is_chosen else COMMON_WAVE_SIZES)),
        groupshared,
        innermost_traffic(facts),
        shared_tiles(facts, group.wave_sizes[0]),
    )
