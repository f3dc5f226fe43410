"""Which Wave and ThreadGroup matrices are live at each linalg call, with every function inlined.

Variables are the unit: an array or struct is live as a whole, from its first assignment to its last use.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.walk import operands_of, parts_of
from hlsl_linalg.requirements.sizes import matrix_bytes
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import SCOPE_THREAD, SCOPE_WAVE, Array, Matrix, Record, Type


@struct
class Holder:
    """A variable, or a result that no variable takes."""

    name: str
    matrices: Counter[Matrix]
    born: int | None = None
    """The number of the step that first assigns it."""

    def bytes_per_lane(self, wave_size: int, threads: int) -> int:
        return sum(
            count * -(-matrix_bytes(matrix) // (wave_size if matrix.scope == SCOPE_WAVE else threads or wave_size))
            for matrix, count in self.matrices.items()
        )


class Peak(NamedTuple):
    wave_size: int
    bytes_per_lane: int
    call: CallFacts
    live: list[Holder]


def peaks(facts: EntryFacts, wave_sizes: list[int]) -> list[Peak]:
    """For each wave size, the first call at which the most bytes are live."""
    points: list[tuple[_Step, set[Holder]]] = []
    _live_before(_Inliner(facts).run(), set(), points)
    threads = facts.analyses.group.threads
    candidates = []
    for step, live in sorted(points, key=lambda point: point[0].number):
        born = [each for each in live if each.matrices and (each.born or 0) <= step.number]
        if born and step.call:
            candidates.append((step.call, sorted(born, key=lambda each: (each.born or 0, each.name))))
    return [
        max(
            (Peak(size, sum(h.bytes_per_lane(size, threads) for h in live), call, live) for call, live in candidates),
            key=lambda peak: peak.bytes_per_lane,
        )
        for size in (wave_sizes if candidates else ())
    ]


class _Place(NamedTuple):
    holder: Holder
    is_whole: bool
    """Assigning to it ends the life of all that the holder had."""


@struct
class _Step:
    number: int
    reads: list[Holder]
    target: _Place | None
    call: CallFacts | None


@struct
class _Fork:
    """Blocks of which one runs, or the body of a loop."""

    blocks: list[list[_Step | _Fork]]
    repeats: bool
    carried: set[Holder] | None = None
    """Of a loop: what an iteration reads before it assigns it."""


def _live_before(
    block: list[_Step | _Fork], after: set[Holder], points: list[tuple[_Step, set[Holder]]] | None
) -> set[Holder]:
    live = set(after)
    for item in reversed(block):
        if isinstance(item, _Step):
            if item.call and points is not None:
                points.append((item, live | {*item.reads, *([item.target.holder] if item.target else [])}))
            if item.target and item.target.is_whole:
                live.discard(item.target.holder)
            live.update(item.reads)
        elif item.repeats:
            if item.carried is None:
                item.carried = _live_before(item.blocks[0], set(), None)
            live |= item.carried
            if points is not None:
                _live_before(item.blocks[0], live, points)
        else:
            live = set().union(*[_live_before(each, live, points) for each in item.blocks])
    return live


class _Inliner:
    """Reduces an entry point to its reads and writes of matrices."""

    def __init__(self, facts: EntryFacts) -> None:
        self._entry = facts.entry.function
        self._reached = {(call.callers, call.call): call for call in facts.calls}
        chains = {call.callers for call in facts.calls}
        self._entered = {chain[:end] for chain in chains for end in range(1, len(chain) + 1)}
        self._callers: tuple[tree.Call, ...] = ()
        self._places: dict[tree.Variable, _Place] = {}
        self._result: _Place | None = None
        self._returned: tree.Variable | None = None
        self._steps: list[_Step | _Fork] = []
        self._count = 0

    def run(self) -> list[_Step | _Fork]:
        return self._block(self._entry.body() or ())

    def _block(self, block: tree.Block) -> list[_Step | _Fork]:
        outer, self._steps = self._steps, []
        for statement in block:
            self._statement(statement)
        steps, self._steps = self._steps, outer
        return steps

    def _statement(self, statement: tree.Statement) -> None:
        if isinstance(statement, tree.Declare) and statement.variable.type.holds_matrix:
            variable = statement.variable
            # What is built only to be returned into an array or struct has its room there.
            is_part = variable is self._returned and not (self._result and self._result.is_whole)
            own = _Place(Holder(variable.name, _matrices(variable.type)), True)
            place = self._places[variable] = self._result if is_part and self._result else own
            self._steps.append(_Step(self._count, [], place, None))
            if statement.value is not None:
                self._assign(place, statement.value)
        elif isinstance(statement, tree.Jump) and statement.value is not None and self._result:
            self._assign(self._result, statement.value)
        else:
            expressions, blocks = parts_of(statement)
            if isinstance(statement, tree.Loop):
                blocks = [(*statement.body, *(tree.Evaluate(each.start, each.end, each) for each in expressions))]
            else:
                for expression in expressions:
                    self._value(expression)
            if blocks:
                skipped: list[list[_Step | _Fork]] = [[]] if isinstance(statement, tree.Switch) else []
                self._steps.append(
                    _Fork([self._block(each) for each in blocks] + skipped, isinstance(statement, tree.Loop))
                )

    def _step(self, reads: list[Holder], target: _Place | None, call: CallFacts | None = None) -> list[Holder]:
        self._count += 1
        self._steps.append(_Step(self._count, reads, target, call))
        if target is None:
            return []
        target.holder.born = target.holder.born or self._count
        return [target.holder]

    def _assign(self, place: _Place, value: tree.Expression) -> list[Holder]:
        holders = self._value(value, place)
        return holders if holders == [place.holder] else self._step(holders, place)

    def _place(self, node: tree.Expression) -> _Place | None:
        variable = tree.root_variable(node)
        if variable is None or not variable.type.holds_matrix:
            return None
        if variable not in self._places:
            self._places[variable] = _Place(Holder(variable.name, _matrices(variable.type)), True)
        place = self._places[variable]
        return place if isinstance(node, tree.Read) else place._replace(is_whole=False)

    def _value(self, node: tree.Expression, into: _Place | None = None) -> list[Holder]:
        """What holds an expression's matrices. A call builds its result in `into`."""
        if node.type.holds_matrix:
            if isinstance(node, tree.Assign) and (place := self._place(node.target)):
                return self._assign(place, node.value)
            if place := self._place(node):
                return [place.holder]
        elif isinstance(node, (tree.Read, tree.Constant)):
            return []
        if not isinstance(node, (tree.Call, tree.LinalgCall)):
            holders = [holder for operand in operands_of(node) for holder in self._value(operand)]
            return holders if node.type.holds_matrix else []
        if not node.type.holds_matrix:
            into = None
        elif into is None:
            name = node.function.name if isinstance(node, tree.Call) else node.match.name
            into = _Place(Holder(f"{name}()", _matrices(node.type)), True)
        if isinstance(node, tree.Call) and (*self._callers, node) in self._entered:
            return self._inline(node, into)
        reads = [holder for operand in operands_of(node) for holder in self._value(operand)]
        if isinstance(node, tree.Call):
            return self._step(reads, into)
        call = self._reached.get((self._callers, node))
        return self._step(reads, into, call) if call else []

    def _inline(self, node: tree.Call, into: _Place | None) -> list[Holder]:
        function = node.function
        bound: dict[tree.Variable, _Place] = {}
        for parameter, argument in zip(
            (function.this, *function.parameters), (node.this, *node.arguments), strict=True
        ):
            holders = self._value(argument) if argument else []
            if parameter and argument and holders:
                place = self._place(argument)
                bound[parameter] = _Place(holders[0], bool(place and place.is_whole and parameter.storage != "in"))
        self._places |= bound
        body = function.body() or ()
        last = body[-1].value if isinstance(body[-1], tree.Jump) else None
        outer = self._callers, self._result, self._returned
        self._callers, self._result = (*self._callers, node), into
        self._returned = last.variable if isinstance(last, tree.Read) else None
        for statement in body:
            self._statement(statement)
        self._callers, self._result, self._returned = outer
        return [into.holder] if into else []


def _matrices(type: Type) -> Counter[Matrix]:
    """Thread matrices are left out: a driver can stream them from memory."""
    if isinstance(type, Array):
        return Counter({matrix: count * type.length for matrix, count in _matrices(type.element).items()})
    if isinstance(type, Record):
        return sum([_matrices(each.type) for each in type.fields], Counter())
    return Counter([type] if isinstance(type, Matrix) and type.scope != SCOPE_THREAD else [])
