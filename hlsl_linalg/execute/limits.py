"""What keeps a run from taking for ever, or all memory."""

from collections.abc import Callable
from typing import Final, NamedTuple

MAX_GROUPS_ALONG: Final = 65535
"""Direct3D's limit on each dimension of a dispatch."""
MAX_GROUPS: Final = 1 << 24
MAX_CALLS: Final = 1_000_000
"""Steps count only loops, and calls alone can double the work at each level."""
LONG_LOOP: Final = 4096
"""After so many steps in one loop, a single group finds out whether it ends: that takes less than a box would."""

Progress = Callable[[int, int], object]
"""Is told how many groups have finished, and how many there are. It may raise to cancel the run."""


class Limits(NamedTuple):
    steps: int = 500_000
    """The loop iterations of one group."""
    threads: int = 1 << 28
    """In the whole dispatch."""
    memory: int = 4 << 30
    """The bytes that one group's variables may take, and also the record of who touched the writable buffers."""
