"""What the model demands of a call that is reached: its matrices' K, its layout and its stride."""

from __future__ import annotations

from functools import partial
from typing import Final

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.footprint import COLUMN_MAJOR, ROW_MAJOR
from hlsl_linalg.flow.graph.terms import ScalarValue
from hlsl_linalg.flow.queries import is_run_time
from hlsl_linalg.ir.tree import Program
from hlsl_linalg.prove.questions import counterexample
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.resolution import Role
from hlsl_linalg.spec.types import LAYOUTS, UINT, Matrix

_ROLES: Final[tuple[Role, ...]] = ("layout", "stride")


def check_matrices(reporter: Reporter, dialect: Dialect, program: Program, facts: CallFacts) -> bool:
    """Whether the matrices that a call takes and yields are legal."""
    match, is_legal = facts.call.match, True
    for type in (match.owner, match.result, *match.parameters):
        if isinstance(type, Matrix) and (miss := dialect.matrix_flaw(type)):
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
    run, layout = None, facts.constants.get("layout", ROW_MAJOR)
    if miss is None and (layout is None or (layout > COLUMN_MAJOR and "stride" not in values)):
        arguments = [facts.arguments[role] for role in _ROLES]
        run = counterexample(entry.analyses, facts.path, arguments, partial(_is_illegal, dialect, entry, facts))
        if run is not None:
            miss = dialect.judge_values(facts.call.match, dict(zip(_ROLES, map(run.number, arguments), strict=True)))
    if miss is None:
        return True
    from hlsl_linalg.prove.words import described
    from hlsl_linalg.rules.witnesses import path_notes

    blamed = None if miss.argument is None else facts.call.arguments[miss.argument]
    notes = path_notes(reporter, run)
    reporter.at_call(miss.rule, "error", described(run, miss.message), facts, blamed, notes=notes, help=miss.help)
    return False


def _is_illegal(
    dialect: Dialect, entry: EntryFacts, facts: CallFacts, layout: ScalarValue, stride: ScalarValue
) -> ScalarValue:
    """The closed condition that the model rejects a layout, or a stride other than 0 with it."""
    builder, match = entry.analyses.builder, facts.call.match
    fault: ScalarValue = 0
    for number in range(len(LAYOUTS) + 1):
        is_this = builder.binary("==" if number < len(LAYOUTS) else ">=", layout, number, UINT)
        if dialect.judge_values(match, {"layout": number}) is not None:
            fault = builder.either(fault, is_this)
        elif dialect.judge_values(match, {"layout": number, "stride": 1}) is not None:
            fault = builder.either(fault, builder.both(is_this, builder.binary("!=", stride, 0, UINT)))
    return fault
