"""Types a call of a built-in function or of a resource's method, by the signatures in `ir/intrinsics.py`."""

from functools import cache
from typing import Final

from hlsl_linalg.ir import arithmetic, tree
from hlsl_linalg.ir.builtin import Builtin
from hlsl_linalg.ir.intrinsics import FUNCTIONS, METHODS
from hlsl_linalg.ir.tree import Constant, ErrorType
from hlsl_linalg.sema.context import Context, Site
from hlsl_linalg.sema.declarations import storage
from hlsl_linalg.sema.expressions.conversions import coerce, coerce_each, implicit_cost
from hlsl_linalg.sema.expressions.numeric import (
    common_element,
    common_shape,
    concrete,
    element_of,
    operand_element,
    type_of,
    with_element,
)
from hlsl_linalg.sema.lookup import builtins
from hlsl_linalg.sema.lookup.scopes import Argument, unqualified
from hlsl_linalg.spec import types
from hlsl_linalg.spec.calls.sharing import SharedResults
from hlsl_linalg.spec.types import NumericMatrix, Resource, Scalar, Type, Value, Vector, vector_of
from hlsl_linalg.syntax import nodes

Arguments = tuple[tree.Expression, ...]

_SEEN_BY_INTRINSICS: Final = {types.WIDE_HALF: types.FLOAT, types.SIZE: types.UINT}
_GENERIC: Final = ("T", "T3", "T4", "S")


@cache
def _overloads(signatures: str) -> list[tuple[str, list[str], int]]:
    """The result, the parameters and the number of those that must be given."""
    overloads = []
    for signature in signatures.split(" | "):
        result, _, text = signature[:-1].partition("(")
        required, _, optional = [part.split(", ") if part else [] for part in text.partition("; ")]
        overloads.append((result, required + optional, len(required)))
    return overloads


