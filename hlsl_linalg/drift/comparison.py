"""The differences between what one text declares and what another does."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from hlsl_linalg.drift.declarations import Declarations, Enumerator, Overload, Part
from hlsl_linalg.source.diagnostics import Diagnostic, Note
from hlsl_linalg.source.files import Span

_RULE: Final = "api-drift"


class Difference(NamedTuple):
    message: str
    span: Span


def _title(overload: Overload) -> str:
    owner = "Matrix::" if overload.owner else ""
    parameters = ", ".join(part.shown.partition("<")[0] for part in overload.parameters)
    return f"`{owner}{overload.name}({parameters})`{' of Thread matrices' * (overload.owner == 'thread')}"


def _listed(parts: list[Part]) -> str:
    return ", ".join(part.shown + (f" = {part.default.shown}" if part.default else "") for part in parts)


def _keys(parts: list[Part]) -> list[str]:
    return [part.key for part in parts]


def _state(enumerator: Enumerator | None) -> str:
    if enumerator is None:
        return "absent"
    return "present" if enumerator.value is None else str(enumerator.value)


class Comparison:
    """Reports where `subject` departs from `reference`, which messages call `authority`."""

    def __init__(self, subject: Declarations, reference: Declarations, authority: str) -> None:
        self._subject = subject
        self._reference = reference
        self._authority = authority

    def diagnostics(self, *, absences_at: Span | None, all_types: bool = True) -> list[Diagnostic]:
        """Without `absences_at`, the subject is a fragment, and what it leaves out is not missing."""
        pairs = self._pairs()
        found = []
        for overload, counterpart in pairs:
            in_same_file = counterpart.span.file is overload.span.file
            notes = (Note(f"as {self._authority} has it", counterpart.span),) if in_same_file else ()
            found += [
                Diagnostic(_RULE, "error", d.message, d.span, notes) for d in self._between(overload, counterpart)
            ]
        others = [*self._extras(pairs), *self._types(), *self._enumerators()]
        if absences_at is not None:
            others += self._absences(pairs, absences_at, all_types)
        return found + [Diagnostic(_RULE, "error", each.message, each.span) for each in others]

    def constraint_notes(self) -> list[Diagnostic]:
        differences = (each for pair in self._pairs() for each in self._constraints(*pair))
        return [Diagnostic(_RULE, "note", each.message, each.span) for each in differences]

    def _pairs(self) -> list[tuple[Overload, Overload]]:
        """Each overload with the most similar one of its name, the surest pairs first."""
        candidates = sorted(
            (self._distance(ours, theirs), i, j)
            for i, ours in enumerate(self._subject.overloads)
            for j, theirs in enumerate(self._reference.overloads)
            if ours.name == theirs.name and (ours.owner == theirs.owner or (ours.owner == "either" and theirs.owner))
        )
        chosen: dict[int, int] = {}
        for _, i, j in candidates:
            if i not in chosen and j not in chosen.values():
                chosen[i] = j
        return [(self._subject.overloads[i], self._reference.overloads[j]) for i, j in sorted(chosen.items())]

    def _distance(self, ours: Overload, theirs: Overload) -> tuple[int, int, int]:
        kinds = [{key.partition("<")[0].partition(" ")[0] for key in _keys(each.parameters)} for each in (ours, theirs)]
        templates = set(_keys(ours.template_parameters)) ^ set(_keys(theirs.template_parameters))
        given = sum(key.startswith("$given") for key in templates)
        types = set(_keys(ours.parameters)) ^ set(_keys(theirs.parameters))
        return len(kinds[0] ^ kinds[1]), len(types) + 2 * given, len(list(self._between(ours, theirs)))

    def _between(self, ours: Overload, theirs: Overload) -> Iterator[Difference]:
        name, there = f"`{ours.name}`", f"in {self._authority}"
        for noun, mine, yours in (
            ("template parameters", ours.template_parameters, theirs.template_parameters),
            ("parameters", ours.parameters, theirs.parameters),
        ):
            if _keys(mine) != _keys(yours):
                lists = [f"`{_listed(parts)}`" if parts else "none" for parts in (mine, yours)]
                span = next((a.span for i, a in enumerate(mine) if [a.key] != _keys(yours)[i : i + 1]), ours.span)
                yield Difference(f"the {noun} of {name} are {lists[0]}, but {lists[1]} {there}", span)
                continue
            for a, b in zip(mine, yours, strict=True):
                if (a.default and a.default.key) != (b.default and b.default.key):
                    values = [f"`{part.default.shown}`" if part.default else "absent" for part in (a, b)]
                    message = f"the default of `{a.shown}` in {name} is {values[0]}, but {values[1]} {there}"
                    yield Difference(message, a.span)
        if ours.result.key != theirs.result.key:
            message = f"{name} returns `{ours.result.shown}`, but `{theirs.result.shown}` {there}"
            yield Difference(message, ours.result.span)
        for specifier in sorted(ours.specifiers ^ theirs.specifiers):
            state = f"is `{specifier}`, but not" if specifier in ours.specifiers else f"is not `{specifier}`, but is"
            yield Difference(f"{name} {state} {there}", ours.span)
        yield from self._constraints(ours, theirs)

    def _constraints(self, ours: Overload, theirs: Overload) -> Iterator[Difference]:
        name, there = f"`{ours.name}`", f"in {self._authority}"
        extra = [part for part in ours.constraints if part.key not in _keys(theirs.constraints)]
        lacking = [part for part in theirs.constraints if part.key not in _keys(ours.constraints)]
        if extra or lacking:
            here, wanted = (" and ".join(f"`{part.shown}`" for part in parts) for parts in (extra, lacking))
            message = f"{name} does not require {wanted}, but does {there}"
            if extra:
                message = f"{name} requires {here}, but {wanted or 'does not'} {there}"
            yield Difference(message, extra[0].span if extra else ours.span)

    def _extras(self, pairs: list[tuple[Overload, Overload]]) -> Iterator[Difference]:
        for overload in self._subject.overloads:
            if all(overload is not paired for paired, _ in pairs):
                yield Difference(f"{_title(overload)} is not in {self._authority}", overload.span)

    def _types(self) -> Iterator[Difference]:
        for name, ours in self._subject.types.items():
            theirs = self._reference.types.get(name)
            if theirs is None:
                yield Difference(f"`{name}` is not in {self._authority}", ours.span)
            elif ours.key != theirs.key:
                yield Difference(f"`{ours.shown}` is `{theirs.shown}` in {self._authority}", ours.span)

    def _enumerators(self) -> Iterator[Difference]:
        for name, (span, ours) in self._subject.enumerations.items():
            theirs = self._reference.enumerations.get(name, (span, {}))[1]
            for word in {**ours, **theirs}:
                mine, yours = ours.get(word), theirs.get(word)
                if mine and yours and (mine.value == yours.value or None in (mine.value, yours.value)):
                    continue
                message = f"`{name}::{word}` is {_state(mine)}, but {_state(yours)} in {self._authority}"
                yield Difference(message, mine.span if mine else span)

    def _absences(self, pairs: list[tuple[Overload, Overload]], start: Span, all_types: bool) -> Iterator[Difference]:
        for overload in self._reference.overloads:
            if all(overload is not paired for _, paired in pairs):
                siblings = [each for each in self._subject.overloads if each.owner == overload.owner]
                near = min(siblings, key=lambda each: each.name != overload.name, default=None)
                message = f"{_title(overload)} is missing, but is in {self._authority}"
                yield Difference(message, near.span if near else start)
        ours = {*self._subject.types, *self._subject.enumerations}
        for name in (*self._reference.types, *self._reference.enumerations):
            if all_types and name not in ours:
                yield Difference(f"`{name}` is missing, but is in {self._authority}", start)
