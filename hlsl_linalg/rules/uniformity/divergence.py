"""divergent-call, divergent-argument, wave-index-idiom and partial-wave."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import (
    BY_IDIOM,
    GROUP,
    THREAD,
    WAVE,
    Origin,
    PathCondition,
    ScalarValue,
    Term,
)
from hlsl_linalg.ir.tree import Expression, LinalgCall
from hlsl_linalg.prove.questions import divergent_step, may_differ
from hlsl_linalg.rules.reporter import Reporter, argument_of
from hlsl_linalg.source.wording import counted
from hlsl_linalg.spec.resolution import Role
from hlsl_linalg.spec.types import SCOPE_THREAD, SCOPE_WAVE

if TYPE_CHECKING:
    from hlsl_linalg.rules.uniformity.chains import Chain, Chains

_NOUNS: Final[dict[Role, str]] = {"memory": "resource", "offset": "offset", "stride": "stride", "layout": "layout"}


def check_partial_wave(reporter: Reporter, facts: EntryFacts, calls: list[CallFacts]) -> None:
    entry, group = facts.entry, facts.analyses.group
    sizes = [size for size in group.wave_sizes if group.threads % size]
    call = next((each.call for each in calls if each.call.match.scope == SCOPE_WAVE), None)
    if not sizes or call is None:
        return
    size = sizes[0]
    notes = [reporter.note(f"`{call.match.name}` needs every lane of its wave", call.name_start, call.name_end)]
    if entry.wave_sizes:
        notes.insert(0, reporter.note(f"this allows waves of {size}", *entry.wave_size_extent))
    threads = counted(group.threads, "thread")
    reporter.add(
        "partial-wave",
        "warning",
        f"a group of {threads} leaves its last wave with only {group.threads % size} of {size} lanes",
        entry.numthreads_extent,
        cause=entry.numthreads_extent,
        notes=notes,
        help=f"make the group's size a multiple of {sizes[-1]}, or set a `[WaveSize]` that divides it",
    )


class Divergence:
    def __init__(self, reporter: Reporter, facts: EntryFacts) -> None:
        self._reporter = reporter
        self._facts = facts
        self._chains: Chains | None = None
        self._steps: dict[tuple[PathCondition, int], tuple[int, PathCondition | None]] = {}
        self._divergent: set[LinalgCall | None] = set()

    def check(self, facts: CallFacts) -> bool:
        """False if the memory that the call touches varies, so that judging it further has no meaning."""
        scope, analyses = facts.call.match.scope, self._facts.analyses
        if scope == SCOPE_THREAD:
            return True
        tolerated = WAVE if scope == SCOPE_WAVE else GROUP
        key = facts.path, tolerated
        if key not in self._steps:
            self._steps[key] = divergent_step(analyses, *key)
        level, step = self._steps[key]
        if step is not None:
            if level == THREAD or scope != SCOPE_WAVE:
                self._report_call(facts, step, tolerated, level)
                return True
            self._report_idiom(facts, step.condition, step.site, step.parent)
        for noun, value, operand in _operands(facts):
            level = analyses.level(value, facts.path, tolerated)
            if level <= tolerated:
                continue
            node = operand if isinstance(operand, Expression) else argument_of(facts.call, operand)
            if level == BY_IDIOM and scope == SCOPE_WAVE:
                self._report_idiom(facts, value, node, facts.path)
            elif self._is_mistake(facts, noun, value, tolerated):
                self._report_argument(
                    facts, noun, self._trace(facts, value, node, facts.path, tolerated, level), node, level
                )
                return noun not in ("offset", "stride")
        return True

    def _trace(
        self,
        facts: CallFacts,
        value: ScalarValue,
        node: Expression | None,
        path: PathCondition | None,
        tolerated: int,
        level: int,
    ) -> Chain:
        from hlsl_linalg.rules.uniformity.chains import Chains

        self._chains = self._chains or Chains(self._reporter, self._facts)
        return self._chains.trace(value, node, path, facts.clock, tolerated, level)

    def _is_mistake(self, facts: CallFacts, noun: str, value: ScalarValue, tolerated: int) -> bool:
        """Not if the threads are proved to agree, nor if a matrix comes from a divergent call, which has been said."""
        analyses = self._facts.analyses
        if noun != "matrix":
            return isinstance(value, Term) and may_differ(analyses, facts.path, value, tolerated)
        origins = analyses.origins.sources(value)
        return not any(isinstance(origin, Origin) and origin.call in self._divergent for origin in origins)

    def _report_call(self, facts: CallFacts, step: PathCondition, tolerated: int, level: int) -> None:
        reporter, call, site = self._reporter, facts.call, step.site
        self._divergent.add(call)
        cause = call.name_start if site is None else (site.start, site.end)
        if reporter.has("divergent-call", cause):
            message = f"this `{call.match.name}` depends on the same test"
            reporter.also("divergent-call", cause, message, call.name_start, call.name_end)
            return
        chain = self._trace(facts, step.condition, site, step.parent, tolerated, level)
        whole, parts = _whole(facts), "threads" if level == THREAD else "waves"
        notes = chain.notes
        if site is not None:
            notes = [
                *notes,
                reporter.note(f"so this test can go different ways for different {parts}", site.start, site.end),
            ]
        message = f"`{call.match.name}` needs the whole {whole}, but only some of its {parts} may get here"
        reporter.at_call(
            "divergent-call",
            "warning",
            f"{message}: that depends on `{chain.source}`" if chain.source else message,
            facts,
            cause=cause,
            notes=notes,
            help=f"move the call out of the branch or loop, or test a value that the whole {whole} shares",
        )

    def _report_argument(self, facts: CallFacts, noun: str, chain: Chain, node: Expression | None, level: int) -> None:
        reporter, call = self._reporter, facts.call
        cause = chain.first_link or call.name_start
        if reporter.has("divergent-argument", cause):
            message = f"the {noun} of this `{call.match.name}` differs for the same reason"
            reporter.also("divergent-argument", cause, message, call.name_start, call.name_end)
            return
        whole, part = _whole(facts), "thread" if level == THREAD else "wave"
        message = f"`{call.match.name}` needs one {noun} for the whole {whole}, but it differs from {part} to {part}"
        help = "derive it from `SV_GroupID` and constants"
        if noun == "matrix":
            help = f"choose among matrices only by values that the whole {whole} shares"
        elif whole == "wave":
            help = "derive it from `SV_GroupID` and `GetGroupWaveIndex()`, or pass it through `WaveReadLaneFirst`"
        message = f"{message}: it depends on `{chain.source}`" if chain.source else message
        reporter.at_call(
            "divergent-argument", "warning", message, facts, node, cause=cause, notes=chain.notes, help=help
        )

    def _report_idiom(
        self, facts: CallFacts, value: ScalarValue, node: Expression | None, path: PathCondition | None
    ) -> None:
        reporter, analyses = self._reporter, self._facts.analyses
        value = analyses.simplify(value)
        assert isinstance(value, Term)
        sites = [term.site for term in analyses.uniformity(path, WAVE).blame(value, BY_IDIOM) if term.site]
        site = sites[-1] if sites else node
        cause = facts.call.name_start if site is None else (site.start, site.end)
        if reporter.has("wave-index-idiom", cause):
            return
        subject = "a thread index" if site is None else reporter.quote(site, "a thread index")
        notes = (
            [] if site is None else [reporter.note("the thread index stands for the wave here", site.start, site.end)]
        )
        reporter.at_call(
            "wave-index-idiom",
            "note",
            f"{subject} is uniform only if each wave holds consecutive threads, which Direct3D does not promise",
            facts,
            cause=cause,
            notes=notes,
            help="use `GetGroupWaveIndex()`",
        )


def _whole(facts: CallFacts) -> str:
    return "wave" if facts.call.match.scope == SCOPE_WAVE else "group"


def _operands(facts: CallFacts) -> list[tuple[str, ScalarValue, Role | Expression]]:
    """Those that are not constant: what each is called, its value, and its role or its expression."""
    found: list[tuple[str, ScalarValue, Role | Expression]] = []
    for role, value in facts.arguments.items():
        if isinstance(value, Term) and role in _NOUNS:
            found.append((_NOUNS[role], value, role))
    for operand in facts.matrices:
        if not isinstance(operand.value, Origin):
            found.append(("matrix", operand.value, operand.expression))
    return found
