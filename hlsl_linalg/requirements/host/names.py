"""Spells run-time values briefly, for the host programmer."""

from typing import Final

from hlsl_linalg.flow.facts import EntryFacts
from hlsl_linalg.flow.graph.terms import ScalarValue, Symbol
from hlsl_linalg.flow.values import spell
from hlsl_linalg.spec.types import Record

_LONGEST_PLAIN: Final = 40


class Names:
    """A struct that was fetched by a long expression goes by the variable that first held it."""

    def __init__(self, facts: EntryFacts) -> None:
        self._analyses = facts.analyses
        self._known: dict[ScalarValue, str] = {}
        self._structs: dict[str, str] = {}
        for each in facts.assignments:
            if isinstance(each.variable.type, Record) and isinstance(each.value, Symbol):
                text = spell(facts.analyses, each.value)
                if len(text) > _LONGEST_PLAIN:
                    self._structs.setdefault(text, each.variable.name)

    def of(self, value: ScalarValue) -> str:
        if value not in self._known:
            text = spell(self._analyses, value)
            for long, name in self._structs.items():
                text = text.replace(f"{long}.", f"{name}.")
            self._known[value] = text
        return self._known[value]
