"""Structs and values behave as the dataclasses that they look like."""

import pickle
from dataclasses import field, fields, replace

import pytest

from hlsl_linalg.source.structs import struct, value


@struct
class Base:
    start: int


@struct
class Derived(Base):
    items: list = field(default_factory=list)
    name: str = "x"


@value
class Pair:
    left: int
    right: int = 2


def test_a_struct_inherits_fields_and_gets_fresh_defaults():
    one, other = Derived(1), Derived(start=1)
    assert (one.start, one.items, one.name) == (1, [], "x")
    assert one.items is not other.items
    assert one != other
    assert [each.name for each in fields(one)] == ["start", "items", "name"]
    with pytest.raises(AttributeError):
        one.misspelt = 1
    with pytest.raises(TypeError):
        Derived()


def test_a_value_is_compared_by_its_fields():
    assert {Pair(1): "found"}[pickle.loads(pickle.dumps(Pair(1, 2)))] == "found"
    assert replace(Pair(1), right=3) == Pair(1, 3) != Pair(1)
