"""Writes terms in the words of the shader."""

from typing import Final

from hlsl_linalg.flow.domains.analyses import Analyses
from hlsl_linalg.flow.graph.terms import (
    Counter,
    ExitValue,
    Id,
    Loop,
    LoopPhi,
    Operation,
    ScalarValue,
    Select,
    Symbol,
    Term,
)
from hlsl_linalg.spec.types import Scalar

_DEPTH: Final = 4
_LONGEST: Final = 80
_WIDEST_RANGE: Final = 1024
UNSPELLED: Final = "..."


def spell(analyses: Analyses, value: ScalarValue) -> str:
    return _sum(analyses, analyses.simplify(value), _DEPTH)


def _sum(analyses: Analyses, value: ScalarValue, depth: int) -> str:
    if not isinstance(value, Term):
        return str(value)
    if isinstance(value, Id) or value.type.is_float:
        return _atom(analyses, value, depth)
    form = analyses.forms.of(value)
    text = ""
    for atom, factor in form.atoms.items():
        if len(text) > _LONGEST:
            return f"{text} + {UNSPELLED}"[3:]
        scale = "" if abs(factor) == 1 else f" * {abs(factor)}"
        text += f" {'-' if factor < 0 else '+'} {_atom(analyses, atom, depth)}{scale}"
    if form.constant or not text:
        text += f" {'-' if form.constant < 0 else '+'} {abs(form.constant)}"
    return text[3:] if text[1] == "+" else "-" + text[3:]


def _operand(analyses: Analyses, value: ScalarValue, depth: int) -> str:
    text = _sum(analyses, value, depth)
    is_simple = not isinstance(value, Operation) or " " not in text or value in analyses.forms.of(value).atoms
    return text if is_simple else f"({text})"


def _atom(analyses: Analyses, term: Term, depth: int) -> str:
    if isinstance(term, Id):
        return term.name
    if isinstance(term, Counter):
        return _counter_name(analyses, term.owner)
    if isinstance(term, LoopPhi):
        return term.variable.name
    if isinstance(term, ExitValue) and isinstance(term.value, LoopPhi):
        return term.value.variable.name
    if isinstance(term, Symbol):
        return _unknown(analyses, term, depth)
    if depth <= 0 or not isinstance(term, (Operation, Select)):
        return UNSPELLED
    parts = [_operand(analyses, each, depth - 1) for each in term.inputs()]
    if isinstance(term, Select):
        return f"({parts[0]} ? {parts[1]} : {parts[2]})"
    if term.operator == "cast" or term.operator == "!":
        return parts[0] if term.operator == "cast" else f"!{parts[0]}"
    if term.operator[0].isalpha():
        return f"{term.operator}({', '.join(parts)})"
    return f"({parts[0]} {term.operator} {parts[1]})"


def _unknown(analyses: Analyses, term: Symbol, depth: int) -> str:
    label, operands = term.label, term.operands
    if not label or depth < -_DEPTH:
        return UNSPELLED
    head = ""
    if label[0] in ".[":
        head, operands = _operand(analyses, operands[0], depth - 1), operands[1:]
    arguments = ", ".join([_index(analyses, each, depth - 1) for each in operands[:3]])
    if label.endswith(("[]", "()")):
        return f"{head}{label[:-1]}{arguments}{label[-1]}"
    return f"{head}{label}[{arguments}]" if arguments else head + label


def _index(analyses: Analyses, value: ScalarValue, depth: int) -> str:
    """One that has no spelling goes by its range, if that is short."""
    text = _sum(analyses, value, depth)
    if UNSPELLED not in text:
        return text
    values = analyses.ranges.of(value)
    return f"{values.low} to {values.high}" if values.high - values.low < _WIDEST_RANGE else text


def loop_variables(loop: Loop) -> list[LoopPhi]:
    """The scalar variables that a loop's tests read and its iterations change."""
    found: list[LoopPhi] = []
    pending, seen = [loop.again], set()
    while pending:
        term = pending.pop()
        if isinstance(term, Term) and term.loop is loop and term not in seen:
            seen.add(term)
            if term is loop.counter and loop.induction is not None:
                found.append(loop.induction)
            elif not isinstance(term, LoopPhi):
                pending += reversed(term.inputs())
            elif term.next is not term and isinstance(term.variable.type, Scalar):
                found.append(term)
    return found


def _counter_name(analyses: Analyses, loop: Loop) -> str:
    for carried in loop_variables(loop):
        form = analyses.forms.of(analyses.simplify(carried))
        if not form.constant and form.atoms == {loop.counter: 1}:
            return carried.variable.name
    names = [carried.variable.name for carried in loop_variables(loop)]
    return f"iteration({names[0]})" if names else "iteration"
