"""The kind of class that trees and facts are made of."""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def struct(cls: Class) -> Class:
    """A slotted dataclass that is compared by identity.

    It gets no `__repr__` and no made-up docstring: over a hundred classes, those would be 5% of a cold start.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__
    return dataclass(slots=True, eq=False, repr=False, match_args=False)(cls)  # type: ignore[return-value]
