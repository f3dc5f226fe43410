"""Takes an entry point, and gives the facts about each linalg call, access and barrier that it reaches.

Each statement runs once for each chain of callers, whatever the trip counts of the loops around it.
"""

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.facts import EntryFacts, Refusal
from hlsl_linalg.flow.folding import fold_calls
from hlsl_linalg.flow.graph.builder import TermBuilder
from hlsl_linalg.flow.graph.group import Group
from hlsl_linalg.flow.graph.terms import GROUP, THREAD, PathCondition, Term, Value
from hlsl_linalg.flow.interpreter.aggregates import Aggregates
from hlsl_linalg.flow.interpreter.expressions import Expressions
from hlsl_linalg.flow.interpreter.inlining import Inliner
from hlsl_linalg.flow.interpreter.lvalues import Lvalues
from hlsl_linalg.flow.interpreter.memory import Memory
from hlsl_linalg.flow.interpreter.shapes import part_count, scalar_of
from hlsl_linalg.flow.interpreter.state import OutOfBudget, State
from hlsl_linalg.flow.interpreter.statements import Statements, parameters_of
from hlsl_linalg.ir import tree
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec.types import UINT, Record, Type


def interpret(entry: tree.Entry, options: Options, *, is_called: bool = True) -> EntryFacts:
    """Unless it `is_called`, the function's callers are not at hand, and any parameter may be a constant."""
    interpreter = Interpreter(entry, options)
    facts = interpreter.facts
    try:
        interpreter.run(is_called)
    except OutOfBudget as excess:
        facts.refusals.append(Refusal("budget", interpreter.state.callers, str(excess)))
    # The parts refer back to the whole, and would otherwise be left to the garbage collector.
    vars(interpreter).clear()
    fold_calls(facts)
    return facts


class Interpreter:
    """Holds the parts. Each has those before it at hand, and reaches the later ones through this."""

    def __init__(self, entry: tree.Entry, options: Options) -> None:
        builder = TermBuilder()
        self.facts = EntryFacts(entry, Analyses(builder, Group(entry, options, builder)))
        self.state = State(Aggregates(builder), self._initial_value)
        self.memory = Memory(self.state, self.facts, options)
        self.lvalues = Lvalues(self)
        self.expressions = Expressions(self)
        self.statements = Statements(self)
        self.inliner: Inliner = Inliner(self)

    def _initial_value(self, variable: tree.Variable) -> Value:
        return self.lvalues.initial_value(variable)

    def run(self, is_called: bool) -> None:
        entry, state = self.facts.entry, self.state
        function = entry.function
        self.lvalues.knows_statics = is_called and not entry.is_export
        values: list[Value] = []
        for parameter in parameters_of(function):
            if parameter.storage == "out":
                values.append(state.aggregates.blank(parameter, parameter.type, False))
            elif not is_called:
                values.append(state.opaque(parameter.type))
            elif entry.is_export:
                values.append(state.builder.unknown(parameter, parameter.name, (), scalar_of(parameter.type)))
            else:
                values.append(self._input(parameter.name, parameter.semantic, parameter.type))
            self.lvalues.log(parameter, values[-1], parameter.start, parameter.end, None)
        if (function.uses_linalg or entry.stage == "compute") and function.body() is not None:
            self._assume(entry)
            *parameters, result = self.statements.run_function(function, values)
            kept = [
                value for value, each in zip(parameters, parameters_of(function), strict=True) if each.storage != "in"
            ]
            self.facts.handed_on += [result, *kept]
            if entry.is_export or not is_called:
                self.facts.handed_on += [state.read(variable) for variable in self.lvalues.statics]

    def _assume(self, entry: tree.Entry) -> None:
        """Start the path with what the contract guarantees."""
        state, builder, group = self.state, self.state.builder, self.facts.analyses.group
        conditions = [self.expressions.scalar(each) for each in entry.assumptions]
        for axis, extent in enumerate(entry.groups or ()):
            if extent is not None:
                count = builder.cast(self.expressions.scalar(extent), scalar_of(extent.type), UINT)
                conditions.append(builder.binary("<", group.group_id(axis), count, UINT))
        for condition in conditions:
            if isinstance(condition, Term):
                state.path = PathCondition(state.path, condition, None, True)
        self.facts.start = state.start = state.path

    def _input(self, name: str, semantic: str, type: Type) -> Value:
        if isinstance(type, Record):
            return tuple([self._input(f"{name}.{each.name}", each.semantic, each.type) for each in type.fields])
        ids = self.facts.analyses.group.system_value(semantic)
        if not ids:
            is_per_thread = bool(semantic) and bool(
                self.facts.analyses.group.threads or self.facts.entry.stage != "compute"
            )
            level = THREAD if is_per_thread and self.facts.entry.stage is not None else GROUP
            return self.state.builder.unknown(object(), name, (), scalar_of(type), level, is_volatile=True)
        ids = [self.state.builder.cast(each, each.type, scalar_of(type)) for each in ids if isinstance(each, Term)]
        return tuple(ids[: part_count(type)]) if part_count(type) else ids[0]
