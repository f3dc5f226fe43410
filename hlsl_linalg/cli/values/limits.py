"""The options that `run` and `test` share."""

from typing import Annotated

from hlsl_linalg.cli.shaders import Word, option
from hlsl_linalg.execute.limits import Limits
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.testing.commands import TEST_STEPS

_USUAL = Limits()
_STEPS = f"{_USUAL.steps} for run, {TEST_STEPS} for test"

Seed = Annotated[str, option("--seed", "N", "Decides the random data, and what is left to the driver. [default: 0]")]
MaxSteps = Annotated[Word, option("--max-steps", "N", f"The loop iterations of one group. [default: {_STEPS}]")]
MaxThreads = Annotated[Word, option("--max-threads", "N", f"The threads of a dispatch. [default: {_USUAL.threads}]")]
MaxMemory = Annotated[Word, option("--max-memory", "MIB", f"The memory for a run. [default: {_USUAL.memory >> 20}]")]


def whole_number(option: str, word: str, least: int) -> int:
    if not (word.isascii() and word.isdecimal() and len(word) < 19 and int(word) >= least):
        raise UserError(f"`{option}` takes a whole number from {least} up, not `{word}`")
    return int(word)


def limits_of(steps: Word, threads: Word, memory: Word) -> tuple[tuple[str, int], ...]:
    """Those that are given, under the executor's names."""
    given = {"steps": steps, "threads": threads, "memory": memory}
    numbers = {name: whole_number(f"--max-{name}", word, 1) for name, word in given.items() if word is not None}
    return tuple((name, number << 20 if name == "memory" else number) for name, number in numbers.items())
