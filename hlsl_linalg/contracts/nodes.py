"""A contract as it is read: its lines, and their expressions with every name resolved."""

from __future__ import annotations

from dataclasses import field
from typing import Any, Final

from hlsl_linalg.ir.tree import Entry
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import Span
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import Scalar

ELEMENT_TYPES: Final = {
    "f16": "float16",
    "f32": "float32",
    "f64": "float64",
    "bf16": "bfloat16",
    "e4m3": "float8_e4m3fn",
    "e5m2": "float8_e5m2",
    **{f"{sign}{bits}": f"{kind}{bits}" for bits in (8, 16, 32, 64) for sign, kind in (("i", "int"), ("u", "uint"))},
}
"""Each with its name in NumPy or ml_dtypes."""

Values = dict[str, int | float]
"""The value of each of a contract's unknowns."""


class ContractError(Exception):
    """A mistake in a contract."""

    def __init__(self, message: str, span: Span, help: str = "") -> None:
        super().__init__(message)
        self.diagnostic = Diagnostic("invalid-contract", "error", message, span, help=help)


class Node:
    """An expression. A `let` is one node that all its uses share, so a walk must not visit it twice.

    `op` is an operator or a function, or else:
    `literal` (`value` is a number, a word or None), `unknown` and `buffer` (`value` is the name), `old`,
    `let`, `tuple`, `record` (`value` has the names of the fields), `index`, `slice` or `if`.
    """

    __slots__ = ("args", "buffers", "op", "size", "span", "unknowns", "value")

    def __init__(self, op: str, span: Span, args: tuple[Node, ...] = (), value: Any = None) -> None:
        self.op = op
        self.span = span
        self.args = args
        self.value = value
        self.unknowns: frozenset[str] = frozenset([value] if op == "unknown" else ()).union(*[a.unknowns for a in args])
        self.buffers: frozenset[str] = frozenset([value] if op == "buffer" else ()).union(*[a.buffers for a in args])
        self.size: int = 1 + sum([each.size for each in args])
        """How many nodes it would have with every `let` written out."""

    @property
    def is_number(self) -> bool:
        return self.op == "literal" and isinstance(self.value, int | float)

    @property
    def text(self) -> str:
        return " ".join(self.span.text.split())

    def bare(self) -> Node:
        """What a `let` stands for."""
        return self.args[0].bare() if self.op == "let" else self


def literal(value: object, span: Span) -> Node:
    return Node("literal", span, value=value)


def nodes_in(roots: list[Node]) -> list[Node]:
    """Each node once, in the order of the text."""
    found: dict[Node, None] = {}
    waiting = roots[::-1]
    while waiting:
        node = waiting.pop()
        if node not in found:
            found[node] = None
            waiting += node.args[::-1]
    return list(found)


@struct
class Buffer:
    name: str
    direction: str
    """`in`, `out` or `inout`."""
    element: str
    shape: tuple[Node, ...]
    span: Span
    bounds: tuple[Node, Node] | None = None
    layout: str = ""
    strides: tuple[Node, ...] = ()
    contents: Node | None = None
    """What it holds before the run, if that is not random."""


@struct
class Expectation:
    buffer: Buffer
    index: Node | None
    """None for the whole buffer."""
    value: Node
    tolerance: Node | None
    target: Span


@struct
class Contract:
    entry: Entry
    span: Span
    """Its first line."""
    unknowns: dict[str, Scalar | None] = field(default_factory=dict)
    """The scalars that the host chooses, such as `p.ldd`. None for a size that the shader is not told."""
    buffers: dict[str, Buffer] = field(default_factory=dict)
    assumptions: list[Node] = field(default_factory=list)
    """What `and` joins is taken apart. Those on macros alone are not among them."""
    ranges: dict[str, tuple[Node, Node]] = field(default_factory=dict)
    """From `vary`."""
    groups: tuple[Node, ...] = ()
    expectations: list[Expectation] = field(default_factory=list)
    exclusion: Diagnostic | None = None
    """Says which assumption the macros make false. The contract then has no other lines."""
