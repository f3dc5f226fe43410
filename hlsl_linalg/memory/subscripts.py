"""Bounds a subscript by stepping through its loops, where they carry values that the ranges lose."""

from hlsl_linalg.flow.facts import MemoryAccess, Subscript
from hlsl_linalg.flow.graph.terms import loops_around
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.memory.axes import ANY_GROUP, PHI, UNKNOWN
from hlsl_linalg.memory.footprints import BY_GROUP
from hlsl_linalg.memory.kernel import Kernel
from hlsl_linalg.memory.nests import nest_of
from hlsl_linalg.memory.schedule import Turn
from hlsl_linalg.memory.view import TooMuch


def stays_inside(kernel: Kernel, subscript: Subscript) -> bool:
    """False if that is not shown."""
    node, path = subscript.node, subscript.path
    model = next(kernel.within_groups([]))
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
            if region.low < 0 or region.high > subscript.length:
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
