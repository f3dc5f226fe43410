"""What is printed from the model is current, and laid out as a person would."""

import re
import runpy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hlsl_linalg.emit.line_breaks import WIDTH, lay_out
from hlsl_linalg.spec.terms import apply, spell

ROOT = Path(__file__).parents[2]
FILES = runpy.run_path(str(ROOT / "header" / "generate.py"))["generated_files"]()


@pytest.mark.parametrize("name", FILES)
def test_is_current(name):
    assert (ROOT / name).read_text(encoding="utf-8") == FILES[name], "run: python header/generate.py"


@pytest.mark.parametrize("name", [name for name in FILES if name.startswith("header/")])
def test_headers_are_tidy(name):
    assert [line for line in FILES[name].splitlines() if len(line) > WIDTH or line != line.rstrip()] == []
    assert ">>" not in FILES[name]
    assert ("__builtin" in FILES[name]) == name.endswith("linalg.h")


def test_each_form_prints_the_constraints_of_its_source():
    assert "is_integral_or_packed_integral<" in FILES["header/2026-08/annex.hlsl"]
    assert "is_integral_or_packed_integral<" not in FILES["header/2026-08/dx/linalg.h"]


NAMES = st.text("abc", min_size=1, max_size=20)
TERMS = st.recursive(
    NAMES, lambda inner: st.builds(lambda n, a: apply(n, *a), NAMES, st.lists(inner, min_size=1, max_size=4))
)


@settings(derandomize=True, deadline=None, database=None)
@given(TERMS)
def test_layout_changes_only_white_space(term):
    text = "\n".join(lay_out(spell(term), 2))
    assert re.sub(r"\s", "", text) == spell(term).replace(" ", "")
    assert ">>" not in text


def test_the_command_writes_a_header(project):
    outcome = project.run("header", "--api", "2026-08", "--form", "implementation", "-o", "include/dx/linalg.h")
    assert outcome.status == 0
    assert project.read("include/dx/linalg.h").decode() == FILES["header/2026-08/dx/linalg.h"]
    assert project.run("header").out == FILES["header/2026-09/annex.hlsl"]
    assert "cannot write include" in project.run("header", "-o", "include").err
