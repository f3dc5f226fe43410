"""Whether a value can pass a limit, whatever the unknowns are."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.graph.terms import PathCondition, ScalarValue, Term
from hlsl_linalg.spec.types import UINT

if TYPE_CHECKING:
    from hlsl_linalg.prove.runs import Run


def exceeds(analyses: Analyses, path: PathCondition, value: ScalarValue, limit: int) -> Run | None:
    """A run in which a value is negative or greater than the limit. No loop of unknown length is the reason."""
    value, ranges = analyses.simplify(value), analyses.ranges_on(path)
    if ranges is None or any(
        each.of(value).low >= 0 and each.of(value).high <= limit for each in (analyses.ranges, ranges)
    ):
        return None
    # Imported here, as the ranges settle most shaders.
    from hlsl_linalg.prove.prover import prover_of

    prover, builder = prover_of(analyses), analyses.builder
    type = value.type if isinstance(value, Term) else UINT
    for instance in prover.instances(path):
        closed = instance.value(value)
        fault = builder.binary(">", closed, min(limit, type.greatest), type)
        fault = builder.either(fault, builder.binary("<", closed, 0, type) if type.is_signed else 0)
        witness = prover.refute(builder.both(instance.short_loops([value]), instance.reaches), fault).witness
        if witness is not None:
            return witness.replay(instance, [value])
    return None