class _Call:
    """The types of one call, held against a built-in's signatures. Equal calls share one."""

    def __init__(
        self,
        builtin: Builtin,
        literal: int | float,
        owner: Resource | None,
        template_argument: Type | None,
        *arguments: Type,
    ) -> None:
        self.builtin = builtin
        self.literal = literal
        """The value of an integer function's first argument, if that is a constant."""
        self.owner = owner
        self.template_argument = template_argument
        self.arguments = arguments
        """What each converts to."""
        self.shape: Type = types.INT
        self.element = types.INT
        self.outputs: tuple[int, ...] = ()
        self.result = self._resolve()
        """None if the arguments do not suit."""

    def _resolve(self) -> Type | None:
        for result, declared, required in _overloads(self.builtin.signatures):
            parameters = self._parameters(declared)
            if required <= len(self.arguments) <= len(parameters) or declared == ["..."]:
                return self._apply(result, parameters[: len(self.arguments)])
        return None

    def _parameters(self, declared: list[str]) -> list[str]:
        owner, count = self.owner, len(self.arguments)
        if declared == ["..."]:
            return ["any"] * count
        if owner is None:
            is_on_resource = self.builtin.is_barrier and count == 2 and isinstance(self.arguments[0], Resource)
            return ["any", *declared[1:]] if is_on_resource else declared
        if declared == ["dimensions"]:
            sizes = ["out uint"] * ((owner.rank - owner.is_cube) + owner.is_multisampled)
            return ["uint", *sizes, "out uint"] if owner.has_levels and count > len(sizes) else sizes
        skipped = {"sample": not owner.is_multisampled, "offset": owner.is_cube or owner.is_writable}
        skipped["offset"] |= owner.kind == "Buffer"
        return [parameter for parameter in declared if not skipped.get(parameter)]

    def _apply(self, result: str, parameters: list[str]) -> Type | None:
        if result == "product":
            return self._product()
        if not self._deduce(parameters, result):
            return None
        converted = list(self.arguments)
        for index, parameter in enumerate(parameters):
            argument = converted[index]
            if parameter.startswith("out "):
                self.outputs += (index,)
            elif parameter not in ("any", "ref T"):
                type = self._type(parameter, argument)
                if type is None or (implicit_cost(argument, type) is None and element_of(argument)):
                    return None
                converted[index] = type
        self.arguments = tuple(converted)
        return self._type(result, types.UINT)

    def _deduce(self, parameters: list[str], result: str) -> bool:
        """Find the shape and the element of `T`."""
        pairs = list(zip(parameters, self.arguments, strict=True))
        if parameters[:1] == ["ref T"]:
            pairs = [("T", pairs[0][1])]
        shapes = [type for parameter, type in pairs if parameter == "T" or _is_shaped(parameter)]
        given = [type for parameter, type in pairs if parameter in _GENERIC]
        if given and isinstance(given[0], Resource) and self.builtin.name == "select":
            self.shape = given[0]
            return True
        elements = [operand_element(type) for type in given + shapes]
        if None in elements:
            return False
        for index, shape in enumerate(shapes):
            self.shape = common_shape(self.shape, shape) if index else shape
        for index, element in enumerate(elements[: len(given)]):
            assert element is not None
            element = _SEEN_BY_INTRINSICS.get(element, element)
            self.element = common_element(self.element, element) if index else element
        self.element = self._narrow(self.element, result)
        return self.builtin.accepts is None or self.builtin.accepts(with_element(self.shape, self.element))

    def _narrow(self, element: Scalar, result: str) -> Scalar:
        allowed = self.builtin.elements
        if "float" in allowed and (not element.is_float or (element is types.DOUBLE and "double" not in allowed)):
            return types.FLOAT
        if allowed == "integer" and (element.is_float or element is types.BOOL):
            return types.INT
        if allowed == "numeric" and element is types.BOOL:
            return types.FLOAT
        # A literal's type carries through arithmetic, but not to where its width would show.
        if not element.literal or (result == "T" and self.builtin.by_component and allowed != "integer"):
            return element
        fitting = [type for type in (types.INT, types.UINT, types.INT64) if type.least <= self.literal <= type.greatest]
        return types.FLOAT if element.is_float else fitting[0]

    def _type(self, name: str, given: Type) -> Type | None:
        if name == "T":
            return self.shape if isinstance(self.shape, Resource) else with_element(self.shape, self.element)
        if name in _GENERIC:
            return self.element if name == "S" else vector_of(self.element, int(name[1]))
        if name.endswith("<>"):
            element = builtins.type_named(name[:-2])
            assert isinstance(element, Scalar)
            return given if isinstance(self.shape, Resource) else with_element(self.shape, element)
        if name == "transposed":
            shape = self.shape
            return _shape(self.element, shape.columns, shape.rows) if isinstance(shape, NumericMatrix) else None
        return builtins.type_named(name) if self.owner is None else self._method_type(self.owner, name, given)

    def _method_type(self, owner: Resource, name: str, given: Type) -> Type | None:
        element = owner.element
        if name == "A":
            return self.template_argument or concrete(given)
        if name in ("E", "E4"):
            return element if name == "E" or element is None else vector_of(element_of(element) or types.FLOAT, 4)
        if name in ("integer32", "integer64"):
            is_signed = (element_of(given) or types.INT).is_signed
            return builtins.type_named(f"{'' if is_signed else 'u'}int{name[-2:]}_t")
        if name.endswith("NodeOutputRecords"):
            return element and types.resource_of(name, element)
        scalar, count = {
            "texel": (types.INT, owner.rank + owner.has_levels),
            "sample": (types.INT, 1),
            "offset": (types.INT, owner.rank - owner.is_array),
            "location": (types.FLOAT, owner.rank),
        }.get(name, (None, 0))
        if scalar is not None:
            return vector_of(scalar, count) if count > 1 else scalar
        return builtins.HIT_OBJECT if name == "HitObject" else builtins.type_named(name)

    def _product(self) -> Type | None:
        left, right = self.arguments
        elements = operand_element(left), operand_element(right)
        if elements[0] is None or elements[1] is None:
            return None
        common = common_element(*[_SEEN_BY_INTRINSICS.get(each, each) for each in elements if each])
        element = self._narrow(common, "product")
        result = with_element(common_shape(left, right), element)
        left, right = with_element(left, element), with_element(right, element)
        if isinstance(left, (Vector, NumericMatrix)) and isinstance(right, (Vector, NumericMatrix)):
            rows, inner = (left.rows, left.columns) if isinstance(left, NumericMatrix) else (0, left.length)
            depth, columns = (right.rows, right.columns) if isinstance(right, NumericMatrix) else (right.length, 0)
            inner = min(inner, depth)
            left, right = _shape(element, rows, inner), _shape(element, inner, columns)
            result = _shape(element, rows, columns)
        self.arguments = left, right
        return result


_CALLS: Final = SharedResults(_Call)


def _resolve(
    builtin: Builtin, arguments: Arguments, owner: Resource | None = None, template_argument: Type | None = None
) -> _Call:
    literal: int | float = 0
    if builtin.elements == "integer" and arguments and isinstance(arguments[0], Constant):
        literal = arguments[0].value
    return _CALLS[builtin, literal, owner, template_argument, *map(type_of, arguments)]


def _is_shaped(parameter: str) -> bool:
    return parameter.endswith("<>") and not parameter.startswith("out ")


def _shape(element: Scalar, rows: int, columns: int) -> Type:
    """A size of 0 stands for an axis that is not there."""
    if rows and columns:
        return types.numeric_matrix_of(element, rows, columns)
    return vector_of(element, rows or columns) if rows or columns else element


def fits(name: str, arguments: Arguments) -> bool:
    """Whether a built-in function certainly takes these arguments."""
    builtin = FUNCTIONS[name]
    is_exact = "..." not in builtin.signatures and all([element_of(argument.type) for argument in arguments])
    return is_exact and _resolve(builtin, arguments).result is not None


def call_intrinsic(context: Context, builtin: Builtin, arguments: Arguments, node: nodes.Node) -> tree.Expression:
    name = builtin.name
    for argument in arguments:
        if argument.type.holds_matrix:
            help = "use `Multiply`" if name == "mul" else "apply it to each element, with `Get` and `Set`"
            help = "use `Cast` with `Transpose` set" if name == "transpose" else help
            failure = context.fail("matrix-operator", f"`{name}` does not work on `{argument.type.name}`", node, help)
            return context.opaque(node, failure, arguments)
    return _build(context, _resolve(builtin, arguments), arguments, None, node)


