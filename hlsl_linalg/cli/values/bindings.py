"""From `run`'s `--set NAME=VALUE` to the library's bindings."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from hlsl_linalg.cli.values.arrays import array_of, numbers_in
from hlsl_linalg.contracts.uniforms import MOST_SCALARS, assembled, scalars_in
from hlsl_linalg.execute.host.inputs import Input
from hlsl_linalg.execute.values.numbers import NUMERIC, dtype_of
from hlsl_linalg.ir.layout import leaf_count
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.source.wording import counted, suggestion
from hlsl_linalg.spec.types import Resource, innermost_element


def assignments(option: str, words: list[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for word in words or ():
        name, _, value = map(str.strip, word.partition("="))
        if not name or not value:
            raise UserError(f"`{option}` takes NAME=VALUE, not `{word}`")
        if name in found:
            raise UserError(f"`{option}` names `{name}` twice")
        found[name] = value
    return found


class BindingReader:
    def __init__(self, inputs: Mapping[str, Input], sizes: Collection[str], seed: int, memory: int) -> None:
        """`sizes` are those of a contract that the shader is not told."""
        self._inputs = inputs
        self._sizes = sizes
        self._seed = seed
        self._memory = memory
        self._bindings: dict[str, Any] = {}
        self._scalars: dict[str, dict[str, Any]] = {}

    def read(self, given: Mapping[str, str]) -> dict[str, Any]:
        for name, text in given.items():
            self._bind(name, text)
        for root, scalars in self._scalars.items():
            if root in self._bindings:
                raise UserError(f"`{root}` is given both whole and in parts")
            type = self._inputs[root].type
            self._bindings[root] = binding = assembled(root, type, scalars)
            if binding is None:
                missing = next(name for name in scalars_in(root, type) if name not in scalars)
                raise UserError(f"a part of `{root}` is given, but `{missing}` is not")
        return self._bindings

    def _bind(self, name: str, text: str) -> None:
        root = name if name in self._inputs else re.split(r"[.\[]", name)[0]
        input, part, numbers = self._inputs.get(root), name[len(root) :], numbers_in(text)
        if name in self._sizes:
            if not numbers or len(numbers) > 1:
                raise UserError(f"`{name}` takes a number, not `{text}`")
            self._bindings[name] = numbers[0]
        elif input is None:
            raise UserError(f"the shader has nothing called `{root}`{suggestion(root, [*self._inputs, *self._sizes])}")
        elif input.kind in ("constant", "counter", "block"):
            self._constant(name, input, text, numbers)
        elif input.kind == "sampler":
            states = dict(zip(("filter", "address"), map(str.strip, text.split(",")), strict=False))
            self._bindings.setdefault(root, {}).update({part[1:]: text} if part else states)
        elif input.kind == "resources":
            if not re.fullmatch(r"\[[0-9]{1,9}\]", part):
                raise UserError(f"`{root}` is an array: give each element, as in `--set {root}[0]=...`")
            self._bindings.setdefault(root, {})[int(part[1:-1])] = self._array(name, input, text, numbers)
        elif part:
            raise UserError(f"`{root}` has no part `{part}`")
        else:
            self._bindings[name] = self._array(name, input, text, numbers)

    def _constant(self, name: str, input: Input, text: str, numbers: list[int | float] | None) -> None:
        root = input.name
        if numbers is None and name == root and leaf_count(input.type) > (input.kind != "block"):
            self._bindings[name] = array_of(name, text, self._seed, self._memory)
            return
        known = scalars_in(root, input.type) if leaf_count(input.type) <= MOST_SCALARS else {}
        parts = [each for each in known if each == name or each.startswith((f"{name}.", f"{name}["))]
        if not parts:
            raise UserError(f"the shader has nothing called `{name}`{suggestion(name, known)}")
        if numbers is None or len(numbers) != len(parts):
            raise UserError(f"`{name}` takes {counted(len(parts), 'number')}, not `{text}`")
        self._scalars.setdefault(root, {}).update(zip(parts, numbers, strict=True))

    def _array(self, name: str, input: Input, text: str, numbers: list[int | float] | None) -> Any:
        type = innermost_element(input.type)
        if isinstance(type, Resource) and type.family == "sampler":
            return dict(zip(("filter", "address"), map(str.strip, text.split(",")), strict=False))
        if numbers is None:
            return array_of(name, text, self._seed, self._memory)
        if isinstance(type, Resource) and isinstance(type.element, NUMERIC):
            dtype = dtype_of(type.element, True)
        else:
            is_float = any([isinstance(each, float) for each in numbers])
            dtype = np.dtype("f4" if is_float else "i4" if min(numbers) < 0 else "u4")
        return listed(name, numbers, np.dtype("u4") if dtype.kind == "b" else dtype)


def listed(name: str, numbers: list[int | float], dtype: np.dtype[Any]) -> Any:
    try:
        with np.errstate(over="raise"):
            array = np.array(numbers, dtype)
        if dtype.kind not in "iu" or array.tolist() == numbers:
            return array
    except (ArithmeticError, ValueError):
        pass
    raise UserError(f"`{name}` holds {dtype}, which not all of these numbers fit")
