"""Writes terms in the words of the shader."""

from typing import Final

from hlsl_linalg.flow.domains.analyses import Knowledge
from hlsl_linalg.flow.graph.terms import Carried, Choice, Counter, Cycle, Exit, Id, Leaf, Operation, Term, Unknown
from hlsl_linalg.spec.types import Scalar

_DEPTH: Final = 4
_LONGEST: Final = 80
_WIDEST_RANGE: Final = 1024
UNSPELLED: Final = "..."


def spell(knowledge: Knowledge, value: Leaf) -> str:
    return _sum(knowledge, knowledge.simplify(value), _DEPTH)


def _sum(knowledge: Knowledge, value: Leaf, depth: int) -> str:
    if not isinstance(value, Term):
        return str(value)
    if isinstance(value, Id) or value.type.is_float:
        return _atom(knowledge, value, depth)
    form = knowledge.forms.of(value)
    text = ""
    for atom, factor in form.atoms.items():
        if len(text) > _LONGEST:
            return f"{text} + {UNSPELLED}"[3:]
        scale = "" if abs(factor) == 1 else f" * {abs(factor)}"
        text += f" {'-' if factor < 0 else '+'} {_atom(knowledge, atom, depth)}{scale}"
    if form.constant or not text:
        text += f" {'-' if form.constant < 0 else '+'} {abs(form.constant)}"
    return text[3:] if text[1] == "+" else "-" + text[3:]


def _operand(knowledge: Knowledge, value: Leaf, depth: int) -> str:
    text = _sum(knowledge, value, depth)
    is_simple = not isinstance(value, Operation) or " " not in text or value in knowledge.forms.of(value).atoms
    return text if is_simple else f"({text})"


def _atom(knowledge: Knowledge, term: Term, depth: int) -> str:
    if isinstance(term, Id):
        return term.name
    if isinstance(term, Counter):
        return _counter_name(knowledge, term.owner)
    if isinstance(term, Carried):
        return term.variable.name
    if isinstance(term, Exit) and isinstance(term.value, Carried):
        return term.value.variable.name
    if isinstance(term, Unknown):
        return _unknown(knowledge, term, depth)
    if depth <= 0 or not isinstance(term, (Operation, Choice)):
        return UNSPELLED
    parts = [_operand(knowledge, each, depth - 1) for each in term.inputs()]
    if isinstance(term, Choice):
        return f"({parts[0]} ? {parts[1]} : {parts[2]})"
    if term.operator == "cast" or term.operator == "!":
        return parts[0] if term.operator == "cast" else f"!{parts[0]}"
    if term.operator[0].isalpha():
        return f"{term.operator}({', '.join(parts)})"
    return f"({parts[0]} {term.operator} {parts[1]})"


def _unknown(knowledge: Knowledge, term: Unknown, depth: int) -> str:
    label, operands = term.label, term.operands
    if not label or depth < -_DEPTH:
        return UNSPELLED
    head = ""
    if label[0] in ".[":
        head, operands = _operand(knowledge, operands[0], depth - 1), operands[1:]
    arguments = ", ".join([_index(knowledge, each, depth - 1) for each in operands[:3]])
    if label.endswith(("[]", "()")):
        return f"{head}{label[:-1]}{arguments}{label[-1]}"
    return f"{head}{label}[{arguments}]" if arguments else head + label


def _index(knowledge: Knowledge, value: Leaf, depth: int) -> str:
    """One that has no spelling goes by its range, if that is short."""
    text = _sum(knowledge, value, depth)
    if UNSPELLED not in text:
        return text
    values = knowledge.ranges.of(value)
    return f"{values.low} to {values.high}" if values.high - values.low < _WIDEST_RANGE else text


def loop_variables(cycle: Cycle) -> list[Carried]:
    """The scalar variables that a loop's tests read and its iterations change."""
    found: list[Carried] = []
    pending, seen = [cycle.again], set()
    while pending:
        term = pending.pop()
        if isinstance(term, Term) and term.cycle is cycle and term not in seen:
            seen.add(term)
            if not isinstance(term, Carried):
                pending += reversed(term.inputs())
            elif term.next is not term and isinstance(term.variable.type, Scalar):
                found.append(term)
    return found


def _counter_name(knowledge: Knowledge, cycle: Cycle) -> str:
    for carried in loop_variables(cycle):
        form = knowledge.forms.of(knowledge.simplify(carried))
        if not form.constant and form.atoms == {cycle.counter: 1}:
            return carried.variable.name
    names = [carried.variable.name for carried in loop_variables(cycle)]
    return f"iteration({names[0]})" if names else "iteration"
