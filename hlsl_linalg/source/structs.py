"""The kinds of class that trees, facts and diagnostics are made of.

They are written like dataclasses, and `dataclasses.replace` and `fields` work on them. But `dataclass` compiles its
methods on import, which for a hundred classes is a tenth of a cold `check`; here that waits until a class is used.
"""

from dataclasses import MISSING, Field, field, make_dataclass
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def struct(cls: Class) -> Class:
    """A slotted class with a constructor, which is compared by identity."""
    namespace = {name: member for name, member in vars(cls).items() if name not in ("__dict__", "__weakref__")}
    inherited: dict[str, Any] = getattr(cls, "_defaults", {})
    defaults = inherited | {name: namespace.pop(name, MISSING) for name in cls.__annotations__}

    def first_init(self: object, *arguments: object, **named: object) -> None:
        made.__init__ = _constructor(defaults)
        made.__init__(self, *arguments, **named)

    namespace |= {"__qualname__": cls.__qualname__, "__init__": first_init, "_defaults": defaults}
    namespace |= {"__slots__": tuple(defaults)[len(inherited) :], "__dataclass_fields__": _Fields()}
    made: Any = type(cls)(cls.__name__, cls.__bases__, namespace)
    return made  # type: ignore[no-any-return]


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def value(cls: Class) -> Class:
    """A struct that is compared and hashed by its fields. The type checker sees to it that none is assigned."""
    made: Any = struct(cls)
    fields = attrgetter(*field_names(made))
    made.__eq__ = lambda self, other: type(other) is made and fields(self) == fields(other)
    made.__hash__ = lambda self: hash(fields(self))
    made.__repr__ = lambda self: f"{made.__name__}{fields(self)!r}"
    return made  # type: ignore[no-any-return]


def field_names(cls: type) -> tuple[str, ...]:
    return tuple(cls._defaults)  # type: ignore[attr-defined]


def _constructor(defaults: dict[str, Any]) -> Any:
    parameters, statements = ["self"], []
    for name, default in defaults.items():
        parameters.append(name if default is MISSING else f"{name}=_defaults['{name}']")
        fresh = f"{name}.default_factory() if {name} is _defaults['{name}'] else " if isinstance(default, Field) else ""
        statements.append(f"self.{name} = {fresh}{name}")
    scope = {"_defaults": defaults}
    exec(f"def __init__({', '.join(parameters)}): {'; '.join(statements) or 'pass'}", scope)
    return scope["__init__"]


class _Fields:
    """What the functions of `dataclasses` look for in a class."""

    def __get__(self, instance: object, owner: Any) -> Any:
        fields = field_names(owner)
        # Without a docstring, `dataclass` would make one up, at more cost than all the rest.
        twin: Any = make_dataclass(
            owner.__name__, fields, namespace={"__doc__": "A twin."}, init=False, repr=False, eq=False
        )
        owner.__dataclass_fields__ = twin.__dataclass_fields__
        return twin.__dataclass_fields__
