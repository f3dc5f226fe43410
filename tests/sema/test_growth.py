"""Products of two sizes either grow linearly or end at a stated limit. Work is counted in calls, not time."""

import cProfile

import pytest

from hlsl_linalg.sema import context
from tests.shaders import analyse

TILE = "Matrix<ComponentType::F32, 4, 4, MatrixUse::A, MatrixScope::Wave>"
STORE = TILE + "::Splat(0).Store(Out, {}, 16, MatrixLayout::RowMajor);"
SHAPES = {
    "specialisations": (
        "template <int N> struct G;",
        "template <> struct G<@> { static const uint V = 0; };",
        "G<@>::V",
    ),
    "function specialisations": ("template <int N> uint G();", "template <> uint G<@>() { return 0; }", "G<@>()"),
    "directives": ("", "namespace N@ { static const uint V@ = 0; } using namespace N@;", "V@"),
    "chained directives": (
        "namespace N0 {}",
        "namespace N@ { static const uint V@ = 0; using namespace N$; }",
        "Last::V@",
    ),
    "prototypes that no entry point calls": ("void F0();", "void F@(); void F$() { F@(); }", "0"),
    "prototypes": ("void F0(); [numthreads(32, 1, 1)] void Start() { F0(); }", "void F@(); void F$() { F@(); }", "0"),
}


def shader(head, declaration, use, count):
    def repeat(text):
        return "\n".join([text.replace("@", str(index + 1)).replace("$", str(index)) for index in range(count)])

    body = repeat(f"v += {use};".replace("Last", f"N{count}")) + STORE.format("0")
    return f"{head}{repeat(declaration)} void F{count}() {{ {STORE.format('0')} }} void main() {{ uint v = 0; {body} }}"


def calls(source):
    profile = cProfile.Profile()
    assert profile.runcall(analyse, source).diagnostics == []
    return sum([entry.callcount for entry in profile.getstats()])


@pytest.mark.parametrize("name", SHAPES)
def test_twice_the_size_is_about_twice_the_work(name):
    analyse(shader(*SHAPES[name], 2))
    assert calls(shader(*SHAPES[name], 200)) < 2.2 * calls(shader(*SHAPES[name], 100))


def test_overloads_times_their_uses_have_a_limit(monkeypatch):
    monkeypatch.setattr(context, "MAX_CANDIDATES", 100)
    shape = "", "struct S@ { uint a; }; uint G(S@ s) { return 0; }", "G((S@)0)"
    assert analyse(shader(*shape, 10)).diagnostics == []
    assert [found.rule for found in analyse(shader(*shape, 11)).diagnostics] == ["limit-exceeded"]


def test_inheritance_has_a_limit():
    shape = "struct S0 { static const uint V = 0; };", "struct S@ : S$ {};", "S@::V"
    assert analyse(shader(*shape, 256)).diagnostics == []
    assert [found.rule for found in analyse(shader(*shape, 257)).diagnostics] == ["limit-exceeded"]


def test_only_the_first_misspelt_names_get_suggestions():
    names = "".join([f"static const uint Offset{index} = 0;" for index in range(1000)])
    uses = "".join([STORE.format(f"Ofset{index}") for index in range(20)])
    helps = [found.help for found in analyse(f"{names} void main() {{ {uses} }}").diagnostics]
    assert (len(helps), helps[0], helps[-1]) == (20, "did you mean `Offset0`?", "")
