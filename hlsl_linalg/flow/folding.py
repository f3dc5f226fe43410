"""What an optimising compiler makes of each call: whether it stays, and which of its operands are constants."""

from typing import Final

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.knowledge import Knowledge
from hlsl_linalg.flow.terms import HAS_GROUP_ID, HAS_PLACE, Leaf, Path, Term
from hlsl_linalg.spec.resolution import Role

CONTROL_ROLES: Final[tuple[Role, ...]] = ("offset", "stride", "layout", "align")
_BEYOND_THE_COMPILER: Final = HAS_PLACE | HAS_GROUP_ID
"""It does not use what the group's size says of the ids."""


def fold_calls(facts: EntryFacts) -> None:
    knowledge = facts.knowledge
    dead: dict[Path, bool] = {}
    facts.calls = [call for call in facts.calls if not _is_dead(knowledge, call.path, dead)]
    for call in facts.calls:
        for role in CONTROL_ROLES:
            if role in call.arguments:
                call.constants[role] = _constant(knowledge, call, call.arguments[role])


def _is_dead(knowledge: Knowledge, path: Path | None, dead: dict[Path, bool]) -> bool:
    if path is None or knowledge.ranges_on(path) is not None:
        return False
    if path not in dead:
        condition = knowledge.simplify(path.condition)
        if _is_dead(knowledge, path.parent, dead) or condition == 0:
            dead[path] = True
        elif isinstance(condition, Term) and not condition.flags & _BEYOND_THE_COMPILER:
            dead[path] = knowledge.ranges_on(path.parent) is not None
        else:
            opposite = knowledge.algebra.negate(condition)
            dead[path] = any(knowledge.simplify(step.condition) is opposite for step in path.steps())
    return dead[path]


def _constant(knowledge: Knowledge, call: CallFacts, value: Leaf) -> int | None:
    value = knowledge.simplify(value)
    if not isinstance(value, Term):
        return int(value)
    form = knowledge.forms.of(value)
    if not form.atoms:
        return value.type.wrap(form.constant)
    if value.flags & _BEYOND_THE_COMPILER:
        return None
    values = (knowledge.ranges_on(call.path) or knowledge.ranges).of(value)
    return None if values.step else values.low
