"""uninitialized-groupshared, uninitialized-variable and non-finite: findings that wait for their taint to matter."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Final

import numpy as np

from hlsl_linalg.execute.checks.findings import Draft, Findings, Witness
from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.events import Access
from hlsl_linalg.execute.machine import Machine
from hlsl_linalg.execute.refusal import Node
from hlsl_linalg.execute.values.masks import Mask
from hlsl_linalg.execute.values.taint import GAP, POISON
from hlsl_linalg.ir import tree

_PER_PLACE: Final = 64
"""How many times a place starts an origin of its own. Later taint from there is blamed on the last of those times."""


class Origins:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._drafts: dict[int, Draft] = {}
        self._next = {1: 1, POISON: POISON}
        self._counts: Counter[tuple[Node, int]] = Counter()
        self._last: dict[tuple[Node, int], int] = {}

    def _start(self, node: Node, first: int, describe: Callable[[], Draft], most: int = _PER_PLACE) -> int:
        """`first` is that of the range of taint: the upper half of each is kept for places that have none yet."""
        key, number = (node, first), self._next[first]
        if key not in self._last or (self._counts[key] < most and number - first < POISON // 2):
            self._counts[key] += 1
            self._next[first] = min(number + 1, first + GAP - POISON - 1)
            self._last[key] = number
            self._drafts[number] = describe()
        return self._last[key]

    def unassigned_variable(self, variable: tree.Variable | tree.Function) -> int:
        message = f"`{variable.name}` is used before it is assigned"
        if isinstance(variable, tree.Function):
            message = f"`{variable.name}` ends without returning a value"
        return self._start(variable, POISON, lambda: Draft("uninitialized-variable", "warning", message, variable), 1)

    def unwritten(self, machine: Machine, access: Access, mark: int, runs: Array) -> int:
        def describe() -> Draft:
            witness, name = Witness(machine, runs, access.scope), access.memory.name
            start = witness.value(access.offsets)
            place = f"bytes {start} to {start + access.size - 1} of `{name}`"
            if mark == GAP:
                message = f"this reads {place}, and so leaves its row for the gap before the next"
                return witness.draft("buffer-bounds", "error" if access.scope else "warning", message, access.node)
            message = f"this reads {place}, not all of which have been written"
            if access.memory.is_groupshared:
                help = "write every element that is read, with zero where there is no data"
                return witness.draft("uninitialized-groupshared", "warning", message, access.node, help=help)
            help = "write it first, or declare it `inout` if the host must fill it"
            return witness.draft("unwritten-output", "error", message, access.node, help=help)

        if mark == GAP or access.memory.is_groupshared:
            return self._start(access.node, POISON, describe)
        if not self._findings.has("unwritten-output", access.node):
            self._findings.add(describe())
        return 0

    def non_finite(
        self, machine: Machine, node: Node, what: str, where: Array, result: Array, inputs: list[Array], is_matrix: bool
    ) -> int:
        def by_thread(array: Array) -> Array:
            return np.moveaxis(array, (-2, -1), (0, 1)) if is_matrix and array.ndim > 5 else array

        def describe() -> Draft:
            scope = node.match.scope if isinstance(node, tree.LinalgCall) else 0
            witness = Witness(machine, by_thread(where), scope)
            value = witness.value(by_thread(result))
            made = "NaN" if value != value else "infinity" if value > 0 else "-infinity"
            given = " and ".join([f"{witness.value(by_thread(each)):g}" for each in inputs])
            message = f"{what} turns {given} into {made}" if given else f"{what} gives {made}"
            return witness.draft("non-finite", "warning", message, node)

        return self._start(node, 1, describe)

    def reaches(self, machine: Machine, node: Node, taint: Array, mask: Mask, use: str) -> None:
        taint = taint * mask
        for number in np.flatnonzero(np.bincount(taint.reshape(-1))[1:]) + 1:
            draft = self._drafts[int(number)]
            if not self._findings.has(draft.rule, draft.extent):
                scope = node.match.scope if isinstance(node, tree.LinalgCall) else 0
                remark = f"the value reaches {use} here (in {Witness(machine, taint == number, scope).scene()})", node
                self._findings.add(replace(draft, remarks=(remark, *draft.remarks)))
