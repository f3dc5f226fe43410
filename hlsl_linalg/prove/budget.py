"""Counts the prover's work, so that a result does not depend on the machine's speed."""

from typing import Final

MOST_STEPS_FOR_A_QUESTION: Final = 400_000
MOST_STEPS_FOR_AN_ENTRY: Final = 2_000_000
MOST_STEPS_FOR_AN_EXTRA: Final = 40_000
MOST_STEPS_FOR_ALL_EXTRAS: Final = 200_000


class BudgetSpent(Exception):
    """Says what there was too much of."""


class Budget:
    """A step is about the work of evaluating one term once."""

    def __init__(self, *, is_for_extras: bool = False) -> None:
        self._for_each = MOST_STEPS_FOR_AN_EXTRA if is_for_extras else MOST_STEPS_FOR_A_QUESTION
        self._for_all = MOST_STEPS_FOR_ALL_EXTRAS if is_for_extras else MOST_STEPS_FOR_AN_ENTRY
        self.steps = 0
        self._question_start = 0

    def start_question(self) -> None:
        self._question_start = self.steps
        self.spend(1)

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self._for_all:
            raise BudgetSpent(f"its proofs took more than {self._for_all:,} steps")
        if self.steps - self._question_start > self._for_each:
            raise BudgetSpent(f"one of its proofs took more than {self._for_each:,} steps")
