"""Settles the subscripts that the ranges leave open, where that is cheaper than a proof."""

from collections.abc import Iterator

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.facts import EntryFacts, MemoryAccess, Subscript
from hlsl_linalg.flow.graph.terms import (
    Counter,
    ExitValue,
    Id,
    LoopPhi,
    Select,
    Symbol,
    Term,
    conjuncts,
    leaves_of,
    loops_around,
)
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.memory.addresses.footprints import BY_GROUP
from hlsl_linalg.memory.kernel import Kernel
from hlsl_linalg.memory.order.nests import nest_of
from hlsl_linalg.memory.order.schedule import Turn
from hlsl_linalg.memory.values.axes import ANY_GROUP, PHI, UNKNOWN
from hlsl_linalg.memory.values.branches import along, equations
from hlsl_linalg.memory.values.view import TooMuch
from hlsl_linalg.spec.types import UINT


def stays_inside(kernel: Kernel, subscript: Subscript) -> bool:
    """False if that is not shown."""
    node, path = subscript.node, subscript.path
    model = kernel.first_group
    view, schedule = model.view, model.schedule
    if view.axes.of(view.analyses.simplify(subscript.index)) & (PHI | UNKNOWN | ANY_GROUP) != PHI:
        return False
    array = Variable(node.start, node.end, "", node.base.type, "local")
    access = MemoryAccess("read", array, subscript.index, 1, node, subscript.callers, path)
    stepped = set()
    try:
        for step in schedule.run(nest_of([access]), lambda nest, frame, stepped: False):
            if isinstance(step, Turn):
                if schedule.iterations.is_cut_short(step.nest):
                    return False
                stepped.add(step.nest.loop)
                continue
            region = model.regions.of(step)
            if region is None or not region.is_exact:
                return False
            start, end = model.regions.bounds_of(region)
            if start < 0 or end > subscript.length:
                offsets = [each.offsets for each in model.footprints.factors(region, BY_GROUP)]
                low, high = (
                    [region.constant + sum(map(pick, offsets)) for pick in (min, max)] if all(offsets) else (0, 0)
                )
                if low < 0 or high >= subscript.length:
                    return False
    except TooMuch:
        return False
    is_whole = all(loop in stepped or not view.is_open(loop) for loop in loops_around(path.loop))
    return is_whole and not schedule.group_axes


def past_the_length(facts: EntryFacts) -> Iterator[tuple[Subscript, int]]:
    """The subscripts that leave their arrays as a loop runs to `Length()` itself, where coordinates are all ones."""
    analyses, builder = facts.analyses, facts.analyses.builder
    lengths = {leaves_of(call.result)[0] for call in facts.calls if call.call.match.name == "Length"}
    for call in [each for each in facts.calls if each.call.match.name == "GetCoordinate" and each.path.loop]:
        path = call.path
        if path.condition not in [builder.binary("<=", call.arguments["index"], each, UINT) for each in lengths]:
            continue
        coordinates = [each for each in map(analyses.simplify, leaves_of(call.result)) if isinstance(each, Term)]
        ranges = analyses.ranges_on(path)
        for subscript in [each for each in facts.subscripts if each.path is path]:
            index = analyses.simplify(subscript.index)
            beyond = along(builder, index, dict.fromkeys(coordinates, UINT.greatest))
            if ranges is not None and beyond is not index:
                ids = [each for each in analyses.sources_of([beyond]) if isinstance(each, (Id, Counter))]
                first = along(builder, beyond, {each: ranges.of(each).low for each in ids})
                if isinstance(first, int) and not 0 <= first < subscript.length:
                    yield subscript, first


def is_up_to_data(analyses: Analyses, subscript: Subscript) -> bool:
    """Whether the index is computed from unknowns that are free to keep it in range."""
    index = analyses.simplify(subscript.index)
    pending, seen = [index], set[Term]()
    while pending:
        term = analyses.simplify(pending.pop())
        if isinstance(term, Term) and term not in seen:
            seen.add(term)
            inputs = () if isinstance(term, Symbol) else term.inputs()
            pending += inputs[:1] if isinstance(term, ExitValue) else inputs[isinstance(term, Select) :]
    unknowns = [each for each in seen if isinstance(each, Symbol) and each.high is None and each.lane_value is None]
    if any(each.type.is_float for each in unknowns):
        return True
    # A cursor that data moves on, and of which the ranges know nothing, is the data's to keep in range.
    carried = [each for each in seen if isinstance(each, LoopPhi) and analyses.ranges.of(each).high >= 1 << 30]
    cursors = [each for each in carried if any(isinstance(value, Term) for value in analyses.origins.sources(each))]
    if any(isinstance(each, Symbol) for each in analyses.sources_of([*cursors])):
        return True
    if not unknowns or not 0 <= analyses.zeroed.of(index).low <= analyses.zeroed.of(index).high < subscript.length:
        return False
    # With 0 for each it is in range. Only a guard on them can forbid that.
    tests = [each for step in subscript.path.steps() for each in conjuncts(analyses.simplify(step.condition))]
    equal = [side for pair in equations(tuple([each for each in tests if isinstance(each, Term)])) for side in pair]
    ranges, named = analyses.ranges_at(subscript.path), analyses.sources_of(equal)
    return not any(each in named or ranges.of(each).low > 0 for each in unknowns)
