"""Finds the broadcast in which the thread that wrote a value keeps it, and only the others read it back.

The writer would have read what it wrote, unless another write raced with its own, which is reported as a race.
"""

from hlsl_linalg.flow.domains.ranges import Ranges
from hlsl_linalg.flow.graph.terms import PathCondition, ScalarValue, Select, Symbol, same


def read_back(term: Select, ranges: Ranges) -> Symbol | None:
    """The read of groupshared memory to which a choice is equal, whichever way it goes."""
    simplify, branch = ranges.simplifier.simplify, term.branch
    if branch is None or branch.parent is None or simplify(branch.condition) is not term.condition:
        return None
    for read, kept, is_read_if_true in ((term.if_true, term.if_false, True), (term.if_false, term.if_true, False)):
        if isinstance(read, Symbol) and (raw := read.original or read).written and simplify(raw) is read:
            path, value = raw.written
            keeps = ranges.simplifier.builder.negate(term.condition) if is_read_if_true else term.condition
            keepers = ranges.assuming(keeps)
            if keepers and _took(path, branch.parent, keepers) and same(_chosen(kept, keepers), simplify(value)):
                return read
    return None


def _took(path: PathCondition, here: PathCondition, ranges: Ranges) -> bool:
    """Whether the threads that are `here`, and within some ranges, have all been on a path."""
    while not here.continues(path):
        if path.parent is None or not ranges.of_raw(path.condition).low:
            return False
        path = path.parent
    return True


def _chosen(value: ScalarValue, ranges: Ranges) -> ScalarValue:
    while isinstance(value, Select) and not (condition := ranges.of(value.condition)).step:
        value = value.if_true if condition.low else value.if_false
    return value
