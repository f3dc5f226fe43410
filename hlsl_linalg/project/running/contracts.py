"""What contracts add to the checking of a file: variants that are left out, and for `test`, the runs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import field
from typing import TYPE_CHECKING

from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.structs import struct

if TYPE_CHECKING:
    from hlsl_linalg.analysis import Analysis

Progress = Callable[[float], object]
"""Is told which share of a file's tests is done. It may raise, to cancel them."""

_ONLY_IN_RUNS = (
    "buffer-bounds",
    "buffer-type",
    "implementation-dependent",
    "non-finite",
    "uninitialized-variable",
    "unwritten-output",
    "wrong-result",
)
_ALSO_IN_RUNS = (
    "align-promise data-race divergent-argument divergent-barrier divergent-call groupshared-bounds index-bounds "
    "invalid-contract missing-barrier not-checked offset-alignment stride-alignment stride-too-small "
    "uninitialized-groupshared uninitialized-matrix"
).split()


@struct
class Tally:
    """Over the variants of one file. Entry points are known by their names."""

    has_contract: bool = False
    testable: set[str] = field(default_factory=set)
    """Those whose contracts declare buffers."""
    tested: set[str] = field(default_factory=set)
    uncompared: set[str] = field(default_factory=set)
    """Those that were tested with nothing to compare their results with."""
    runs: int = 0

    def note(self, analysis: Analysis) -> None:
        # An error may have kept a contract from being read.
        has_error = any(each.severity == "error" for each in analysis.diagnostics)
        self.has_contract |= bool(analysis.contracts) or (has_error and analysis.has_contract)
        self.testable |= {each.entry.function.name for each in analysis.contracts if each.buffers}

    def may_report(self, rule: str) -> bool:
        """Whether some run might, so that its suppression is never known to be unused."""
        return rule in _ONLY_IN_RUNS or (bool(self.testable) and rule in _ALSO_IN_RUNS)


def share_of(progress: Progress | None, index: int, count: int) -> Progress:
    """For one of several equal parts of the work."""
    return lambda share: progress and progress((index + share) / count)


def exclusion(analysis: Analysis) -> Diagnostic | None:
    """Says which assumption leaves this variant out."""
    return next((contract.exclusion for contract in analysis.contracts if contract.exclusion), None)
