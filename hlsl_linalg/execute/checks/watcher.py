"""The one observer that the interpreter talks to. It passes each event on to the checks that it concerns."""

from collections.abc import Sequence
from typing import Any

from hlsl_linalg.execute.checks import addresses, divergence
from hlsl_linalg.execute.checks.findings import Findings
from hlsl_linalg.execute.checks.formats import Formats
from hlsl_linalg.execute.checks.origins import Origins
from hlsl_linalg.execute.checks.races import Races
from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.events import Access, Placement
from hlsl_linalg.execute.limits import Limits
from hlsl_linalg.execute.machine import Machine
from hlsl_linalg.execute.refusal import Node
from hlsl_linalg.execute.values.masks import Mask
from hlsl_linalg.execute.values.numbers import DType
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.builtin import Barrier
from hlsl_linalg.spec.types import SCOPE_WAVE


class Watcher:
    def __init__(self, entry: tree.Entry, limits: Limits) -> None:
        self.findings = Findings()
        self._origins = Origins(self.findings)
        self.races = Races(self.findings, limits.memory)
        self.formats = Formats(self.findings)
        self._entry = entry

    def start(self, machine: Machine) -> None:
        self.races.start(machine)

    def elements(self, access: Access, dtype: DType) -> None:
        self.formats.elements(access, dtype)

    def access(self, machine: Machine, access: Access) -> None:
        self.races.access(machine, access)

    def outside(self, machine: Machine, access: Access, beyond: Array, extent: str = "") -> None:
        addresses.outside(self.findings, machine, access, beyond, extent)

    def raw_address(self, machine: Machine, node: tree.Expression, offsets: Array, alignment: int) -> None:
        addresses.raw_address(self.findings, machine, node, offsets, alignment)

    def subscript(self, machine: Machine, node: tree.Index, index: Any, beyond: Any, length: int) -> None:
        addresses.subscript(self.findings, machine, node, index, beyond, length)

    def placement(self, machine: Machine, placement: Placement) -> None:
        addresses.placement(self.findings, machine, placement)

    def barrier(self, machine: Machine, node: tree.Intrinsic, barrier: Barrier) -> None:
        if barrier.syncs:
            divergence.barrier(self.findings, machine, node)
        self.races.barrier(machine, barrier)

    def wave_operation(self, machine: Machine) -> None:
        self.races.meet(machine)

    def matrix_operation(self, machine: Machine, node: tree.LinalgCall, agreed: Sequence[tuple[str, Any]]) -> None:
        if node.match.scope == SCOPE_WAVE:
            divergence.partial_wave(self.findings, machine, self._entry)
        divergence.matrix_operation(self.findings, machine, node, agreed)
        self.races.meet(machine)

    def unassigned_matrix(self, machine: Machine, node: tree.LinalgCall, operand: Node, threads: Array) -> None:
        divergence.unassigned_matrix(self.findings, machine, node, operand, threads)

    def unassigned_variable(self, variable: tree.Variable | tree.Function) -> int:
        return self._origins.unassigned_variable(variable)

    def unwritten(self, machine: Machine, access: Access, mark: int, runs: Array) -> int:
        return self._origins.unwritten(machine, access, mark, runs)

    def non_finite(
        self, machine: Machine, node: Node, what: str, where: Array, result: Array, inputs: list[Array], is_matrix: bool
    ) -> int:
        return self._origins.non_finite(machine, node, what, where, result, inputs, is_matrix)

    def reaches(self, machine: Machine, node: Node, taint: Array, mask: Mask, use: str) -> None:
        self._origins.reaches(machine, node, taint, mask, use)
