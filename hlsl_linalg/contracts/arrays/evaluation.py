"""Evaluates a contract's expressions."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from hlsl_linalg.contracts.arrays.elements import Array
from hlsl_linalg.contracts.arrays.functions import FUNCTIONS, Allowance, ExhaustedError
from hlsl_linalg.contracts.nodes import ContractError, Node
from hlsl_linalg.contracts.scalars import fold
from hlsl_linalg.source.files import Span


class TooLargeError(ContractError):
    """It may yet work with smaller sizes."""


@contextmanager
def failing_at(span: Span, allowance: Allowance) -> Iterator[None]:
    """Whatever NumPy refuses inside is a mistake in the contract, at this place."""
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            yield
    except (ExhaustedError, MemoryError):
        message = f"this takes more than the {allowance.memory >> 20:,} MiB, or the time, that a contract may use"
        raise TooLargeError(message, span, "`--max-memory` raises the limit") from None
    except (ArithmeticError, IndexError, TypeError, ValueError) as error:
        is_about_floats = "ufunc" in str(error) or "'float'" in str(error) or "integer scalar" in str(error)
        raise ContractError("this needs integers" if is_about_floats else str(error).strip(), span) from None


class Evaluator:
    """For one choice of the unknowns, and one content of the buffers before and after the run."""

    def __init__(
        self,
        values: Mapping[str, Any],
        allowance: Allowance,
        before: Mapping[str, Array] | None = None,
        after: Mapping[str, Array] | None = None,
    ) -> None:
        self.allowance = allowance
        self._values = values
        self._before = before or {}
        self._after = {**self._before, **(after or {})}
        self._known: dict[Node, Any] = {}

    @property
    def evaluated(self) -> int:
        """How many nodes it has gone through."""
        return len(self._known) + 1

    def value(self, node: Node) -> Any:
        """A number, an array, or a tuple or slice of them. A buffer keeps its own type until it is computed with."""
        op = node.op
        if op == "literal":
            return node.value
        if op == "unknown":
            return self._values[node.value]
        if op == "buffer":
            return self._after[node.value]
        if op == "old":
            return self._before[node.args[0].value]
        if op == "let":
            return self._shared(node.args[0])
        if op in ("if", "and", "or") and isinstance(first := self._shared(node.args[0]), int | float):
            if op == "if":
                return self._shared(node.args[1 if first else 2])
            if bool(first) == (op == "or"):
                return bool(first)
        operands = [self._shared(each) for each in node.args]
        if all([isinstance(each, int | float) for each in operands]):
            number = fold(op, operands, node.span)
            if number is not None:
                return number
        if op not in FUNCTIONS:
            raise ContractError("a struct is not an array", node.span)
        with failing_at(node.span, self.allowance):
            return FUNCTIONS[op](self.allowance, *operands)

    def _shared(self, node: Node) -> Any:
        if node not in self._known:
            self._known[node] = self.value(node)
        return self._known[node]

    def array(self, node: Node) -> Array:
        value = self.value(node)
        with failing_at(node.span, self.allowance):
            return self.allowance.number(value)

    def number(self, node: Node) -> Any:
        value = self.value(node)
        if isinstance(value, int | float):
            return value
        array = self.array(node)
        if array.ndim:
            raise ContractError(f"this must be one number, but it has the shape {list(array.shape)}", node.span)
        return array.item()

    def size(self, node: Node) -> int:
        number = self.number(node)
        if not isinstance(number, int) or number < 0:
            help = "`//` and `cdiv` divide integers" if isinstance(number, float) else ""
            raise ContractError(f"this must be an integer from 0 up, but it is {number}", node.span, help)
        return int(number)
