"""An edited body keeps its unchanged statements, and comes out as if it were parsed afresh."""

import random
import re

import pytest

from hlsl_linalg.source.files import MemoryLoader, SourceFile
from hlsl_linalg.source.options import Options
from hlsl_linalg.syntax.frontend import Frontend
from tests.syntax.shapes import observe, parse

STATEMENTS = [
    *["int T;", "typedef int T;", "const int a = 1, b = 2;", "using a = float;", "x = (T)-1;", "y = (a)-b;"],
    *["a < b > (c);", "T (n) = 1;", "if (a) b++;", "{ int T; (T)-1; }", "[unroll] for (int a;;) { (a)-1; }", ";"],
    *["switch (a) { case 1: break; }", "do a(); while (b);", "return;", "vector<T, 2> v;", "\n", "  "],
]
HEADS = [
    *["", "if (a)", "if (int T = 1) a; else", "[loop] for (int T;;)", "while (int a = 1)", "for (;;) if (a)"],
    *["switch (int T = 1)", "do {} while (a);"],
]
ODDITIES = [
    *["else a;", "if (a)", "case 1:", "if (a) default:", "if (a) int T;", "a +", "b", '"', "{", "}", "[loop]"],
    *["struct S { typedef int a; };", "(S::a)-1;", "enum { T };", "void g() { (T)-1; }", "struct {} T;", "} else {"],
    *["int ::T;", "int T();", "using S::a;", "enum T {} a;", "cbuffer C { int T; }", "template <int> using T = int;"],
]


def edit(frontend, source):
    return frontend.parse(SourceFile("main.hlsl", source), Options(), always=True).unit


def test_statements_around_an_edit_are_kept():
    frontend = Frontend(MemoryLoader({}))
    units = [edit(frontend, f"void f() {{ int a; a = {number}; g(a); }}") for number in (1, 2)]
    old, new = (unit.body(unit.items[0].declarations[0].body).statements for unit in units)
    assert [one is other for one, other in zip(old, new, strict=True)] == [True, False, True]


def test_statements_around_an_edit_in_a_loop_are_kept():
    frontend = Frontend(MemoryLoader({}))
    units = [edit(frontend, f"void f() {{ for (;;) {{ int a; a = {number}; g(a); }} }}") for number in (1, 2)]
    old, new = (unit.body(unit.items[0].declarations[0].body).statements[0].body.statements for unit in units)
    assert [one is other for one, other in zip(old, new, strict=True)] == [True, False, True]


def test_the_head_of_an_edited_function_is_kept():
    frontend = Frontend(MemoryLoader({}))
    old, new = (edit(frontend, f"void f(int a) {{ a = {number}; }}").items[0].declarations[0] for number in (1, 22))
    assert new.parameters is old.parameters
    assert (new.body.text, new.end) == ("{ a = 22; }", old.end + 1)


def test_a_body_that_comes_to_name_a_parameter_sees_it():
    frontend = Frontend(MemoryLoader({}))
    for body in "x;", "(T)-1;", "x;":
        source = f"typedef int T; void f(int T) {{ {body} }}"
        assert observe(edit(frontend, source)) == observe(parse(source).unit)


def change(rng, statements):
    """Among some statements, of which a list is a block after its head."""
    blocks = [statement for statement in statements if isinstance(statement, list)]
    if blocks and rng.random() < 0.7:
        return change(rng, rng.choice(blocks)[1])
    place = rng.randrange(len(statements) + 1)
    added = [[rng.choice(HEADS), []]] if rng.random() < 0.2 else rng.choices(STATEMENTS, k=rng.randrange(3))
    statements[place : place + rng.randrange(3 if len(statements) > 4 else 2)] = added


def spelled(statements):
    return "".join([each if isinstance(each, str) else f"{each[0]}{{{spelled(each[1])}}}" for each in statements])


@pytest.mark.parametrize("function", ["void f()", "void f(int T, int a)", "template <typename a> T f(T b)"])
def test_reuse_never_changes_a_body(function):
    rng = random.Random(function)
    frontend = Frontend(MemoryLoader({}))
    statements = []
    for _ in range(400):
        change(rng, statements)
        typed = spelled(statements)
        if rng.random() < 0.3:
            place = rng.choice([0, *[match.end() for match in re.finditer("[;{}]", typed)]])
            typed = typed[:place] + rng.choice(ODDITIES) + typed[place:]
        source = f"{'typedef int T;' * (rng.random() < 0.1)} {function} {{{typed}}}"
        assert observe(edit(frontend, source)) == observe(parse(source).unit), source
