"""Runs statements: branches, loops, jumps and the bodies of functions."""

from typing import Final

from hlsl_linalg.flow.graph.terms import ExitValue, Loop, LoopPhi, PathCondition, ScalarValue, Term, Value
from hlsl_linalg.flow.interpreter.aggregates import is_followed, is_only_floats, part_count, part_type, scalar_of
from hlsl_linalg.flow.interpreter.effects import Variables
from hlsl_linalg.flow.interpreter.expressions import Expressions
from hlsl_linalg.flow.interpreter.state import Arrival, OutOfBudget
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import Function, Variable
from hlsl_linalg.source.options import Options
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import Type

MOST_STATEMENTS: Final = 120_000
"""In functions that have been gone through before."""


@struct
class Target:
    """Where jumps land, and the variables that they have to bring."""

    variables: Variables
    arrivals: list[Arrival]


@struct
class Activation:
    function: Function
    result: Variable
    returns: list[Arrival]
    breaks: Target | None = None
    continues: Target | None = None
    is_repeat: bool = False


class Statements(Expressions):
    def __init__(self, entry: tree.Entry, options: Options) -> None:
        Expressions.__init__(self, entry, options)
        self._activation = _activate(entry.function)
        self.active: set[Function] = set()
        self.statements_run = 0
        self._repeated = 0
        self._discards = 0

    def run_function(self, function: Function, values: list[Value]) -> list[Value]:
        parameters, body = parameters_of(function), function.body() or ()
        outer, path, discards, was_trusted = self._activation, self.path, self._discards, self.is_trusted
        self._activation = activation = _activate(function)
        activation.is_repeat = function in self.facts.functions
        self.active.add(function)
        self.facts.functions.add(function)
        self.is_trusted = was_trusted and not function.is_damaged
        for parameter, value in zip(parameters, values, strict=True):
            self.declare(parameter, value)
        self.declare(activation.result, self.builder.undefined)
        last = body[-1] if body else None
        if isinstance(last, tree.Jump) and last.keyword == "return":
            self._block(body[:-1])
            if self.is_live:
                self.statements_run += 1
                self._set_result(last)
        else:
            self._block(body)
        if activation.returns:
            if self.is_live:
                self._leave()
            self.resume(self.merge(activation.returns))
        if not self.is_live:
            self.path, self.is_live = PathCondition(path, 0, None, True), True
        elif discards == self._discards:
            self.path = path
        self._activation, self.is_trusted = outer, was_trusted
        self.active.remove(function)
        return [*[self.store[parameter] for parameter in parameters], self.store[activation.result]]

    def _block(self, block: tree.Block) -> None:
        self.statements_run += len(block)
        if self._activation.is_repeat:
            self._repeated += len(block) + 1
            if self._repeated > MOST_STATEMENTS:
                raise OutOfBudget(f"writing out its calls repeats more than {MOST_STATEMENTS:,} statements")
        for statement in block:
            if isinstance(statement, tree.Declare):
                variable = statement.variable
                if statement.value is None:
                    self.declare(variable, self.aggregates.blank(variable, variable.type, False))
                else:
                    value = self.evaluate(statement.value)
                    self.declare(variable, value)
                    self.log(variable, value, variable.start, variable.end, statement.value)
            elif isinstance(statement, tree.Evaluate):
                self.evaluate(statement.expression)
            elif isinstance(statement, tree.If):
                self._if(statement)
            elif isinstance(statement, tree.Loop):
                self._loop(statement)
            elif isinstance(statement, tree.Jump):
                self._jump(statement)
            elif isinstance(statement, tree.Switch):
                self._switch(statement)
            if not self.is_live:
                return

    def _if(self, node: tree.If) -> None:
        condition = self.leaf(node.condition)
        if not isinstance(condition, Term):
            self._block(node.then if condition else node.otherwise)
            return
        fork = self.fork(condition, node.condition)
        self._block(node.then)
        self.otherwise(fork)
        self._block(node.otherwise)
        self.rejoin(fork)

    def _jump(self, node: tree.Jump) -> None:
        activation = self._activation
        if node.keyword == "return":
            self._set_result(node)
            self._leave()
        elif node.keyword == "discard":
            # The compiler keeps what follows a `discard` that every thread runs.
            if self.path is not self.start:
                self._discards += 1
                self.is_live = False
        else:
            self._go_to(activation.breaks if node.keyword == "break" else activation.continues)

    def _set_result(self, node: tree.Jump) -> None:
        if node.value is not None:
            value = self.evaluate(node.value)
            self.write(self._activation.result, value)
            self.log(self._activation.result, value, node.value.start, node.value.end, node.value)

    def _leave(self) -> None:
        activation = self._activation
        function = activation.function
        kept: Variables = {each: None for each in parameters_of(function) if each.storage != "in"}
        kept[activation.result] = None
        if self.callers:
            kept.update(self.effects.statics_of(function))
        self._go_to(Target(kept, activation.returns))

    def _go_to(self, target: Target | None) -> None:
        if target is not None:
            target.arrivals.append(self.snapshot(target.variables))
            self.is_live = False

    def _escapes(self) -> int:
        """Grows whenever some threads leave the innermost `switch` or loop other than at its end."""
        activation = self._activation
        continues = len(activation.continues.arrivals) if activation.continues else 0
        return len(activation.returns) + self._discards + continues

    def _switch(self, node: tree.Switch) -> None:
        builder, activation = self.builder, self._activation
        value, type = self.leaf(node.value), scalar_of(node.value.type)
        before, escapes = self.snapshot(self.effects.of_statement(node)), self._escapes()
        entries: dict[tree.Case, PathCondition | None] = {}
        rest: PathCondition | None = self.path
        for case in node.cases:
            if case.value is not None and rest is not None:
                matches = builder.binary("==", value, self.leaf(case.value), type)
                site = tree.Binary(case.value.start, case.value.end, node.value.type, "case", node.value, case.value)
                entries[case], rest = (
                    _step(rest, matches, site, True),
                    _step(rest, builder.negate(matches), site, False),
                )
        outer, activation.breaks = activation.breaks, Target(self.effects.of_statement(node), [])
        breaks = activation.breaks
        self.is_live = False
        for case in node.cases:
            entry = rest if case.value is None else entries.get(case)
            if entry is not None:
                fallen = [self.snapshot(breaks.variables)] if self.is_live else []
                self.resume(self.merge([*fallen, Arrival(entry, before.values)]))
            if self.is_live:
                self._block(case.body)
        if self.is_live:
            self._go_to(breaks)
        if rest is not None and all(case.value is not None for case in node.cases):
            breaks.arrivals.append(Arrival(rest, before.values))
        activation.breaks = outer
        self.resume(self.merge(breaks.arrivals))
        if escapes == self._escapes():
            self.path = before.path

    def _loop(self, node: tree.Loop) -> None:
        activation, outside, discards = self._activation, self.path, self._discards
        variables, earlier_returns = self.effects.of_statement(node), len(activation.returns)
        loop = Loop(node, outside.loop)
        before = self.snapshot(variables)
        heads = {
            variable: self._carry(loop, variable, value, variable.type) for variable, value in before.values.items()
        }
        inside = PathCondition(outside, 1, None, True)
        inside.loop, inside.enters_loop = loop, True
        self.resume(Arrival(inside, heads))
        changes, unseen_count = self.changes, self.unseen_count
        breaks = self._iterate(node, variables)
        self.settle_reads(loop, changes)
        if self.is_live:
            loop.again, loop.back = self.conjunction(self.path.steps(inside)), self.path
            for variable, head in heads.items():
                self._close(head, self.read(variable), variable.type)
        returned, left = self.merge(activation.returns[earlier_returns:]), self.merge(breaks)
        if returned is not None:
            returned = activation.returns[earlier_returns] = self._exit(loop, returned, inside)
            del activation.returns[earlier_returns + 1 :]
        if left is not None:
            left = self._exit(loop, left, inside)
            if discards == self._discards:
                left.path = outside if returned is None else self._opposite(returned.path)
        # Even after an endless loop, the store must hold nothing that belongs to an iteration.
        self.resume(left or before)
        if self.unseen_count != unseen_count:
            self.forget_effects()
        self.is_live = left is not None

    def _iterate(self, node: tree.Loop, variables: Variables) -> list[Arrival]:
        """Run one iteration up to the jump back, and give the ways out."""
        activation = self._activation
        outer = activation.breaks, activation.continues
        breaks, continues = Target(variables, []), Target(variables, [])
        activation.breaks, activation.continues = breaks, continues
        if node.tests_first:
            self._test(node.condition, breaks)
        if self.is_live:
            self._block(node.body)
        if continues.arrivals:
            if self.is_live:
                self._go_to(continues)
            self.resume(self.merge(continues.arrivals))
        if self.is_live and node.step is not None:
            self.evaluate(node.step)
        if self.is_live and not node.tests_first:
            self._test(node.condition, breaks)
        activation.breaks, activation.continues = outer
        return breaks.arrivals

    def _test(self, node: tree.Expression | None, breaks: Target) -> None:
        if node is not None:
            condition, path = self.leaf(node), self.path
            leaves, stays = _step(path, self.builder.negate(condition), node, False), _step(path, condition, node, True)
            if leaves is not None:
                self.path = leaves
                self._go_to(breaks)
            self.path, self.is_live = stays or path, stays is not None

    def _carry(self, loop: Loop, variable: Variable, value: Value, type: Type) -> Value:
        if part_count(type) and self.aggregates.is_worth_splitting((value,), type):
            parts = self.aggregates.parts(value, type)
            return tuple([self._carry(loop, variable, part, part_type(type, at)) for at, part in enumerate(parts)])
        if isinstance(value, tuple) and not is_followed(type) and not is_only_floats(type):
            return tuple([self._carry(loop, variable, part, part_type(type, at)) for at, part in enumerate(value)])
        carried = LoopPhi(loop, variable, self.aggregates.whole(value), scalar_of(type))
        loop.carried.append(carried)
        return carried

    def _close(self, head: Value, value: Value, type: Type) -> None:
        if isinstance(head, LoopPhi):
            head.next = self.aggregates.whole(value)
        elif isinstance(head, tuple):
            for at, part in enumerate(head):
                self._close(part, self.aggregates.part(value, type, at), part_type(type, at))

    def _exit(self, loop: Loop, arrival: Arrival, inside: PathCondition) -> Arrival:
        """An arrival from within a loop, as seen from outside it."""
        steps = arrival.path.steps(inside)
        path = PathCondition(inside.parent, self.aggregates.whole(_after(loop, self.conjunction(steps))), None, True)
        path.sources = steps + (loop.back.steps(inside) if loop.back else [])
        return Arrival(path, {variable: _after(loop, value) for variable, value in arrival.values.items()})

    def _opposite(self, step: PathCondition) -> PathCondition:
        path = PathCondition(step.parent, self.builder.negate(step.condition), None, True)
        path.sources = step.sources
        return path


def _after(loop: Loop, value: Value) -> Value:
    if isinstance(value, tuple):
        return tuple([_after(loop, part) for part in value])
    if not isinstance(value, Term) or value.loop is not loop:
        return value
    return value.initial if isinstance(value, LoopPhi) and value.next is value else ExitValue(loop, value)


def _step(path: PathCondition, condition: ScalarValue, site: tree.Expression, site_holds: bool) -> PathCondition | None:
    if isinstance(condition, Term):
        return PathCondition(path, condition, site, site_holds)
    return path if condition else None


def _activate(function: Function) -> Activation:
    return Activation(
        function, Variable(function.start, function.end, f"{function.name}()", function.result, "local"), []
    )


def parameters_of(function: Function) -> tuple[Variable, ...]:
    return function.parameters if function.this is None else (function.this, *function.parameters)
