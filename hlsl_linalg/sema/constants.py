"""Folds what DXC accepts as an array length or an attribute's argument, though not as a template argument."""

from hlsl_linalg.sema import arithmetic, tree
from hlsl_linalg.sema.layout import leaf_count, leaves
from hlsl_linalg.sema.numeric import element_of
from hlsl_linalg.spec.types import Record

Components = list[int | float]


def fold(expression: tree.Expression) -> int | None:
    values = _components(expression)
    return values[0] if values and isinstance(values[0], int) else None


def _components(expression: tree.Expression) -> Components | None:
    if isinstance(expression, tree.Constant):
        return [expression.value]
    if isinstance(expression, tree.Read):
        variable = expression.variable
        return _components(variable.initializer) if variable.is_const and variable.initializer else None
    if isinstance(expression, tree.Convert):
        return _assemble((expression.operand,), expression)
    if isinstance(expression, tree.Construct):
        return _assemble(expression.parts, expression)
    if isinstance(expression, tree.Binary):
        return _combine(expression)
    if isinstance(expression, tree.Swizzle | tree.Member | tree.Index):
        return _select(expression)
    return None


def _assemble(parts: tuple[tree.Expression, ...], whole: tree.Expression) -> Components | None:
    values: Components = []
    for part in parts:
        more = _components(part)
        if more is None:
            return None
        values += more
    elements = [element for leaf in leaves(whole.type) if (element := element_of(leaf))]
    values *= len(elements) if len(values) == 1 else 1
    return [arithmetic.convert(value, element) for value, element in zip(values, elements, strict=False)]


def _combine(expression: tree.Binary) -> Components | None:
    left, right, element = _components(expression.left), _components(expression.right), element_of(expression.left.type)
    if left is None or right is None or element is None:
        return None
    results = [arithmetic.binary(expression.operator, a, b, element) for a, b in zip(left, right, strict=False)]
    return None if None in results else [result for result in results if result is not None]


def _select(expression: tree.Swizzle | tree.Member | tree.Index) -> Components | None:
    values, holder, count = _components(expression.base), expression.base.type, leaf_count(expression.type)
    if values is None:
        return None
    if isinstance(expression, tree.Swizzle):
        return [values[lane] for lane in expression.lanes if lane < len(values)]
    if isinstance(expression, tree.Member):
        assert isinstance(holder, Record)
        return values[sum(leaf_count(field.type) for field in holder.fields[: expression.index]) :][:count]
    index = fold(expression.index)
    return None if index is None else values[index * count :][:count]
