"""What the closures of one entry point share, and the choice of how to compile each node."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Final

from hlsl_linalg.execute.closures import addresses, builtins, calls, conversions, expressions, references
from hlsl_linalg.execute.linalg.operations import linalg_call
from hlsl_linalg.execute.machine import Closure, Machine
from hlsl_linalg.execute.memory.pointers import Pointer, Shape
from hlsl_linalg.execute.refusal import unsupported
from hlsl_linalg.execute.values.numbers import DType, dtype_of
from hlsl_linalg.execute.values.propagation import settled
from hlsl_linalg.execute.values.taint import Tainted
from hlsl_linalg.ir import tree
from hlsl_linalg.spec.types import Type

_EXPRESSIONS: Final[dict[type, Callable[[Compiler, Any], Closure]]] = {
    tree.Constant: expressions.constant,
    tree.Read: references.read,
    tree.Member: references.read,
    tree.Swizzle: references.read,
    tree.Index: references.read,
    tree.Unary: expressions.unary,
    tree.Binary: expressions.binary,
    tree.Logical: expressions.logical,
    tree.Conditional: expressions.conditional,
    tree.Comma: expressions.comma,
    tree.Assign: expressions.assign,
    tree.Convert: conversions.convert,
    tree.Construct: conversions.construct,
    tree.Call: calls.call,
    tree.Intrinsic: builtins.intrinsic,
    tree.LinalgCall: linalg_call,
}


class Compiler:
    def __init__(self, program: tree.Program) -> None:
        self.program = program
        self.native_16bit = program.native_16bit
        self.slots: dict[tree.Variable, int] = {}
        self.globals: list[tuple[tree.Variable, Closure | None]] = []
        """The variables that live for the whole thread, with their initialisers. Each follows those that it reads."""
        self.pointers: set[tree.Variable] = set()
        """Each `this` that, in the function being compiled, lies in memory."""
        self.call_count = 0
        """The calls so far in the function being compiled, with those that they make."""
        self.call_counts: dict[tree.Function, int] = {}
        self.last_uses: dict[tree.Variable, int] = {}
        """Where the text of a function last names each of its variables."""
        self.bodies: dict[tuple[tree.Function, bool], Closure | None] = {}
        """By whether `this` lies in memory. None while it is being compiled."""

    def dtype(self, type: Type) -> DType:
        return dtype_of(type, self.native_16bit)

    def declare(self, variable: tree.Variable) -> int:
        """The slot of a local variable or a parameter."""
        return self.slots.setdefault(variable, len(self.slots))

    def slot(self, variable: tree.Variable) -> int:
        if variable not in self.slots:
            self.declare(variable)
            locals = set(self.slots) - {each for each, _ in self.globals} - {variable}
            initializer = self.value(variable.initializer) if variable.initializer else None
            if variable.initializer and references.names_any(variable.initializer, locals):
                raise unsupported("a static variable whose first value depends on a local one", variable)
            self.globals.append((variable, initializer))
        return self.slots[variable]

    def value(self, node: tree.Expression) -> Closure:
        if type(node) not in _EXPRESSIONS:
            raise unsupported("this expression, which could not be typed", node)
        if addresses.is_in_memory(self, node):
            pointer = self.reference(node)
            return lambda machine: pointer(machine).load(machine)
        return _EXPRESSIONS[type(node)](self, node)

    def decisive(self, node: tree.Expression, use: str) -> Closure:
        """Gives plain data that decides something: `use` is "a branch" or "an address"."""
        value = self.value(node)

        def evaluate(machine: Machine) -> Any:
            result = value(machine)
            return settled(machine, node, result, use) if type(result) is Tainted else result

        return evaluate

    def reference(self, node: tree.Expression) -> Closure:
        """Gives a `Reference` or a `Pointer`."""
        if not addresses.is_in_memory(self, node):
            return references.reference(self, node)
        targets, layout, parts = addresses.address(self, node)
        shape = Shape(layout, self.native_16bit, parts)
        return lambda machine: Pointer(node, shape, targets(machine))
