"""index-bounds."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.facts import EntryFacts, Subscript
from hlsl_linalg.ir import tree
from hlsl_linalg.memory.kernel import Kernel
from hlsl_linalg.prove.questions import exceeds
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.source.wording import counted
from hlsl_linalg.spec.types import Array, Vector

if TYPE_CHECKING:
    from hlsl_linalg.prove.runs import Run

RULE: Final = "index-bounds"


def check_subscripts(reporter: Reporter, facts: EntryFacts, kernels: list[Kernel]) -> set[object]:
    """Gives those that leave their arrays."""
    analyses, faulty = facts.analyses, set[object]()
    known: dict[tuple[object, ...], Run | None] = {}
    subscripts = facts.subscripts
    if kernels and any([each.subscripts for each in facts.accesses]):
        # The rules on groupshared memory need the views' ranges anyway, and those serve all paths at once.
        inside = set.intersection(*[kernel.first_group.within_bounds(subscripts) for kernel in kernels])
        subscripts = [each for each in subscripts if each not in inside]
    for subscript in subscripts:
        ranges = analyses.ranges_on(subscript.path)
        values = None if ranges is None else ranges.of_raw(subscript.index)
        if values is None or (values.low >= 0 and values.high < subscript.length):
            continue
        key = subscript.index, subscript.length, subscript.path
        if key not in known:
            known[key] = _way_out(facts, kernels, subscript)
        run = known[key]
        if run is not None:
            faulty.add(subscript)
            _report(reporter, subscript, run)
    if "GetCoordinate" in [each.call.match.name for each in facts.calls]:
        from hlsl_linalg.memory.subscripts import past_the_length

        for subscript, index in past_the_length(facts):
            faulty.add(subscript)
            _report_past_the_length(reporter, subscript, index)
    return faulty


def _way_out(facts: EntryFacts, kernels: list[Kernel], subscript: Subscript) -> Run | None:
    """A run in which a subscript that the ranges leave open is outside its array."""
    from hlsl_linalg.memory.subscripts import is_up_to_data, stays_inside

    if is_up_to_data(facts.analyses, subscript) or (kernels and all(stays_inside(each, subscript) for each in kernels)):
        return None
    return exceeds(facts.analyses, subscript.path, subscript.index, subscript.length - 1)


def _report(reporter: Reporter, subscript: Subscript, run: Run) -> None:
    from hlsl_linalg.prove.words import described
    from hlsl_linalg.rules.witnesses import path_notes

    node, variable = subscript.node, tree.root_variable(subscript.node)
    name, index = reporter.quote(node.base, "the array"), run.number(subscript.index)
    # One array that is too short is one mistake, however many subscripts run over it.
    cause = (variable.start, _way_to(node.base)) if variable else node.start
    if reporter.has(RULE, cause):
        reporter.also(RULE, cause, f"this index reaches {_signed(index)}", node.index.start, node.index.end)
        return
    noun = (
        "element" if isinstance(node.base.type, Array) else "component" if isinstance(node.base.type, Vector) else "row"
    )
    wraps = ", which wraps around" if _signed(index) != index else ""
    clause = f"the index is {_signed(index)}{wraps}, but {name} has only {counted(subscript.length, noun)}"
    notes = path_notes(reporter, run) + reporter.caller_notes(subscript.callers)
    if variable is not None:
        message = f"`{variable.name}` is declared here as `{variable.type.name}`"
        notes.insert(0, reporter.note(message, variable.start, variable.end))
    help = f"keep the index within 0..{subscript.length - 1}" + ("" if _signed(index) < 0 else f", or enlarge {name}")
    extent = node.index.start, node.index.end
    reporter.add(RULE, "error", described(run, clause), extent, cause=cause, notes=notes, help=help)


def _report_past_the_length(reporter: Reporter, subscript: Subscript, index: int) -> None:
    node = subscript.node
    message = f"the loop runs to `Length()` itself, where `GetCoordinate` gives -1, so the index is {_signed(index)}"
    extent, notes = (node.index.start, node.index.end), reporter.caller_notes(subscript.callers)
    cause = subscript.path.site.start if subscript.path.site else node.start
    reporter.add(RULE, "error", message, extent, cause=cause, notes=notes, help="end the loop with `<`, not `<=`")


def _way_to(array: tree.Expression) -> tuple[int, ...]:
    """The members and subscripts that lead from a variable to one of its dimensions, in any instance of a template."""
    if not isinstance(array, (tree.Member, tree.Index)):
        return ()
    return *_way_to(array.base), array.index if isinstance(array, tree.Member) else -1


def _signed(index: int) -> int:
    return index - (1 << 32) if 1 << 31 <= index < 1 << 32 else index
