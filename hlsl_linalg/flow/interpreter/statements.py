"""Runs statements: branches, loops, jumps and the bodies of functions."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.graph.builder import TermBuilder
from hlsl_linalg.flow.graph.terms import Loop, PathCondition, ScalarValue, Term, Value
from hlsl_linalg.flow.interpreter.effects import Effects, Variables
from hlsl_linalg.flow.interpreter.induction import induction_of
from hlsl_linalg.flow.interpreter.phis import Phis
from hlsl_linalg.flow.interpreter.shapes import scalar_of
from hlsl_linalg.flow.interpreter.state import Arrival, OutOfBudget
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import Function, Variable
from hlsl_linalg.source.structs import struct

if TYPE_CHECKING:
    from hlsl_linalg.flow.interpreter.entry import Interpreter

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


class Statements:
    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._facts, self._state, self._lvalues = interpreter.facts, interpreter.state, interpreter.lvalues
        self._builder, self._aggregates = self._state.builder, self._state.aggregates
        self.effects = Effects()
        self._phis = Phis(self._state)
        self._activation = _activate(self._facts.entry.function)
        self.active: set[Function] = set()
        self.statements_run = 0
        self._repeated = 0
        self._discards = 0

    def run_function(self, function: Function, values: list[Value]) -> list[Value]:
        parameters, body = parameters_of(function), function.body() or ()
        outer, path, discards, was_trusted = self._activation, self._state.path, self._discards, self._state.is_trusted
        self._activation = activation = _activate(function)
        activation.is_repeat = function in self._facts.functions
        self.active.add(function)
        self._facts.functions.add(function)
        self._state.is_trusted = was_trusted and not function.is_damaged
        variables = (*parameters, activation.result)
        for at, value in enumerate([*values, self._builder.undefined]):
            self._state.declare(variables[at], value)
        last = body[-1] if body else None
        if isinstance(last, tree.Jump) and last.keyword == "return":
            self._block(body[:-1])
            if self._state.is_live:
                self.statements_run += 1
                self._set_result(last)
        else:
            self._block(body)
        if activation.returns:
            if self._state.is_live:
                self._leave()
            self._state.resume(self._state.merge(activation.returns))
        if not self._state.is_live:
            self._state.path, self._state.is_live = PathCondition(path, 0, None, True), True
        elif discards == self._discards:
            self._state.path = path
        self._activation, self._state.is_trusted = outer, was_trusted
        self.active.remove(function)
        return [*map(self._state.store.__getitem__, variables)]

    def _block(self, block: tree.Block) -> None:
        self.statements_run += len(block)
        if self._activation.is_repeat:
            self._repeated += len(block) + 1
            if self._repeated > MOST_STATEMENTS:
                raise OutOfBudget(f"writing out its calls repeats more than {MOST_STATEMENTS:,} statements")
        state, evaluate = self._state, self._interpreter.expressions.evaluate
        for statement in block:
            if type(statement) is tree.Declare:
                variable = statement.variable
                if statement.value is None:
                    value = self._aggregates.blank(variable, variable.type, False)
                else:
                    value = evaluate(statement.value)
                state.declare(variable, value)
                if statement.value is not None or variable.type.holds_matrix:
                    self._lvalues.log(variable, value, variable.start, variable.end, statement.value)
            elif type(statement) is tree.Evaluate:
                evaluate(statement.expression)
            elif type(statement) is tree.Loop:
                self._loop(statement)
            elif type(statement) is tree.If:
                self._if(statement)
            elif type(statement) is tree.Jump:
                self._jump(statement)
            elif type(statement) is tree.Switch:
                self._switch(statement)
            if not state.is_live:
                return

    def _if(self, node: tree.If) -> None:
        condition = self._interpreter.expressions.scalar(node.condition)
        if not isinstance(condition, Term):
            self._block(node.then if condition else node.otherwise)
            return
        fork = self._state.fork(condition, node.condition)
        self._block(node.then)
        self._state.otherwise(fork)
        self._block(node.otherwise)
        self._state.rejoin(fork)

    def _jump(self, node: tree.Jump) -> None:
        activation = self._activation
        if node.keyword == "return":
            self._set_result(node)
            self._leave()
        elif node.keyword == "discard":
            # The compiler keeps what follows a `discard` that every thread runs.
            if self._state.path is not self._state.start:
                self._discards += 1
                self._state.is_live = False
        else:
            self._go_to(activation.breaks if node.keyword == "break" else activation.continues)

    def _set_result(self, node: tree.Jump) -> None:
        if node.value is not None:
            value = self._interpreter.expressions.evaluate(node.value)
            self._state.write(self._activation.result, value)
            self._lvalues.log(self._activation.result, value, node.value.start, node.value.end, node.value, "whole")

    def _leave(self) -> None:
        activation = self._activation
        function = activation.function
        kept: Variables = {each: None for each in parameters_of(function) if each.storage != "in"}
        kept[activation.result] = None
        if self._state.callers:
            kept.update(self.effects.statics_of(function))
        self._go_to(Target(kept, activation.returns))

    def _go_to(self, target: Target | None) -> None:
        if target is not None:
            target.arrivals.append(self._state.snapshot(target.variables))
            self._state.is_live = False

    def _escapes(self) -> int:
        """Grows whenever some threads leave the innermost `switch` or loop other than at its end."""
        activation = self._activation
        continues = len(activation.continues.arrivals) if activation.continues else 0
        return len(activation.returns) + self._discards + continues

    def _switch(self, node: tree.Switch) -> None:
        builder, activation = self._builder, self._activation
        value, type = self._interpreter.expressions.scalar(node.value), scalar_of(node.value.type)
        before, escapes = self._state.snapshot(self.effects.of_statement(node)), self._escapes()
        entries: dict[tree.Case, PathCondition | None] = {}
        rest: PathCondition | None = self._state.path
        for case in node.cases:
            if case.value is not None and rest is not None:
                matches = builder.binary("==", value, self._interpreter.expressions.scalar(case.value), type)
                site = tree.Binary(case.value.start, case.value.end, node.value.type, "case", node.value, case.value)
                entries[case], rest = (
                    _step(rest, matches, site, True),
                    _step(rest, builder.negate(matches), site, False),
                )
        outer, activation.breaks = activation.breaks, Target(self.effects.of_statement(node), [])
        breaks = activation.breaks
        self._state.is_live = False
        for case in node.cases:
            entry = rest if case.value is None else entries.get(case)
            if entry is not None:
                fallen = [self._state.snapshot(breaks.variables)] if self._state.is_live else []
                self._state.resume(self._state.merge([*fallen, Arrival(entry, before.values)]))
            if self._state.is_live:
                self._block(case.body)
        if self._state.is_live:
            self._go_to(breaks)
        if rest is not None and all(case.value is not None for case in node.cases):
            breaks.arrivals.append(Arrival(rest, before.values))
        activation.breaks = outer
        self._state.resume(self._state.merge(breaks.arrivals))
        if escapes == self._escapes():
            self._state.path = before.path

    def _loop(self, node: tree.Loop) -> None:
        activation, outside, discards = self._activation, self._state.path, self._discards
        variables, earlier_returns = self.effects.of_statement(node), len(activation.returns)
        loop = Loop(node, outside.loop)
        before = self._state.snapshot(variables)
        heads = {
            variable: self._phis.open(loop, variable, value, variable.type) for variable, value in before.values.items()
        }
        inside = PathCondition(outside, 1, None, True)
        inside.loop, inside.enters_loop = loop, True
        self._state.resume(Arrival(inside, heads))
        if induction := induction_of(node, self.effects):
            variable, step = induction
            self._state.store[variable] = self._phis.as_induction(heads[variable], step)
        memory = self._interpreter.memory
        changes, unseen_count = memory.changes, self._lvalues.unseen_count
        breaks = self._iterate(node, variables)
        memory.settle_reads(loop, changes)
        if self._state.is_live:
            loop.again, loop.back = self._state.conjunction(self._state.path.steps(inside)), self._state.path
            for variable, head in heads.items():
                self._phis.close(head, self._state.read(variable), variable.type)
        returned, left = self._state.merge(activation.returns[earlier_returns:]), self._state.merge(breaks)
        if returned is not None:
            path = self._phis.path_out(loop, returned.path, inside)
            returned = activation.returns[earlier_returns] = self._phis.exit(loop, returned, path)
            del activation.returns[earlier_returns + 1 :]
        if left is not None:
            if discards != self._discards:
                path = self._phis.path_out(loop, left.path, inside)
            else:
                path = outside if returned is None else _opposite(self._builder, returned.path)
            left = self._phis.exit(loop, left, path)
        # Even after an endless loop, the store must hold nothing that belongs to an iteration.
        self._state.resume(left or before)
        if self._lvalues.unseen_count != unseen_count:
            self._lvalues.forget_statics()
        self._state.is_live = left is not None

    def _iterate(self, node: tree.Loop, variables: Variables) -> list[Arrival]:
        """Run one iteration up to the jump back, and give the ways out."""
        activation = self._activation
        outer = activation.breaks, activation.continues
        breaks, continues = Target(variables, []), Target(variables, [])
        activation.breaks, activation.continues = breaks, continues
        if node.tests_first:
            self._test(node.condition, breaks)
        if self._state.is_live:
            self._block(node.body)
        if continues.arrivals:
            if self._state.is_live:
                self._go_to(continues)
            self._state.resume(self._state.merge(continues.arrivals))
        if self._state.is_live and node.step is not None:
            self._interpreter.expressions.evaluate(node.step)
        if self._state.is_live and not node.tests_first:
            self._test(node.condition, breaks)
        activation.breaks, activation.continues = outer
        return breaks.arrivals

    def _test(self, node: tree.Expression | None, breaks: Target) -> None:
        if node is not None:
            condition, path = self._interpreter.expressions.scalar(node), self._state.path
            leaves, stays = (
                _step(path, self._builder.negate(condition), node, False),
                _step(path, condition, node, True),
            )
            if leaves is not None:
                self._state.path = leaves
                self._go_to(breaks)
            self._state.path, self._state.is_live = stays or path, stays is not None


def _opposite(builder: TermBuilder, step: PathCondition) -> PathCondition:
    path = PathCondition(step.parent, builder.negate(step.condition), None, True)
    path.sources = step.sources
    return path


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
