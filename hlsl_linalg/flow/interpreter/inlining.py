"""Calls of the user's functions, which are written out once for each chain of callers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final

from hlsl_linalg.flow.facts import Refusal
from hlsl_linalg.flow.graph.terms import HAS_LANE, HAS_POSITION, ScalarValue, Term, Value, leaves_of
from hlsl_linalg.flow.interpreter.lvalues import Lvalue
from hlsl_linalg.flow.interpreter.shapes import is_followed, is_only_floats, part_count, scalar_of
from hlsl_linalg.flow.interpreter.statements import parameters_of
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import Function, Variable
from hlsl_linalg.spec.types import VOID, Record, Type

if TYPE_CHECKING:
    from hlsl_linalg.flow.interpreter.entry import Interpreter

MOST_CALL_DEPTH: Final = 1024
_MOST_HELPER_STATEMENTS: Final = 5_000
"""Spent on one call of a function that only computes, after which what it calls counts as unknown."""
_STATEMENTS_BEFORE_REUSE: Final = 20_000
"""From here on, a linalg function that is called again with the same arguments is not gone through again."""


class Inliner:
    def __init__(self, interpreter: Interpreter) -> None:
        self._facts, self._state, self._lvalues = interpreter.facts, interpreter.state, interpreter.lvalues
        self._builder, self._aggregates = self._state.builder, self._state.aggregates
        self._expressions, self._statements = interpreter.expressions, interpreter.statements
        self._helper_limit = 0
        self._outcomes: dict[tuple[object, ...], list[Value]] = {}

    def call(self, node: tree.Call) -> Value:
        function = node.function
        parameters = parameters_of(function)
        arguments = node.arguments if node.this is None or function.this is None else (node.this, *node.arguments)
        if node.this is not None and function.this is None:
            self._lvalues.resolve(node.this)
        values: list[Value] = []
        outputs: list[tuple[int, Lvalue]] = []
        aliases: dict[Variable, Lvalue] = {}
        for parameter in parameters:
            argument = arguments[len(values)]
            root = tree.root_variable(argument) if parameter.storage != "in" else None
            lvalue = None if root is None else self._lvalues.resolve(argument)
            if lvalue is None:
                values.append(
                    self._aggregates.convert(self._expressions.evaluate(argument), argument.type, parameter.type)
                )
            elif lvalue.is_groupshared:
                aliases[parameter] = lvalue
                values.append(0)
            else:
                outputs.append((len(values), lvalue))
                if parameter.storage == "out":
                    values.append(self._aggregates.blank(parameter, parameter.type, False))
                else:
                    values.append(
                        self._aggregates.convert(self._lvalues.load(lvalue, argument), argument.type, parameter.type)
                    )
            self._lvalues.log(parameter, values[-1], argument.start, argument.end, argument)
        results = self._invoke(node, values, aliases)
        for position, lvalue in outputs:
            if results[position] is not values[position] or parameters[position].storage == "out":
                self._copy_back(lvalue, arguments[position], parameters[position], results[position], node)
        return results[-1]

    def _copy_back(
        self, lvalue: Lvalue, argument: tree.Expression, parameter: Variable, value: Value, node: tree.Call
    ) -> None:
        if isinstance(argument.type, Record) and argument.type is not parameter.type:
            own = self._aggregates.parts(value, parameter.type)
            value = own + self._aggregates.parts(self._lvalues.load(lvalue, argument), argument.type)[len(own) :]
        else:
            value = self._aggregates.convert(value, parameter.type, argument.type)
        self._lvalues.assign(lvalue, value, argument, node)

    def _invoke(self, node: tree.Call, values: list[Value], aliases: dict[Variable, Lvalue]) -> list[Value]:
        """The parameters as the function leaves them, and then its result."""
        function = node.function
        only_computes = function.is_pure and not function.uses_linalg and not aliases
        reads_memory = only_computes and self._statements.effects.reads_memory(function)
        has_waves = self._facts.entry.stage in (None, "compute")
        if only_computes and not reads_memory and _is_float_maths(function, values, has_waves):
            return self._summarise(function, values)
        if function in self._statements.active or len(self._state.callers) >= MOST_CALL_DEPTH:
            if function.uses_linalg:
                reason = "recursion" if function in self._statements.active else "depth"
                self._facts.refusals.append(Refusal(reason, (*self._state.callers, node)))
            return self._give_up(node, values)
        if function.body() is None:
            if function.uses_linalg:
                self._facts.refusals.append(Refusal("declaration", (*self._state.callers, node)))
            return self._give_up(node, values)
        limit = self._helper_limit
        if only_computes and limit and self._statements.statements_run > limit:
            return self._summarise(function, values)
        path = self._state.path
        scope = path.loop if only_computes and not reads_memory else path
        key = (function, tuple(values), scope, self._state.side_effects)
        is_reusable = only_computes or (not aliases and self._statements.statements_run > _STATEMENTS_BEFORE_REUSE)
        results = self._outcomes.get(key) if is_reusable else None
        if results is not None:
            return results
        if only_computes and not limit:
            self._helper_limit = self._statements.statements_run + _MOST_HELPER_STATEMENTS
        callers, self._state.callers = self._state.callers, (*self._state.callers, node)
        self._lvalues.aliases.update(aliases)
        results = self._statements.run_function(function, values)
        for parameter in aliases:
            del self._lvalues.aliases[parameter]
        self._state.callers, self._helper_limit = callers, limit
        if is_reusable:
            self._outcomes[key] = results
        if function.is_noinline:
            self._facts.escaped.update(leaves_of((*values, *results)))
        return self._give_up(node, values) if function.is_damaged else results

    def _summarise(self, function: Function, values: list[Value]) -> list[Value]:
        inputs = leaves_of(tuple(values))
        results = [
            values[at] if each.storage == "in" else self._derived(each, each.type, inputs)
            for at, each in enumerate(parameters_of(function))
        ]
        return [*results, self._derived(function, function.result, inputs)]

    def _derived(self, key: object, type: Type, inputs: tuple[ScalarValue, ...]) -> Value:
        # It may read constant buffers and resources, so its result is open even where its arguments are not.
        return self._builder.unknown(key, "", inputs, scalar_of(type))

    def _give_up(self, node: tree.Call, values: list[Value]) -> list[Value]:
        function = node.function
        self._facts.handed_on += values
        self._lvalues.after_unseen_code(node)
        return [
            self._state.opaque(type) for type in [*[each.type for each in parameters_of(function)], function.result]
        ]


def _is_float_maths(function: Function, values: list[Value], has_waves: bool) -> bool:
    """Whether it gives only floating-point values that are not constant, and its arguments tell their uniformity."""
    types = [each.type for each in parameters_of(function) if each.storage != "in"]
    for type in [function.result, *types]:
        if type is not VOID and (isinstance(type, Record) or not is_only_floats(type)):
            return False
    kinds = {leaf.flags & (HAS_LANE | HAS_POSITION) != 0 for leaf in leaves_of(tuple(values)) if isinstance(leaf, Term)}
    is_bulk = part_count(function.result) > 0 and not is_followed(function.result)
    if is_bulk or not has_waves or True not in kinds:
        return bool(kinds)
    # An index may be divided down to something uniform, and a vector may have a uniform component.
    takes_floats = all(is_only_floats(each.type) for each in parameters_of(function))
    return len(kinds) == 1 and takes_floats and not part_count(function.result)
