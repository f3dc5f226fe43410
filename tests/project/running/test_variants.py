import pytest

from hlsl_linalg.project.configuration.settings import axis
from tests.project.kernels import BY_STRIDE, HEAD, kernel, store


@pytest.mark.parametrize(
    ("word", "values"),
    [
        ("T=half, float,half", ("half", "float")),
        ("T=vector<half,4>,f(1,2)", ("vector<half,4>", "f(1,2)")),
        ("T=A<B?1:2,(A<B),3", ("A<B?1:2", "(A<B)", "3")),
        ("T=1<<4,1<<5", ("1<<4", "1<<5")),
    ],
)
def test_values_are_split_at_commas_outside_brackets(word, values):
    assert axis(word) == ("T", values)


def test_a_finding_is_told_once_with_the_variants_in_which_it_holds(project):
    project.write({"a.hlsl": BY_STRIDE})
    [record] = project.records("--variant", "STRIDE=16,32,64", "--variant", "ELEMENT=half,float")
    assert record["message"].endswith("(with STRIDE=16 or STRIDE=32)")
    assert record["variants"] == [
        f"STRIDE={stride} ELEMENT={type}" for stride in (16, 32) for type in ("half", "float")
    ]
    assert "that of STRIDE=16 ELEMENT=half" in record["notes"][-1]["message"]


@pytest.mark.parametrize(
    ("stride", "ending"),
    [
        ("32", "(in all 4 variants)"),
        ("P + Q", "(with P=16 Q=16; P=16 Q=32; P=32 Q=16)"),
        ("P * Q / 8", "(with P=16, and Q=16)"),
    ],
)
def test_how_variants_are_named(project, stride, ending):
    project.write({"a.hlsl": kernel(store(stride))})
    [record] = project.records("--variant", "P=16,32", "--variant", "Q=16,32")
    assert record["message"].endswith(ending)


def test_each_entry_point_is_compiled_with_its_profile(project):
    entries = kernel(store(32), head="").replace("main", "bad") + "[numthreads(32, 1, 1)] void good() {}"
    project.write({"a.hlsl": HEAD + entries, "hlsl-linalg.toml": 'entries = { good = "cs_6_10", bad = "cs_6_10" }'})
    assert [(each["rule"], each["variants"]) for each in project.records()] == [("stride-too-small", ["-E bad"])]
    assert project.rules("-E", "good") == []


def test_a_macro_that_is_named_twice_gets_all_its_values(project):
    project.write({"a.hlsl": BY_STRIDE})
    [record] = project.records("--variant", "STRIDE=32", "--variant", "STRIDE=64")
    assert record["variants"] == ["STRIDE=32"]
