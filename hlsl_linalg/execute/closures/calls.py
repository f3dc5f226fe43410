"""Calls of the shader's own functions. Arguments are copied in and out, unless they refer to memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from hlsl_linalg.execute.closures.addresses import address, is_in_memory
from hlsl_linalg.execute.closures.conversions import conversion, initial
from hlsl_linalg.execute.closures.references import require_lvalue, starts_with
from hlsl_linalg.execute.closures.statements import block
from hlsl_linalg.execute.limits import MAX_CALLS
from hlsl_linalg.execute.machine import Closure, Machine
from hlsl_linalg.execute.refusal import unsupported
from hlsl_linalg.execute.values.aggregates import merge
from hlsl_linalg.execute.values.taint import Value
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.walk import expressions_in
from hlsl_linalg.spec import types

if TYPE_CHECKING:
    from hlsl_linalg.execute.closures.compiler import Compiler

CopyOut = Callable[[Value], None]
Argument = Callable[[Machine], tuple[Value, CopyOut | None]]


def body_of(compiler: Compiler, function: tree.Function, node: tree.Expression | None, is_in_memory: bool) -> Closure:
    """Gives the function's result. `is_in_memory` says where `this` lies."""
    key = function, is_in_memory
    if key not in compiler.bodies:
        statements = function.body()
        if statements is None:
            raise unsupported(f"`{function.name}`, which has no body", node or function)
        compiler.bodies[key] = None
        reads = [each for each in expressions_in(statements) if isinstance(each, tree.Read)]
        compiler.last_uses |= {each.variable: each.start for each in sorted(reads, key=lambda each: each.start)}
        outer, compiler.pointers = compiler.pointers, {function.this} if is_in_memory and function.this else set()
        earlier, compiler.call_count = compiler.call_count, 1
        compiler.bodies[key] = _with_result(compiler, function, block(compiler, statements))
        compiler.pointers, compiler.call_counts[function], compiler.call_count = outer, compiler.call_count, earlier
    body = compiler.bodies[key]
    if body is None:
        raise unsupported(f"`{function.name}`, which calls itself", node)
    compiler.call_count += compiler.call_counts[function]
    if compiler.call_count > MAX_CALLS:
        raise unsupported(f"a function that makes more than {MAX_CALLS:,} calls, not counting repeats in loops", node)
    return body


def _with_result(compiler: Compiler, function: tree.Function, statements: Closure) -> Closure:
    missing = None if function.result is types.VOID else initial(compiler, function)

    def run(machine: Machine) -> Value:
        outer = machine.active, machine.returned, machine.result
        machine.returned, machine.result = False, None
        statements(machine)
        result = machine.result
        if missing and machine.active is not False:
            result = merge(machine.active, missing(machine), result)
        machine.active, machine.returned, machine.result = outer
        return result

    return run


def _argument(compiler: Compiler, parameter: tree.Variable, node: tree.Expression) -> Argument:
    if parameter.storage in ("in", "groupshared"):
        if parameter.storage == "groupshared" and not is_in_memory(compiler, node):
            raise unsupported("a `groupshared` argument that is not groupshared", node)
        value = compiler.value(node) if parameter.storage == "in" else address(compiler, node).targets
        return lambda machine: (value(machine), None)
    if node.type is not parameter.type and starts_with(node.type, parameter.type):
        node = tree.Convert(node.start, node.end, parameter.type, node)
    require_lvalue(node)
    reference, unassigned = compiler.reference(node), initial(compiler, parameter)
    inwards = conversion(compiler, node, node.type, parameter.type) if parameter.storage == "inout" else None
    outwards = conversion(compiler, node, parameter.type, node.type)

    def evaluate(machine: Machine) -> tuple[Value, CopyOut | None]:
        place = reference(machine)
        given = inwards(machine, place.load(machine)) if inwards else unassigned(machine)

        def copy_out(value: Value) -> None:
            if value is not given or not inwards:
                place.store(machine, outwards(machine, value))

        return given, copy_out

    return evaluate


def _object(compiler: Compiler, node: tree.Expression) -> Argument:
    """It keeps the further fields of a derived struct."""
    if is_in_memory(compiler, node):
        targets = address(compiler, node).targets
        return lambda machine: (targets(machine), None)
    reference = compiler.reference(node)

    def evaluate(machine: Machine) -> tuple[Value, CopyOut | None]:
        place = reference(machine)
        given = place.load(machine)
        return given, lambda value: None if value is given else place.store(machine, value)

    return evaluate


def call(compiler: Compiler, node: tree.Call) -> Closure:
    function = node.function
    slots = [compiler.declare(each) for each in function.parameters]
    arguments = [_argument(compiler, *each) for each in zip(function.parameters, node.arguments, strict=True)]
    if function.this and node.this:
        slots.insert(0, compiler.declare(function.this))
        arguments.insert(0, _object(compiler, node.this))
    body = body_of(compiler, function, node, node.this is not None and is_in_memory(compiler, node.this))

    def evaluate(machine: Machine) -> Value:
        passed = [each(machine) for each in arguments]
        for slot, (value, _) in zip(slots, passed, strict=True):
            machine.slots[slot], machine.live[slot] = value, machine.active
        machine.calls.append(node)
        result = body(machine)
        machine.calls.pop()
        for slot, (_, copy_out) in zip(slots, passed, strict=True):
            if copy_out:
                copy_out(machine.slots[slot])
        return result

    return evaluate
