"""divergent-call, divergent-argument, divergent-barrier, partial-wave and uninitialized-matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hlsl_linalg.execute.checks.findings import Draft, Findings, Witness
from hlsl_linalg.execute.checks.ordering import SCOPE_GROUP
from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.machine import Machine
from hlsl_linalg.execute.refusal import Node
from hlsl_linalg.execute.values.masks import SCOPE_AXES, first_active, some
from hlsl_linalg.ir import tree
from hlsl_linalg.spec.threads import USUAL_WAVE_SIZE
from hlsl_linalg.spec.types import SCOPE_WAVE


def _absent(machine: Machine, scope: int) -> Any:
    """The threads that are not active, though others of their wave or group are."""
    active, present = machine.active, machine.launch.present
    if active is present or active is True:
        return False
    return active.any(SCOPE_AXES[scope], keepdims=True) & ~active & present


def barrier(findings: Findings, machine: Machine, node: tree.Intrinsic) -> None:
    if some(absent := _absent(machine, SCOPE_GROUP)) and not findings.has("divergent-barrier", node):
        witness = Witness(machine, absent, SCOPE_GROUP)
        message = f"some threads of the group reach this barrier, but thread {witness.thread} does not"
        help = "move the barrier out of the branch, or use one without the group sync"
        findings.add(witness.draft("divergent-barrier", "warning", message, node, help=help))


def matrix_operation(
    findings: Findings, machine: Machine, node: tree.LinalgCall, agreed: Sequence[tuple[str, Any]]
) -> None:
    scope, name = node.match.scope, node.match.name
    whole = "wave" if scope == SCOPE_WAVE else "group"
    if some(absent := _absent(machine, scope)):
        if not findings.has("divergent-call", node):
            witness = Witness(machine, absent, scope)
            message = f"the whole {whole} must call `{name}` together, but thread {witness.thread} does not"
            findings.remove("divergent-argument", node)
            findings.add(witness.draft("divergent-call", "warning", message, node))
        return
    for noun, value in agreed:
        if not isinstance(value, np.ndarray) or (first := first_active(value, machine.active, scope)) is value:
            continue
        if some(differs := (value != first) & machine.active) and not findings.has("divergent-call", node):
            witness = Witness(machine, differs, scope)
            message = f"{noun} must be the same across the {whole}, but thread {witness.thread} has another"
            if noun not in ("the matrix", "the buffer"):
                message += f": {witness.value(value)}, not {witness.value(first)}"
            findings.add(witness.draft("divergent-argument", "warning", message, node))


def partial_wave(findings: Findings, machine: Machine, entry: tree.Entry) -> None:
    threads, wave_size = machine.launch.threads, machine.launch.wave_size
    if threads % wave_size and (entry.wave_sizes or wave_size == USUAL_WAVE_SIZE):
        message = f"a group of {threads} threads leaves a wave of {wave_size} partly empty, but it uses Wave matrices"
        help = f"make the group's size a multiple of {wave_size}"
        findings.add(Draft("partial-wave", "warning", message, entry.numthreads_extent, help=help))


def unassigned_matrix(
    findings: Findings, machine: Machine, node: tree.LinalgCall, operand: Node, threads: Array
) -> None:
    variable = tree.root_variable(operand) if isinstance(operand, tree.Expression) else None
    subject = f"`{variable.name}`" if variable else "a matrix"
    remarks = [(f"{subject} is declared here", variable)] if variable else []
    witness, message = Witness(machine, threads, node.match.scope), f"`{node.match.name}` reads {subject} unassigned"
    findings.add(witness.draft("uninitialized-matrix", "warning", message, node, *remarks))