def call_method(site: Site, owner: Resource, receiver: tree.Expression | None) -> tree.Expression:
    """There is no `receiver` in a call such as `HitObject::MakeNop()`."""
    context, arguments, node = site.context, site.arguments, site.node
    template_arguments = site.template_arguments
    written = [unqualified(each) for each in template_arguments if isinstance(each, Type)] if template_arguments else []
    if any([type.holds_matrix for type in (*written, *map(type_of, arguments))]):
        help = "use the Matrix's own `Load` and `Store`, which take the buffer"
        return context.opaque(node, storage.refuse_storage(context, "in a buffer", node, help), arguments)
    builtin = METHODS.get((owner.family, site.word))
    if builtin is None:
        failure = context.doubt(f"`{owner.kind}` has no method `{site.word}` that we know", node)
        return context.opaque(node, failure, arguments)
    if builtin.memory in ("write", "atomic", "counter") and owner.family != "other" and not owner.is_writable:
        message = f"`{owner.kind}` is read-only, and has no `{site.word}`"
        return context.opaque(node, context.mistake("unknown-name", message, site.name), arguments)
    call = _resolve(builtin, arguments, owner, written[0] if written else None)
    built = _build(context, call, arguments, receiver, node)
    if isinstance(built, tree.Intrinsic) and owner.family == "raw":
        if written and isinstance(site.name, nodes.NamePart) and site.name.arguments:
            built.row_major = storage.is_row_major(context, site.name.arguments[0], written[0])
        elif builtin.memory == "write":
            built.row_major = _is_row_major(context, arguments[1])
    return built


def load_from_plane(
    context: Context,
    texture: tree.Expression,
    owner: Resource,
    plane: tree.Expression,
    at: tree.Expression,
    node: nodes.Node,
) -> tree.Expression:
    """`texture.mips[plane][at]` and `texture.sample[plane][at]` are other spellings of `Load`."""
    parts: Arguments = coerce(at, vector_of(types.INT, owner.rank)), coerce(plane, types.INT)
    if owner.has_levels:
        parts = (tree.Construct(at.start, at.end, vector_of(types.INT, owner.rank + 1), parts),)
    elif owner.is_writable:
        # It may be assigned, which a call cannot.
        return context.opaque(node, owner.element or types.VOID, (texture, *parts))
    return _build(context, _resolve(METHODS["typed", "Load"], parts, owner), parts, texture, node)


def _is_row_major(context: Context, value: tree.Expression) -> bool:
    """To DXC the order is a part of a matrix's type, which a deduced `Store` takes from its value."""
    while isinstance(value, (tree.Binary, tree.Index)):
        value = value.left if isinstance(value, tree.Binary) else value.base
    if isinstance(value, tree.Member) and isinstance(value.base.type, types.Record):
        return value.base.type.fields[value.index].row_major
    if isinstance(value, tree.Read) and not isinstance(value.type, Resource):
        return value.variable.row_major
    return context.compilation.options.row_major


def _build(
    context: Context, call: _Call, given: Arguments, receiver: tree.Expression | None, node: nodes.Node
) -> tree.Expression:
    start, end = context.base + node.start, context.base + node.end
    builtin, type, arguments = call.builtin, call.result, coerce_each(given, call.arguments)
    if type is None:
        unknowns = [argument.type for argument in arguments if isinstance(argument.type, ErrorType)]
        type = unknowns[0] if unknowns else context.doubt(f"these arguments do not suit `{builtin.name}`", node)
        return tree.Opaque(start, end, type, arguments)
    if builtin.is_constant and isinstance(type, Scalar):
        values = [argument.value for argument in arguments if isinstance(argument, Constant)]
        # DXC does not evaluate an unsigned `min` or `max`. The interpreter folds those, and all other functions.
        if len(values) == len(arguments) and (len(values) == 1 or type.is_signed):
            value = builtin.evaluate(values, call.element)
            if value is not None:
                return Constant(start, end, type, arithmetic.convert(value, type))
    return tree.Intrinsic(start, end, type, builtin, receiver, arguments, call.outputs)


def call_slice(
    context: Context, sizes: tuple[Argument, ...], arguments: Arguments, node: nodes.Node
) -> tree.Expression:
    """`hlsl::slice<length>(v)` or `hlsl::slice<first, length>(v)`."""
    first, length = [0, 0, *[size.value for size in sizes if isinstance(size, Value)][:2]][-2:]
    whole = arguments[0].type if len(arguments) == 1 else None
    if not isinstance(whole, Vector) or not 0 <= first < first + length <= whole.length:
        return context.opaque(node, context.doubt("these arguments do not suit `slice`", node), arguments)
    type, lanes = vector_of(whole.element, length), tuple(range(first, first + length))
    return tree.Swizzle(context.base + node.start, context.base + node.end, type, arguments[0], lanes)
