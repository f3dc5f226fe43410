"""The interpreter's values: each scalar is a number, or a term that says how it is computed.

Terms form a graph whose leaves are ids, loop counters and unknowns. Branches show as `Select`, and loops as `LoopPhi`
and `ExitValue`, so one pass over the program is enough. The domains read this graph on demand.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Final, final

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import Expression, LinalgCall, Variable
from hlsl_linalg.spec.types import UINT, Scalar

# How uniform a value is. `BY_IDIOM` is wave-uniform provided that waves are consecutive runs of thread indices.
GROUP: Final = 0
WAVE: Final = 1
BY_IDIOM: Final = 2
THREAD: Final = 3

# What a term is made of.
HAS_POSITION: Final = 1
"""The thread's place in its group, or the wave size."""
HAS_THREAD_INDEX: Final = 2
HAS_LANE: Final = 4
"""Something that may differ from lane to lane."""
HAS_GROUP_ID: Final = 8
HAS_COUNTER: Final = 16
HAS_SYMBOL: Final = 32
HAS_PHI: Final = 64
"""A value that a loop carries, which may hide any of the others."""
HAS_UNTRACKED: Final = 128
"""A value that is settled but was not computed, so a branch on it is not free to go either way."""
HAS_OPAQUE: Final = 256
"""Code that could not be typed."""
HAS_VOLATILE: Final = 512
"""An unknown that may differ from one execution to the next."""


class Term:
    __slots__ = ("flags", "loop", "site", "type")

    def __init__(self, type: Scalar, flags: int, loop: Loop | None, inputs: tuple[ScalarValue, ...]) -> None:
        for each in inputs:
            if isinstance(each, Term):
                flags |= each.flags
                other = each.loop
                if other is not None and (loop is None or other.depth > loop.depth):
                    loop = other
        self.type = type
        self.flags: int = flags
        self.loop: Loop | None = loop
        """The innermost loop from one of whose iterations to the next it may change."""
        self.site: Expression | None = None
        """The first expression that gave it."""

    def inputs(self) -> tuple[ScalarValue, ...]:
        return ()


ScalarValue = int | float | Term
Value = ScalarValue | tuple["Value", ...]
"""A vector, array or struct is a tuple of its parts, or one term that stands for all of them."""


@final
class Operation(Term):
    """An operator, a `cast` or a built-in function. Conditions use only `<`, `==`, `!` and `&&`."""

    __slots__ = ("operand_type", "operands", "operator")

    def __init__(self, operator: str, operands: tuple[ScalarValue, ...], operand_type: Scalar, type: Scalar) -> None:
        # Most terms are of this kind, so it spares itself the call of `Term.__init__`.
        flags, loop = 0, None
        for each in operands:
            if isinstance(each, Term):
                flags |= each.flags
                other = each.loop
                if other is not None and (loop is None or other.depth > loop.depth):
                    loop = other
        self.type, self.flags, self.loop = type, flags, loop
        self.site = None
        self.operator = operator
        self.operands = operands
        self.operand_type = operand_type

    def inputs(self) -> tuple[ScalarValue, ...]:
        return self.operands


@final
class Select(Term):
    """What two paths bring to the point where they meet."""

    __slots__ = ("branch", "condition", "if_false", "if_true")

    def __init__(
        self, condition: Term, if_true: ScalarValue, if_false: ScalarValue, type: Scalar, branch: PathCondition | None
    ) -> None:
        Term.__init__(self, type, 0, None, (condition, if_true, if_false))
        self.condition = condition
        self.if_true = if_true
        self.if_false = if_false
        self.branch = branch
        """The last step of the path that brings `if_true`; None where an array's index chooses."""

    def inputs(self) -> tuple[ScalarValue, ...]:
        return self.condition, self.if_true, self.if_false


