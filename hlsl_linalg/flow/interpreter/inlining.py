"""Takes an entry point, and gives the facts about each linalg call that it reaches.

Each statement runs once for each chain of callers, whatever the trip counts of the loops around it.
"""

from typing import Final

from hlsl_linalg.flow.facts import EntryFacts, Refusal
from hlsl_linalg.flow.graph.terms import GROUP, HAS_LANE, HAS_POSITION, THREAD, ScalarValue, Term, Value
from hlsl_linalg.flow.interpreter.aggregates import is_followed, is_only_floats, leaves_of, part_count, scalar_of
from hlsl_linalg.flow.interpreter.folding import fold_calls
from hlsl_linalg.flow.interpreter.machine import Place
from hlsl_linalg.flow.interpreter.state import OutOfBudget
from hlsl_linalg.flow.interpreter.statements import Statements, parameters_of
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import Function, Variable
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec.types import VOID, Record, Type

MOST_CALL_DEPTH: Final = 1024
_MOST_HELPER_STATEMENTS: Final = 5_000
"""Spent on one call of a function that only computes, after which what it calls counts as unknown."""
_STATEMENTS_BEFORE_REUSE: Final = 20_000
"""From here on, a linalg function that is called again with the same arguments is not gone through again."""


def interpret(entry: tree.Entry, options: Options, *, is_called: bool = True) -> EntryFacts:
    """Unless it `is_called`, the function's callers are not at hand, and any parameter may be a constant."""
    interpreter = Interpreter(entry, options)
    interpreter.knows_statics = is_called and not entry.is_export
    try:
        interpreter.run_entry(entry, is_called)
    except OutOfBudget as excess:
        interpreter.facts.refusals.append(Refusal("budget", interpreter.callers, str(excess)))
    fold_calls(interpreter.facts)
    return interpreter.facts


