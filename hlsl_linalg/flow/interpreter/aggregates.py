"""Vectors, arrays and structs: tuples where their parts can matter, and one leaf where they are bulk data.

A number in the place of a vector fills it.
"""

from typing import Final

from hlsl_linalg.flow.graph.builder import TermBuilder
from hlsl_linalg.flow.graph.terms import Origin, PathCondition, ScalarValue, Term, Value, leaves_of
from hlsl_linalg.flow.interpreter.shapes import (
    MOST_PARTS,
    is_followed,
    is_only_floats,
    part_count,
    part_type,
    part_types,
    scalar_of,
)
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.spec.types import (
    BOOL,
    UINT,
    Array,
    Enumeration,
    Matrix,
    NumericMatrix,
    Record,
    Scalar,
    Type,
    Vector,
)

_LONGEST_TABLE: Final = 1024
"""Of any array or vector that is filled with constants one by one."""


class Aggregates:
    def __init__(self, builder: TermBuilder) -> None:
        self.builder = builder

    def whole(self, value: Value) -> ScalarValue:
        return self.builder.derived("whole", leaves_of(value)) if isinstance(value, tuple) else value

    def part(self, value: Value, shape: Type, index: int) -> Value:
        if isinstance(value, tuple):
            return value[index] if 0 <= index < len(value) else self.builder.untracked(UINT)
        if not isinstance(value, Term) or value is self.builder.undefined or type(shape) is Scalar:
            return value
        if type(shape) is Vector and 0 <= index < shape.length <= 4:
            label, scalar = "." + "xyzw"[index], shape.element
        elif isinstance(shape, Record):
            label, scalar = "." + shape.fields[index].name, scalar_of(shape.fields[index].type)
        else:
            return self.builder.unknown("[]", "[]", (value, index), scalar_of(part_type(shape, index)), is_free=False)
        return self.builder.unknown(label, label, (value,), scalar, is_free=False)

    def parts(self, value: Value, type: Type) -> tuple[Value, ...]:
        if isinstance(value, tuple):
            return value
        return tuple([self.part(value, type, index) for index in range(part_count(type))])

    def swizzle(self, value: Value, shape: Type, lanes: tuple[int, ...]) -> Value:
        parts = []
        for lane in lanes:
            if type(shape) is NumericMatrix:
                row, column = divmod(lane, shape.columns)
                parts.append(self.part(self.part(value, shape, row), part_type(shape, 0), column))
            else:
                parts.append(self.part(value, shape, lane))
        return tuple(parts) if len(parts) > 1 else parts[0]

    def element(self, value: Value, type: Type, index: ScalarValue) -> Value:
        if not isinstance(index, Term):
            return self.part(value, type, int(index))
        if isinstance(value, tuple) or (isinstance(value, Term) and isinstance(type, Vector) and type.length <= 4):
            return self._pick(index, self.parts(value, type), part_type(type, 0))
        if isinstance(type, Scalar) or not isinstance(value, Term):
            return value
        return self.builder.unknown("[]", "[]", (value, index), scalar_of(part_type(type, 0)), is_free=False)

    def _pick(self, index: Term, items: tuple[Value, ...], type: Type) -> Value:
        leaves = tuple([item for item in items if not isinstance(item, tuple)])
        if len(leaves) == len(items):
            return self.builder.pick(index, leaves, scalar_of(type))
        return tuple(
            [
                self._pick(index, tuple([self.part(item, type, at) for item in items]), part_type(type, at))
                for at in range(part_count(type))
            ]
        )

    def with_element(self, value: Value, type: Type, index: ScalarValue, new: Value) -> Value:
        if isinstance(type, Scalar):
            return new
        longest = _LONGEST_TABLE if not isinstance(new, Term) else MOST_PARTS if isinstance(type, Array) else 0
        is_table = isinstance(value, tuple) or 0 < part_count(type) <= longest
        is_kept = is_followed(type) or (is_table and not isinstance(index, Term))
        if not is_kept or (isinstance(index, Term) and is_only_floats(type)):
            return self.builder.derived("with", (self.whole(value), index, self.whole(new)))
        parts = list(self.parts(value, type))
        if isinstance(index, Term):
            for at, old in enumerate(parts):
                is_here = self.builder.binary("==", index, at, index.type)
                parts[at] = self.choice(is_here, new, old, part_type(type, at), None)
        elif 0 <= index < len(parts):
            parts[int(index)] = self._fit_field(new, type, int(index))
        return tuple(parts)

    def _assemble(self, parts: list[Value], type: Type) -> Value:
        if isinstance(type, Record):
            return tuple([self._fit_field(part, type, at) for at, part in enumerate(parts)])
        return tuple(parts)

    def _fit_field(self, value: Value, type: Type, index: int) -> Value:
        """Cut a value to the width of its bit-field."""
        if not isinstance(type, Record) or not type.fields[index].bit_width or isinstance(value, tuple):
            return value
        scalar = scalar_of(type.fields[index].type)
        spare = scalar.bits - type.fields[index].bit_width
        return self.builder.binary(">>", self.builder.binary("<<", value, spare, scalar), spare, scalar)

    def choice(
        self, condition: ScalarValue, if_true: Value, if_false: Value, type: Type, branch: PathCondition | None
    ) -> Value:
        if if_true is if_false:
            return if_true
        if not isinstance(if_true, tuple) and not isinstance(if_false, tuple):
            return self.builder.choice(condition, if_true, if_false, scalar_of(type), branch)
        if not part_count(type):
            return self.builder.choice(condition, self.whole(if_true), self.whole(if_false), UINT, branch)
        parts = []
        for at in range(part_count(type)):
            one, other = self.part(if_true, type, at), self.part(if_false, type, at)
            parts.append(self.choice(condition, one, other, part_type(type, at), branch))
        return tuple(parts)

    def binary(self, operator: str, left: Value, right: Value, shape: Type) -> Value:
        if type(shape) is Scalar and not isinstance(left, tuple) and not isinstance(right, tuple):
            return self.builder.binary(operator, left, right, shape)
        count = part_count(shape)
        if not count or (isinstance(left, (int, float)) and isinstance(right, (int, float))):
            return self.builder.binary(operator, self.whole(left), self.whole(right), scalar_of(shape))
        if not self.is_worth_splitting((left, right), shape):
            return self.builder.derived(operator, (self.whole(left), self.whole(right)))
        inner, results = part_type(shape, 0), []
        for at in range(count):
            results.append(self.binary(operator, self.part(left, shape, at), self.part(right, shape, at), inner))
        return tuple(results)

    def is_worth_splitting(self, values: tuple[Value, ...], type: Type) -> bool:
        has_parts = isinstance(values[0], tuple) or isinstance(values[-1], tuple)
        if is_followed(type):
            return has_parts or not is_only_floats(type)
        return (
            has_parts
            and leaf_count(type) <= MOST_PARTS
            and not any(isinstance(each, Term) for each in leaves_of(values))
        )

    def unary(self, operator: str, value: Value, type: Type) -> Value:
        if not part_count(type):
            return self.builder.unary(operator, self.whole(value), scalar_of(type))
        if not self.is_worth_splitting((value,), type):
            return self.builder.derived(operator, (self.whole(value),))
        return tuple([self.unary(operator, part, part_type(type, 0)) for part in self.parts(value, type)])

    def filled(self, value: ScalarValue, source: Scalar, shape: Type) -> Value:
        if type(shape) is Scalar or isinstance(shape, Enumeration):
            return self.builder.cast(value, source, scalar_of(shape))
        if not is_followed(shape):
            if isinstance(shape, (Vector, NumericMatrix)) and not isinstance(value, Term):
                return self.builder.cast(value, source, shape.element)
            return self.builder.derived("filled", (value,))
        if isinstance(shape, Record):
            return self._assemble([self.filled(value, source, field.type) for field in shape.fields], shape)
        return (self.filled(value, source, part_type(shape, 0)),) * part_count(shape)

    def blank(self, variable: Variable, type: Type, is_zeroed: bool) -> Value:
        """What a variable holds before it is assigned."""
        if isinstance(type, Matrix):
            self.builder.has_blanks = True
            return Origin(unassigned=variable)
        if not type.holds_matrix or not is_followed(type):
            return self.filled(0, BOOL, type) if is_zeroed else self.builder.undefined
        if isinstance(type, Array):
            return (self.blank(variable, type.element, is_zeroed),) * type.length
        return tuple([self.blank(variable, each, is_zeroed) for each in part_types(type)])

    def convert(self, value: Value, source: Type, target: Type) -> Value:
        if source is target:
            return value
        if isinstance(source, Scalar) and isinstance(target, Scalar) and not isinstance(value, tuple):
            return self.builder.cast(value, source, target)
        if isinstance(value, (int, float)) or (isinstance(value, Term) and isinstance(source, (Scalar, Enumeration))):
            return self.filled(value, scalar_of(source), target)
        if isinstance(source, Record) and isinstance(target, Record) and _derives(source, target):
            return self.parts(value, source)[: len(target.fields)]
        if not part_count(source):
            return value
        if leaf_count(source) == 1:
            leaf, scalar = self.flatten([value], [source], 1)[0]
            return self.filled(leaf, scalar, target)
        return self.construct([value], [source], target)

    def construct(self, values: list[Value], sources: list[Type], target: Type) -> Value:
        count = part_count(target)
        if count == len(values) and sources == part_types(target):
            return self._assemble(values, target)
        may_be_bulk = count and (not is_followed(target) or (len(values) == 1 and is_only_floats(target)))
        if may_be_bulk and any([part_count(sources[at]) for at, each in enumerate(values) if type(each) is not tuple]):
            return self.builder.derived(target, leaves_of(tuple(values)))
        pending = self.flatten(values, sources, leaf_count(target))
        pending.reverse()
        return self._build(pending, target)

    def flatten(self, values: list[Value], types: list[Type], most: int) -> list[tuple[ScalarValue, Scalar]]:
        found: list[tuple[ScalarValue, Scalar]] = []
        for at, value in enumerate(values):
            self._add_leaves(value, types[at], found, most)
        return found

    def _add_leaves(self, value: Value, shape: Type, found: list[tuple[ScalarValue, Scalar]], most: int) -> None:
        count = part_count(shape)
        if not count:
            found.append((self.whole(value), scalar_of(shape)))
            return
        for at in range(count):
            if len(found) >= most:
                return
            if type(shape) is Vector:
                found.append((self.whole(self.part(value, shape, at)), shape.element))
            else:
                self._add_leaves(self.part(value, shape, at), part_type(shape, at), found, most)

    def _build(self, pending: list[tuple[ScalarValue, Scalar]], type: Type) -> Value:
        if part_count(type):
            return self._assemble([self._build(pending, each) for each in part_types(type)], type)
        if not pending:
            return self.builder.opaque(scalar_of(type), None)
        leaf, source = pending.pop()
        return self.builder.cast(leaf, source, scalar_of(type)) if isinstance(type, (Scalar, Enumeration)) else leaf


def _derives(source: Record, target: Record) -> bool:
    """Whether `source` starts with the fields of `target`."""
    return part_types(source)[: len(target.fields)] == part_types(target)
