"""The whole of an entry point: its globals, its system values and its body."""

from math import prod

import numpy as np

from hlsl_linalg.execute.closures.addresses import as_offsets
from hlsl_linalg.execute.closures.calls import body_of
from hlsl_linalg.execute.closures.compiler import Compiler
from hlsl_linalg.execute.closures.conversions import conversion, initial
from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.machine import Closure, Machine
from hlsl_linalg.execute.memory.pointers import Target
from hlsl_linalg.execute.memory.storage import Memory
from hlsl_linalg.execute.refusal import unsupported
from hlsl_linalg.execute.values.taint import TAINT, UNWRITTEN
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import layout_of
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import Record, Type


def _in_group(machine: Machine) -> list[Array]:
    index, size = machine.launch.thread_index, machine.launch.group_size
    return [index // prod(size[:axis]) % size[axis] if size[axis] > 1 else index[..., :1, :1] for axis in range(3)]


def _in_dispatch(machine: Machine) -> list[Array]:
    parts = zip(machine.group_ids, machine.launch.group_size, _in_group(machine), strict=True)
    return [group * size + thread for group, size, thread in parts]


_SYSTEM_VALUES: dict[str, Closure] = {
    "sv_groupid": lambda machine: machine.group_ids,
    "sv_groupthreadid": _in_group,
    "sv_dispatchthreadid": _in_dispatch,
    "sv_groupindex": lambda machine: [machine.launch.thread_index],
}


def _system_value(compiler: Compiler, parameter: tree.Variable, type: Type, semantic: str) -> Closure:
    if isinstance(type, Record):
        fields = [_system_value(compiler, parameter, each.type, each.semantic) for each in type.fields]
        return lambda machine: tuple([each(machine) for each in fields])
    ids = _SYSTEM_VALUES.get(semantic.lower().removesuffix("0"))
    if ids is None:
        raise unsupported(f"an input with {f'the semantic `{semantic}`' if semantic else 'no semantic'}", parameter)
    convert = conversion(compiler, parameter, types.array_of(types.UINT, 3), type)
    return lambda machine: convert(machine, tuple([each.astype(np.uint32) for each in ids(machine)]))


def _global(compiler: Compiler, variable: tree.Variable, initializer: Closure | None) -> Closure:
    if variable.storage == "uniform":

        def given(machine: Machine) -> object:
            values = machine.launch.bindings.values
            return initializer(machine) if initializer and variable not in values else values[variable]

        return given
    if variable.storage != "groupshared":
        return initializer or initial(compiler, variable, is_zero=True)
    size = layout_of(variable.type, compiler.native_16bit, variable.row_major).size

    def allocate(machine: Machine) -> list[Target]:
        memory = Memory(variable.name, np.zeros(size, np.uint8), np.full(size, UNWRITTEN, TAINT), True)
        machine.groupshared.append(memory)
        return [Target(memory, as_offsets(np.uint32(0)), True)]

    return allocate


def entry_point(compiler: Compiler, function: tree.Function) -> Closure:
    starts = [
        (compiler.declare(each), _system_value(compiler, each, each.type, each.semantic))
        for each in function.parameters
    ]
    body = body_of(compiler, function, None, False)
    starts += [(compiler.slots[each], _global(compiler, each, value)) for each, value in compiler.globals]

    def run(machine: Machine) -> None:
        machine.observer.start(machine)
        for slot, value in starts:
            machine.slots[slot] = value(machine)
        body(machine)

    return run
