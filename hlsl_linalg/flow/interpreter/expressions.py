"""Evaluates expressions to values."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Final

from hlsl_linalg.flow.graph.terms import Operation, ScalarValue, Term, Value
from hlsl_linalg.flow.interpreter.intrinsics import call_intrinsic
from hlsl_linalg.flow.interpreter.linalg import call_linalg
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.spec.types import VOID, Scalar

if TYPE_CHECKING:
    from hlsl_linalg.flow.interpreter.entry import Interpreter


class Expressions:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._state, self._lvalues = interpreter.state, interpreter.lvalues
        self._builder, self._aggregates = self._state.builder, self._state.aggregates

    def scalar(self, node: tree.Expression) -> ScalarValue:
        """The value as one term, even if it has parts."""
        if type(node) is tree.Constant:
            return node.value
        value = self.evaluate(node)
        return self._aggregates.whole(value) if isinstance(value, tuple) else value

    def evaluate(self, node: tree.Expression) -> Value:
        """Three nodes in four are of the kinds that this sees to itself."""
        if type(node) is tree.Read:
            variable = node.variable
            if variable.storage == "groupshared" or variable in self._lvalues.aliases:
                return self._read_memory(node)
            return self._state.store.get(variable) or self._state.read(variable)
        if type(node) is not tree.Binary:
            return node.value if type(node) is tree.Constant else _EVALUATORS[type(node)](self, node)
        first, second = node.left, node.right
        left, shape = self.evaluate(first), first.type
        right = second.value if type(second) is tree.Constant else self.evaluate(second)
        if type(shape) is not Scalar or type(left) is tuple or type(right) is tuple:
            return self._aggregates.binary(node.operator, left, right, shape)
        value = self._builder.binary(node.operator, left, right, shape)  # type: ignore[arg-type]
        if type(value) is Operation and value.site is None:
            value.site = node
        return value

    def _convert(self, node: tree.Convert) -> Value:
        value = self.evaluate(node.operand)
        return 0 if node.type is VOID else self._aggregates.convert(value, node.operand.type, node.type)

    def _construct(self, node: tree.Construct) -> Value:
        values, types = [], []
        for part in node.parts:
            values.append(self.evaluate(part))
            types.append(part.type)
        return self._aggregates.construct(values, types, node.type)

    def _unary(self, node: tree.Unary) -> Value:
        return self._aggregates.unary(node.operator, self.evaluate(node.operand), node.operand.type)

    def _comma(self, node: tree.Comma) -> Value:
        self.evaluate(node.left)
        return self.evaluate(node.right)

    def _opaque(self, node: tree.Opaque) -> Value:
        for operand in node.operands:
            lvalue = self._lvalues.resolve(operand)
            if lvalue is not None and isinstance(lvalue.root, Variable) and not lvalue.is_groupshared:
                self._interpreter.facts.handed_on.append(self._state.read(lvalue.root))
                if not lvalue.root.is_const:
                    self._lvalues.assign(lvalue, self._state.opaque(operand.type), operand, None)
        self._lvalues.after_unseen_code(node)
        return self._state.opaque(node.type)

    def _read_memory(self, node: tree.Expression) -> Value:
        lvalue = self._lvalues.resolve(node)
        return self._state.opaque(node.type) if lvalue is None else self._lvalues.load(lvalue, node)

    def _part(self, node: tree.Member | tree.Swizzle | tree.Index) -> Value:
        if self._lvalues.is_in_memory(node):
            return self._read_memory(node)
        base = self.evaluate(node.base)
        if isinstance(node, tree.Swizzle):
            return self._aggregates.swizzle(base, node.base.type, node.lanes)
        if isinstance(node, tree.Member):
            return self._aggregates.part(base, node.base.type, node.index)
        return self._lvalues.descend(base, self._lvalues.index(node))

    def _assign(self, node: tree.Assign) -> Value:
        value, target = self.evaluate(node.value), node.target
        lvalue = self._lvalues.resolve(target)
        if lvalue is None:
            return value
        if not node.operator:
            self._lvalues.assign(lvalue, value, target, node.value)
            return value
        aggregates, type = self._aggregates, node.value.type
        old = self._lvalues.load(lvalue, target)
        if type is target.type:
            new = aggregates.binary(node.operator, old, value, type)
        else:
            combined = aggregates.binary(node.operator, aggregates.convert(old, target.type, type), value, type)
            new = aggregates.convert(combined, type, target.type)
        self._lvalues.assign(lvalue, new, target, node)
        return old if node.yields_old else new

    def _logical(self, node: tree.Logical) -> Value:
        builder, is_and = self._builder, node.operator == "&&"
        left = self.scalar(node.left)
        if not isinstance(left, Term):
            return self.scalar(node.right) if bool(left) == is_and else left
        fork = self._state.fork(left, node.left)
        right = self.scalar(node.right) if is_and else 0
        self._state.otherwise(fork)
        right = right if is_and else self.scalar(node.right)
        self._state.rejoin(fork)
        return builder.both(left, right) if is_and else builder.either(left, right)

    def _conditional(self, node: tree.Conditional) -> Value:
        condition = self.scalar(node.condition)
        if not isinstance(condition, Term):
            return self.evaluate(node.if_true if condition else node.if_false)
        fork = self._state.fork(condition, node.condition)
        if_true = self.evaluate(node.if_true)
        self._state.otherwise(fork)
        if_false = self.evaluate(node.if_false)
        self._state.rejoin(fork)
        return self._aggregates.choice(condition, if_true, if_false, node.type, fork.taken)


_EVALUATORS: Final[dict[type[tree.Expression], Callable[[Expressions, Any], Value]]] = {
    tree.Convert: Expressions._convert,
    tree.Member: Expressions._part,
    tree.Swizzle: Expressions._part,
    tree.Index: Expressions._part,
    tree.Assign: Expressions._assign,
    tree.Construct: Expressions._construct,
    tree.Unary: Expressions._unary,
    tree.Logical: Expressions._logical,
    tree.Conditional: Expressions._conditional,
    tree.Comma: Expressions._comma,
    tree.Opaque: Expressions._opaque,
    tree.Call: lambda self, node: self._interpreter.inliner.call(node),
    tree.LinalgCall: lambda self, node: call_linalg(self._interpreter, node),
    tree.Intrinsic: lambda self, node: call_intrinsic(self._interpreter, node),
}
