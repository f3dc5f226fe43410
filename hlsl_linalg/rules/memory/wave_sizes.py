"""wave-size-dependent."""

from collections.abc import Callable
from dataclasses import replace
from typing import Final

from hlsl_linalg.flow.facts import Barrier, EntryFacts
from hlsl_linalg.flow.values import Analyses
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.source.diagnostics import Note
from hlsl_linalg.spec.threads import COMMON_WAVE_SIZES, USUAL_WAVE_SIZE
from hlsl_linalg.spec.types import SCOPE_WAVE

RULE: Final = "wave-size-dependent"
_OTHER_SIZES: Final = [size for size in COMMON_WAVE_SIZES if size != USUAL_WAVE_SIZE]


def check_other_sizes(reporter: Reporter, facts: EntryFacts, judge: Callable[[Reporter, EntryFacts], None]) -> None:
    """For a kernel that is right at the wave size that was assumed."""
    if not _tells_waves_apart(facts):
        return
    entry, group = facts.entry, facts.analyses.group
    assumed = group.wave_sizes
    for size in _OTHER_SIZES:
        trial = reporter.with_options(replace(reporter.options, wave_sizes=(size,)))
        group.set_wave_sizes((size,))
        try:
            judge(trial, replace(facts, analyses=Analyses(facts.analyses.builder, group, facts.analyses)))
        finally:
            group.set_wave_sizes(assumed)
        found = [each for each in trial.findings.values() if each.severity != "note" and each.rule != "partial-wave"]
        fault = next((each for each in found if each.rule != "not-checked"), None)
        if fault is not None:
            reporter.add(
                RULE,
                "warning",
                f"`{entry.function.name}` is right at 32 lanes, but breaks `{fault.rule}` at a wave size of {size}",
                entry.numthreads_extent,
                cause=entry.numthreads_extent,
                notes=[Note(fault.message, fault.span), *fault.notes],
                help="add `[WaveSize(32)]`, or make it right for every wave size",
                picture=fault.picture,
            )
            return
        for key, each in trial.findings.items():
            if each.rule == "not-checked":
                reporter.findings.setdefault(key, each)


def _tells_waves_apart(facts: EntryFacts) -> bool:
    """Whether it asks about waves, works by waves, or leans on the order within one."""
    if facts.asks_about_waves or facts.wave_ordered:
        return True
    meets = any(isinstance(event, Barrier) and not event.syncs for event in facts.events)
    by_waves = any(each.call.match.scope == SCOPE_WAVE for each in facts.calls)
    return meets and (by_waves or facts.analyses.group.most_waves == 1)
