"""What `check` says when it is given devices."""

from collections.abc import Sequence
from functools import partial

from hlsl_linalg.analysis import Analysis
from hlsl_linalg.ir.tree import Entry
from hlsl_linalg.requirements.devices.device import Device
from hlsl_linalg.requirements.devices.matching import Problem, judge
from hlsl_linalg.requirements.usage.collection import Conversion
from hlsl_linalg.requirements.usage.functions import kept_functions
from hlsl_linalg.requirements.usage.records import MULTIPLIES, Kind, Need, Use
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.source.diagnostics import Diagnostic, Note


def device_diagnostics(analysis: Analysis, devices: Sequence[Device]) -> list[Diagnostic]:
    if analysis.unit is None:
        return []
    reporter = Reporter(analysis.unit, analysis.options)
    for function in kept_functions(analysis.entries, analysis.options):
        for device in devices if function.facts and function.usage.calls else ():
            problems = judge(function.entry, function.usage, device, is_complete=True).problems
            failing = [need for each in problems if each.severity == "error" for need in each.needs]
            for problem in problems:
                if not problem.needs or not all(any(_takes(each, need) for each in failing) for need in problem.needs):
                    _report(reporter, function.entry, problem)
    return list(reporter.findings.values())


def _takes(multiply: Need, need: Need) -> bool:
    """A matrix that cannot be constructed needs no word of its own where its multiply fails too."""
    if need.kind is not Kind.MatrixConstruction or multiply.kind not in MULTIPLIES:
        return False
    result, a, b = multiply.types
    takes_it = need.types[0] == (a, b, result)[need.shape.use]
    fits = all(side in (0, own) for side, own in zip(need.shape, multiply.shape, strict=True))
    return takes_it and fits


def _report(reporter: Reporter, entry: Entry, problem: Problem) -> None:
    """Once, at the first call that has the problem, with notes at the others."""
    rule, cause = problem.rule, problem.message
    report = partial(reporter.add, rule, problem.severity, problem.message, help=problem.alternative)
    if problem.attribute:
        report(problem.attribute, cause=(problem.attribute, cause), notes=[])
        return
    if not reporter.has(rule, cause):
        first = problem.sites[0]
        notes = _notes(reporter, entry, rule, first) + reporter.caller_notes(first.callers)
        report((first.call.name_start, first.call.name_end), cause=cause, notes=notes)
    for call in (site.call for site in problem.sites):
        reporter.also(rule, cause, f"`{call.match.name}` needs it too", call.name_start, call.name_end)


def _notes(reporter: Reporter, entry: Entry, rule: str, site: Use | Conversion) -> list[Note]:
    if rule in ("unsupported-transpose", "emulated-layout") and isinstance(site, Use):
        loads = (load for load in site.loads if load.layout != "MulOptimal")
        return [reporter.note(f"loaded as {layout} here", call.name_start, call.name_end) for call, layout in loads]
    if rule == "unsupported-group-size" and entry.numthreads:
        return [reporter.note("the group's size is set here", *entry.numthreads_extent)]
    if rule == "unsupported-wave-size" and entry.wave_sizes:
        return [reporter.note("the wave size is limited here", *entry.wave_size_extent)]
    return []
