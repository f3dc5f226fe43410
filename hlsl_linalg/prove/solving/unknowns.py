"""Looks for a fault that no value of the unknowns can avert.

An unknown in an address is whatever makes the kernel right, but a branch on one may go either way. So each candidate
is followed by a search for values that save it, and the next candidate must defeat those too.
"""

from typing import Final

from hlsl_linalg.flow.graph.terms import ScalarValue, Select, Symbol, Term
from hlsl_linalg.prove.closing.formulas import Deferred, Substitution
from hlsl_linalg.prove.solving.narrowing import simplest
from hlsl_linalg.prove.solving.unrolling import Solver
from hlsl_linalg.prove.witnesses import Witness

MOST_CANDIDATES: Final = 3
"""If each of these is saved by some values, the verdict depends on run-time data."""


def refute(solver: Solver, reach: ScalarValue, fault: ScalarValue) -> tuple[Witness | None, bool]:
    """A witness if there is one; and whether it is proved that the fault cannot happen at all."""
    formulas = solver.formulas
    builder, ranges = formulas.builder, formulas.analyses.ranges
    if reach == 0 or fault == 0:
        return None, True
    unknowns, branches = _roles(fault)
    given = [each for each in unknowns if not isinstance(each, Deferred)]
    saving: dict[Term, ScalarValue] = {each: 0.0 if each.type.is_float else simplest(ranges.of(each)) for each in given}
    question = builder.both(reach, fault)
    for tries in range(MOST_CANDIDATES):
        witness = None
        if saving:
            substitution = Substitution(formulas, saving, is_deep=False)
            if not tries and substitution.of(reach) is not reach:
                # Where the path rules these values out, any candidate defeats them, so prefer one they leave faulty.
                witness = solver.solve(builder.both(question, substitution.of(fault)))
            question = builder.both(question, _defeats(substitution, [reach, *branches], fault))
        witness = witness or solver.solve(question)
        if witness is None:
            return None, solver.search.is_exact and not unknowns
        residue, decisions = witness.along_branches(fault)
        allowed = formulas.all([witness.at_position(solver.completed(reach, fault) if unknowns else reach), *decisions])
        if witness.value(allowed) != 1:
            break
        rescue = solver.solve(builder.both(allowed, builder.negate(residue)))
        if rescue is None:
            return witness if solver.search.is_exact else None, False
        if not given:
            break
        saving = {each: rescue.value(witness.at_position(each)) for each in given}
    return None, False


def _roles(fault: ScalarValue) -> tuple[list[Symbol], list[Term]]:
    """The unknowns that a fault computes with, and the conditions of the branches in it."""
    pending, seen, branches = [fault], dict[Term, None](), []
    while pending:
        term = pending.pop()
        if isinstance(term, Term) and term not in seen:
            seen[term] = None
            if isinstance(term, Select) and term.branch is not None:
                branches.append(term.condition)
                pending += term.inputs()[1:]
            elif not isinstance(term, Symbol):
                pending += term.inputs()
    return [term for term in seen if isinstance(term, Symbol)], branches


def _defeats(substitution: Substitution, conditions: list[ScalarValue], fault: ScalarValue) -> ScalarValue:
    """That with some values for the unknowns the fault remains, or some condition comes out otherwise."""
    formulas, builder = substitution.formulas, substitution.builder
    reach, *branches = conditions
    unchanged = [
        builder.logical_choice(each, substitution.of(each), builder.negate(substitution.of(each)))
        for each in branches
        if substitution.of(each) is not each
    ]
    is_allowed = 1 if substitution.of(reach) is reach else substitution.of(reach)
    return builder.either(builder.negate(formulas.all([is_allowed, *unchanged])), substitution.of(fault))
