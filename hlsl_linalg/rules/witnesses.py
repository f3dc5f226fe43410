"""The notes that lead a reader along a witness's path."""

from __future__ import annotations

from typing import TYPE_CHECKING

from hlsl_linalg.ir import tree
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.source.diagnostics import Note

if TYPE_CHECKING:
    from hlsl_linalg.prove.runs import Run


def path_notes(reporter: Reporter, run: Run | None) -> list[Note]:
    """The branches and loops that gave the witness its values."""
    if run is None:
        return []
    notes = []
    for step, is_taken in reversed(run.branches):
        site = step.site
        if site is None:
            continue
        holds = is_taken == step.site_holds
        if isinstance(site, tree.Binary) and site.operator == "case":
            message = f"on that path this case is {'' if holds else 'not '}taken"
        else:
            message = f"on that path this test is {'true' if holds else 'false'}"
        notes.append(reporter.note(message, site.start, site.end))
    for loop, last in run.exits.items():
        test = loop.node.condition or loop.node
        trips = last + (not loop.node.tests_first or loop.node.condition is None)
        times = ("does not run at all", "runs once")[trips] if trips < 2 else f"runs {trips} times"
        notes.append(reporter.note(f"on that path this loop {times}", test.start, test.end))
    return list({note.span: note for note in notes}.values())[-4:]
