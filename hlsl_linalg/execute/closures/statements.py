"""Control flow under maximal reconvergence. A statement leaves in `Machine.active` the threads that get past it.

Wherever the same threads are active as before, so is the very same mask: that is how values stay uniform.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hlsl_linalg.execute.closures.addresses import is_in_memory, resources
from hlsl_linalg.execute.closures.conversions import initial
from hlsl_linalg.execute.closures.references import names_any
from hlsl_linalg.execute.endless import outlasts_limit
from hlsl_linalg.execute.limits import LONG_LOOP
from hlsl_linalg.execute.machine import Closure, Machine, RunningLoop
from hlsl_linalg.execute.refusal import unsupported
from hlsl_linalg.execute.values.aggregates import merge
from hlsl_linalg.execute.values.masks import Mask, narrow, union, without
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.walk import assigned_by, expressions_in, statements_in, subexpressions
from hlsl_linalg.spec.types import Resource

if TYPE_CHECKING:
    from hlsl_linalg.execute.closures.compiler import Compiler


def _declared_in(statements: Sequence[tree.Statement]) -> list[tree.Variable]:
    return [
        each.variable for each in statements if isinstance(each, tree.Declare) and each.variable.storage != "static"
    ]


def block(compiler: Compiler, statements: tree.Block) -> Closure:
    closures, own = [], _declared_in(statements)
    for node in statements:
        if isinstance(node, tree.Loop):
            # Before HLSL 2021, the variables of a `for` outlive it.
            counters = [each for each in own if node.start <= each.start <= compiler.last_uses.get(each, 0) < node.end]
            closures.append(_loop(compiler, node, [compiler.declare(each) for each in counters]))
        elif not isinstance(node, tree.Declare) or node.variable.storage != "static":
            closures.append(_statement(compiler, node))
    slots = [compiler.declare(each) for each in own]

    def run(machine: Machine) -> None:
        active = machine.active
        for closure in closures:
            closure(machine)
            if machine.active is not active:
                if (active := machine.active) is False:
                    return
                # The threads that have jumped will not read this block's variables again.
                for slot in slots:
                    machine.live[slot] = active

    return closures[0] if len(closures) == 1 else run


def _statement(compiler: Compiler, node: tree.Statement) -> Closure:
    if isinstance(node, tree.Evaluate):
        return compiler.value(node.expression)
    if isinstance(node, tree.Declare):
        return _declaration(compiler, node.variable, node.value)
    if isinstance(node, tree.If):
        return _branch(compiler, node)
    if isinstance(node, tree.Switch):
        return _switch(compiler, node)
    assert isinstance(node, tree.Jump)
    return _jump(compiler, node)


def _declaration(compiler: Compiler, variable: tree.Variable, node: tree.Expression | None) -> Closure:
    slot, unassigned = compiler.declare(variable), initial(compiler, variable)
    value = unassigned if node is None else compiler.value(node)
    is_self_made = node is not None and names_any(node, (variable,))
    is_coherent = variable.is_coherent and isinstance(variable.type, Resource)

    def run(machine: Machine) -> None:
        if is_self_made:
            machine.slots[slot] = unassigned(machine)
        machine.slots[slot] = value(machine)
        machine.live[slot] = machine.active
        for resource, _ in resources(machine, machine.slots[slot], machine.active) if is_coherent else ():
            resource.is_coherent = True

    return run


def _branch(compiler: Compiler, node: tree.If) -> Closure:
    if isinstance(node.condition, tree.Constant):
        return block(compiler, node.then if node.condition.value else node.otherwise)
    condition = compiler.decisive(node.condition, "a branch")
    then, otherwise = block(compiler, node.then), block(compiler, node.otherwise)

    def run(machine: Machine) -> None:
        holds, before = condition(machine), machine.active
        taken = narrow(before, holds)
        if taken is before or taken is False:
            (otherwise if taken is False else then)(machine)
            return
        machine.active = taken
        then(machine)
        after_then = machine.active
        if after_then is taken and not node.otherwise:
            machine.active = before
            return
        machine.active = others = without(before, holds)
        otherwise(machine)
        has_jumped = after_then is not taken or machine.active is not others
        machine.active = union(after_then, machine.active) if has_jumped else before

    return run


def _is_arithmetic(compiler: Compiler, node: tree.Expression) -> bool:
    """It can be evaluated ahead of time: it touches no memory."""
    if isinstance(node, tree.Intrinsic):
        return not (node.receiver or node.outputs or node.builtin.is_barrier or node.builtin.atomic)
    return not isinstance(node, tree.Call | tree.Index | tree.LinalgCall) and not is_in_memory(compiler, node)


def _is_counted(compiler: Compiler, node: tree.Loop) -> bool:
    """Whether only its own head controls it, without a look at memory."""
    if node.condition is None:
        return False
    head = subexpressions(*filter(None, (node.condition, node.step)))
    if not all([_is_arithmetic(compiler, each) for each in head]):
        return False
    if any([isinstance(each, tree.Jump) and each.keyword != "continue" for each in statements_in(node.body)]):
        return False
    assigned = {tree.root_variable(place) for each in expressions_in(node.body) for place in assigned_by(each)}
    read = {each.variable for each in head if isinstance(each, tree.Read)}
    return not any([each in assigned or (each.storage == "static" and not each.is_const) for each in read])


def _loop(compiler: Compiler, node: tree.Loop, counters: list[int]) -> Closure:
    """`counters` are the slots of the variables that end with the loop."""
    condition, is_counted = (
        node.condition and compiler.decisive(node.condition, "a branch"),
        _is_counted(compiler, node),
    )
    body, step = block(compiler, node.body), compiler.value(node.step) if node.step else None

    def iterate(machine: Machine) -> None:
        running, returned = machine.active, machine.returned
        machine.broken = machine.continued = False
        body(machine)
        if machine.continued is not False:
            is_whole = machine.broken is False and machine.returned is returned
            machine.active = running if is_whole else union(machine.active, machine.continued)

    def run(machine: Machine) -> None:
        before, returned, outer = machine.active, machine.returned, (machine.broken, machine.continued)
        machine.loops.append(loop := RunningLoop(node, is_counted, machine.steps))
        may_look_ahead = is_counted
        while True:
            if condition and (node.tests_first or loop.iteration):
                machine.active = narrow(machine.active, condition(machine))
                if machine.active is False:
                    break
            iterate(machine)
            if machine.active is False:
                break
            for slot in counters:
                machine.live[slot] = machine.active
            if step:
                step(machine)
            loop.iteration += 1
            machine.steps += 1
            # Not before a single group has had its turn to do so, which is quicker.
            if may_look_ahead and condition and machine.steps - loop.first_step >= 2 * LONG_LOOP:
                may_look_ahead = False
                loop.is_endless = outlasts_limit(machine, condition, step)
            if machine.steps >= machine.next_pause or loop.is_endless:
                machine.pause(machine)
        machine.loops.pop()
        machine.broken, machine.continued = outer
        machine.active = before if machine.returned is returned else without(before, machine.returned)

    return run


def _switch(compiler: Compiler, node: tree.Switch) -> Closure:
    selector = compiler.decisive(node.value, "a branch")
    # A case may jump over the declaration of a variable that it uses.
    skipped = [_declaration(compiler, each, None) for case in node.cases for each in _declared_in(case.body)]
    labels = [case.value and compiler.value(case.value) for case in node.cases]
    bodies = [block(compiler, case.body) for case in node.cases]

    def run(machine: Machine) -> None:
        value = selector(machine)
        before, returned, continued, broken = machine.active, machine.returned, machine.continued, machine.broken
        for declare in skipped:
            declare(machine)
        matches = [label and value == label(machine).astype(value.dtype) for label in labels]
        unmatched: Mask = before
        for each in matches:
            unmatched = unmatched if each is None else without(unmatched, each)
        machine.active = False
        for match, body in zip(matches, bodies, strict=True):
            machine.active = union(machine.active, unmatched if match is None else narrow(before, match))
            if machine.active is not False:
                body(machine)
        machine.broken, machine.active = broken, before
        if machine.returned is not returned or machine.continued is not continued:
            machine.active = without(before, union(machine.returned, machine.continued))

    return run


def _jump(compiler: Compiler, node: tree.Jump) -> Closure:
    if node.keyword == "discard":
        raise unsupported("`discard`, which belongs to pixel shaders", node)
    value = node.value and compiler.value(node.value)

    def leave_loop(machine: Machine) -> None:
        machine.broken, machine.active = union(machine.broken, machine.active), False

    def next_iteration(machine: Machine) -> None:
        machine.continued, machine.active = union(machine.continued, machine.active), False

    def leave_function(machine: Machine) -> None:
        if value:
            machine.result = merge(machine.active, value(machine), machine.result)
        machine.returned, machine.active = union(machine.returned, machine.active), False

    return {"break": leave_loop, "continue": next_iteration, "return": leave_function}[node.keyword]
