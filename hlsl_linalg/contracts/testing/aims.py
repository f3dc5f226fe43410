"""Where the search aims: at the sizes that kernels most often get wrong."""

from collections.abc import Callable, Iterator, Mapping
from itertools import count
from random import Random
from typing import Final, NamedTuple

from hlsl_linalg.contracts.nodes import Values
from hlsl_linalg.contracts.testing.space import Space

_FEW: Final = 8
"""An integer with no more values than this is a mode or a flag, and takes each in turn."""
_MANY_TILES: Final = 5
_MANY_ELEMENTS: Final = 33


class Aim(NamedTuple):
    values: Values
    spread: bool


class Aims:
    def __init__(self, space: Space, tiles: Mapping[str, set[int]], ranged: set[str], random: Random) -> None:
        """`ranged` are the unknowns that have a `vary` line."""
        self._space = space
        self._random = random
        self._ranged = ranged
        self._tiles = {name: sorted(tiles.get(name) or [1]) for name in space.order}
        self._allowed = {name: space.allowed(name, {}).tolist() for name in space.order if space.is_confined(name)}
        self._turns: dict[str, list[int]] = {}

    def __iter__(self) -> Iterator[Aim]:
        """Without end, the likeliest to show a mistake first."""
        random = self._random
        yield self._aim(lambda tile, place: (2, 1, 3)[place % 3] * tile + self._part_of(tile), spread=True)
        yield Aim(dict(self._space.smallest), False)
        yield self._aim(lambda tile, place: (2, 3, 1)[place % 3] * tile, spread=True)
        yield self._aim(lambda tile, _: tile + 1, spread=False)
        yield self._aim(lambda tile, _: tile - 1, spread=False)
        # A long size shows what only a late group or iteration gets wrong. The others stay short, to save time.
        sizes = [name for name in self._space.order if self._space.is_size(name) or self._tiles[name] != [1]]
        sizes.sort(key=lambda name: self._tiles[name] == [1])
        for turn in count():
            aim = self._aim(self._anywhere, spread=random.random() < 0.7)
            name = sizes[turn % len(sizes)] if sizes else ""
            if name and name not in self._turns and turn // len(sizes) % 2 == 0:
                tile, rounds = self._tiles[name][-1], 1 + turn // len(sizes) // 2
                tiles = random.randint(_MANY_TILES - 1, _MANY_TILES * rounds + 1)
                aim.values[name] = max(
                    tiles * tile, _MANY_ELEMENTS * (tile > 1 or random.random() < 0.5)
                ) + self._part_of(tile)
            yield aim

    def _part_of(self, tile: int) -> int:
        return self._random.randint(1, max(tile - 1, 1))

    def _anywhere(self, tile: int, _: int) -> int:
        edges = (1, tile // 2, tile - 1, tile, tile + 1, 2 * tile, 2 * tile + 1)
        return self._random.choice((*edges, *[tile + self._part_of(tile)] * 4, self._part_of(tile)))

    def _aim(self, size: Callable[[int, int], int], *, spread: bool) -> Aim:
        values: Values = {}
        random = self._random
        # Places count apart among tiled sizes and among counts, so that each kind gets a mix.
        places = [count(), count()]
        for name in self._space.order:
            allowed = self._allowed.get(name)
            tiles = self._tiles[name]
            tile = random.choice(tiles) if size == self._anywhere and random.random() < 0.3 else tiles[-1]
            if self._space.types[name].is_float:
                # Not 1, which would hide a factor that is missing.
                is_steered = allowed and (name in self._ranged or allowed[-1] <= 0 or self._space.floors[name] < 0)
                values[name] = random.choice(allowed or ()) if is_steered else random.randint(2, 15) / 16
            elif allowed and len(allowed) <= _FEW:
                self._turns[name] = self._turns.get(name) or random.sample(allowed, len(allowed))
                values[name] = self._turns[name].pop()
            elif (
                allowed
                and size == self._anywhere
                and random.random() < 0.3
                and (name in self._ranged or allowed[0] < 1)
            ):
                values[name] = random.choice(
                    (allowed[0], random.choice(allowed), allowed[-1]) if name in self._ranged else (0, -tile - 1)
                )
            else:
                values[name] = max(size(tile, next(places[tile == 1])), 1)
        return Aim(values, spread)