class IndexedSelect(Term):
    """An element of a local array, at an index that is not constant."""

    __slots__ = ("index", "items")

    def __init__(self, index: Term, items: tuple[ScalarValue, ...], type: Scalar) -> None:
        Term.__init__(self, type, 0, None, (index, *items))
        self.index = index
        self.items = items

    def inputs(self) -> tuple[ScalarValue, ...]:
        return self.index, *self.items


class Id(Term):
    """A system value, which takes each value from `low` to `high` somewhere in a dispatch."""

    __slots__ = ("definition", "high", "level", "low", "name")

    def __init__(
        self, name: str, flags: int, level: int, low: int, high: int, definition: ScalarValue | None = None
    ) -> None:
        Term.__init__(self, UINT, flags, None, () if definition is None else (definition,))
        self.name = name
        self.level = level
        self.low = low
        self.high = high
        self.definition = definition
        """In terms of other ids."""


class Symbol(Term):
    """A run-time value. Equal operands give equal values, unless it `is_volatile`."""

    __slots__ = (
        "changes_in",
        "high",
        "is_free",
        "is_volatile",
        "key",
        "label",
        "lane_value",
        "level",
        "operands",
        "original",
        "own_loop",
        "reduced",
        "when",
        "written",
    )

    def __init__(
        self, key: object, label: str, operands: tuple[ScalarValue, ...], type: Scalar, loop: Loop | None
    ) -> None:
        Term.__init__(self, type, 0, loop, operands)
        self.key = key
        """What it is a function of its operands by."""
        self.label = label
        """A name, `.member`, `[]` or `function()`; empty if it has no spelling."""
        self.operands = operands
        self.own_loop = loop
        self.level = GROUP
        """How uniform it is at best."""
        self.is_volatile = False
        """It may differ between iterations, and between the threads that `level` tells apart."""
        self.changes_in = loop
        """The innermost loop in whose iterations it may differ for equal operands, if it is volatile."""
        self.is_free = True
        """False if it follows from its operands by arithmetic that is not tracked."""
        self.high: int | None = None
        self.lane_value: ScalarValue | None = None
        """It is the value of this in one of the wave's lanes."""
        self.reduced = 0
        """How many of its operands, from the first, are gathered from the whole wave."""
        self.original: Symbol | None = None
        """What it is an instance of, for other operands or for the iterations and thread `when`."""
        self.when: tuple[ScalarValue, ...] = ()
        self.written: tuple[PathCondition, ScalarValue] | None = None
        """Of a read of groupshared memory: the path and the value of the last write, if that was to the same place."""

    @property
    def intrinsic(self) -> str:
        """The name of the built-in function whose result it is, if it is one."""
        return self.site.name if isinstance(self.site, tree.Intrinsic) else ""

    def inputs(self) -> tuple[ScalarValue, ...]:
        return self.operands


class Origin(Term):
    """A matrix, known by the call that made it or the variable that lacks one."""

    __slots__ = ("call", "layout", "unassigned")

    def __init__(self, call: LinalgCall | None = None, unassigned: Variable | None = None) -> None:
        Term.__init__(self, UINT, 0, None, ())
        self.call = call
        self.unassigned = unassigned
        self.layout: ScalarValue | None = None
        """Of a `Load`."""


@final
class Counter(Term):
    """How many iterations of a loop have gone before."""

    __slots__ = ("owner",)

    def __init__(self, owner: Loop) -> None:
        Term.__init__(self, UINT, HAS_COUNTER, owner, ())
        self.owner = owner


@final
class LoopPhi(Term):
    """The value of a variable, or of a part of one, as an iteration starts."""

    __slots__ = ("closed_form", "initial", "next", "owner", "variable")

    def __init__(self, owner: Loop, variable: Variable, initial: ScalarValue, type: Scalar) -> None:
        Term.__init__(self, type, HAS_PHI, owner, ())
        self.owner = owner
        self.variable = variable
        self.initial = initial
        self.next: ScalarValue = self
        self.closed_form: ScalarValue | None = None
        """Of a loop's induction variable: the same value in terms of the counter, which the body reads instead."""

    def inputs(self) -> tuple[ScalarValue, ...]:
        return self.initial, self.next


