"""Diagnostics detached from their files: small enough to keep by the thousand, to cache and to send to a process."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from hlsl_linalg.source.files import SourceFile, Span

if TYPE_CHECKING:
    from hlsl_linalg.source.diagnostics import Diagnostic, Severity

FAILURES = ("unreadable-file", "no-files", "internal-error")
_CONTEXT = 160


class Place(NamedTuple):
    """Lines and columns start at 1, columns count code points, and the end is exclusive."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    excerpt: str = ""
    """The first line's text, or as much of a very long line as lies near `column`."""
    excerpt_column: int = 1

    @classmethod
    def of(cls, span: Span) -> Place:
        line, column = span.file.position(span.start)
        skipped = max(0, column - 1 - _CONTEXT)
        excerpt = span.file.line_text(line)[skipped : column + _CONTEXT]
        return cls(span.file.path, line, column, *span.file.position(span.end), excerpt, skipped + 1)

    def span_in(self, file: SourceFile) -> Span:
        starts = file.line_starts
        return Span(file, starts[self.line - 1] + self.column - 1, starts[self.end_line - 1] + self.end_column - 1)


class Remark(NamedTuple):
    message: str
    place: Place | None


class Replacement(NamedTuple):
    place: Place
    text: str


class Finding(NamedTuple):
    rule: str
    severity: Severity
    message: str
    place: Place
    notes: tuple[Remark, ...] = ()
    label: str = ""
    help: str = ""
    picture: str = ""
    fix_title: str = ""
    edits: tuple[Replacement, ...] = ()
    """The fix; empty when there is none."""
    variants: tuple[str, ...] = ()
    """The variants in which it holds; empty when the shader has only one."""

    @classmethod
    def of(cls, diagnostic: Diagnostic, variants: tuple[str, ...] = ()) -> Finding:
        fix = diagnostic.fix
        return cls(
            diagnostic.rule,
            diagnostic.severity,
            diagnostic.message,
            Place.of(diagnostic.span),
            tuple(Remark(note.message, Place.of(note.span) if note.span else None) for note in diagnostic.notes),
            diagnostic.label,
            diagnostic.help,
            diagnostic.picture,
            fix.title if fix else "",
            tuple(Replacement(Place.of(edit.span), edit.text) for edit in fix.edits) if fix else (),
            variants,
        )

    @classmethod
    def from_json(cls, row: list[Any]) -> Finding:
        """The inverse of `json.dumps`, which writes a named tuple as an array."""
        raw = cls(*row)
        return raw._replace(
            place=Place(*raw.place),
            notes=tuple(Remark(message, place and Place(*place)) for message, place in raw.notes),
            edits=tuple(Replacement(Place(*place), text) for place, text in raw.edits),
            variants=tuple(raw.variants),
        )

    def without_fix(self) -> Finding:
        return self._replace(edits=(), fix_title="", help=self.way_out)

    @property
    def way_out(self) -> str:
        return self.help or self.fix_title

    @property
    def is_failure(self) -> bool:
        """Whether it says that the tool could not do its job, and nothing about the shader."""
        return self.rule in FAILURES


def failure(path: str, rule: str, message: str, help: str = "") -> Finding:
    return Finding(rule, "error", message, Place(path, 1, 1, 1, 1), help=help)


def internal_error(path: str, cause: str) -> Finding:
    way_out = "this is a fault in hlsl-linalg: please report it, with the shader"
    return failure(path, "internal-error", f"the checker failed on this file: {cause}", way_out)
