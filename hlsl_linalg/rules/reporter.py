"""Collects findings, so that one mistake gives one diagnostic however often it is reached."""

from dataclasses import replace
from typing import Final

from hlsl_linalg.flow.facts import CallFacts, MemoryAccess
from hlsl_linalg.ir.tree import Call, Expression, LinalgCall, Member, Read
from hlsl_linalg.source.diagnostics import Diagnostic, Filter, Note, Severity
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec.resolution import Role
from hlsl_linalg.syntax.unit import Unit

_MOST_CALLERS: Final = 8
_MOST_NOTES: Final = 24
_LONGEST_QUOTE: Final = 40


def argument_of(call: LinalgCall, role: Role) -> Expression | None:
    return call.arguments[call.match.roles.index(role)] if role in call.match.roles else None


class Reporter:
    def __init__(self, unit: Unit, options: Options, is_suppressed: Filter | None = None) -> None:
        self.unit = unit
        self.options = options
        self.findings: dict[tuple[str, object], Diagnostic] = {}
        """By rule and cause."""
        self._is_suppressed = is_suppressed
        self._causes: dict[tuple[str, int], object] = {}
        """By rule and call: the text of a call has one finding of a rule, whoever its callers are."""

    def with_options(self, options: Options) -> "Reporter":
        """An empty one, for judging the same shader under other options."""
        return Reporter(self.unit, options, self._is_suppressed)

    def _is_wanted(self, found: Diagnostic) -> bool:
        """A suppressed finding must not stand for the other callers and uses, which the user has not excused."""
        return self._is_suppressed is None or not self._is_suppressed(found)

    def has(self, rule: str, cause: object) -> bool:
        return (rule, cause) in self.findings

    def has_blamed(self, rule: str, facts: CallFacts) -> bool:
        return (rule, facts.call.name_start) in self._causes

    def note(self, message: str, start: int, end: int) -> Note:
        return Note(message, self.unit.locate(start, end)[0])

    def quote(self, node: Expression, otherwise: str) -> str:
        """Its text in backquotes, if that is short."""
        span = self.unit.editable(node.start, node.end)
        if span is None and isinstance(node, Read):
            return f"`{node.variable.name}`"
        return f"`{span.text}`" if span and len(span.text) <= _LONGEST_QUOTE and span.text.isprintable() else otherwise

    def array_name(self, operation: MemoryAccess) -> str:
        """The groupshared array of a matrix operation, which may be a member of its variable."""
        memory, name = operation.call and argument_of(operation.call.call, "memory"), operation.variable.name
        return self.quote(memory, name).strip("`") if isinstance(memory, Member) else name

    def caller_notes(self, callers: tuple[Call, ...]) -> list[Note]:
        """Innermost first. Of a long chain, the two ends tell the story."""
        half = _MOST_CALLERS // 2
        shown = callers if len(callers) <= _MOST_CALLERS else callers[:half] + callers[-half:]
        return [self.note(f"in `{call.function.name}`, called here", call.start, call.end) for call in reversed(shown)]

    def add(
        self,
        rule: str,
        severity: Severity,
        message: str,
        extent: tuple[int, int],
        *,
        cause: object,
        notes: list[Note],
        label: str = "",
        help: str = "",
        picture: str = "",
    ) -> None:
        span, macros = self.unit.locate(*extent)
        found = Diagnostic(rule, severity, message, span, (*macros, *dict.fromkeys(notes)), label, help, None, picture)
        if self._is_wanted(found):
            self.findings.setdefault((rule, cause), found)

    def at_call(
        self,
        rule: str,
        severity: Severity,
        message: str,
        facts: CallFacts,
        blamed: Expression | None = None,
        *,
        cause: object = None,
        notes: list[Note] | None = None,
        label: str = "",
        help: str = "",
        picture: str = "",
    ) -> None:
        """Report at an argument, or at the operation's name. Without a `cause`, each call is a mistake of its own."""
        call = facts.call
        extent = (call.name_start, call.name_end) if blamed is None else (blamed.start, blamed.end)
        lines = {self.unit.locate(*extent)[0].line}
        context = []
        for start in (call.name_start, call.start):
            note = self.note(f"in this call of `{call.match.name}`", start, call.name_end)
            if note.span is not None and note.span.line not in lines:
                lines.add(note.span.line)
                context.append(note)
        every = [*context, *(notes or ()), *self.caller_notes(facts.callers)]
        cause = self._causes.get((rule, call.name_start), call.name_start if cause is None else cause)
        self.add(rule, severity, message, extent, cause=cause, notes=every, label=label, help=help, picture=picture)
        if self.has(rule, cause):
            self._causes[rule, call.name_start] = cause

    def also(self, rule: str, cause: object, message: str, start: int, end: int) -> None:
        """Add a further place that suffers from a mistake already reported."""
        found, note = self.findings.get((rule, cause)), self.note(message, start, end)
        if found is None or note.span is None or not self._is_wanted(replace(found, span=note.span, notes=())):
            return
        places = [found.span, *[each.span for each in found.notes]]
        is_shown = any(each and (each.file, each.line) == (note.span.file, note.span.line) for each in places)
        if not is_shown and len(found.notes) < _MOST_NOTES:
            self.findings[rule, cause] = replace(found, notes=(*found.notes, note))
