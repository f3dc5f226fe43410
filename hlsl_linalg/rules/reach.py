"""shader-stage, and the calls that could not be followed: recursion, limit-exceeded and not-checked."""

from hlsl_linalg.flow.facts import EntryFacts
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.spec.types import SCOPES


def check_stage(reporter: Reporter, facts: EntryFacts) -> bool:
    """Whether the entry's stage allows all its calls."""
    entry = facts.entry
    has_no_stage = entry.is_export and not reporter.options.links_offline
    allows_all = entry.stage == "compute" or (entry.stage is None and not has_no_stage)
    calls = [] if allows_all else [each for each in facts.calls if each.call.match.compute_only]
    if not calls:
        return True
    function, match = entry.function, calls[0].call.match
    scope = SCOPES[match.owner.scope if match.owner else match.scope]
    stage = entry.stage
    what = f"{'an' if stage[0] in 'aeiou' else 'a'} {stage} shader" if stage else "exported, so it has no stage"
    reporter.at_call(
        "shader-stage",
        "error",
        f"{scope} matrices work only in compute shaders, but `{function.name}` is {what}",
        calls[0],
        cause=function,
        notes=[reporter.note(f"`{function.name}` is declared here", function.start, function.end)],
        help="use Thread-scope matrices, which every stage has",
    )
    for each in calls[1:]:
        call = each.call
        reporter.also("shader-stage", function, f"`{call.match.name}` needs one too", call.name_start, call.name_end)
    return False


def check_refusals(reporter: Reporter, facts: EntryFacts) -> None:
    function = facts.entry.function
    for refusal in facts.refusals:
        if refusal.reason == "budget":
            _out_of_budget(reporter, facts, refusal.excess)
            continue
        call, callers = refusal.calls[-1], refusal.calls[:-1]
        if reporter.has("recursion", call.function) or reporter.has("limit-exceeded", function):
            continue
        extent, notes, name = (call.start, call.end), reporter.caller_notes(callers), call.function.name
        if refusal.reason == "declaration":
            if reporter.options.stage != "lib" and not facts.entry.is_export:
                message = f"`{name}` is declared but not defined, so what it does with linalg is not checked"
                reporter.add("not-checked", "warning", message, extent, cause=call.function, notes=notes)
        elif refusal.reason == "recursion":
            message = f"`{name}` calls itself, and HLSL has no recursion"
            reporter.add(
                "recursion", "error", message, extent, cause=call.function, notes=notes, help="write it as a loop"
            )
        else:
            message = f"calls are nested more than {len(callers):,} deep here, so `{name}` is not checked"
            reporter.add("limit-exceeded", "error", message, extent, cause=function, notes=notes)
    for reason in facts.analyses.unproved[:1]:
        _out_of_budget(reporter, facts, reason)


def _out_of_budget(reporter: Reporter, facts: EntryFacts, reason: str) -> None:
    function = facts.entry.function
    message = f"`{function.name}` is checked only in part: {reason}"
    help = "turn repeated code into loops, which cost the same whatever their length"
    reporter.add("not-checked", "warning", message, (function.start, function.end), cause=function, notes=[], help=help)
