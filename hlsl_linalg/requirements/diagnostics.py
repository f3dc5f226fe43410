"""What `check` says when it is given devices."""

from collections.abc import Sequence

from hlsl_linalg.analysis import Analysis
from hlsl_linalg.requirements.device import Device
from hlsl_linalg.requirements.functions import kept_functions
from hlsl_linalg.requirements.matching import Problem, judge
from hlsl_linalg.requirements.records import MULTIPLIES, Kind, Need, Use
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.sema.tree import Entry
from hlsl_linalg.source.diagnostics import Diagnostic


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
    if problem.attribute:
        extent = problem.attribute
        reporter.add(
            rule, problem.severity, problem.message, extent, cause=(extent, cause), notes=[], help=problem.alternative
        )
        return
    first = problem.sites[0]
    if not reporter.has(rule, cause):
        loads = first.loads if isinstance(first, Use) and rule in ("unsupported-transpose", "emulated-layout") else ()
        notes = [
            reporter.note(f"loaded as {load.layout} here", load.call.name_start, load.call.name_end)
            for load in loads
            if load.layout != "MulOptimal"
        ]
        if rule == "unsupported-group-size" and entry.numthreads:
            notes.append(reporter.note("the group's size is set here", *entry.numthreads_extent))
        if rule == "unsupported-wave-size" and entry.wave_sizes:
            notes.append(reporter.note("the wave size is limited here", *entry.wave_size_extent))
        extent = first.call.name_start, first.call.name_end
        notes += reporter.caller_notes(first.callers)
        reporter.add(
            rule, problem.severity, problem.message, extent, cause=cause, notes=notes, help=problem.alternative
        )
    for call in (site.call for site in problem.sites):
        reporter.also(rule, cause, f"`{call.match.name}` needs it too", call.name_start, call.name_end)
