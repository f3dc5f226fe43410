"""From the host's bindings to the values of a shader's uniforms, and back. A resource's value is its number here."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from hlsl_linalg.execute.host import constants
from hlsl_linalg.execute.host.constants import Absent, aggregate, not_given, wrong
from hlsl_linalg.execute.host.inputs import COUNTER, Input, is_sparse
from hlsl_linalg.execute.host.resources import Bound, bytes_of, sampler_of
from hlsl_linalg.execute.refusal import Node, RefusalError
from hlsl_linalg.execute.values.numbers import NUMERIC, UINT
from hlsl_linalg.execute.values.taint import Value
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import layout_of
from hlsl_linalg.source.structs import struct
from hlsl_linalg.source.wording import counted
from hlsl_linalg.spec import types
from hlsl_linalg.spec.types import Record, Resource, Type

NO_RESOURCE = np.int32(0)
"""The value of a resource variable that has not been assigned."""


@struct
class Descriptors:
    """A descriptor heap, or an array that is as sparse."""

    name: str
    entries: dict[int, Value]


def _check_names(given: Mapping[Any, Any], known: Any, owner: str) -> None:
    for name in given:
        if name not in known:
            raise RefusalError(f"{owner} has nothing called `{name}`", None, (str(name), list(known)))


class Bindings:
    def __init__(
        self,
        program: tree.Program,
        uniforms: dict[str, tree.Variable],
        inputs: dict[str, Input],
        given: Mapping[str, Any],
    ) -> None:
        if not isinstance(given, Mapping):
            raise wrong("bindings", "a mapping from names to values", given)
        counters = {name: given[name] for name in given if isinstance(name, str) and name.endswith(COUNTER)}
        given = {name: value for name, value in given.items() if name not in counters}
        _check_names(given, inputs, "the shader")
        self._native_16bit = program.native_16bit
        self._given = given
        self._inputs = inputs
        self.resources = [Bound("", None, program.native_16bit)]
        self.by_name: dict[str, Bound] = {}
        self._heap_entries: dict[int, Any] = {}
        self._may_count: list[str] = []
        self._normalized = ""
        """Of the variable that is being bound."""
        self.values: dict[tree.Variable, Value] = {}
        """Of the variables that were given, and of all resources."""
        for block in program.constant_buffers():
            if block.name in given and block.name not in uniforms:
                self._bind_block(block, given[block.name])
        for name, variable in uniforms.items():
            if name in given or (variable not in self.values and variable.initializer is None):
                first, self._normalized = len(self.resources), variable.normalized
                self.values[variable] = self._value(name, given.get(name), variable.type)
                for each in self.resources[first:]:
                    each.is_coherent = variable.is_coherent
        _check_names(counters, [name + COUNTER for name in self._may_count], "the shader")
        for name, start in counters.items():
            self.by_name[name.removesuffix(COUNTER)].counter_memory(constants.numeric(name, start, types.UINT, True))

    def _bind_block(self, block: tree.ConstantBuffer, given: Any) -> None:
        if isinstance(given, Mapping):
            _check_names(given, [each.name for each in block.members], f"`{block.name}`")
            for member in block.members:
                if member.name in given:
                    self.values[member] = self._value(member.name, given[member.name], member.type)
            return
        data = self._packed(block.name, given)
        for member, field in zip(block.members, block.layout.fields, strict=True):
            if field.size:
                self.values[member] = constants.unpacked(block.name, data, field, self._native_16bit, field.offset)

    def _packed(self, name: str, given: Any) -> Any:
        if not isinstance(given, (np.ndarray, bytes, bytearray, memoryview)):
            raise wrong(name, "a mapping of its members, or an array of its packed bytes", given)
        return bytes_of(name, given)

    def _value(self, name: str, given: Any, type: Type, bit_width: int = 0) -> Value:
        if is_sparse(type):
            assert isinstance(type, (Resource, types.Array)) and type.element is not None
            entries = self._entries(name, given, type).items()
            return Descriptors(name, {at: self._value(f"{name}[{at}]", each, type.element) for at, each in entries})
        if isinstance(type, Resource):
            return self._resource(name, given, type)
        if isinstance(type, types.Array):
            parts = self._entries(name, given, type)
            return aggregate([self._value(f"{name}[{at}]", parts.get(at), type.element) for at in range(type.length)])
        if isinstance(type, Record):
            return self._record(name, given, type)
        if given is None or not isinstance(type, NUMERIC):
            return not_given(name)
        return constants.numeric(name, given, type, self._native_16bit, bit_width)

    def _record(self, name: str, given: Any, type: Record) -> Value:
        if given is not None and not isinstance(given, Mapping):
            layout = layout_of(type, self._native_16bit, in_cbuffer=True)
            return constants.unpacked(name, self._packed(name, given), layout, self._native_16bit)
        given = given or {}
        _check_names(given, [each.name for each in type.fields], f"`{name}`")
        return aggregate(
            [
                self._value(f"{name}.{each.name}", given.get(each.name), each.type, each.bit_width)
                for each in type.fields
            ]
        )

    def constant_buffer(self, number: int, type: Record, node: Node) -> Value:
        """An entry of a descriptor heap, as a `ConstantBuffer<type>`."""
        value = self._record(self.resources[number].name, self._heap_entries.get(number), type)
        if isinstance(value, Absent):
            raise RefusalError(value.reason, node)
        return value

    def _entries(self, name: str, given: Any, type: Type) -> dict[int, Any]:
        length = type.length if isinstance(type, types.Array) else 0
        if given.__class__ in (list, tuple, range) or (isinstance(given, np.ndarray) and given.ndim):
            entries = dict(enumerate(given))
        elif given is None or isinstance(given, Mapping):
            entries = dict(given or {})
        else:
            raise wrong(name, "a sequence, or a mapping from index to value", given)
        for index in entries:
            if not isinstance(index, (int, np.integer)) or index < 0:
                raise wrong(name, "indices from 0 as its keys", index)
            if length and index >= length:
                raise RefusalError(f"`{name}` has {counted(length, 'element')}, but index {index} was given")
        return entries

    def _resource(self, name: str, given: Any, type: Resource) -> Value:
        bound = self.by_name[name] = Bound(name, given, self._native_16bit, self._normalized)
        if given is not None and type.family == "sampler":
            sampler_of(name, given)
        elif given is not None and type.family != "other":
            bound.memory(type, None)
        if type is types.HEAP_RESOURCE or (type.family == "structured" and type.is_writable):
            self._may_count.append(name)
        if type is types.HEAP_RESOURCE:
            self._heap_entries[len(self.resources)] = given
        self.resources.append(bound)
        return np.int32(len(self.resources) - 1)

    def results(self) -> dict[str, Any]:
        """Each writable resource that was given, and the counters."""
        found = {
            name: self._result(name, given)
            for name, given in self._given.items()
            if self._inputs[name].is_writable and given is not None
        }
        for bound in self.resources:
            if bound.counter is not None:
                found[bound.counter.name] = int(bound.counter.bytes.flat.view(UINT)[0])
        return found

    def _result(self, name: str, given: Any) -> Any:
        if name in self.by_name:
            return self.by_name[name].result()
        if isinstance(given, Mapping):
            names = {key: f"{name}.{key}" if isinstance(key, str) else f"{name}[{key}]" for key in given}
            return {key: self._result(names[key], each) for key, each in given.items()}
        if not np.iterable(given):
            return given
        parts = [self._result(f"{name}[{index}]", each) for index, each in enumerate(given)]
        return np.stack(parts) if isinstance(given, np.ndarray) and parts else parts