class Interpreter(Statements):
    def __init__(self, entry: tree.Entry, options: Options) -> None:
        Statements.__init__(self, entry, options)
        self._helper_limit = 0
        self._outcomes: dict[tuple[object, ...], list[Value]] = {}

    def run_entry(self, entry: tree.Entry, is_called: bool) -> None:
        function = entry.function
        values: list[Value] = []
        for parameter in parameters_of(function):
            if parameter.storage == "out":
                values.append(self.aggregates.blank(parameter, parameter.type, False))
            elif not is_called:
                values.append(self.opaque(parameter.type))
            elif entry.is_export:
                values.append(self.builder.unknown(parameter, parameter.name, (), scalar_of(parameter.type)))
            else:
                values.append(self._input(parameter.name, parameter.semantic, parameter.type))
            self.log(parameter, values[-1], parameter.start, parameter.end, None)
        if function.uses_linalg and function.body() is not None:
            self.run_function(function, values)

    def _input(self, name: str, semantic: str, type: Type) -> Value:
        if isinstance(type, Record):
            return tuple([self._input(f"{name}.{each.name}", each.semantic, each.type) for each in type.fields])
        ids = self.group.system_value(semantic)
        if not ids:
            is_per_thread = bool(semantic) and bool(self.group.threads or self.facts.entry.stage != "compute")
            level = THREAD if is_per_thread and self.facts.entry.stage is not None else GROUP
            return self.builder.unknown(object(), name, (), scalar_of(type), level, is_volatile=True)
        ids = [self.builder.cast(each, each.type, scalar_of(type)) for each in ids if isinstance(each, Term)]
        return tuple(ids[: part_count(type)]) if part_count(type) else ids[0]

    def call(self, node: tree.Call) -> Value:
        function = node.function
        parameters = parameters_of(function)
        arguments = node.arguments if node.this is None or function.this is None else (node.this, *node.arguments)
        if node.this is not None and function.this is None:
            self.place(node.this)
        values: list[Value] = []
        outputs: list[tuple[int, Place]] = []
        aliases: dict[Variable, Place] = {}
        for parameter, argument in zip(parameters, arguments, strict=True):
            root = tree.root_variable(argument) if parameter.storage != "in" else None
            place = None if root is None else self.place(argument)
            if place is None:
                values.append(self.aggregates.convert(self.evaluate(argument), argument.type, parameter.type))
            elif place.variable.storage == "groupshared":
                aliases[parameter] = place
                values.append(0)
            else:
                outputs.append((len(values), place))
                if parameter.storage == "out":
                    values.append(self.aggregates.blank(parameter, parameter.type, False))
                else:
                    values.append(self.aggregates.convert(self.load(place, argument), argument.type, parameter.type))
            self.log(parameter, values[-1], argument.start, argument.end, argument)
        results = self._invoke(node, values, aliases)
        for position, place in outputs:
            if results[position] is not values[position] or parameters[position].storage == "out":
                self._copy_back(place, arguments[position], parameters[position], results[position], node)
        return results[-1]

    def _copy_back(
        self, place: Place, argument: tree.Expression, parameter: Variable, value: Value, node: tree.Call
    ) -> None:
        if isinstance(argument.type, Record) and argument.type is not parameter.type:
            own = self.aggregates.parts(value, parameter.type)
            value = own + self.aggregates.parts(self.load(place, argument), argument.type)[len(own) :]
        else:
            value = self.aggregates.convert(value, parameter.type, argument.type)
        self.assign(place, value, argument, node)

    def _invoke(self, node: tree.Call, values: list[Value], aliases: dict[Variable, Place]) -> list[Value]:
        """The parameters as the function leaves them, and then its result."""
        function = node.function
        only_computes = function.is_pure and not function.uses_linalg and not aliases
        if only_computes and _is_float_maths(function, values, self.facts.entry.stage in (None, "compute")):
            return self._summarise(function, values)
        if function in self.active or len(self.callers) >= MOST_CALL_DEPTH:
            if function.uses_linalg:
                reason = "recursion" if function in self.active else "depth"
                self.facts.refusals.append(Refusal(reason, (*self.callers, node)))
            return self._give_up(function)
        if function.body() is None:
            if function.uses_linalg:
                self.facts.refusals.append(Refusal("declaration", (*self.callers, node)))
            return self._give_up(function)
        limit = self._helper_limit
        if only_computes and limit and self.statements_run > limit:
            return self._summarise(function, values)
        key = (function, tuple(values), self.path.loop if only_computes else self.path, self.side_effects)
        is_reusable = only_computes or (not aliases and self.statements_run > _STATEMENTS_BEFORE_REUSE)
        results = self._outcomes.get(key) if is_reusable else None
        if results is not None:
            return results
        if only_computes and not limit:
            self._helper_limit = self.statements_run + _MOST_HELPER_STATEMENTS
        callers, self.callers = self.callers, (*self.callers, node)
        self.aliases.update(aliases)
        results = self.run_function(function, values)
        for parameter in aliases:
            del self.aliases[parameter]
        self.callers, self._helper_limit = callers, limit
        if is_reusable:
            self._outcomes[key] = results
        if function.is_noinline:
            self.facts.escaped.update(leaves_of((*values, *results)))
        return self._give_up(function) if function.is_damaged else results

    def _summarise(self, function: Function, values: list[Value]) -> list[Value]:
        inputs = leaves_of(tuple(values))
        results = [
            values[at] if each.storage == "in" else self._derived(each, each.type, inputs)
            for at, each in enumerate(parameters_of(function))
        ]
        return [*results, self._derived(function, function.result, inputs)]

    def _derived(self, key: object, type: Type, inputs: tuple[ScalarValue, ...]) -> Value:
        # It may read constant buffers and resources, so its result is open even where its arguments are not.
        return self.builder.unknown(key, "", inputs, scalar_of(type))

    def _give_up(self, function: Function) -> list[Value]:
        self.forget_effects()
        return [self.opaque(type) for type in [*[each.type for each in parameters_of(function)], function.result]]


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
