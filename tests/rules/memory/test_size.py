"""DXC gave each of these sizes."""

import pytest

from tests.shaders import analyse, expect

FULL = "groupshared float full[8192];"


def overrun(declarations, body, attributes="", **options):
    source = f"""{FULL} {declarations}
        {attributes} [numthreads(1, 1, 1)] void main(uint t : SV_GroupID) {{
          full[0] = AccumulatorLayout(); {body} }}"""
    found = [each for each in analyse(source, **options).diagnostics if each.rule == "groupshared-size"]
    return int(found[0].help.split()[1].replace(",", "")) if found else 0


@pytest.mark.parametrize(
    ("declarations", "body", "size"),
    [
        ("groupshared float idle[10];", "", 0),
        ("groupshared float w[10];", "w[3] = t;", 40),
        ("groupshared float4 w[10];", "w[0].x = t;", 160),
        ("groupshared bool w[2][5];", "w[0][0] = t;", 40),
        ("groupshared float3x3 w[10];", "w[0][0][0] = t;", 360),
        ("struct S { half a; double b; float c[100]; }; groupshared S s[2];", "s[0].a = 1; s[0].b = t;", 20),
        ("struct S { half a; float b; }; groupshared S s[10];", "S z = {1, t}; s[0] = z;", 60),
        ("struct S { uint a : 3; uint b : 4; uint c : 30; }; groupshared S s[10];", "s[0].a = 1; s[0].b = 2;", 40),
        ("struct S { float a, b; }; groupshared S s[10]; void f(groupshared S q[10]) { q[0].a = 1; }", "f(s);", 40),
        ("groupshared float w[10]; void f(bool b) { if (b) w[0] = 1; }", "f(false);", 0),
    ],
)
def test_what_counts(declarations, body, size):
    assert overrun(declarations, body) == size


def test_half_has_four_bytes_without_16_bit_types():
    assert overrun("groupshared half w[10];", "w[0] = 1;", profile="cs_6_10") == 40


@pytest.mark.parametrize(("limit", "excess"), [("49152", 0), ("16 * 1024", 16384), ("FORGOTTEN", 0)])
def test_the_attribute_sets_the_limit(limit, excess):
    assert overrun("", "", f"[GroupSharedLimit({limit})]") == excess


def test_each_entry_point_has_its_own_memory():
    expect("""
        groupshared float left[6000], right[6000];
        [numthreads(1, 1, 1)] void one() { left[0] = AccumulatorLayout(); }
        [numthreads(1, 1, 1)] void both() { left[0] = right[0] = 1; } // expect: groupshared-size "48,000 bytes"
        """)