@final
class ExitValue(Term):
    """What `value` is in the iteration that leaves a loop."""

    __slots__ = ("owner", "value")

    def __init__(self, owner: Loop, value: Term) -> None:
        Term.__init__(self, value.type, value.flags | HAS_PHI, owner.parent, ())
        self.owner = owner
        self.value = value

    def inputs(self) -> tuple[ScalarValue, ...]:
        return self.value, self.owner.again


class Loop:
    """A loop, as reached through one chain of callers."""

    __slots__ = ("again", "back", "carried", "counter", "depth", "induction", "nest", "node", "parent")

    def __init__(self, node: tree.Loop, parent: Loop | None) -> None:
        self.node = node
        self.parent = parent
        self.depth: int = 1 if parent is None else parent.depth + 1
        self.nest: tuple[Loop, ...] = (*loops_around(parent), self)
        self.counter: Counter = Counter(self)
        self.again: ScalarValue = 0
        """Whether another iteration follows this one. The last may get no further than the loop's test."""
        self.back: PathCondition | None = None
        """The path that jumps back."""
        self.carried: list[LoopPhi] = []
        self.induction: LoopPhi | None = None
        """The variable to which its step adds a constant, if nothing else in it assigns that."""


class PathCondition:
    """The conditions under which a point is reached, as a list that shares its start with earlier points."""

    __slots__ = ("condition", "depth", "enters_loop", "loop", "parent", "site", "site_holds", "sources")

    def __init__(
        self, parent: PathCondition | None, condition: ScalarValue, site: Expression | None, site_holds: bool
    ) -> None:
        self.parent = parent
        self.condition = condition
        self.site = site
        """The test in the source that this step stands for."""
        self.site_holds = site_holds
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.loop: Loop | None = None if parent is None else parent.loop
        self.enters_loop = False
        self.sources: Sequence[PathCondition] = ()
        """The steps that this one sums up, where paths met or left a loop."""

    def continues(self, start: PathCondition) -> bool:
        step = self
        while step.depth > start.depth and step.parent is not None:
            step = step.parent
        return step is start

    def steps(self, start: PathCondition | None = None) -> list[PathCondition]:
        """The steps after `start`, in order."""
        found: list[PathCondition] = []
        step: PathCondition | None = self
        while step is not start and step is not None:
            found.append(step)
            step = step.parent
        found.reverse()
        return found


def as_written(term: Term) -> Term:
    """The phi of an induction variable in the place of its closed form, since that knows its name."""
    induction = None if term.loop is None else term.loop.induction
    return induction if induction is not None and term is induction.closed_form else term


def same(left: ScalarValue, right: ScalarValue) -> bool:
    return left is right or (not isinstance(left, Term) and left == right)


def leaves_of(value: Value) -> tuple[ScalarValue, ...]:
    if not isinstance(value, tuple):
        return (value,)
    leaves: list[ScalarValue] = []
    for part in value:
        if isinstance(part, tuple):
            leaves += leaves_of(part)
        else:
            leaves.append(part)
    return tuple(leaves)


def conjuncts(condition: ScalarValue) -> list[ScalarValue]:
    """The parts of `a && b && c`, in order."""
    if type(condition) is not Operation or condition.operator != "&&":
        return [condition]
    found: list[ScalarValue] = []
    pending: list[ScalarValue] = [condition]
    while pending:
        part = pending.pop()
        if type(part) is Operation and part.operator == "&&":
            pending += part.operands[::-1]
        else:
            found.append(part)
    return found


def without_negation(condition: ScalarValue) -> tuple[ScalarValue, bool]:
    """The test under any `!`, and whether it holds where the condition does."""
    if type(condition) is Operation and condition.operator == "!":
        return condition.operands[0], False
    return condition, True


def loops_around(loop: Loop | None) -> tuple[Loop, ...]:
    """A loop and those that it lies in, outermost first."""
    return () if loop is None else loop.nest
