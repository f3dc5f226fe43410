"""An edited body keeps its unchanged statements, and comes out as if it were parsed afresh."""

import random

import pytest

from hlsl_linalg.source.files import MemoryLoader, SourceFile
from hlsl_linalg.source.options import Options
from hlsl_linalg.syntax.frontend import Frontend
from tests.syntax.shapes import parse, shapes, walk

STATEMENTS = [
    *["int T;", "typedef int T;", "const int a = 1, b = 2;", "using a = float;", "x = (T)-1;", "y = (a)-b;"],
    *["a < b > (c);", "T (n) = 1;", "if (a) b++;", "{ int T; (T)-1; }", "[unroll] for (int a;;) { (a)-1; }", ";"],
    *["switch (a) { case 1: break; }", "do a(); while (b);", "return;", "vector<T, 2> v;", "\n", "  "],
]
ODDITIES = [
    *["else a;", "if (a)", "case 1:", "if (a) default:", "if (a) int T;", "a +", "b", '"', "{", "}", "[loop]"],
    *["struct S { typedef int a; };", "(S::a)-1;", "enum { T };", "void g() { (T)-1; }", "struct {} T;"],
]


def edit(frontend, source):
    return frontend.parse(SourceFile("main.hlsl", source), Options(), always=True).unit


def observe(unit):
    return shapes(unit), [(base + node.start, base + node.end) for node, base in walk(unit)]


def test_statements_around_an_edit_are_kept():
    frontend = Frontend(MemoryLoader({}))
    units = [edit(frontend, f"void f() {{ int a; a = {number}; g(a); }}") for number in (1, 2)]
    old, new = (unit.body(unit.items[0].declarations[0].body).statements for unit in units)
    assert [one is other for one, other in zip(old, new, strict=True)] == [True, False, True]


@pytest.mark.parametrize("seed", range(2))
def test_reuse_never_changes_a_body(seed):
    rng = random.Random(seed)
    frontend = Frontend(MemoryLoader({}))
    statements = []
    for _ in range(400):
        place = rng.randrange(len(statements) + 1)
        removed = rng.randrange(3 if len(statements) > 8 else 2)
        statements[place : place + removed] = rng.choices(STATEMENTS, k=rng.randrange(3))
        typed = list(statements)
        if rng.random() < 0.3:
            typed.insert(place, rng.choice(ODDITIES))
        source = f"{'typedef int T;' * (rng.random() < 0.1)} void f() {{{''.join(typed)}}}"
        assert observe(edit(frontend, source)) == observe(parse(source).unit), source
