"""Generated code of great size is ordinary. What never ends is refused, at a place."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import hlsl_linalg
from tests.shaders import PRELUDE, analyse

ROOT = Path(__file__).parent.parent

TILE = "using Tile = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;\n"


def kernel(offset, before="", declarations=""):
    store = f"Tile::Splat(0).Store(Out, {offset}, 64, MatrixLayout::RowMajor);"
    return f"{TILE}{declarations}\n[numthreads(32, 1, 1)] void main(uint3 g : SV_GroupID) {{\n{before}\n{store}\n}}"


def levels(count, first, step):
    return first + "\n" + "".join(step.format(level, level - 1) + "\n" for level in range(1, count + 1))


LARGE = {
    "5,000 terms": kernel(" + ".join(f"g.x * {128 * n}" for n in range(5000)) + " + 2"),
    "1,000 branches": kernel(
        "o + 2", "uint o = 0;" + " else ".join(f"if (g.x == {n}) o = {n} * 128;" for n in range(1000))
    ),
    "one wrong branch of 1,000": kernel(
        "o", "uint o = 0;" + " else ".join(f"if (g.x == {n}) o = {n * 128 + 2 * (n == 777)};" for n in range(1000))
    ),
    "doubling alias": kernel(
        "2",
        "T40 pair; Take(pair);",
        "template <class X, class Y> struct Pair {}; template <class X> void Take(X x) {}"
        + levels(40, "using T0 = Tile;", "using T{0} = Pair<T{1}, T{1}>;"),
    ),
    "1,000 cases": kernel(
        "o + 2", "uint o = 0; switch (g.x) {" + "".join(f"case {n}: o = {n} * 128; break;" for n in range(1000)) + "}"
    ),
    "2,000 constants": kernel(
        "N2000 + 2", "", levels(2000, "static const uint N0 = 0;", "static const uint N{} = N{} + 128;")
    ),
    "500 template levels": kernel(
        "S<500>::V + 2",
        "",
        "template <int N> struct S { enum { V = S<N - 1>::V + 128 }; }; template <> struct S<0> { enum { V = 0 }; };",
    ),
    "doubling calls": kernel(
        "F40(g.x) + 2",
        "",
        levels(
            40,
            "uint F0(uint n) { Tile t = Tile::Splat(n); return 0; }",
            "uint F{0}(uint n) {{ return F{1}(n) + F{1}(n + 1); }}",
        ),
    ),
}
ENDLESS = {
    "doubling macro": kernel("M40", "", levels(40, "#define M0 128", "#define M{0} M{1} + M{1}")),
    "parentheses": kernel("(" * 20_000 + "0" + ")" * 20_000),
    "include cycle": kernel("0", "", '#include "main.hlsl"'),
    "recursion": kernel("F(g.x)", "", "uint F(uint n) { Tile t = Tile::Splat(0); return n ? F(n - 1) : 0; }"),
    "template recursion": kernel("F<0>()", "", "template <int N> uint F() { Tile t; return F<N + 1>() + F<N + 2>(); }"),
    "doubling struct": kernel(
        "sizeof(S40)", "S40 s = (S40)0;", levels(40, "struct S0 { uint a; };", "struct S{0} {{ S{1} a, b; }};")
    ),
    "5,000 fields": kernel("0", "S s;", "struct S {" + "".join(f"uint f{n};" for n in range(5000)) + "};"),
    "huge array": kernel("0", "Tile t[1000000000]; Tile u[1000000000] = {t};"),
}


@pytest.mark.parametrize("name", LARGE)
def test_large_code_is_checked(name):
    assert [diagnostic.rule for diagnostic in analyse(LARGE[name]).diagnostics] == ["offset-alignment"]


@pytest.mark.parametrize("name", ENDLESS)
def test_endless_code_is_refused(name):
    rules = {diagnostic.rule for diagnostic in analyse(ENDLESS[name]).diagnostics}
    assert rules == {"recursion" if name == "recursion" else "limit-exceeded"}


CHAINS = {
    "operations": "uint v = Count;" + "v = (v ^ g.y) / 3;" * 1500,
    "choices": "uint v = 0;" + "".join(f"if (Count == {n}) v = {n};" for n in range(3000)),
    "branches": "uint v = 0;" + " else ".join(f"if (Count == {n}) v = {n};" for n in range(3000)),
}


@pytest.mark.parametrize("name", CHAINS)
def test_a_long_chain_needs_little_of_the_c_stack(name, tmp_path):
    shader = tmp_path / "chain.hlsl"
    shader.write_text(PRELUDE + kernel("v * 128", CHAINS[name], "uint Count;"))
    program = (
        "import sys, threading, hlsl_linalg.cli; threading.stack_size(1 << 19);"
        "threading.Thread(target=hlsl_linalg.cli.run_command, args=[sys.argv[1:]]).start()"
    )
    command = [sys.executable, "-c", program, "requirements", "--format", "json", str(shader)]
    [report] = json.loads(subprocess.run(command, capture_output=True, check=True, cwd=ROOT).stdout)
    assert report["complete"]


ENDLESS_CHAIN = "uint v = g.x;" + "v = (v ^ g.y) / 3;" * 25_000


def test_a_chain_that_outgrows_pythons_stack_is_refused():
    [found] = analyse(kernel("v * 2", ENDLESS_CHAIN)).diagnostics
    assert (found.rule, found.span.text) == ("limit-exceeded", "main")


def test_so_is_a_chain_of_constants():
    constants = levels(25_000, "static const uint N0 = 0;", "static const uint N{} = N{} + 1;")
    assert [found.rule for found in analyse(kernel("N25000", "", constants)).diagnostics] == ["limit-exceeded"]


def test_a_chain_that_only_the_dxil_listing_follows_gives_a_warning():
    with pytest.warns(UserWarning, match="too long a chain"):
        assert hlsl_linalg.dxil_calls("chain.hlsl", text=PRELUDE + kernel("v * 128", ENDLESS_CHAIN)) == []


def test_very_many_jumps_times_variables_are_checked_only_in_part():
    variables = "".join(f"uint v{n} = 0;" for n in range(1500))
    cases = "".join(f"case {n}: v{n} = 128; break;" for n in range(1500))
    [found] = analyse(kernel("v0", f"{variables} switch (g.x) {{ {cases} }}")).diagnostics
    assert (found.rule, "1,500,000 values" in found.message) == ("not-checked", True)
