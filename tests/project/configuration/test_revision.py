from pathlib import Path

import pytest

from hlsl_linalg.spec.revisions import REVISION_NAMES
from tests.project.kernels import kernel

SHADER = kernel()


def header(api):
    return (Path(__file__).parents[3] / "header" / api / "dx" / "linalg.h").read_bytes()


@pytest.mark.parametrize("api", REVISION_NAMES)
def test_a_header_on_the_include_path_selects_its_revision(project, api):
    project.write({"a.hlsl": SHADER})
    assert "API 2026-09: no problems" in project.run("check", "-Isdk").out
    project.write({"sdk/dx/linalg.h": header(api)})
    assert f"API {api}: no problems" in project.run("check", "-Isdk").out
    assert "API 2026-08: no problems" in project.run("check", "-Isdk", "--api", "2026-08").out


def test_an_unknown_header_gives_the_nearest_and_says_so(project):
    project.write({"a.hlsl": SHADER, "sdk/dx/linalg.h": header("2026-08").replace(b"OuterProduct", b"Outer")})
    [note] = project.records("-Isdk")
    assert (note["rule"], note["severity"]) == ("unknown-revision", "note")
    assert "the nearest, 2026-08" in note["message"]
