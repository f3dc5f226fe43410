"""How low each integer of a contract may go: to 1, unless the contract compares it with less."""

from collections.abc import Sequence
from typing import Final

from hlsl_linalg.contracts.nodes import Contract, Node, literal, nodes_in
from hlsl_linalg.contracts.scalars import applied

_MIRRORED: Final = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def may_be_below_one(contract: Contract) -> set[str]:
    found = {name for name, (low, _) in contract.ranges.items() if not low.is_number or low.value < 1}
    for node in nodes_in(contract.assumptions):
        if node.op == "not" and node.args[0].op == "unknown":
            found.add(node.args[0].value)
        if node.op in _MIRRORED:
            for op, (unknown, bound) in ((node.op, node.args), (_MIRRORED[node.op], node.args[::-1])):
                if unknown.op == "unknown" and bound.is_number and op != "!=":
                    found |= {unknown.value} if bound.value + {">": 1, "<": -1}.get(op, 0) < 1 else set()
    return found


def size_conditions(contract: Contract) -> list[Node]:
    return positive([size for buffer in contract.buffers.values() for size in buffer.shape], contract)


def positive(sizes: Sequence[Node], contract: Contract) -> list[Node]:
    """A size may be 0 only if it comes wholly from integers that are said to go that low."""
    low = may_be_below_one(contract)
    least = [literal(int(not size.unknowns <= low), size.span) for size in sizes]
    return [applied(">=", size.span, size, each) for size, each in zip(sizes, least, strict=True) if size.unknowns]
