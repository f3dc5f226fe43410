"""Large generated code works, and what goes past a limit is refused with a place."""

import pytest

from hlsl_linalg.syntax import limits, nodes
from tests.syntax.shapes import broken, parse, walk

DEEP = 20_000


def function(body):
    return f"void f() {{\n{body}\n}}\n"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        pytest.param(function("x = " + "(" * DEEP + "1" + ")" * DEEP + ";"), "brackets", id="parentheses"),
        pytest.param(function("{" * DEEP + "}" * DEEP), "braces", id="blocks"),
        pytest.param(function("if (a) " * DEEP + ";"), "statements", id="branches"),
        pytest.param(function("x = " + "!" * DEEP + "1;"), "levels deep", id="operators"),
        pytest.param(function("if (a);" + "else if (a);" * DEEP), "branches", id="else-if"),
        pytest.param("\n" + "vector<" * DEEP + "int" + " >" * DEEP + " a;", "template arguments", id="templates"),
        pytest.param("\n" + "namespace a {" * DEEP + "}" * DEEP, "namespaces", id="namespaces"),
    ],
)
def test_deep_nesting_is_refused_and_the_next_function_survives(source, words):
    unit = parse(source + "void g() {}").unit
    ((span, node),) = broken(unit)
    assert (node.rule, span.line) == ("limit-exceeded", 2)
    assert words in node.message
    assert unit.items[-1].declarations[0].name.text == "g"


@pytest.mark.parametrize(
    ("source", "words"),
    [
        pytest.param(
            "#define A0 x\n" + "".join(f"#define A{n + 1} A{n} A{n}\n" for n in range(40)) + "A40",
            "macro call",
            id="doubling",
        ),
        pytest.param("#define P(x) x##x\n#define D(x) P(x)\n" + "D(" * 40 + "a" + ")" * 40, "macro call", id="pasting"),
        pytest.param("#define D(x) x x\n" + "D(" * 15 + "a" * 100_000 + ")" * 15, "macro call", id="long-token"),
        pytest.param("#define D(x) x\n" + "D(" * DEEP + ")" * DEEP, "macro call", id="arguments"),
        pytest.param("#if " + "(" * DEEP, "condition", id="condition"),
        pytest.param('\n#include "main.hlsl"', "including itself", id="cycle"),
        pytest.param(" " * limits.FILE_CHARACTERS + "a", "characters", id="size"),
    ],
)
def test_the_preprocessor_refuses(source, words):
    parsed = parse(source)
    (diagnostic,) = parsed.diagnostics
    assert (parsed.unit, diagnostic.rule, diagnostic.span.line) == (None, "limit-exceeded", source.count("\n") + 1)
    assert words in diagnostic.message


@pytest.mark.parametrize(("last", "words"), [("", "times"), ("int a;" * 1000, "characters")], ids=["count", "size"])
def test_includes_that_double_are_refused(last, words):
    files = {f"h{n}": f'#include "h{n + 1}"\n' * 2 for n in range(40)} | {"h40": last}
    (diagnostic,) = parse('#include "h0"', files).diagnostics
    assert diagnostic.rule == "limit-exceeded"
    assert words in diagnostic.message


def count(source, kind):
    return sum(isinstance(node, kind) for node, _ in walk(parse(source).unit))


def test_generated_code_is_ordinary():
    assert count(function("x = " + " + ".join(["a"] * 5_000) + ";"), nodes.Binary) == 4_999
    assert count(function(" else ".join(f"if (a < {n}) b();" for n in range(1_000))), nodes.If) == 1_000
