"""Runs a kernel as its contract says, for one choice of the constants."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Final

import numpy as np

from hlsl_linalg.contracts.arrays.elements import Array
from hlsl_linalg.contracts.arrays.evaluation import Evaluator
from hlsl_linalg.contracts.arrays.functions import Allowance
from hlsl_linalg.contracts.arrays.instance import Data, Instance, Placement
from hlsl_linalg.contracts.arrays.judging import Judge
from hlsl_linalg.contracts.nodes import Contract, ContractError, Values
from hlsl_linalg.contracts.testing.survey import Survey, has_narrow_floats
from hlsl_linalg.contracts.testing.verdicts import Trial, with_values
from hlsl_linalg.contracts.uniforms import assembled, scalars_in
from hlsl_linalg.execute.host.inputs import Guarded
from hlsl_linalg.execute.kernel import Kernel, Outcome
from hlsl_linalg.execute.limits import Limits
from hlsl_linalg.execute.refusal import RefusalError
from hlsl_linalg.ir.tree import Program
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.wording import suggestion

Reference = Callable[[dict[str, Any]], Mapping[str, Any]]

_SHARE_OF_MEMORY: Final = 8
"""A contract's expressions may use this part of the run's limit."""


@contextmanager
def naming(values: Values) -> Iterator[None]:
    """A mistake in the contract may show only with some constants."""
    try:
        yield
    except ContractError as error:
        error.diagnostic = with_values(error.diagnostic, values)
        raise


class Bench:
    def __init__(
        self, kernel: Kernel, contract: Contract, program: Program, limits: Limits, reference: Reference | None = None
    ) -> None:
        self.kernel = kernel
        self.contract = contract
        self.limits = limits
        self.survey = Survey(contract.entry, program)
        self.survey.note_contract(contract)
        unknowns = {**contract.unknowns, **self.survey.read}
        roots = {name.partition(".")[0].partition("[")[0] for name, type in unknowns.items() if type}
        self._scalars = {
            name: scalars_in(name, each.type) for name, each in self.survey.uniforms.items() if name in roots
        }
        declared = [name for scalars in self._scalars.values() for name in scalars if name in unknowns]
        self.unknowns = {name: unknowns[name] for name in (*declared, *unknowns)}
        """In the order in which the shader declares them."""
        self._reference = reference
        self._has_narrow_floats = has_narrow_floats(contract.entry)

    def instance(self, values: Values) -> Instance:
        with naming(values):
            return Instance(self.contract, values, self.limits.memory // _SHARE_OF_MEMORY)

    def evaluator(self, values: Values) -> Evaluator:
        return Evaluator(values, Allowance(self.limits.memory // _SHARE_OF_MEMORY))

    def constants(self, values: Values) -> dict[str, Any]:
        """As bindings, with the sizes that the shader is not told. What neither it nor the contract reads is 0."""
        bindings = {
            name: assembled(name, self.survey.uniforms[name].type, dict.fromkeys(scalars, 0) | values)
            for name, scalars in self._scalars.items()
        }
        return bindings | {name: values[name] for name, type in self.unknowns.items() if type is None}

    def buffers(self, instance: Instance, data: Data) -> dict[str, Any]:
        """As bindings, in which the executor watches the gaps and the results."""
        return {name: _guarded(instance.placements[name], memory) for name, memory in data.items()}

    def run(
        self, instance: Instance, trial: Trial, data: Data, progress: Callable[[int, int], object] | None
    ) -> Outcome:
        constants = self.constants(trial.values)
        bindings = {name: constants[name] for name in constants if self.unknowns.get(name, True)}
        bindings |= self.buffers(instance, data)
        return self.kernel.dispatch(
            instance.groups, bindings, wave_size=trial.wave_size, seed=trial.seed, limits=self.limits, progress=progress
        )

    def differences(self, instance: Instance, data: Data, seed: int, outcome: Outcome) -> Iterator[Diagnostic]:
        if outcome.is_complete:
            reference = self._reference and (lambda before: self._referred(instance, before))
            yield from Judge(instance, data, seed, outcome, self._has_narrow_floats, reference).differences()

    def _referred(self, instance: Instance, before: dict[str, Array]) -> dict[str, Array]:
        assert self._reference
        given = self._reference(self.constants(instance.values) | {name: before[name].copy() for name in before})
        results = [name for name, buffer in self.contract.buffers.items() if buffer.direction != "in"]
        if not isinstance(given, Mapping) or not given:
            raise BadReferenceError("`reference` must return a mapping from the names of buffers to arrays")
        expected = {}
        for name, value in given.items():
            if name not in results:
                raise BadReferenceError(
                    f"`reference` returns `{name}`, which is no `out` or `inout` buffer{suggestion(str(name), results)}"
                )
            array, shape = np.asarray(value), instance.placements[name].shape
            if array.squeeze().shape not in (before[name].squeeze().shape, (before[name].size,)):
                raise BadReferenceError(
                    f"`reference` returns `{name}` in the shape {list(array.shape)}, not {list(shape)}"
                )
            expected[name] = array.reshape(shape)
        return expected


class BadReferenceError(RefusalError):
    """The mistake is the caller's, not the shader's."""


def _guarded(placement: Placement, memory: Array) -> Guarded:
    gaps = np.repeat(placement.gaps(), memory.itemsize) if placement.buffer.strides else None
    unwritten = None
    if placement.buffer.direction == "out":
        unwritten = np.ones(memory.nbytes, bool) if gaps is None else ~gaps
    return Guarded(memory.reshape(placement.shape) if placement.is_dense else memory, gaps, unwritten)
