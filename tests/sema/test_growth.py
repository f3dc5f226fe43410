"""Products of two sizes either grow linearly or end at a stated limit. Work is counted in calls, not time."""

import cProfile

import pytest

from hlsl_linalg.sema import context
from hlsl_linalg.sema.lookup import scopes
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
    "specialisations for named constants": (
        "template <int N> struct G;",
        "static const int K@ = @; template <> struct G<K@> { static const uint V = 0; };",
        "G<@>::V",
    ),
    "specialisations for sums, in a later argument": (
        "template <typename T, int N> struct G;",
        "template <> struct G<float, $ + 1> { static const uint V = 0; };",
        "G<float, @>::V",
    ),
    "partial specialisations": (
        "template <typename T> struct G;",
        "template <typename T> struct G<vector<T, @> > { static const uint V = 0; };",
        "G<vector<float, @> >::V",
    ),
    "specialisations for templates": (
        "template <typename T> struct G;",
        "template <typename T> struct W@ {}; template <typename T> struct G<W@<T> > { static const uint V = 0; };",
        "G<W@<int> >::V",
    ),
    "deduced function specialisations": (
        "template <typename T> uint G(T t);",
        "struct S@ { uint a; }; template <> uint G(S@ s) { return 0; }",
        "G((S@)0)",
    ),
    "directives": ("", "namespace N@ { static const uint V@ = 0; } using namespace N@;", "V@"),
    "directives between uses": (
        "",
        "namespace N@ { namespace M@ { static const uint V@ = 0; } } using namespace N@; using namespace M@;",
        "V@",
    ),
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


def test_operators_count_towards_that_limit(monkeypatch):
    monkeypatch.setattr(context, "MAX_CANDIDATES", 100)
    head = "struct K { uint a; uint operator+(int x) { return 0; } uint operator+(float x) { return 0; } };"
    assert analyse(shader(head, "", "(K)0 + 1", 50)).diagnostics == []
    assert [found.rule for found in analyse(shader(head, "", "(K)0 + 1", 51)).diagnostics] == ["limit-exceeded"]


def test_prototypes_count_towards_that_limit(monkeypatch):
    monkeypatch.setattr(context, "MAX_CANDIDATES", 100)
    shape = "", f"struct S@ {{ uint a; }}; void G(S@ s); void G(S@ s) {{ {STORE.format('0')} }}", "0"
    assert analyse(shader(*shape, 5)).diagnostics == []
    assert [found.rule for found in analyse(shader(*shape, 10)).diagnostics] == ["limit-exceeded"]


def test_directives_times_the_uses_of_names_have_a_limit(monkeypatch):
    monkeypatch.setattr(scopes, "MAX_NAMESPACE_VISITS", 1000)
    shape = (
        "namespace N0 { static const uint V0 = 0; }",
        "namespace N@ { using namespace N$; static const uint V@ = V0; }",
        "N@::V@",
    )
    assert analyse(shader(*shape, 20)).diagnostics == []
    assert [found.rule for found in analyse(shader(*shape, 60)).diagnostics] == ["limit-exceeded"]


def test_bases_that_share_a_base_have_a_limit():
    shape = "struct A0 { uint a; }; struct B0 {};", "struct A@ : A$, B$ {}; struct B@ : A$, B$ {};", "sizeof(A@)"
    # One for the first A that is too large, and one for the B beside it.
    assert [found.rule for found in analyse(shader(*shape, 40)).diagnostics] == ["limit-exceeded"] * 2


def test_inheritance_has_a_limit():
    shape = "struct S0 { static const uint V = 0; };", "struct S@ : S$ {};", "S@::V"
    assert analyse(shader(*shape, 256)).diagnostics == []
    for depth in 257, 1000:
        assert [found.rule for found in analyse(shader(*shape, depth)).diagnostics] == ["limit-exceeded"]


def test_only_the_first_misspelt_names_get_suggestions():
    names = "".join([f"static const uint Offset{index} = 0;" for index in range(1000)])
    uses = "".join([STORE.format(f"Ofset{index}") for index in range(20)])
    helps = [found.help for found in analyse(f"{names} void main() {{ {uses} }}").diagnostics]
    assert (len(helps), helps[0], helps[-1]) == (20, "did you mean `Offset0`?", "")


def test_only_the_first_misspelt_enumerators_get_suggestions():
    names = ", ".join([f"Offset{index}" for index in range(1000)])
    uses = "".join([STORE.format(f"E::Ofset{index}") for index in range(20)])
    helps = [found.help for found in analyse(f"enum E {{ {names} }}; void main() {{ {uses} }}").diagnostics]
    assert (len(helps), helps[0], helps[-1]) == (20, "did you mean `Offset0`?", "")
