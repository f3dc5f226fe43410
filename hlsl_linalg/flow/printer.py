"""What the interpreter found, as text for developers: accesses and barriers, then linalg calls, with their terms."""

from hlsl_linalg.flow.facts import Barrier, CallFacts, EntryFacts, MemoryAccess
from hlsl_linalg.flow.graph import terms
from hlsl_linalg.flow.graph.terms import PathCondition, ScalarValue, Term
from hlsl_linalg.ir.printer import print_expression
from hlsl_linalg.ir.tree import Variable


def print_terms(facts: EntryFacts) -> str:
    printer = _Printer()
    for event in facts.events:
        if isinstance(event, MemoryAccess) and event.call is None:
            name = event.memory.name if isinstance(event.memory, Variable) else print_expression(event.memory.node)
            printer.add(f"{event.kind} {name}", {"at": event.start, "bytes": event.size}, event.path)
        elif isinstance(event, Barrier) and (event.groupshared or event.device or event.syncs):
            printer.add("barrier" + " with sync" * event.syncs, {}, event.path)
    for call in facts.calls:
        printer.add(call.call.match.name, _operands(call), call.path)
    return "\n".join([f"{facts.entry.function.name}:", *[f"  {line}" for line in printer.lines], ""])


def _operands(call: CallFacts) -> dict[str, ScalarValue]:
    matrices = {f"matrix{index}": operand.value for index, operand in enumerate(call.matrices)}
    return {**matrices, **{str(role): value for role, value in call.arguments.items()}}


class _Printer:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._names: dict[Term, str] = {}

    def add(self, head: str, operands: dict[str, ScalarValue], path: PathCondition) -> None:
        values = [f"{role}={self._name(value)}" for role, value in operands.items()]
        guards = [self._name(step.condition) for step in path.steps() if isinstance(step.condition, Term)]
        self.lines.append(" ".join([head, *values, *(["if", " && ".join(guards)] if guards else [])]))

    def _name(self, value: ScalarValue) -> str:
        """A loop phi is named before its next value, which leads back to it."""
        if not isinstance(value, Term):
            return str(value)
        value = terms.as_written(value)
        if value not in self._names:
            if isinstance(value, terms.LoopPhi):
                self._names[value] = f"%{len(self._names)}"
            inputs = [self._name(each) for each in value.inputs()]
            if value not in self._names or isinstance(value, terms.LoopPhi):
                name = self._names.setdefault(value, f"%{len(self._names)}")
                self.lines.append(f"{name} = {' '.join([_kind(value), *inputs])} : {value.type}")
        return self._names[value]


def _kind(term: Term) -> str:
    if isinstance(term, terms.Operation):
        return term.operator
    if isinstance(term, terms.Id):
        return term.name
    detail = ""
    if isinstance(term, terms.Symbol):
        detail = term.label
    elif isinstance(term, terms.LoopPhi):
        detail = term.variable.name
    elif isinstance(term, terms.Origin) and term.call:
        detail = term.call.match.name
    return type(term).__name__ + (detail and f"({detail})")
