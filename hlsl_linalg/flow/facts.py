"""What the interpreter found out about one entry point."""

from dataclasses import dataclass, field

from hlsl_linalg.sema.tree import Call, Entry, LinalgCall
from hlsl_linalg.spec.resolution import Role


@dataclass(slots=True, eq=False)
class CallFacts:
    """One linalg call as reached through one chain of callers, over all iterations of the loops around it."""

    call: LinalgCall
    callers: tuple[Call, ...]
    """Outermost first."""
    constants: dict[Role, int | None]
    """The offset, stride, layout and align that it has, written or fixed; None where not one constant."""


@dataclass(slots=True, eq=False)
class EntryFacts:
    entry: Entry
    calls: list[CallFacts] = field(default_factory=list)
    """In program order. Calls on paths that constants rule out are absent."""
