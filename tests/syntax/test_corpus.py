"""The shaders of grammar/corpus give the trees that stand beside them."""

import re
from pathlib import Path

import pytest

from tests.syntax.shapes import broken, parse, shapes

CASES = [
    pytest.param(source, tree, id=f"{path.stem}: {name}")
    for path in sorted((Path(__file__).parents[2] / "grammar" / "corpus").glob("*.txt"))
    for name, source, tree in re.findall(r"^=== (.*?)\n(.*?)^---\n(.*?)(?=^=== |\Z)", path.read_text(), re.S | re.M)
]


@pytest.mark.parametrize(("source", "tree"), CASES)
def test_tree(source, tree):
    assert shapes(parse(source).unit) == tree.strip().splitlines()


@pytest.mark.parametrize(("source", "tree"), CASES)
def test_windows_line_endings_and_tabs_change_nothing(source, tree):
    saved = "\ufeff" + source.rstrip().replace("    ", "\t").replace("\n", "\r\n")
    assert shapes(parse(saved).unit) == tree.strip().splitlines()


def test_the_corpus_is_found():
    assert len(CASES) > 40


def test_hlsl_202x_closes_two_templates_at_once():
    source = "Buffer<vector<int, 2>> a; void f() { b.Load<S<vector<int, 2>>>(a >> 1); }"
    assert shapes(parse(source, hlsl_version=2029).unit) == shapes(
        parse(source.replace(">>>", "> > >").replace("2>>", "2> >")).unit
    )


def test_a_mistake_is_underlined_where_it_is():
    unit = parse("void f() {\n    g(a b);\n    int c = 1\n    if (c) {\n        h();\n}\n").unit
    assert sorted((span.line, span.column, span.text) for span, _ in broken(unit)) == [
        (2, 9, "b"),
        (3, 13, "1"),
        (4, 12, "{"),
    ]


def test_a_broken_statement_keeps_its_words():
    ((_, node),) = broken(parse("void f() {\n    Tile m = Splat(x\n    other();\n}").unit)
    assert node.words == {"Tile", "m", "Splat", "x"}


def test_valid_code_that_is_not_analysed_is_no_syntax_error():
    unit = parse("void f() { switch (a) { case 0: if (b) { case 1: g(); } } }").unit
    assert [node.rule for _, node in broken(unit)] == ["not-checked"]
