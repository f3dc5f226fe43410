"""unused-matrix."""

from functools import reduce
from typing import Final

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import (
    HAS_SYMBOL,
    ExitValue,
    Loop,
    LoopPhi,
    Origin,
    PathCondition,
    Term,
    leaves_of,
    loops_around,
)
from hlsl_linalg.ir.tree import root_variable
from hlsl_linalg.prove.questions import may_reach, prover_of
from hlsl_linalg.rules.products.demand import Demand, is_consumer
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.spec.types import UINT

RULE: Final = "unused-matrix"
_MULTIPLIES: Final = ("MatrixMultiply", "MatrixMultiplyAccumulate", "MatrixOuterProduct")


def check_unused(reporter: Reporter, facts: EntryFacts) -> None:
    products = [
        call
        for call in facts.calls
        if (lowering := call.call.match.operation.lowering) and lowering.operation in _MULTIPLIES
    ]
    if not products or facts.refusals or not all([call.is_trusted for call in facts.calls]):
        return
    judge = _Judge(reporter, facts)
    # The last of a chain of lost multiplies is the cause, and excuses those that feed it.
    for call in reversed(products):
        if isinstance(call.result, Origin) and judge.is_lost(call, call.result):
            judge.demand.add(call.result)
            judge.excused.add(call)


class _Judge:
    def __init__(self, reporter: Reporter, facts: EntryFacts) -> None:
        self._reporter = reporter
        self._facts = facts
        self.demand = Demand(facts)
        self.excused: set[CallFacts] = set()
        self._handed_on = set(leaves_of(tuple(facts.handed_on)))
        self._has_idle_uses = False

    def is_lost(self, call: CallFacts, product: Origin) -> bool:
        finding = self._judge(call, product)
        if finding and not self._has_idle_uses:
            # Imported here, as are the other parts that most shaders never need.
            from hlsl_linalg.rules.products.idle import idle_uses, mistaken_calls

            self._has_idle_uses = True
            self.excused.update(mistaken_calls(self._facts))
            for value in [*self._handed_on, *idle_uses(self._facts), *[each.result for each in self.excused]]:
                self.demand.add(value)
            finding = self._judge(call, product)
        if finding:
            message, help, loop = finding
            notes = [self._reporter.note("in this loop", loop.node.start, loop.node.start + 1)] if loop else []
            self._reporter.at_call(RULE, "warning", message, call, notes=notes, help=help)
        return bool(finding)

    def _judge(self, call: CallFacts, product: Origin) -> tuple[str, str, Loop | None] | None:
        """The message, the help, and the loop to blame."""
        if call in self.excused:
            return None
        subject = f"the result of `{call.call.match.name}`"
        if product not in self.demand.elements:
            if not may_reach(self._facts.analyses, call.path):
                return None
            return f"{subject} is never stored or read", self._help(call), None
        if missed := self._missed_element(call, product):
            message = f"{subject} is never stored or read for the element {missed}"
            return message, "let the stores cover every element that is computed", None
        for loop in loops_around(call.path.loop):
            if self._is_overwritten(product, loop) and self._repeats(call, loop):
                message = f"each iteration overwrites {subject} from the one before, so only the last is used"
                if call.call.match.mutates_owner:
                    return message, "give the accumulator its first value before the loop", loop
                return message, "use `MultiplyAccumulate` to sum the products", loop
        return None

    def _help(self, call: CallFacts) -> str:
        receiver = root_variable(call.call.receiver) if call.call.receiver else None
        if receiver and receiver.storage == "in":
            return f"`{receiver.name}` is a copy of the caller's matrix: make the parameter `inout`"
        return "store it, or remove the multiply"

    def _missed_element(self, call: CallFacts, product: Origin) -> str:
        """The subscripts, such as `[1][3]`, of an element that it is computed for and that nothing needs."""
        analyses, elements = self._facts.analyses, self.demand.elements[product]
        if () in elements:
            return ""
        loops = (None, *loops_around(call.path.loop))
        indices = list(dict.fromkeys(index for element in elements for index, _ in element))
        if any(index.loop not in loops or index.flags & HAS_SYMBOL for index in indices):
            return ""
        lengths = {each.index: each.length for each in self._facts.subscripts if each.index in indices}
        ranges, count = analyses.ranges_at(call.path), 1
        for index in indices:
            count *= sum([position in ranges.of_raw(index) for position in range(lengths.get(index, 0))])
        if sum([all(at in ranges.of_raw(index) for index, at in element) for element in elements]) >= count:
            return ""
        prover, builder = prover_of(analyses), analyses.builder
        for instance in prover.instances(call.path):
            closed = {index: instance.value(index) for index in indices}
            tests = [builder.binary("<", closed[index], lengths[index], index.type) for index in indices]
            for element in elements:
                same = [builder.binary("==", closed[index], at, index.type) for index, at in element]
                tests.append(builder.negate(reduce(builder.both, same)))
            if witness := prover.find(reduce(builder.both, tests, instance.reaches)).witness:
                return "".join(f"[{witness.value(closed[index])}]" for index in indices)
        return ""

    def _is_overwritten(self, product: Origin, loop: Loop) -> bool:
        """Whether only what the loop leaves behind is needed, and no iteration keeps what the one before made."""
        phis: set[LoopPhi] = set()
        pending: list[tuple[Term, bool]] = [(product, False)]
        seen = set(pending)
        step: tuple[Term, bool]
        while pending:
            term, is_older = pending.pop()
            if term in self._handed_on:
                return False
            for user in self.demand.users.get(term, ()):
                if isinstance(user, CallFacts):
                    if loop not in loops_around(user.path.loop):
                        continue
                    if is_older or is_consumer(user) or user in self.excused:
                        return False
                    assert isinstance(user.result, Origin)
                    step = user.result, False
                elif isinstance(user, ExitValue) and user.owner is loop:
                    continue
                elif isinstance(user, LoopPhi) and user.owner is loop:
                    phis.add(user)
                    step = user, True
                else:
                    step = user, is_older
                if step not in seen:
                    seen.add(step)
                    pending.append(step)
        trail = self._facts.analyses.origins.trail
        return all(phis.isdisjoint(trail(phi.next)) for phi in phis)

    def _repeats(self, call: CallFacts, loop: Loop) -> bool:
        """Whether the call is made in an iteration that another follows, and in one that follows another."""
        analyses = self._facts.analyses
        conditions = loop.again, analyses.builder.binary("<", 0, loop.counter, UINT)
        return all(may_reach(analyses, PathCondition(call.path, each, None, True)) for each in conditions)
