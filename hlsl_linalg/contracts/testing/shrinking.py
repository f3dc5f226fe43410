"""Makes the integers of a failing run as small as they can be, one at a time."""

from collections.abc import Callable, Mapping
from itertools import takewhile
from typing import Final

from hlsl_linalg.contracts.nodes import Values
from hlsl_linalg.contracts.testing.space import Space

MOST_RUNS: Final = 80


def shrink(
    space: Space, tiles: Mapping[str, set[int]], values: Values, fails: Callable[[Values], bool], most_runs: int
) -> None:
    """The last values for which `fails` is true are the smallest."""
    integers = [name for name in space.order if not space.types[name].is_float]
    tried = {tuple(values.values())}

    def accepts(aims: Values) -> bool:
        nonlocal values
        found = space.nearest(aims) if len(tried) <= most_runs else None
        if found is None or tuple(found.values()) in tried:
            return False
        if [abs(found[name]) for name in integers] >= [abs(values[name]) for name in integers]:
            return False
        tried.add(tuple(found.values()))
        values = found if fails(found) else values
        return values is found

    if accepts(values | {name: space.smallest[name] for name in integers}):
        return
    before = None
    while before != values:
        before = values
        for name in takewhile(lambda _: len(tried) <= most_runs, integers):
            if values[name] == space.smallest[name]:
                continue
            # Edges come and go as a size grows, so the first few are tried in order before bisecting.
            edges = {n * tile + extra for tile in tiles.get(name, ()) for n in (1, 2) for extra in (0, 1)}
            passing = -1
            for aim in sorted({0, 2, *edges}):
                if aim >= abs(values[name]) or accepts(values | {name: aim}):
                    break
                passing = aim
            while (failing := int(abs(values[name]))) - passing > 1:
                middle = (passing + failing) // 2
                if (
                    not accepts(values | {name: middle if values[name] > 0 else -middle})
                    or abs(values[name]) == failing
                ):
                    passing = middle
