"""Puts what ranges and enumeration leave open to z3, as bit-vectors."""

import operator
from collections.abc import Callable
from math import isqrt
from typing import Any, Final

import z3

from hlsl_linalg.flow.graph.terms import IndexedSelect, Operation, ScalarValue, Select, Term
from hlsl_linalg.ir import arithmetic
from hlsl_linalg.prove.budget import BudgetSpent
from hlsl_linalg.prove.closing.formulas import Formulas, Substitution
from hlsl_linalg.prove.solving.leaves import Model
from hlsl_linalg.spec.types import BOOL, Scalar

RESOURCE_LIMIT: Final = 2_000_000
"""In z3's own units, which unlike time are the same on every machine."""
_RESOURCES_IN_A_STEP: Final = 8
_STEPS_OF_A_CALL: Final = 10_000
_MOST_SHRUNK_LEAVES: Final = 6

_Function = Callable[..., Any]
_EITHER_SIGN: Final[dict[str, _Function]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    "==": operator.eq,
    "&&": z3.And,
    "!": z3.Not,
}
_SIGNED: Final = _EITHER_SIGN | {"<": operator.lt, "/": operator.truediv, "%": z3.SRem, ">>": operator.rshift}
_UNSIGNED: Final = _EITHER_SIGN | {"<": z3.ULT, "/": z3.UDiv, "%": z3.URem, ">>": z3.LShR}


