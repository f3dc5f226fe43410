"""What `run` takes from a contract: the dispatch, data for the buffers that are not given, and what to expect."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from hlsl_linalg.contracts.arrays.elements import Array, spelled
from hlsl_linalg.contracts.arrays.instance import Placement
from hlsl_linalg.contracts.nodes import ContractError, Values
from hlsl_linalg.contracts.testing.bench import Bench
from hlsl_linalg.contracts.uniforms import flattened
from hlsl_linalg.execute.host.resources import as_array
from hlsl_linalg.execute.kernel import Outcome
from hlsl_linalg.execute.refusal import RefusalError
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.wording import either


class Completed(NamedTuple):
    groups: tuple[int, ...]
    bindings: dict[str, Any]
    judge: Callable[[Outcome], list[Diagnostic]]


def completed(bench: Bench, bindings: Mapping[str, Any], seed: int) -> Completed:
    contract, values = bench.contract, _values(bench, bindings)
    evaluator = bench.evaluator(values)
    for assumption in contract.assumptions:
        if not evaluator.number(assumption):
            named = ", ".join([f"{name}={values[name]}" for name in values if name in assumption.unknowns])
            raise RefusalError(f"the contract assumes `{assumption.text}`, which is false with {named}")
    instance = bench.instance(values)
    given = {name: as_array(name, bindings[name]) for name in contract.buffers if name in bindings}
    data = instance.draw(seed, {name: _as_memory(instance.placements[name], given[name]) for name in given})
    buffers = bench.buffers(instance, data)
    buffers |= {name: buffers[name]._replace(array=given[name]) for name in given}
    constants = {name: binding for name, binding in bindings.items() if contract.unknowns.get(name, True)}

    def judge(outcome: Outcome) -> list[Diagnostic]:
        try:
            return list(bench.differences(instance, data, seed, outcome))
        except ContractError as error:
            # The buffers of a long run are not to be lost over this.
            return [error.diagnostic]

    return Completed(instance.groups, constants | buffers, judge)


def _values(bench: Bench, bindings: Mapping[str, Any]) -> Values:
    flat = dict(bindings)
    for binding in [bindings[name] for name in bindings if name not in bench.survey.uniforms]:
        # The members of a `cbuffer`.
        flat |= binding if isinstance(binding, Mapping) else {}
    scalars: dict[str, Any] = {}
    for name, binding in flat.items():
        scalars |= flattened(name, bench.survey.uniforms[name].type if name in bench.survey.uniforms else None, binding)
    unknowns = bench.contract.unknowns
    missing = [name for name in unknowns if name not in scalars]
    if missing:
        strangers = [name for name in bindings if name not in bench.kernel.inputs and name not in unknowns]
        if strangers:
            raise RefusalError(
                f"the shader has no `{strangers[0]}`", None, (strangers[0], [*bench.kernel.inputs, *unknowns])
            )
        raise RefusalError(f"the contract needs a number for {either([f'`{name}`' for name in missing], 'and')}")
    for name, type in unknowns.items():
        if not (type and type.is_float) and not float(scalars[name]).is_integer():
            raise RefusalError(f"`{name}` is an integer, so it cannot be {scalars[name]}")
    return {name: (float if type and type.is_float else int)(scalars[name]) for name, type in unknowns.items()}


def _as_memory(placement: Placement, array: Array) -> Array:
    buffer, size = placement.buffer, placement.length * placement.dtype.itemsize
    given, declared = spelled(array), f"{buffer.element}[{','.join(map(str, placement.shape))}]"
    if array.nbytes != size:
        raise RefusalError(
            f"`{buffer.name}` is {given}, of {array.nbytes:,} bytes, but the contract's {declared} takes {size:,}"
        )
    # Its bytes would fit, and the contract would misread them just as the kernel does.
    axes, declared_axes = ([each for each in shape if each != 1] for shape in (array.shape, placement.shape))
    if placement.is_dense and axes != declared_axes and sorted(axes) == sorted(declared_axes):
        raise RefusalError(f"`{buffer.name}` is {given}, but the contract says {declared}: transpose it")
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).view(placement.dtype)
