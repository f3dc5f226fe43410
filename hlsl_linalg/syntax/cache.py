"""A bounded cache."""

from typing import Generic, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class Cache(Generic[Key, Value]):
    """Keeps what was used lately, up to twice `capacity` in weight.

    When the young generation is full it becomes the old one, and what was old and has not been used since is dropped.
    """

    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._weight = 0
        self._young: dict[Key, tuple[Value, int]] = {}
        self._old: dict[Key, tuple[Value, int]] = {}

    def get(self, key: Key) -> Value | None:
        entry = self._young.get(key)
        if entry is None:
            entry = self._old.pop(key, None)
            if entry is None:
                return None
            self.put(key, entry[0], entry[1])
        return entry[0]

    def put(self, key: Key, value: Value, weight: int) -> None:
        replaced = self._young.pop(key, None)
        if replaced is not None:
            self._weight -= replaced[1]
        if self._weight + weight > self._capacity:
            self._old, self._young, self._weight = self._young, {}, 0
        self._young[key] = value, weight
        self._weight += weight
