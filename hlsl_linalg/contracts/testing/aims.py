"""Where the search aims: at the sizes that kernels most often get wrong, as large as a quick run allows."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from math import prod
from random import Random
from typing import Final

from hlsl_linalg.contracts.arrays.evaluation import TooLargeError
from hlsl_linalg.contracts.nodes import Values
from hlsl_linalg.contracts.testing.bench import Bench
from hlsl_linalg.contracts.testing.space import Space, is_mode

_COUNTS: Final = (1, 1, 2, 2, 3, 3, 4, 5, 8)
"""For an integer that the kernel does not take in tiles."""
_MANY_TILES: Final = 5
_MANY: Final = 32
_BANDED_TILES: Final = 11
"""More than a band of the usual 2, 4 or 8 tiles, with a last band that is not full."""
_ELEMENTS: Final = 1 << 19
_THREADS: Final = 1 << 16
_GROWTH: Final = 16
"""A run may exceed those two limits while it is no more than so many times the smallest."""

Size = Callable[[int, int], int]
"""From a tile, and from how many sizes of its kind come before this one."""


class Aims:
    def __init__(self, bench: Bench, space: Space, random: Random, effort: int) -> None:
        self._bench = bench
        self._space = space
        self._random = random
        self._effort = effort
        self._tiles = {name: sorted(bench.survey.tiles.get(name) or [1]) for name in space.order}
        allowed = {name: space.allowed(name, {}) for name in space.order if not space.is_free(name)}
        self._allowed = {name: each.tolist() for name, each in allowed.items()}
        self._modes = {name for name, each in allowed.items() if is_mode(each)}
        self._flags = {name: bits for name, bits in bench.survey.flags.items() if bits > 1 and name not in space.sizes}
        self._turns: dict[str, list[int]] = {}
        self._most_cost = max(effort, _GROWTH * self._cost(space.smallest))

    def __iter__(self) -> Iterator[Values]:
        """Without end, the likeliest to show a mistake first."""
        random, space = self._random, self._space
        yield self._near(self._aim(lambda tile, place: (2, 1, 3)[place % 3] * tile + self._part_of(tile)), True)
        yield space.smallest
        yield self._near(self._aim(lambda tile, place: ((2, 3, 1) if tile > 1 else (5, 3, 2))[place % 3] * tile), True)
        yield self._near(self._at_edge(1), False)
        yield self._near(self._at_edge(-1), False)
        # A long size shows what only a late group or iteration gets wrong. The others stay short, to save time.
        integers = [name for name in space.order if not space.types[name].is_float and name not in self._modes]
        integers.sort(key=lambda name: (name not in space.sizes, self._tiles[name] == [1]))
        spans = {name for each in self._bench.contract.groups for name in each.unknowns}
        dispatched = [name for name in integers if name in spans and self._bench.survey.reorders_groups]
        for long in dispatched:
            counts = dict.fromkeys(dispatched, 2) | {long: _BANDED_TILES}
            aim = self._aim(lambda tile, _: tile)
            yield self._near(aim | {name: counts[name] * self._tiles[name][-1] for name in counts}, False)
        for turn in count():
            aim = self._aim(None)
            if integers and (turn < len(integers) or turn % 2):
                name = integers[turn] if turn < len(integers) else random.choice(integers)
                # With a single expert or batch, say, it would not matter which a late group takes.
                aim |= {other: 2 for other in integers if aim[other] == 1 and self._tiles[other] == [1]}
                tile = self._tiles[name][-1]
                tiles = random.randint(_MANY_TILES - 1, _MANY_TILES * self._effort + 1)
                aim[name] = max(tiles * tile, random.choice((0, _MANY))) + self._part_of(tile)
            yield self._near(aim, random.random() < 0.7)

    def stay_below(self, values: Values) -> None:
        """The contract cannot be evaluated at sizes as large as these."""
        self._most_cost = min(self._most_cost, self._cost(values) / 2)

    def _part_of(self, tile: int) -> int:
        return self._random.randint(1, max(tile - 1, 1))

    def _at_edge(self, offset: int) -> Values:
        """A size that must be whole tiles has no edge, so it gets two, and leaves room for the edges of the others."""
        aim = self._aim(lambda tile, _: tile + offset)
        for name, allowed in self._allowed.items():
            tile = self._tiles[name][-1]
            if name not in self._modes and tile in allowed and aim[name] not in allowed:
                aim[name] = 2 * tile
        return aim

    def _aim(self, size: Size | None) -> Values:
        """Without `size`, each integer is anywhere."""
        values: Values = {}
        places = [count(), count()]
        for name in self._space.order:
            allowed, tile = self._allowed.get(name, []), self._tiles[name][-1]
            if self._space.types[name].is_float:
                # Otherwise below 1, which would hide a factor that is missing, and above 0, as most must be.
                is_steered = allowed and (name in self._bench.contract.ranges or self._space.floors[name] < 0)
                values[name] = self._random.choice(allowed) if is_steered else self._random.randint(2, 15) / 16
            elif name in self._modes:
                self._turns[name] = self._turns.get(name) or self._random.sample(allowed, len(allowed))
                values[name] = self._turns[name].pop()
            elif name in self._flags and self._random.random() < 0.7:
                values[name] = self._random.getrandbits(min(self._flags[name].bit_length(), 31))
            else:
                values[name] = max(size(tile, next(places[tile == 1])), 1) if size else self._anywhere(name)
        return values

    def _anywhere(self, name: str) -> int:
        random, allowed = self._random, self._allowed.get(name, [])
        tile = random.choice([*self._tiles[name], self._tiles[name][-1]])
        if allowed and random.random() < 0.3:
            if name in self._bench.contract.ranges:
                return int(random.choice((allowed[0], random.choice(allowed), allowed[-1])))
            if allowed[0] < 1:
                return random.choice((0, -self._part_of(2 * tile + 1)))
        edges = (1, tile // 2, tile - 1, tile, tile + 1, 2 * tile, 2 * tile + 1)
        parts = [whole * tile + self._part_of(tile) for whole in (0, 0, 1, 1, 1, 2)]
        return random.choice((*edges, *parts) if tile > 1 else _COUNTS)

    def _near(self, aim: Values, spread: bool) -> Values:
        """The values nearest to an aim, whose largest sizes are cut until the run is quick."""
        smallest = self._space.smallest
        while (values := self._space.nearest(aim, spread=spread)) is not None:
            with suppress(TooLargeError):
                if self._cost(values) <= self._most_cost:
                    return values
            sizes = [name for name in aim if name in self._space.sizes and aim[name] > max(smallest[name], 1)]
            if not sizes:
                break
            # Reckoned in tiles, so that each size keeps more than one for as long as it can.
            name = max(sizes, key=lambda each: aim[each] / self._tiles[each][-1])
            aim[name] = aim[name] * 2 // 3
        return smallest

    def _cost(self, values: Values) -> float:
        """As a share of what a run may take at the least effort."""
        instance = self._bench.instance(values)
        elements = sum([each.length for each in instance.placements.values()])
        return max(elements / _ELEMENTS, prod((*instance.groups, *self._bench.kernel.group_size)) / _THREADS)
