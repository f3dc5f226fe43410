"""buffer-type: an array is bound as its bytes, so one of another type than the kernel's gives it nonsense."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from hlsl_linalg.execute.checks.findings import Draft, Findings
from hlsl_linalg.execute.events import Access
from hlsl_linalg.execute.host.resources import Bound
from hlsl_linalg.execute.memory.storage import Memory
from hlsl_linalg.execute.refusal import Node
from hlsl_linalg.execute.values.numbers import DType
from hlsl_linalg.source.wording import either


class Formats:
    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._uses: dict[Memory, dict[DType, Node]] = defaultdict(dict)
        """The first access of each type."""

    def elements(self, access: Access, dtype: DType) -> None:
        if not access.memory.is_groupshared:
            self._uses[access.memory].setdefault(dtype, access.node)

    def finish(self, resources: Iterable[Bound]) -> None:
        for resource in resources:
            given, uses = resource.raw_dtype, resource.contents and self._uses.get(resource.contents)
            if given is not None and uses and not any([_may_hold(given, used) for used in uses]):
                message = f"`{resource.name}` holds {given}, but the kernel takes its bytes as {either(map(str, uses))}"
                help = "a buffer is not converted: give it, or declare it in the contract, in the kernel's type"
                self._findings.add(Draft("buffer-type", "note", message, next(iter(uses.values())), help=help))


def _may_hold(given: DType, used: DType) -> bool:
    """Records and unsigned integers often stand for plain bits, and a kernel unpacks anything from a word."""
    is_bits = issubclass(given.type, np.flexible) or (given.kind in "ub" and given.itemsize < 8)
    is_word = used.kind in "iu" and used.itemsize >= max(given.itemsize, 2)
    return given == used or is_bits or is_word
