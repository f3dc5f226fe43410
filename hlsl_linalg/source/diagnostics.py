"""What the checker says about a shader."""

from collections.abc import Callable
from typing import Literal

from hlsl_linalg.source.files import Span
from hlsl_linalg.source.structs import value

Severity = Literal["error", "warning", "note"]


@value
class Note:
    message: str
    span: Span | None = None


@value
class Edit:
    span: Span
    text: str


@value
class Fix:
    """Edits that are certain to be right for every use of the code that they change."""

    title: str
    edits: tuple[Edit, ...]
    needs_revision: bool = False
    """Whether it brings in a spelling that the compilers of another revision reject."""


@value
class Diagnostic:
    rule: str
    severity: Severity
    message: str
    """The one thing that is wrong, in one line."""
    span: Span
    notes: tuple[Note, ...] = ()
    label: str = ""
    """A few words to stand beside the underlined text."""
    help: str = ""
    """The way out."""
    fix: Fix | None = None
    picture: str = ""
    """Lines of text that draw the memory concerned."""


Filter = Callable[[Diagnostic], bool]
