"""What every constraint can do: test itself, say why it failed, and print itself."""

from abc import abstractmethod
from typing import Final, Literal

from hlsl_linalg.spec.calls.binding import Binding
from hlsl_linalg.spec.resolution import Miss
from hlsl_linalg.spec.terms import Model

Source = Literal["spec", "header", "validator"]
"""The proposal's declarations, DXC's header, or the rules for valid DXIL (whether or not a compiler checks them)."""

ENABLE_16BIT: Final = "compile with `-enable-16bit-types`"


class Constraint(Model):
    imposed_by: tuple[Source, ...] = ("spec", "header")

    @abstractmethod
    def holds(self, binding: Binding) -> bool: ...

    @abstractmethod
    def explain(self, binding: Binding) -> Miss: ...

    @abstractmethod
    def condition(self) -> str:
        """As a C++ expression, to be joined to others by `&&`."""

    @abstractmethod
    def describe(self) -> str:
        """As a clause of the reference."""

    def still_lowers(self) -> bool:
        """Whether the compiler emits a call that breaks it."""
        return False

    def implies(self, other: "Constraint") -> bool:
        """Whether the other is weaker, so that documentation can leave it out."""
        return False


def any_of(conditions: list[str]) -> str:
    return f"({' || '.join(conditions)})" if len(conditions) > 1 else conditions[0]
