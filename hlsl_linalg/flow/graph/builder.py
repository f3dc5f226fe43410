"""Makes terms: folds constants, and gives one object for one computation."""

from typing import Final

from hlsl_linalg.flow.graph.terms import (
    GROUP,
    HAS_LANE,
    HAS_OPAQUE,
    HAS_SYMBOL,
    HAS_UNTRACKED,
    HAS_VOLATILE,
    THREAD,
    IndexedSelect,
    Loop,
    Operation,
    Origin,
    PathCondition,
    ScalarValue,
    Select,
    Symbol,
    Term,
    same,
)
from hlsl_linalg.ir import arithmetic
from hlsl_linalg.ir.intrinsics import FUNCTIONS
from hlsl_linalg.spec.types import BOOL, UINT, Scalar

_COMMUTATIVE: Final = frozenset(("+", "*", "&", "|", "^", "=="))
_OPERATORS: Final = frozenset(("+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "<", "=="))
_REORDERED: Final = frozenset((">", "<=", ">=", "!="))
_ZERO_FOR_ZERO: Final = frozenset(("/", "%", "<<", ">>"))
"""These give 0 if their left operand is 0."""
_WITH_ITSELF: Final = {"^": 0, "<": 0, "==": 1}


class TermBuilder:
    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], Term] = {}
        self._binaries: dict[tuple[str, ScalarValue, ScalarValue, Scalar], Term] = {}
        self._symbols: dict[tuple[object, ...], Symbol] = {}
        self.undefined = self.untracked(UINT)
        """What a variable holds before it is assigned."""
        self.has_blanks = False
        """Whether any matrix has been declared without a value."""

    def binary(self, operator: str, left: ScalarValue, right: ScalarValue, type: Scalar) -> ScalarValue:
        """`type` is that of the operands."""
        if not isinstance(left, Term):
            if not isinstance(right, Term):
                folded = arithmetic.binary(operator, left, right, type)
                return self.untracked(type) if folded is None else folded
            if operator in _COMMUTATIVE:
                left, right = right, left
        if operator in _REORDERED:
            if operator == ">":
                return self.binary("<", right, left, type)
            if operator == "<=":
                return self.negate(self.binary("<", right, left, type))
            return self.negate(self.binary("<" if operator == ">=" else "==", left, right, type))
        if type.is_float:
            shorter = None
        elif isinstance(right, int):
            shorter = self._with_number(operator, left, right, type) if operator == "+" or 0 <= right <= 1 else None
        elif operator == "-":
            shorter = self._difference(left, right, type)
        elif left is right:
            shorter = left if operator in ("&", "|") else _WITH_ITSELF.get(operator)
        else:
            shorter = 0 if operator in _ZERO_FOR_ZERO and left == 0 else None
        if shorter is not None:
            return shorter
        key = operator, left, right, type
        term = self._binaries.get(key)
        if term is None:
            result = BOOL if operator == "<" or operator == "==" else type
            term = self._binaries[key] = Operation(operator, (left, right), type, result)
        return term

    def _with_number(self, operator: str, left: ScalarValue, right: int, type: Scalar) -> ScalarValue | None:
        if right == 0:
            return 0 if operator in ("*", "&") else left if operator in ("+", "-", "|", "^", "<<", ">>") else None
        if operator != "+":
            return left if operator in ("*", "/") else 0 if operator == "%" else None
        if isinstance(left, Operation) and left.operator == "+" and isinstance(earlier := left.operands[1], int):
            return self.binary("+", left.operands[0], type.wrap(earlier + right), type)
        return None

    def _difference(self, left: ScalarValue, right: ScalarValue, type: Scalar) -> ScalarValue | None:
        if left is right:
            return 0
        if not isinstance(right, Operation) or not isinstance(left, Term):
            return None
        if right.operands[0] is not left:
            divisor = _rounded_down_to(right, left)
            return None if divisor is None else self.binary("%", left, divisor, type)
        # `x - x % 128` rounds down, which the two sides do not show apart.
        unit = right.operands[-1]
        if right.operator == "%" and isinstance(unit, int) and unit > 0:
            return self.binary("*", self.binary("/", left, unit, type), unit, type)
        if right.operator == "&" and isinstance(unit, int):
            return self.binary("&", left, type.wrap(~unit), type)
        return None

    def progression(self, initial: ScalarValue, step: ScalarValue, loop: Loop, type: Scalar) -> ScalarValue:
        """A value to which each iteration adds `step`."""
        return self.binary("+", initial, self.binary("*", self.cast(loop.counter, UINT, type), step, type), type)

    def negate(self, condition: ScalarValue) -> ScalarValue:
        if not isinstance(condition, Term):
            return int(not condition)
        if type(condition) is Operation and condition.operator == "!":
            return condition.operands[0]
        return self._operation("!", (condition,), BOOL, BOOL)

    def both(self, left: ScalarValue, right: ScalarValue) -> ScalarValue:
        if not isinstance(left, Term):
            return right if left else 0
        if not isinstance(right, Term):
            return left if right else 0
        if left is right or (isinstance(left, Operation) and left.operator == "&&" and left.operands[1] is right):
            return left
        return 0 if left is self.negate(right) else self._operation("&&", (left, right), BOOL, BOOL)

    def either(self, left: ScalarValue, right: ScalarValue) -> ScalarValue:
        return self.negate(self.both(self.negate(left), self.negate(right)))

    def logical_choice(self, condition: ScalarValue, if_true: ScalarValue, if_false: ScalarValue) -> ScalarValue:
        """A choice between two truths, without a `Select`."""
        if same(if_true, if_false):
            return if_true
        if not isinstance(if_true, Term):
            return self.either(if_false, condition) if if_true else self.both(if_false, self.negate(condition))
        if not isinstance(if_false, Term):
            return self.logical_choice(self.negate(condition), if_false, if_true)
        return self.either(self.both(condition, if_true), self.both(self.negate(condition), if_false))

    def unary(self, operator: str, operand: ScalarValue, type: Scalar) -> ScalarValue:
        if operator == "!":
            return self.negate(self.cast(operand, type, BOOL))
        if not isinstance(operand, Term):
            return arithmetic.unary(operator, operand, type)
        return self.binary("-", 0 if operator == "-" else type.wrap(-1), operand, type)

    def cast(self, value: ScalarValue, source: Scalar, target: Scalar) -> ScalarValue:
        if source is target or value is self.undefined:
            return value
        if not isinstance(value, Term):
            return arithmetic.convert(value, target)
        if target is not BOOL:
            return self._operation("cast", (value,), source, target)
        if isinstance(value, Operation) and value.operator == "cast" and value.operand_type is BOOL:
            return value.operands[0]
        return self.negate(self.binary("==", value, 0, source))

    def function(self, name: str, operands: tuple[ScalarValue, ...], operand_type: Scalar, type: Scalar) -> ScalarValue:
        """One component of a built-in function."""
        numbers = [operand for operand in operands if not isinstance(operand, Term)]
        if len(numbers) < len(operands):
            return self._operation(name, operands, operand_type, type)
        folded = FUNCTIONS[name].evaluate(numbers, operand_type)
        return self.untracked(type) if folded is None else arithmetic.convert(folded, type)

    def reapply(self, term: Operation, operands: tuple[ScalarValue, ...]) -> ScalarValue:
        """The same operation on other operands."""
        operator = term.operator
        if operator in _OPERATORS:
            result = self.binary(operator, operands[0], operands[1], term.operand_type)
        elif operator == "!":
            result = self.negate(operands[0])
        elif operator == "&&":
            result = self.both(operands[0], operands[1])
        elif operator == "cast":
            result = self.cast(operands[0], term.operand_type, term.type)
        else:
            result = self.function(operator, operands, term.operand_type, term.type)
        if type(result) is Operation and result.site is None:
            result.site = term.site
        return result

    def _operation(self, operator: str, operands: tuple[ScalarValue, ...], operand_type: Scalar, type: Scalar) -> Term:
        key = (operator, operands, operand_type, type)
        term = self._known.get(key)
        if term is None:
            term = self._known[key] = Operation(operator, operands, operand_type, type)
        return term

    def choice(
        self,
        condition: ScalarValue,
        if_true: ScalarValue,
        if_false: ScalarValue,
        type: Scalar,
        branch: PathCondition | None,
    ) -> ScalarValue:
        if not isinstance(condition, Term):
            return if_true if condition else if_false
        if same(if_true, if_false) or if_false is self.undefined:
            return if_true
        return if_false if if_true is self.undefined else Select(condition, if_true, if_false, type, branch)

    def pick(self, index: ScalarValue, items: tuple[ScalarValue, ...], type: Scalar) -> ScalarValue:
        if not isinstance(index, Term):
            return items[int(index)] if 0 <= index < len(items) else self.untracked(type)
        # One call in a loop makes many matrices.
        is_made = isinstance(items[0], Origin) and items[0].call is not None
        if not is_made and items.count(items[0]) == len(items):
            return items[0]
        key = ("pick", index, items, type)
        term = self._known.get(key)
        if term is None:
            term = self._known[key] = IndexedSelect(index, items, type)
        return term

    def unknown(
        self,
        key: object,
        label: str,
        operands: tuple[ScalarValue, ...],
        type: Scalar,
        level: int = GROUP,
        is_free: bool = True,
        is_volatile: bool = False,
        loop: Loop | None = None,
    ) -> Symbol:
        identity = (key, operands, type, loop)
        known = self._symbols.get(identity)
        if known is not None:
            return known
        term = self._symbols[identity] = Symbol(key, label, operands, type, loop)
        term.level, term.is_free, term.is_volatile = level, is_free, is_volatile
        made_of = term.flags & ~HAS_UNTRACKED
        term.flags = made_of | HAS_SYMBOL if is_free or made_of else HAS_UNTRACKED
        if is_volatile:
            term.flags |= HAS_VOLATILE
        if level == THREAD:
            term.flags |= HAS_LANE
        return term

    def instance(
        self, term: Symbol, operands: tuple[ScalarValue, ...], loop: Loop | None, when: tuple[ScalarValue, ...]
    ) -> Symbol:
        """An unknown like `term`, for other operands or for one of its executions."""
        original = term.original or term
        if operands == original.operands and loop is original.own_loop and not when:
            return original
        key = (original.key, when) if when else original.key
        known = self._symbols.get((key, operands, term.type, loop))
        if known is not None:
            return known
        made = self.unknown(key, term.label, operands, term.type, term.level, term.is_free, term.is_volatile, loop)
        made.high, made.lane_value, made.reduced, made.site = term.high, term.lane_value, term.reduced, term.site
        made.original, made.when, made.changes_in = original, when, term.changes_in
        made.flags |= term.flags & HAS_OPAQUE
        return made

    def derived(self, key: object, operands: tuple[ScalarValue, ...], type: Scalar = UINT) -> Symbol:
        """The result of arithmetic that is not followed: as uniform as its operands."""
        return self.unknown(key, "", operands, type, is_free=False)

    def untracked(self, type: Scalar) -> Symbol:
        return self.derived(object(), (), type)

    def opaque(self, type: Scalar, loop: Loop | None) -> Symbol:
        term = self.unknown(object(), "", (), type, is_volatile=loop is not None, loop=loop)
        term.flags |= HAS_OPAQUE
        return term


def _rounded_down_to(value: Operation, dividend: Term) -> ScalarValue | None:
    """`y`, if the value is `dividend / y * y`."""
    if value.operator == "*":
        for quotient, divisor in (value.operands, value.operands[::-1]):
            if (
                isinstance(quotient, Operation)
                and quotient.operator == "/"
                and quotient.operands == (dividend, divisor)
            ):
                return divisor
    return None
