"""Which Wave and ThreadGroup matrices are live at each linalg call.

An array or struct is live as a whole, from its first assignment to its last use. A set of holders is the bits of an
integer, as each call has a set of its own.
"""

from __future__ import annotations

from functools import reduce
from operator import or_
from typing import NamedTuple

from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.flow.graph.terms import PathCondition
from hlsl_linalg.requirements.cost.holders import Holder, Step, steps_of
from hlsl_linalg.requirements.sizes import matrix_bytes
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.types import SCOPE_WAVE


class Peak(NamedTuple):
    wave_size: int
    bytes_per_lane: int
    call: CallFacts
    live: list[Holder]


def peaks(facts: EntryFacts, wave_sizes: list[int]) -> list[Peak]:
    """For each wave size, the first call at which the most bytes are live."""
    steps = steps_of(facts)
    bits: dict[Holder, int] = {}
    born: dict[Step, int] = {}
    for step in steps:
        for holder in (*step.reads, *([step.target.holder] if step.target and not step.is_blank else [])):
            bits.setdefault(holder, 1 << len(bits))
        born[step] = (1 << len(bits)) - 1
    liveness = _Liveness(bits)
    liveness.before(_nest(steps), 0, is_final=True)
    points = [(step.call, liveness.at[step] & born[step]) for step in steps if step.call]
    found = []
    for size in wave_sizes:
        by_bytes: dict[int, int] = {}
        for holder, bit in bits.items():
            each = _bytes_per_lane(holder, size, facts.analyses.group.threads)
            by_bytes[each] = by_bytes.get(each, 0) | bit
        totals = [sum(each * (live & alike).bit_count() for each, alike in by_bytes.items()) for _, live in points]
        if any(totals):
            call, live = points[totals.index(max(totals))]
            found.append(Peak(size, max(totals), call, [each for each in bits if each.matrices and bits[each] & live]))
    return found


def _bytes_per_lane(holder: Holder, wave_size: int, threads: int) -> int:
    return sum(
        count * -(-matrix_bytes(matrix) // (wave_size if matrix.scope == SCOPE_WAVE else threads or wave_size))
        for matrix, count in holder.matrices.items()
    )


@struct
class _Fork:
    """The two sides of a branch, or with an empty second side the body of a loop."""

    first: PathCondition
    sides: tuple[list[Step | _Fork], list[Step | _Fork]]
    carried: int | None = None
    """Of a loop: what an iteration reads before it assigns it."""


def _nest(steps: list[Step]) -> list[Step | _Fork]:
    outermost: list[Step | _Fork] = []
    blocks: dict[PathCondition, list[Step | _Fork]] = {}

    def block_of(path: PathCondition) -> list[Step | _Fork]:
        if path.parent is None:
            return outermost
        if path not in blocks:
            around = block_of(path.parent)
            last = around[-1] if around else None
            if isinstance(last, _Fork) and path.site and last.first.site is path.site and not path.site_holds:
                blocks[path] = last.sides[1]
            else:
                blocks[path] = []
                around.append(_Fork(path, (blocks[path], [])))
        return blocks[path]

    for step in steps:
        block_of(step.path).append(step)
    return outermost


class _Liveness:
    def __init__(self, bits: dict[Holder, int]) -> None:
        self._bits = bits
        self.at: dict[Step, int] = {}

    def before(self, block: list[Step | _Fork], live: int, is_final: bool) -> int:
        for item in reversed(block):
            if isinstance(item, Step):
                reads = reduce(or_, map(self._bits.__getitem__, item.reads), 0)
                target = self._bits.get(item.target.holder, 0) if item.target else 0
                self.at[item] = live | reads | target
                live = (live & ~target if item.target and item.target.is_whole else live) | reads
            elif item.first.enters_loop:
                if item.carried is None:
                    item.carried = self.before(item.sides[0], 0, is_final=False)
                live |= item.carried
                if is_final:
                    self.before(item.sides[0], live, is_final)
            else:
                live = self.before(item.sides[0], live, is_final) | self.before(item.sides[1], live, is_final)
        return live
