"""Shorthand in which the revisions are written."""

from typing import Any, Final

from hlsl_linalg.spec.constraints.base import Source
from hlsl_linalg.spec.model import DxilOperation, Lowering, Operation, Parameter, Revision, TemplateParameter
from hlsl_linalg.spec.resolution import Role
from hlsl_linalg.spec.terms import Apply, Term, apply

SPEC: Final[tuple[Source, ...]] = ("spec",)
HEADER: Final[tuple[Source, ...]] = ("header",)
VALIDATOR: Final[tuple[Source, ...]] = ("validator",)

operation = Operation.model_construct


def of_kind(kind: str, *names: str, **fields: Any) -> tuple[TemplateParameter, ...]:
    return tuple(TemplateParameter.model_construct(name=name, kind=kind, **fields) for name in names)


def typenames(*names: str) -> tuple[TemplateParameter, ...]:
    return of_kind("typename", *names)


def components(*names: str) -> tuple[TemplateParameter, ...]:
    return of_kind("ComponentEnum", *names)


def sizes(*names: str) -> tuple[TemplateParameter, ...]:
    return of_kind("SIZE_TYPE", *names)


def align(default: Term) -> tuple[TemplateParameter, ...]:
    return of_kind("uint", "Align", default=default, role="align")


def parameter(name: str, type: Term, role: Role, noun: str, **fields: Any) -> Parameter:
    return Parameter.model_construct(name=name, type=type, role=role, noun=noun, **fields)


def matrix(component: str, rows: Term, columns: Term, use: str, scope: str) -> Apply:
    return apply("Matrix", component, rows, columns, use, scope)


def vector(element: Term, length: Term) -> Apply:
    return apply("vector", element, length)


def component_of(element: str) -> Apply:
    return apply("__detail::TypeTraits", element, member="CompType")


def is_signed(element: str) -> Apply:
    return apply("hlsl::is_signed", element, member="value")


def lowers_to(dxil_operation: str, **operands: Term) -> Lowering:
    return Lowering.model_construct(operation=dxil_operation, operands=operands)


def dxil(index: int, name: str, overloads: str, operands: dict[str, Any], **fields: Any) -> dict[str, DxilOperation]:
    fields = {"builtin": name, "overloads": tuple(overloads.split()), "operands": operands} | fields
    return {name: DxilOperation.model_construct(name=name, index=index, **fields)}


class Draft:
    """A revision in the making: its neighbour, and the differences so far."""

    def __init__(self, neighbour: Revision) -> None:
        self._neighbour = neighbour
        self.operations = {operation.key: operation for operation in neighbour.operations}
        self._dxil = dict(neighbour.dxil_operations)

    def change(self, *keys: str, **fields: Any) -> None:
        for key in keys:
            self.operations[key] = self.operations[key].model_copy(update=fields)

    def change_access(self, *keys: str, **fields: Any) -> None:
        for key in keys:
            access = self.operations[key].access
            assert access is not None
            self.change(key, access=access.model_copy(update=fields))

    def send(self, key: str, **operands: Term) -> None:
        lowering = self.operations[key].lowering
        assert lowering is not None
        self.change(key, lowering=lowers_to(lowering.operation, **lowering.operands | operands))

    def constrain(self, *keys: str, without: type | tuple[type, ...] = (), adding: tuple[Any, ...] = ()) -> None:
        for key in keys:
            kept = (c for c in self.operations[key].constraints if not isinstance(c, without))
            self.change(key, constraints=(*kept, *adding))

    def without_template_parameters(self, key: str, *names: str) -> None:
        kept = (p for p in self.operations[key].template_parameters if p.name not in names)
        self.change(key, template_parameters=tuple(kept))

    def order_operands(self, name: str, order: str, **added: Any) -> None:
        """Give a DXIL operation the operands named in `order`."""
        kinds = self._dxil[name].operands | added
        self._dxil[name] = self._dxil[name].model_copy(update={"operands": {key: kinds[key] for key in order.split()}})

    def finish(self, **fields: Any) -> Revision:
        fields |= {"operations": tuple(self.operations.values()), "dxil_operations": self._dxil}
        return self._neighbour.model_copy(update=fields)
