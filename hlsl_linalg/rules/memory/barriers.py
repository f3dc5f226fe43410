"""divergent-barrier."""

from typing import Final

from hlsl_linalg.flow.facts import Barrier, EntryFacts
from hlsl_linalg.flow.graph.terms import GROUP, THREAD, PathCondition
from hlsl_linalg.prove.questions import divergent_step
from hlsl_linalg.rules.reporter import Reporter

RULE: Final = "divergent-barrier"


def check_barriers(reporter: Reporter, facts: EntryFacts) -> bool:
    """Whether the whole group reaches each barrier that waits for it."""
    analyses, is_in_step = facts.analyses, True
    for event in facts.events:
        if isinstance(event, Barrier) and event.syncs and not event.is_unseen and analyses.ranges_on(event.path):
            level, step = divergent_step(analyses, event.path, GROUP)
            if step is not None:
                is_in_step = False
                _report(reporter, facts, event, step, level)
    return is_in_step


def _report(reporter: Reporter, facts: EntryFacts, barrier: Barrier, step: PathCondition, level: int) -> None:
    from hlsl_linalg.rules.uniformity.chains import Chains

    node, site = barrier.node, step.site
    cause = node.start if site is None else (site.start, site.end)
    if reporter.has(RULE, cause):
        reporter.also(RULE, cause, "this barrier depends on the same test", node.start, node.end)
        return
    clock = sum([each.start < node.start for each in facts.assignments])
    chain = Chains(reporter, facts).trace(step.condition, site, step.parent, clock, GROUP, level)
    parts, notes = "threads" if level == THREAD else "waves", chain.notes
    if site is not None:
        notes.append(reporter.note(f"so this test can go different ways for different {parts}", site.start, site.end))
    message = f"this barrier waits for the whole group, but only some of its {parts} may get here"
    help = "move the barrier out of the branch or loop, or test a value that the whole group shares"
    if level != THREAD:
        fence = "All" if barrier.groupshared and barrier.device else "Group" if barrier.groupshared else "Device"
        help += f"; `{fence}MemoryBarrier()` is enough for data that stays within a wave"
    reporter.add(
        RULE,
        "warning",
        f"{message}: that depends on `{chain.source}`" if chain.source else message,
        (node.start, node.end),
        cause=cause,
        notes=notes + reporter.caller_notes(barrier.callers),
        help=help,
    )