def solve_with_z3(formulas: Formulas, parts: list[Term], leaves: list[Term]) -> tuple[Model | None, bool]:
    """A model that our own evaluator confirms, if there is one; and whether a failure is a proof."""
    if any(map(_is_nonlinear, formulas.parts(parts))):
        # Multiplying bit by bit is what z3 is worst at, and a proof seldom needs it.
        solver = _OrderEncoder(formulas).solver(parts, leaves, RESOURCE_LIMIT // 4)
        outcome = solver.check()
        formulas.budget.steps += _steps_of(solver)
        if outcome == z3.unsat:
            return None, True
    encoder = _Encoder(formulas)
    solver = encoder.solver(parts, leaves, RESOURCE_LIMIT)
    outcome = solver.check()
    model = encoder.confirmed(solver.model(), parts, leaves) if outcome == z3.sat else None
    if model is not None:
        smaller = _shrunk(solver, [encoder.of(leaf, leaf.type) for leaf in leaves])
        model = encoder.confirmed(smaller, parts, leaves) or model
    formulas.budget.steps += _STEPS_OF_A_CALL + _steps_of(solver)
    if outcome == z3.unknown:
        raise BudgetSpent("one of its conditions is too hard for the solver")
    return model, outcome == z3.unsat or model is not None


def _steps_of(solver: Any) -> int:
    return int(solver.statistics().get_key_value("rlimit count")) // _RESOURCES_IN_A_STEP


def _is_nonlinear(term: Term) -> bool:
    if not isinstance(term, Operation) or term.type.is_float or term.type is BOOL:
        return False
    return term.operator in ("*", "/", "%") and all(isinstance(each, Term) for each in term.operands)


def _shrunk(solver: Any, variables: list[Any]) -> Any:
    """A model whose first few numbers are as small as is easily had, since a message shows them."""
    model = solver.model()
    solver.set(rlimit=RESOURCE_LIMIT // 64)
    for variable in list(filter(z3.is_bv, variables))[:_MOST_SHRUNK_LEAVES]:
        low, high = 0, model.eval(variable, True).as_long()
        while low < high:
            middle = min((low + high) // 2, low * 16)
            outcome = solver.check(z3.ULE(variable, middle))
            if outcome == z3.unknown:
                return model
            if outcome == z3.sat:
                model = solver.model()
                high = model.eval(variable, True).as_long()
            else:
                low = middle + 1
        solver.add(variable == high)
    return model


def _number(value: Any, type: Scalar) -> int | float:
    if type.is_float:
        return arithmetic.convert(float(value.as_fraction()), type)
    return int(z3.is_true(value)) if type is BOOL else type.wrap(value.as_long())


class _Encoder:
    """Floating-point values are ordered like real numbers. Their arithmetic, like any that z3 lacks, is left open."""

    def __init__(self, formulas: Formulas) -> None:
        self.context = z3.Context()
        self._formulas = formulas
        self._ranges = formulas.analyses.ranges
        self._known: dict[Term, Any] = {}
        self._facts: list[Any] = []

    def solver(self, parts: list[Term], leaves: list[Term], resources: int) -> Any:
        solver = z3.Solver(ctx=self.context)
        solver.set(rlimit=resources)
        solver.add([self.of(part, BOOL) for part in parts])
        solver.add([each for leaf in leaves for each in self.limits(leaf)])
        solver.add(self._facts)
        return solver

    def _sort(self, type: Scalar) -> Any:
        if type.is_float:
            return z3.RealSort(self.context)
        return z3.BoolSort(self.context) if type is BOOL else z3.BitVecSort(type.bits, self.context)

    def of(self, value: ScalarValue, type: Scalar) -> Any:
        if isinstance(value, Term):
            if value not in self._known:
                self._known[value] = self._encode(value)
            return self._converted(self._known[value], value.type, type)
        if type.is_float:
            return z3.RealVal(max(-1e300, min(value, 1e300)), self.context)
        return z3.BoolVal(bool(value), self.context) if type is BOOL else z3.BitVecVal(int(value), self._sort(type))

    def confirmed(self, found: Any, parts: list[Term], leaves: list[Term]) -> Model | None:
        model = {leaf: _number(found.eval(self.of(leaf, leaf.type), True), leaf.type) for leaf in leaves}
        evaluator = Substitution(self._formulas, {**model}, is_deep=False)
        return model if all(evaluator.of(part) == 1 for part in parts) else None

    def limits(self, leaf: Term) -> list[Any]:
        if leaf.type.is_float:
            return []
        values, type = self._ranges.of(leaf), leaf.type
        if type is BOOL:
            return [] if values.step else [self.of(leaf, BOOL) == bool(values.low)]
        distance = self.of(leaf, type) - values.low
        steps = [z3.URem(distance, values.step) == 0] if values.step > 1 else []
        return [z3.ULE(distance, values.high - values.low), *steps]

    def _converted(self, value: Any, source: Scalar, target: Scalar) -> Any:
        if value.sort() == self._sort(target):
            return value
        if source.is_float or target.is_float:
            return self._open(f"cast {source.name}", [value], target)
        if source is BOOL or target is BOOL:
            return value != 0 if target is BOOL else z3.If(value, self.of(1, target), self.of(0, target))
        if target.bits < source.bits:
            return z3.Extract(target.bits - 1, 0, value)
        return (z3.SignExt if source.is_signed else z3.ZeroExt)(target.bits - source.bits, value)

    def _open(self, name: str, operands: list[Any], type: Scalar) -> Any:
        return z3.Function(name, *[each.sort() for each in operands], self._sort(type))(*operands)

    def _encode(self, term: Term) -> Any:
        type = term.type
        if isinstance(term, Operation):
            return self._operation(term)
        if isinstance(term, Select):
            return z3.If(self.of(term.condition, BOOL), self.of(term.if_true, type), self.of(term.if_false, type))
        if isinstance(term, IndexedSelect):
            value, index = self.of(term.items[-1], type), self.of(term.index, term.index.type)
            less = (_SIGNED if term.index.type.is_signed else _UNSIGNED)["<"]
            for at in reversed(range(1, len(term.items))):
                value = z3.If(less(index, at), self.of(term.items[at - 1], type), value)
            return value
        return z3.FreshConst(self._sort(type))

    def _operation(self, term: Operation) -> Any:
        name, type = term.operator, term.operand_type
        if name == "cast":
            return self._converted(self.of(term.operands[0], type), type, term.type)
        operands = [self.of(each, type) for each in term.operands]
        functions = _SIGNED if type.is_signed else _UNSIGNED
        left, right = operands[0], operands[-1]
        if type is BOOL and name not in ("&&", "!", "=="):
            return self._open(name, operands, term.type)
        if name in ("min", "max"):
            return z3.If(functions["<"](left, right), *operands[:: 1 if name == "min" else -1])
        if name == "countbits":
            return self._converted(z3.Sum([z3.LShR(left, bit) & 1 for bit in range(type.bits)]), type, term.type)
        if name == "abs":
            return z3.If(functions["<"](left, 0), -left, left)
        if name not in functions or (type.is_float and name not in ("<", "==")):
            return self._open(name, operands, term.type)
        if name in ("<<", ">>"):
            operands[1] = right & (type.bits - 1)
        elif name in ("/", "%") and isinstance(term.operands[1], Term):
            operands[1] = z3.If(right == 0, 1, right)
        return functions[name](*operands)


class _OrderEncoder(_Encoder):
    """Of a product, quotient or remainder of two variables, it knows only how it compares with them."""

    def _operation(self, term: Operation) -> Any:
        if not _is_nonlinear(term):
            return _Encoder._operation(self, term)
        type = term.operand_type
        left, right = operands = [self.of(each, type) for each in term.operands]
        result = self._open(term.operator, operands, type)
        if term.operator == "*":
            is_above = z3.And(z3.ULE(left, result), z3.ULE(right, result))
            most, order = isqrt(type.greatest), z3.If(z3.Or(left == 0, right == 0), result == 0, is_above)
        else:
            most, order = type.greatest, z3.ULE(result, left)
        if term.operator == "%":
            order = z3.And(order, z3.ULE(result, right - 1))
        self._facts.append(z3.Implies(z3.And([z3.ULE(each, most) for each in operands]), order))
        return result
