"""Operators and assignments."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from hlsl_linalg.execute.closures.addresses import is_in_memory
from hlsl_linalg.execute.closures.conversions import conversion, in_bit_field
from hlsl_linalg.execute.closures.references import require_lvalue
from hlsl_linalg.execute.machine import Closure, Machine
from hlsl_linalg.execute.refusal import unsupported
from hlsl_linalg.execute.values import numbers
from hlsl_linalg.execute.values.aggregates import merge
from hlsl_linalg.execute.values.masks import Mask, narrow, without
from hlsl_linalg.execute.values.numbers import BOOL, NUMERIC
from hlsl_linalg.execute.values.propagation import derive, settled
from hlsl_linalg.execute.values.taint import POISON, Tainted, Value, data_of, moved, taint_of, tainted
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.arithmetic import COMPARISONS
from hlsl_linalg.ir.walk import subexpressions
from hlsl_linalg.spec.types import Record, Type

if TYPE_CHECKING:
    from hlsl_linalg.execute.closures.compiler import Compiler

Operation = Callable[[Machine, Value, Value], Value]


def constant(compiler: Compiler, node: tree.Constant) -> Closure:
    value = np.array(node.value).astype(compiler.dtype(node.type))[()]
    return lambda machine: value


def are_literal(*nodes: tree.Expression) -> bool:
    """An infinity that is made of literals, as in `1.0 / 0.0`, is written as such."""
    plain = (tree.Constant, tree.Convert, tree.Construct, tree.Unary)
    return all([isinstance(each, plain) for each in subexpressions(*nodes)])


def unary(compiler: Compiler, node: tree.Unary) -> Closure:
    operand, function = compiler.value(node.operand), numbers.UNARY[node.operator]
    if node.operator == "-" and compiler.dtype(node.type) == BOOL:
        return operand

    def evaluate(machine: Machine) -> Value:
        value = operand(machine)
        return derive(machine, node, "", function(value.data), (value,)) if type(value) is Tainted else function(value)

    return evaluate


def _operation(compiler: Compiler, node: tree.Expression, symbol: str, type_: Type, is_literal: bool) -> Operation:
    if not isinstance(type_, NUMERIC):
        raise unsupported(f"`{symbol}` on a `{type_}`", node)
    dtype = compiler.dtype(type_)
    function, what = numbers.binary(symbol, dtype), "" if is_literal else f"`{symbol}`"
    may_overflow = dtype.kind == "f" and symbol not in COMPARISONS

    def operate(machine: Machine, left: Value, right: Value) -> Value:
        if may_overflow or type(left) is Tainted or type(right) is Tainted:
            return derive(machine, node, what, function(data_of(left), data_of(right)), (left, right))
        return function(left, right)

    return operate


def binary(compiler: Compiler, node: tree.Binary) -> Closure:
    left, right = compiler.value(node.left), compiler.value(node.right)
    is_literal = isinstance(node.right, tree.Constant) and isinstance(node.left, tree.Constant)
    is_literal = is_literal or (node.operator == "/" and are_literal(node.right) and are_literal(node.left))
    operate = _operation(compiler, node, node.operator, node.left.type, is_literal)
    return lambda machine: operate(machine, left(machine), right(machine))


def under(machine: Machine, mask: Mask, closure: Closure) -> Value:
    """Evaluates for some of the active threads."""
    active, machine.active = machine.active, mask
    result = closure(machine)
    machine.active = active
    return result


def _only_computes(compiler: Compiler, *nodes: tree.Expression) -> bool:
    """A choice between such expressions is no branch: poison in its condition passes into its result."""
    for node in subexpressions(*nodes):
        is_effect = isinstance(node, (tree.Assign, tree.Call, tree.LinalgCall))
        if is_effect or (isinstance(node, tree.Intrinsic) and (node.builtin.memory or not node.builtin.is_pure)):
            return False
        if isinstance(node, tree.Index) and is_in_memory(compiler, node):
            return False
    return isinstance(nodes[0].type, NUMERIC)


def _choice(compiler: Compiler, node: tree.Expression, branches: list[tree.Expression], choose: Any) -> Closure:
    condition = compiler.value(node)

    def evaluate(machine: Machine) -> Value:
        value = condition(machine)
        if type(value) is not Tainted:
            return choose(machine, value)
        if not _only_computes(compiler, *branches):
            return choose(machine, settled(machine, node, value, "a branch"))
        result = choose(machine, value.data)
        return tainted(data_of(result), np.maximum(taint_of(result), value.taint * (value.taint >= POISON)))

    return evaluate


def logical(compiler: Compiler, node: tree.Logical) -> Closure:
    right, decided = compiler.value(node.right), np.bool_(node.operator == "||")

    def choose(machine: Machine, left: Any) -> Value:
        undecided = narrow(machine.active, ~left if decided else left)
        if undecided is machine.active:
            return right(machine)
        if undecided is False:
            return decided
        value = under(machine, undecided, right)
        if type(value) is Tainted:
            return merge(undecided, value, decided)
        return left | value if decided else left & value

    return _choice(compiler, node.left, [node.right], choose)


def conditional(compiler: Compiler, node: tree.Conditional) -> Closure:
    if isinstance(node.condition, tree.Constant):
        return compiler.value(node.if_true if node.condition.value else node.if_false)
    if_true, if_false = compiler.value(node.if_true), compiler.value(node.if_false)

    def choose(machine: Machine, condition: Any) -> Value:
        taken = narrow(machine.active, condition)
        if taken is machine.active or taken is False:
            return (if_false if taken is False else if_true)(machine)
        first = under(machine, taken, if_true)
        return merge(condition, first, under(machine, without(machine.active, condition), if_false))

    return _choice(compiler, node.condition, [node.if_true, node.if_false], choose)


def select(compiler: Compiler, node: tree.Intrinsic) -> Closure:
    arguments = [compiler.value(each) for each in node.arguments]

    def evaluate(machine: Machine) -> Value:
        condition, if_true, if_false = [each(machine) for each in arguments]
        result = moved(lambda yes, no: np.asarray(np.where(data_of(condition), yes, no))[()], if_true, if_false)
        if type(condition) is not Tainted:
            return result
        return tainted(data_of(result), np.maximum(taint_of(result), condition.taint))

    return evaluate


def comma(compiler: Compiler, node: tree.Comma) -> Closure:
    left, right = compiler.value(node.left), compiler.value(node.right)
    return lambda machine: (left(machine), right(machine))[1]


def assign(compiler: Compiler, node: tree.Assign) -> Closure:
    """As in DXC, the right side is evaluated first."""
    target, type = node.target, node.value.type
    require_lvalue(target)
    value, reference, width = compiler.value(node.value), compiler.reference(target), 0
    if isinstance(target, tree.Member) and isinstance(target.base.type, Record):
        width = target.base.type.fields[target.index].bit_width

    def replace(machine: Machine) -> Value:
        result = value(machine)
        reference(machine).store(machine, result)
        return in_bit_field(result, width)

    if not node.operator:
        return replace
    operate = _operation(compiler, node, node.operator, type, False)
    widen, narrow_back = conversion(compiler, node, target.type, type), conversion(compiler, node, type, target.type)

    def update(machine: Machine) -> Value:
        operand, place = value(machine), reference(machine)
        old = place.load(machine)
        new = narrow_back(machine, operate(machine, widen(machine, old), operand))
        place.store(machine, new)
        return old if node.yields_old else in_bit_field(new, width)

    return update
