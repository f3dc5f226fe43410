"""The values that go round a loop, and those that leave it."""

from hlsl_linalg.flow.graph.terms import ExitValue, Loop, LoopPhi, PathCondition, Term, Value, as_written
from hlsl_linalg.flow.interpreter.shapes import is_followed, is_only_floats, part_count, part_type, scalar_of
from hlsl_linalg.flow.interpreter.state import Arrival, State
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.spec.types import Type


class Phis:
    def __init__(self, state: State) -> None:
        self._state = state
        self._aggregates = state.aggregates

    def open(self, loop: Loop, variable: Variable, value: Value, shape: Type) -> Value:
        """What a variable holds as an iteration starts, given its value before the loop."""
        if part_count(shape) and self._aggregates.is_worth_splitting((value,), shape):
            value = self._aggregates.parts(value, shape)
        elif isinstance(value, tuple) and (is_followed(shape) or is_only_floats(shape)):
            value = self._aggregates.whole(value)
        if not isinstance(value, tuple):
            phi = LoopPhi(loop, variable, value, scalar_of(shape))
            loop.carried.append(phi)
            return phi
        heads = []
        for at, part in enumerate(value):
            heads.append(self.open(loop, variable, part, part_type(shape, at)))
        return tuple(heads)

    def as_induction(self, head: Value, step: int) -> Value:
        """What a variable holds in terms of the counter, given that each iteration adds `step` to it."""
        if not isinstance(head, LoopPhi):
            return head
        head.owner.induction = head
        head.closed_form = self._state.builder.progression(head.initial, step, head.owner, head.type)
        return head.closed_form

    def close(self, head: Value, value: Value, type: Type) -> None:
        """Give the phis of `head` their value at the jump back."""
        if isinstance(head, LoopPhi):
            head.next = self._aggregates.whole(value)
        elif isinstance(head, tuple):
            for at, part in enumerate(head):
                self.close(part, self._aggregates.part(value, type, at), part_type(type, at))

    def path_out(self, loop: Loop, within: PathCondition, inside: PathCondition) -> PathCondition:
        """A path that leaves a loop, as seen from outside it."""
        steps = within.steps(inside)
        condition = self._aggregates.whole(_after(loop, self._state.conjunction(steps)))
        path = PathCondition(inside.parent, condition, None, True)
        path.sources = steps + (loop.back.steps(inside) if loop.back else [])
        return path

    def exit(self, loop: Loop, arrival: Arrival, path: PathCondition) -> Arrival:
        """The values of an arrival from within a loop, as seen on a path outside it."""
        return Arrival(path, {variable: _after(loop, value) for variable, value in arrival.values.items()})


def _after(loop: Loop, value: Value) -> Value:
    if not isinstance(value, Term):
        return tuple([_after(loop, part) for part in value]) if isinstance(value, tuple) else value
    if value.loop is not loop:
        return value
    value = as_written(value)
    return value.initial if type(value) is LoopPhi and value.next is value else ExitValue(loop, value)
