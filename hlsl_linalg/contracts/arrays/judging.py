"""Holds the buffers after a run to a contract."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import takewhile
from typing import Final

import numpy as np

from hlsl_linalg.contracts.arrays import diagnosis
from hlsl_linalg.contracts.arrays.comparison import NARROW_TOLERANCE, WIDE_TOLERANCE, default_tolerance, wrong_elements
from hlsl_linalg.contracts.arrays.diagnosis import Result
from hlsl_linalg.contracts.arrays.elements import Array, is_integer, is_narrow, widened
from hlsl_linalg.contracts.arrays.evaluation import failing_at
from hlsl_linalg.contracts.arrays.functions import subscript
from hlsl_linalg.contracts.arrays.instance import Data, Instance, Placement, fitted
from hlsl_linalg.contracts.nodes import ContractError, Expectation, nodes_in
from hlsl_linalg.execute.kernel import Outcome
from hlsl_linalg.source.diagnostics import Diagnostic, Note

Reference = Callable[[dict[str, Array]], Mapping[str, Array]]
"""From the buffers before the run to those expected after it, each in its declared shape."""

_OTHER_DRAWS: Final = 7
_NUDGES: Final = 6
_NUDGE_SIZES: Final = np.linspace(0.5, 1, 64) * np.tile((1, -1), 32)
_NUDGE_SHARE: Final = 1 / 8
"""Of the tolerance. For 16-bit floats, that is about their precision."""


class Judge:
    def __init__(
        self,
        instance: Instance,
        data: Data,
        seed: int,
        outcome: Outcome,
        has_narrow_floats: bool,
        reference: Reference | None,
    ) -> None:
        self._instance = instance
        self._contract = instance.contract
        self._data = data
        self._seed = seed
        self._groups = outcome.groups
        self._reference = reference
        self._is_narrow = has_narrow_floats or any([is_narrow(each.dtype) for each in data.values()])
        self._before = instance.elements(data)
        self._memories = {name: Result.of(name, outcome, data[name]) for name in data if name in outcome.buffers}
        self._after = instance.elements({name: each.values for name, each in self._memories.items()})
        self._results = {
            name: self._after[name] for name in self._after if self._contract.buffers[name].direction != "in"
        }
        self._evaluator = instance.evaluator(self._before, self._results)
        self._referred = reference(self._before) if reference else {}

    def differences(self) -> Iterator[Diagnostic]:
        """What is not written, or written in the wrong place, comes before wrong values, which it would explain."""
        claims = {name: self._claims(self._instance.placements[name]) for name in self._memories}
        for name in claims:
            yield from self._misplaced(self._instance.placements[name], claims[name])
        for name in claims:
            if name in self._referred:
                yield from self._against_reference(name)
            for expectation, positions in claims[name]:
                yield from self._against_line(expectation, positions)

    def _result(self, name: str) -> Result:
        memory = self._memories[name]
        return memory._replace(
            values=self._after[name], writers=self._instance.placements[name].elements(memory.writers)
        )

    def _claims(self, placement: Placement) -> list[tuple[Expectation, Array]]:
        """Each `expect` line about a buffer, with the numbers of the elements on its left side."""
        name, allowance = placement.buffer.name, self._evaluator.allowance
        claims = []
        for each in self._contract.expectations:
            if each.buffer.name == name and name not in self._referred:
                index = self._evaluator.value(each.index) if each.index else ...
                with failing_at(each.target, allowance):
                    allowance.charge(placement.shape)
                    numbers = np.arange(self._after[name].size).reshape(placement.shape)
                    claims.append((each, np.asarray(subscript(allowance, numbers, index))))
        return claims

    def _misplaced(self, placement: Placement, claims: list[tuple[Expectation, Array]]) -> Iterator[Diagnostic]:
        buffer, memory = placement.buffer, self._memories[placement.buffer.name]
        result = self._result(buffer.name)
        is_result = np.full(placement.shape, buffer.direction != "in" and not claims)
        for _, positions in claims:
            is_result.reshape(-1)[positions] = True
        if buffer.direction == "out" and (missing := is_result & (result.writers < 0)).any():
            yield diagnosis.unwritten_output(result, missing, buffer.span, self._dispatch())
        bits = f"u{placement.dtype.itemsize}"
        changed = memory.values.view(bits) != self._data[buffer.name].view(bits)
        if (outside := placement.elements(changed) & ~is_result).any():
            reason = "though no `expect` line covers that" if claims else "though it is declared `in`"
            yield diagnosis.stray_write(result, outside, reason, claims[0][0].target if claims else buffer.span)
        if (in_gaps := changed & placement.gaps()).any():
            flat = memory._replace(name=f"{buffer.name}.flat")
            yield diagnosis.stray_write(flat, in_gaps, "in the gaps that its strides leave", buffer.span)

    def _dispatch(self) -> Note:
        groups = self._contract.groups
        if self._groups != (*self._instance.groups, 1, 1)[:3]:
            return Note(
                f"the dispatch is {_grid(self._groups)} groups, not the contract's {_grid(self._instance.groups)}"
            )
        if not groups:
            return Note("the contract has no `groups` line, so one group is run")
        counts = _grid(self._groups[: len(groups)])
        return Note(f"the dispatch is {counts} {'group' if counts == '1' else 'groups'}", groups[0].span)

    def _against_line(self, line: Expectation, positions: Array) -> Iterator[Diagnostic]:
        result = self._result(line.buffer.name)
        actual = result.values.reshape(-1)[positions]
        precision = NARROW_TOLERANCE if self._is_narrow else WIDE_TOLERANCE
        tolerance = default_tolerance(actual, self._is_narrow)
        if line.tolerance:
            tolerance = self._evaluator.number(line.tolerance)
            if not 0 <= tolerance < 1:
                raise ContractError("`within` takes a share, from 0 up to less than 1", line.tolerance.span)
            precision = min(precision, tolerance)

        def expected_by(inputs: Iterator[dict[str, Array]]) -> Iterator[Array]:
            for before in takewhile(lambda _: self._instance.has_time, inputs):
                # Other data may well lead an index out of its array.
                with suppress(ContractError):
                    yield fitted(
                        self._instance.evaluator(before, self._results).array(line.value), actual.shape, line.value
                    )

        expected = fitted(self._evaluator.array(line.value), actual.shape, line.value)
        others, nudged = expected_by(self._other_data()), expected_by(self._nudged(precision * _NUDGE_SHARE))
        wrong = wrong_elements(np.asarray(actual), expected, tolerance, others, nudged)
        if wrong.any():
            whole_wrong = np.zeros(result.values.shape, bool)
            whole_expected = np.zeros(result.values.shape, expected.dtype)
            whole_wrong.reshape(-1)[positions], whole_expected.reshape(-1)[positions] = wrong, expected
            claim = Note("this is what is expected", line.value.span)
            yield from self._wrong(result, whole_expected, whole_wrong, tolerance, claim)

    def _against_reference(self, name: str) -> Iterator[Diagnostic]:
        result, reference = self._result(name), self._reference
        assert reference
        expected, tolerance = widened(self._referred[name]), default_tolerance(result.values, self._is_narrow)
        others = (reference(each)[name] for each in self._other_data())
        wrong = wrong_elements(result.values, expected, tolerance, others)
        claim = Note("the expected values are those of `reference`", self._contract.buffers[name].span)
        yield from self._wrong(result, expected, wrong, tolerance, claim)

    def _wrong(
        self, result: Result, expected: Array, wrong: Array, tolerance: float, claim: Note
    ) -> Iterator[Diagnostic]:
        if self._contract.buffers[result.name].direction == "out":
            wrong = wrong & (result.writers >= 0)
        if wrong.any() and claim.span:
            yield diagnosis.wrong_result(result, expected, wrong, tolerance, claim, claim.span, self._dispatch())

    def _other_data(self) -> Iterator[dict[str, Array]]:
        for number in range(1, 1 + _OTHER_DRAWS):
            yield self._instance.elements(self._instance.draw(self._seed + (number << 32)))

    def _nudged(self, share: float) -> Iterator[dict[str, Array]]:
        """The same data, with each float moved by up to a share of itself, one way and then the other."""
        nodes = nodes_in([each.value for each in self._contract.expectations])
        read_as_bytes = {name for node in nodes if node.op == "view" for name in node.buffers}
        floats = [
            name for name, each in self._before.items() if not is_integer(each.dtype) and name not in read_as_bytes
        ]
        generator = np.random.default_rng(0)
        for _ in range(_NUDGES if floats and share else 0):
            steps = {name: generator.choice(_NUDGE_SIZES, self._before[name].shape) * share for name in floats}
            for sign in (1, -1):
                moved = {name: widened(self._before[name]) * (1 + sign * steps[name]) for name in floats}
                yield self._before | moved


def _grid(counts: tuple[int, ...]) -> str:
    return " x ".join(map(str, counts))
