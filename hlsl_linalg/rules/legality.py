"""What the model demands of a call that is reached: its matrices' K, its layout and its stride."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.footprint import COLUMN_MAJOR, ROW_MAJOR
from hlsl_linalg.flow.queries import is_run_time
from hlsl_linalg.ir.tree import Program
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.rules.scenes import in_scene, path_notes
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.resolution import Miss, Role
from hlsl_linalg.spec.types import Matrix

if TYPE_CHECKING:
    from hlsl_linalg.flow.threads import Thread
    from hlsl_linalg.flow.witness import Trial


def check_matrices(reporter: Reporter, dialect: Dialect, program: Program, facts: CallFacts) -> bool:
    """Whether the matrices that a call takes and yields are legal."""
    match, is_legal = facts.call.match, True
    for type in (match.owner, match.result, *match.parameters):
        miss = dialect.matrix_flaw(type) if isinstance(type, Matrix) else None
        if miss is not None and isinstance(type, Matrix):
            is_legal &= miss.severity != "error"
            if not reporter.has(miss.rule, type):
                origin = program.matrix_origins.get(type)
                notes = list(origin()) if origin else []
                reporter.at_call(miss.rule, miss.severity, miss.message, facts, cause=type, notes=notes, help=miss.help)
    return is_legal


def check_values(reporter: Reporter, dialect: Dialect, entry: EntryFacts, facts: CallFacts) -> bool:
    """Whether the layout is legal, and the stride legal with it."""
    # Offline linking inlines an exported function before anything is validated.
    is_final = not (entry.entry.is_export and reporter.options.links_offline)
    values = {
        role: value
        for role, value in facts.constants.items()
        if value is not None or (is_final and role in ("layout", "stride") and is_run_time(entry, facts, role))
    }
    miss = dialect.judge_values(facts.call.match, values)
    found: tuple[Miss, Thread | None] | None = None if miss is None else (miss, None)
    layout = facts.constants.get("layout", ROW_MAJOR)
    if found is None and (layout is None or (layout > COLUMN_MAJOR and "stride" not in values)):
        search = entry.analyses.search([facts.arguments["layout"]], [facts.path])
        found = search.find(partial(_attempt, dialect, facts))
    if found is None:
        return True
    miss, thread = found
    blamed = None if miss.argument is None else facts.call.arguments[miss.argument]
    notes = path_notes(reporter, thread)
    reporter.at_call(miss.rule, "error", in_scene(thread, miss.message), facts, blamed, notes=notes, help=miss.help)
    return False


def _attempt(dialect: Dialect, facts: CallFacts, trial: Trial) -> tuple[Miss, Thread | None] | None:
    thread = trial.thread(facts.path)
    values: dict[Role, int | None] = {}
    for role in ("layout", "stride"):
        value = thread.get(facts.arguments[role])
        if isinstance(value, int):
            values[role] = value
    miss = dialect.judge_values(facts.call.match, values)
    return (miss, thread) if miss is not None and thread.arrives() else None
