"""Takes the facts about each entry point, and gives the diagnostics of every rule that needs them."""

from typing import Final

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.footprint import lines_of
from hlsl_linalg.flow.interpreter.entry import interpret
from hlsl_linalg.flow.values import Analyses
from hlsl_linalg.ir.tree import Call, Entry, Program
from hlsl_linalg.ir.walk import expressions_in
from hlsl_linalg.rules.addresses import alignment
from hlsl_linalg.rules.addresses.bounds import check_bounds
from hlsl_linalg.rules.addresses.legality import check_matrices, check_values
from hlsl_linalg.rules.addresses.overlap import check_overlap
from hlsl_linalg.rules.discarded import check_discarded
from hlsl_linalg.rules.memory.size import check_groupshared_size
from hlsl_linalg.rules.products.unused import check_unused
from hlsl_linalg.rules.reach import check_refusals, check_stage
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.rules.uniformity.divergence import Divergence, check_partial_wave
from hlsl_linalg.source.diagnostics import Diagnostic, Filter
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec.dialect import dialect_for
from hlsl_linalg.spec.resolution import Access, Role
from hlsl_linalg.syntax.unit import Unit

_MISPLACING: Final = ("divergent-call", "divergent-argument", "offset-alignment", "stride-alignment")
"""After one of these there is no telling which bytes a call touches, so its conflicts are moot."""


def judge(
    unit: Unit, program: Program, entries: list[EntryFacts], options: Options, is_suppressed: Filter | None = None
) -> list[Diagnostic]:
    reporter = Reporter(unit, options, is_suppressed)
    if options.profile is None:
        entries = entries + _unreached(program, entries, options)
    for facts in entries:
        earlier = len(reporter.findings)
        _judge_entry(reporter, program, facts)
        found = [*program.diagnostics, *[*reporter.findings.values()][earlier:]]
        if (
            facts.analyses.group.is_assumed
            and facts.analyses.group.threads
            and all(each.severity == "note" for each in found)
        ):
            # Imported here, as are the other parts that most shaders never need.
            from hlsl_linalg.rules.memory.wave_sizes import check_other_sizes

            check_other_sizes(reporter, facts, lambda trial, again: _judge_entry(trial, program, again, True))
    for function in program.functions:
        check_discarded(reporter, function.body() or ())
    if reporter.findings:
        from hlsl_linalg.rules.addresses.fixes import add_fixes

        add_fixes(reporter, entries)
    return list(reporter.findings.values())


def _unreached(program: Program, entries: list[EntryFacts], options: Options) -> list[EntryFacts]:
    """Each linalg function that no entry point calls, as if called with values that are never to blame."""
    reached = {function for facts in entries for function in facts.functions}
    found = []
    left = [function for function in reversed(program.functions) if function not in reached]
    called = {node.function for each in left for node in expressions_in(each.body() or ()) if isinstance(node, Call)}
    # Callers come first, or each link of a chain would be interpreted again for every link before it.
    for function in sorted(left, key=called.__contains__):
        if function not in reached and not function.is_instance:
            found.append(interpret(Entry(function, None), options, is_called=False))
            reached |= found[-1].functions
    return found[::-1]


def _judge_entry(reporter: Reporter, program: Program, entry: EntryFacts, is_repeat: bool = False) -> None:
    is_stage_right = check_stage(reporter, entry)
    running, faulty = _judge_calls(reporter, program, entry, is_stage_right, is_repeat)
    if is_stage_right:
        check_partial_wave(reporter, entry, running)
    if entry.entry.stage == "compute":
        from hlsl_linalg.rules.memory.kernel import check_kernel

        if reporter.findings:
            faulty |= {facts for facts in running if any(reporter.has_blamed(rule, facts) for rule in _MISPLACING)}
        check_kernel(reporter, entry, faulty, is_repeat)
    if entry.entry.stage == "compute" and not is_repeat:
        check_groupshared_size(reporter, entry)
        check_unused(reporter, entry)
    check_refusals(reporter, entry)


def _judge_calls(
    reporter: Reporter, program: Program, entry: EntryFacts, is_stage_right: bool, is_repeat: bool
) -> tuple[list[CallFacts], set[object]]:
    """Gives those that may run, and those of which there is no telling where they reach."""
    analyses, dialect = entry.analyses, dialect_for(reporter.options.api, reporter.options.native_16bit)
    divergence, initialization = Divergence(reporter, entry), None
    if analyses.builder.has_blanks:
        from hlsl_linalg.rules.initialization.reads import Initialization

        initialization = Initialization(reporter, entry)
    running, faulty, unproved = list[CallFacts](), set[object](), list[tuple[CallFacts, Access, Role]]()
    for facts in entry.calls:
        access = facts.call.match.access
        if not (is_repeat or check_matrices(reporter, dialect, program, facts)) or not facts.is_trusted:
            continue
        is_legal = access is None or check_values(reporter, dialect, entry, facts)
        if analyses.ranges_on(facts.path) is None:
            continue
        running.append(facts)
        has_one_place = not is_stage_right or divergence.check(facts)
        if access is not None:
            roles = alignment.unproved_roles(analyses, facts, access)
            for role in roles:
                unproved.append((facts, access, role))
            if not (is_legal and has_one_place and _judge_access(reporter, analyses, facts, access, roles)):
                faulty.add(facts)
        if initialization is not None:
            initialization.check(facts)
    if len(unproved) > 1:
        from hlsl_linalg.rules.addresses.shared_unknowns import check_shared_unknowns

        check_shared_unknowns(reporter, analyses, unproved)
    return running, faulty


def _judge_access(
    reporter: Reporter, analyses: Analyses, facts: CallFacts, access: Access, unproved: list[Role]
) -> bool:
    """False if its rows overlap, or it leaves its groupshared array."""
    is_aligned = "offset" not in unproved or alignment.check_offset(reporter, analyses, facts, access)
    lines = lines_of(access, analyses.simplify(facts.arguments["layout"])) if "layout" in facts.arguments else []
    are_apart = not lines or check_overlap(reporter, analyses, facts, access, lines)
    is_spaced = are_apart
    if lines and are_apart and "stride" in unproved:
        is_spaced = alignment.check_minimum(reporter, analyses, facts, access, "stride")
    for role in unproved if is_aligned and is_spaced else ():
        if lines or role == "offset":
            alignment.check_direct3d(reporter, analyses, facts, access, role, lines)
    is_inside = not lines or check_bounds(reporter, analyses, facts, access, lines)
    return are_apart and is_inside
