import re
from pathlib import Path
from textwrap import dedent

from tests.shaders import PRELUDE

SHADER = f"""{PRELUDE}
uint N; groupshared float Tile[32];
using Sum = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;
[numthreads(32, 1, 1)] [WaveSize(32)] void main(uint t : SV_GroupIndex) {{
  Tile[t] = 1;
  GroupMemoryBarrierWithGroupSync();
  for (uint i = 0; i < N; i++) Sum::Splat(Tile[0]).Store(Out, i * 1024, 64, MatrixLayout::RowMajor);
}}
"""


def test_the_ir_and_the_terms_are_printed(project):
    project.write({"a.hlsl": SHADER})
    assert "  (Tile[t] = 1.0:float)\n" in project.run("check", "--dump", "ir", "a.hlsl").out
    terms = dedent(project.run("check", "--dump", "terms", "a.hlsl").out.partition("main:\n")[2])
    assert terms.startswith(
        "%0 = SV_GroupIndex : uint\n%1 = * %0 4 : uint\nwrite Tile at=%1 bytes=4\nbarrier with sync\n"
    )
    assert "%2 = LoopPhi(i) 0 %3 : uint\n" in terms and " stride=64 " in terms


def test_it_is_not_in_the_help(project):
    assert "--dump" not in project.run("check", "--help").out


def test_the_walk_through_in_the_manual_is_current(project):
    page = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text(encoding="utf-8")
    _, shader, ir, terms, finding = re.findall(r"```\w*\n(.*?)```", page, re.DOTALL)
    project.write({"a.hlsl": shader})
    assert project.run("check", "--dump", "ir", "a.hlsl").out.endswith(ir)
    assert project.run("check", "--dump", "terms", "a.hlsl").out.endswith(terms)
    assert project.run("check", "a.hlsl").out.startswith(finding)
