"""A preprocessed and parsed shader, as later passes see it."""

from collections.abc import Set
from typing import Protocol

from hlsl_linalg.source.diagnostics import Diagnostic, Note
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.syntax.nodes import Block, Body, Expression, Item


class Unit(Protocol):
    """A translation unit. Offsets here are absolute: they count from the start of the preprocessed text.

    Syntax errors stand in its tree, as `Broken` nodes.
    """

    @property
    def items(self) -> tuple[Item, ...]: ...

    @property
    def is_complete(self) -> bool:
        """False when text is missing, as after a failed include, so that unknown names prove nothing."""

    @property
    def has_failed_macro(self) -> bool:
        """A call could not be expanded. It may have held any brace or `;`, so syntax errors prove nothing."""

    @property
    def builtin_includes(self) -> list[tuple[str, Span]]:
        """Each active `#include` of `dx/linalg.h`, `enable_if`, `type_traits` or `vector_utils`, in order."""

    @property
    def mentions_linalg(self) -> bool:
        """False only when every shader is parsed, for one whose active text has no word of linalg."""

    def is_row_major(self, offset: int) -> bool:
        """The order of a matrix that is declared here without one: by `#pragma pack_matrix`, or else `-Zpr`."""

    def expand_macros(self, text: str, offset: int) -> str:
        """What some text would become if it stood here. Raises a `Fault` placed in that text."""

    def left_out(self, words: Set[str]) -> list[Diagnostic]:
        """A note at the first `#if` that leaves out one of these words, if any does."""

    def text_between(self, start: int, end: int) -> str:
        """A piece of the preprocessed text."""

    def body(self, body: Body) -> Block:
        """Parse a function body. What does not parse becomes a `Broken` statement among the others."""

    def expression(self, text: str) -> Expression | None:
        """Parse an expression that stands in no file. None if it is not one."""

    def locate(self, start: int, end: int) -> tuple[Span, tuple[Note, ...]]:
        """Where the user wrote this text or called the macro that made it, and notes into the macros."""

    def editable(self, start: int, end: int) -> Span | None:
        """The source of exactly this text, if editing it changes nothing else: not part of a macro's body."""

    def offsets(self, file: SourceFile, offset: int) -> list[int]:
        """Each place in the unit at which a character of a file, or the macro named there, ended up."""
