"""Traces a varying value back to its source, through the assignments and tests that pass it on."""

from typing import Final

from hlsl_linalg.flow.facts import Assignment, EntryFacts
from hlsl_linalg.flow.graph.terms import (
    HAS_POSITION,
    ExitValue,
    Id,
    Operation,
    PathCondition,
    ScalarValue,
    Select,
    Symbol,
    Term,
    leaves_of,
)
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.walk import operands_of
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.source.diagnostics import Note
from hlsl_linalg.source.structs import struct

_MOST_LINKS: Final = 8


@struct
class Chain:
    terms: list[Term]
    """From the value to its source."""
    source: str
    notes: list[Note]
    """From the source to the value."""
    first_link: tuple[int, int] | None
    """Where the source's value is first put to use, unless that is in the expression itself."""


def _mentions(node: tree.Expression | None) -> set[int]:
    """Where the variables and functions that an expression uses are declared."""
    found = set()
    pending = [] if node is None else [node]
    while pending:
        node = pending.pop()
        if isinstance(node, tree.Read):
            found.add(node.variable.start)
        elif isinstance(node, tree.Call):
            found.add(node.function.start)
            found.update([each.start for each in node.function.parameters if each.storage != "in"])
        pending += operands_of(node)
    return found


class Chains:
    def __init__(self, reporter: Reporter, facts: EntryFacts) -> None:
        self._reporter = reporter
        self._facts = facts
        self._assigned: dict[ScalarValue, list[int]] = {}
        for position, assignment in enumerate(facts.assignments):
            for leaf in leaves_of(assignment.value):
                if isinstance(leaf, Term):
                    self._assigned.setdefault(facts.analyses.simplify(leaf), []).append(position)

    def trace(
        self,
        value: ScalarValue,
        node: tree.Expression | None,
        path: PathCondition | None,
        clock: int,
        tolerated: int,
        level: int,
    ) -> Chain:
        analyses, reporter = self._facts.analyses, self._reporter
        value = analyses.simplify(value)
        assert isinstance(value, Term)
        terms = analyses.uniformity(path, tolerated).blame(value, level)
        # What is uniform only within a wave, such as `tid / 32`, ends the blame; its id is still the source.
        while isinstance(terms[-1], Operation) and terms[-1].flags & HAS_POSITION:
            terms.append(
                next(each for each in terms[-1].operands if isinstance(each, Term) and each.flags & HAS_POSITION)
            )
        links: list[tuple[str, int, int]] = []
        wanted, is_declared, is_named = _mentions(node), False, False
        used: set[int] = set()
        for term, following in zip(terms, [*terms[1:], None], strict=True):
            while (position := self._latest(term, wanted, clock, used)) is not None:
                used.add(position)
                assignment, clock = self._facts.assignments[position], position
                is_declared, is_named = assignment.source is None, following is None
                links.append((self._describe(assignment, term), assignment.start, assignment.end))
                wanted = _mentions(assignment.source)
            test = self._deciding_test(term, following, tolerated)
            if test is not None:
                what = "how often the loop runs" if isinstance(term, ExitValue) else "which value is assigned"
                links.append((f"{what} depends on this test", test.start, test.end))
                wanted = _mentions(test)
        source = terms[-1]
        name = source.name if isinstance(source, Id) else source.label if isinstance(source, Symbol) else ""
        uses = links[: len(links) - is_named]
        if not is_declared and isinstance(source, Symbol) and source.site is not None:
            links.append((f"it comes from this `{name}`", source.site.start, source.site.end))
        shown = links if len(links) <= _MOST_LINKS else links[: _MOST_LINKS // 2] + links[-_MOST_LINKS // 2 :]
        notes = [reporter.note(*link) for link in reversed(shown)]
        return Chain(terms, name, notes, uses[-1][1:] if uses else None)

    def _latest(self, term: Term, wanted: set[int], clock: int, used: set[int]) -> int | None:
        """The assignment of a term to a wanted variable that is last before `clock` or, in a loop, first after it."""
        assignments, found = self._facts.assignments, None
        for position in reversed(self._assigned.get(term, ())):
            if position not in used and assignments[position].variable.start in wanted:
                found = position
                if position < clock:
                    break
        return found

    def _deciding_test(self, term: Term, following: Term | None, tolerated: int) -> tree.Expression | None:
        analyses = self._facts.analyses
        steps: list[PathCondition] = []
        if isinstance(term, Select) and following is term.condition and term.branch is not None:
            if term.branch.site is not None:
                return term.branch.site
            steps = [term.branch]
        elif isinstance(term, ExitValue) and following is analyses.simplify(term.owner.again) and term.owner.back:
            steps = [step for step in term.owner.back.steps() if step.loop is term.owner]
        step = analyses.written_test(steps, tolerated)[1]
        return None if step is None else step.site

    def _describe(self, assignment: Assignment, term: Term) -> str:
        variable = assignment.variable
        if assignment.source is None or (isinstance(term, Id) and isinstance(assignment.source, tree.Intrinsic)):
            return f"it comes from `{variable.name}`" + (f", which holds {term.name}" if isinstance(term, Id) else "")
        if variable.name.endswith("()"):
            return f"`{variable.name[:-2]}` returns it here"
        if (assignment.start, assignment.end) == (assignment.source.start, assignment.source.end):
            return f"it is passed as `{variable.name}` here"
        return f"it flows into `{variable.name}` here"
