"""Every built-in gets through the checker, whatever it is given."""

import pytest

from hlsl_linalg.ir.intrinsics import FUNCTIONS, METHODS
from tests.sema.tiles import TILES, check
from tests.shaders import analyse

OWNERS = {"raw": "Out", "structured": "Items", "typed": "Image", "other": "query"}
CALLEES = [*FUNCTIONS, *[f"{OWNERS[family]}.{name}" for family, name in METHODS]]


def test_a_ray_query_commits_and_aborts():
    check("""
        RaytracingAccelerationStructure Scene;
        [numthreads(32, 1, 1)] void main() {
          RayQuery<RAY_FLAG_NONE> query;
          query.TraceRayInline(Scene, 0, 255, (RayDesc)0);
          while (query.Proceed()) { query.CommitNonOpaqueTriangleHit(); query.Abort(); }
          Tile::Splat(0).Store(Out, 2, 64, RM);  // expect: offset-alignment
        }
    """)


@pytest.mark.parametrize("arguments", ["", "x", "x, x", "x, x, x"])
def test_no_number_of_arguments_breaks_the_checker(arguments):
    calls = "".join(f"if (x == {index}) {callee}({arguments});\n" for index, callee in enumerate(CALLEES))
    source = "RWStructuredBuffer<uint> Items; RWTexture2D<uint> Image; [numthreads(32, 1, 1)] void main() {"
    source += f"RayQuery<0> query; uint x = In.Load(0); {calls} Tile::Splat(0).Store(Out, 0, 64, RM); }}"
    assert analyse(source, prelude=TILES).entries
