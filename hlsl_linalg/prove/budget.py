"""Counts the prover's work, so that a result does not depend on the machine's speed."""

from typing import Final

MOST_STEPS_FOR_A_QUESTION: Final = 400_000
MOST_STEPS_FOR_AN_ENTRY: Final = 2_000_000


class BudgetSpent(Exception):
    """Says what there was too much of."""


class Budget:
    """A step is about the work of evaluating one term once."""

    def __init__(self) -> None:
        self.steps = 0
        self._question_start = 0

    def start_question(self) -> None:
        self._question_start = self.steps
        self.spend(1)

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MOST_STEPS_FOR_AN_ENTRY:
            raise BudgetSpent(f"its proofs took more than {MOST_STEPS_FOR_AN_ENTRY:,} steps")
        if self.steps - self._question_start > MOST_STEPS_FOR_A_QUESTION:
            raise BudgetSpent(f"one of its proofs took more than {MOST_STEPS_FOR_A_QUESTION:,} steps")
