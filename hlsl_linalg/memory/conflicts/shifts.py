"""Finds an access that an unknown moves onto another thread's element whatever its value, as in `s[t] += s[t + n]`."""

from hlsl_linalg.flow.facts import MemoryAccess
from hlsl_linalg.flow.graph.affine import Affine
from hlsl_linalg.flow.graph.terms import ScalarValue, Term, loops_around
from hlsl_linalg.memory.addresses.footprints import BY_THREAD
from hlsl_linalg.memory.conflicts.excuses import Side
from hlsl_linalg.memory.executions import Execution
from hlsl_linalg.memory.kernel import Model
from hlsl_linalg.prove.prover import SAME_GROUP, Given, Instance, Witness
from hlsl_linalg.prove.questions import prover_of
from hlsl_linalg.spec.types import UINT


def find_shifted(model: Model, moved: Side, own: Side, level: int, size: int) -> tuple[Execution, Execution] | None:
    """In an array of some size. In `own`, each thread has one element, so an address tells whose it is."""
    loops = [
        [each for each in loops_around(visit.event.path.loop) if each not in visit.given] for visit, _ in (moved, own)
    ]
    start: Given = dict.fromkeys(loops[0] + loops[1], 0)
    # A tree reads in its second round what its first has written.
    for later in [start, *[start | {each: 1} for each in loops[0] if each in loops[1]]]:
        pair = _in_iterations(model, moved, own, level, size, (later, start))
        if pair is not None:
            return pair
    return None


def _in_iterations(
    model: Model, moved: Side, own: Side, level: int, size: int, iterations: tuple[Given, Given]
) -> tuple[Execution, Execution] | None:
    analyses, (access, other_access) = model.view.analyses, (moved[0].event, own[0].event)
    assert isinstance(access, MemoryAccess) and isinstance(other_access, MemoryAccess)
    prover, builder, group = prover_of(analyses), analyses.builder, analyses.group
    # The first thread takes part in every round of a tree, and leaves the proof only the unknowns.
    one = prover.instance(access.path, model.view.size, iterations[0] | moved[0].given | {group.index: 0})
    start = one.value(access.start)
    # In elements, as the ranges see through no product that may wrap around.
    form, step = analyses.forms.of(start), own[1].atoms[group.index]
    if any(each % step for each in (form.constant - own[1].constant, *form.atoms.values())):
        return None
    element = Affine(form.constant // step, {atom: each // step for atom, each in form.atoms.items()}).to_term(builder)
    owner = builder.binary("-", element, own[1].constant // step, UINT)
    given = one.shared(SAME_GROUP) | iterations[1] | own[0].given | {group.index: owner}
    other = prover.instance(other_access.path, one.size, given, copy=1)
    id = group.index if level == BY_THREAD else group.wave
    reach = [one.reaches, *map(one.value, moved[0].ways), builder.binary("<", element, -(-size // step), UINT)]
    fault = [
        builder.binary("<", owner, group.threads, UINT),
        builder.binary("!=", one.value(id), other.value(id), UINT),
        other.reaches,
        *map(other.value, own[0].ways),
    ]
    with prover.as_an_extra():
        witness = prover.refute(prover.formulas.all(reach), prover.formulas.all(fault)).witness
    if witness is None:
        return None
    return _execution(witness, moved, one, start), _execution(witness, own, other, start)


def _execution(witness: Witness, side: Side, instance: Instance, start: ScalarValue) -> Execution:
    (visit, region), run = side, witness.replay(instance, [])
    assert isinstance(visit.event, MemoryAccess)
    run.conditions = [start] if isinstance(start, Term) else []
    group = tuple([run.number(run.analyses.group.group_id(axis)) for axis in range(3)])
    given: Given = {loop: run.iterations[loop] for loop in loops_around(visit.event.path.loop)}
    address = witness.value(start)
    assert isinstance(address, int)
    return Execution(visit.event, region, address, run.thread, group, (), given, visit.ways, run)
