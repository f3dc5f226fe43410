import sys

import pytest


@pytest.fixture(autouse=True)
def deep_recursion():
    """The front end counts on the limit that `Checker` sets."""
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(100_000)
    yield
    sys.setrecursionlimit(before)
