"""What becomes of a shader's calls under another revision of the API."""

from dataclasses import replace

from hlsl_linalg.analysis import Analysis, Checker, add_types
from hlsl_linalg.flow.queries import is_run_time
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.spec.changes import change_of
from hlsl_linalg.spec.dialect import dialect_for
from hlsl_linalg.spec.revisions import REVISION_NAMES


def migration_diagnostics(analysis: Analysis, new_api: str) -> list[Diagnostic]:
    """The calls that would change their meaning, or no longer compile."""
    if analysis.unit is None or analysis.program is None:
        return []
    old, new = (dialect_for(api, analysis.options.native_16bit) for api in (analysis.options.api, new_api))
    with_run_time_layout = {
        facts.call
        for entry in analysis.entries
        for facts in entry.calls
        if "layout" in facts.arguments and is_run_time(entry, facts, "layout")
    }
    found: dict[tuple[int, str], Diagnostic] = {}
    for call in analysis.program.linalg_calls:
        if change := change_of(call.match, old, new, has_run_time_layout=call in with_run_time_layout):
            span, notes = analysis.unit.locate(call.name_start, call.name_end)
            diagnostic = Diagnostic(change.rule, "warning", change.message, span, notes, help=change.help)
            found.setdefault((call.name_start, change.message), diagnostic)
    return list(found.values())


def changes_on_rewriting(checker: Checker, analysis: Analysis) -> list[Diagnostic]:
    """Of a shader with another revision's spellings: the calls that meant something else there."""
    readings = [
        checker.parse(analysis.file, replace(analysis.options, api=api))
        for api in REVISION_NAMES
        if api != analysis.options.api
    ]
    found = migration_diagnostics(min(readings, key=_foreign_spellings), analysis.options.api)
    return [each for each in found if each.rule == "changed-meaning"]


def _foreign_spellings(analysis: Analysis) -> int:
    add_types(analysis)
    return sum(each.rule == "other-revision" for each in analysis.program.diagnostics) if analysis.program else 0
