"""Which functions run, and as which stage."""

import pytest

from tests.sema.tiles import check

HULL = """
    struct Point {{ float4 place : POSITION; }};
    struct Factors {{ float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; }};
    Factors Constants(InputPatch<Point, 3> patch, out float extra : EXTRA) {{
      {}
      extra = 0;
      return (Factors)1;
    }}
    [shader("hull")] [domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")]
    [outputcontrolpoints(3)] [patchconstantfunc("Constants")]
    Point main(InputPatch<Point, 3> patch, uint index : SV_OutputControlPointID) {{ return patch[index]; }}
"""


@pytest.mark.parametrize("profile", [None, "hs_6_10", "lib_6_10"])
def test_a_hull_shader_runs_its_patch_constant_function(profile):
    (facts,) = check(HULL.format("InterlockedAccumulate(Out, 0, patch[0].place);"), profile=profile).entries
    assert [each.call.match.name for each in facts.calls] == ["InterlockedAccumulate"]
    check(HULL.format('Tile t = Tile::Splat(0);  // expect: shader-stage "hull"'), profile=profile)


def test_a_group_size_that_is_no_integer_is_unknown():
    (facts,) = check("[numthreads(1e39f, 1, 1)] void main() { Tile t = Tile::Splat(0); }").entries
    assert facts.entry.numthreads is None


def test_a_missing_entry_point_is_not_a_pass():
    check("void Run() { Tile t = Tile::Splat(0); }  // expect: not-checked", profile="cs_6_10")
