import gc

import pytest

import hlsl_linalg
from hlsl_linalg.analysis import Checker
from tests.project.kernels import BY_STRIDE, CLEAN, FIRST_LINE


def test_a_file_is_checked_with_its_configuration_and_flags_beat_that(project):
    project.write({"a.hlsl": BY_STRIDE, "hlsl-linalg.toml": "defines = { STRIDE = 32 }"})
    [finding] = hlsl_linalg.check_file(project.root / "a.hlsl")
    assert (finding.rule, finding.place.line) == ("stride-too-small", FIRST_LINE)
    assert hlsl_linalg.check_file("a.hlsl", flags="-T cs_6_10 -DSTRIDE=64") == []


def test_a_text_finds_includes_beside_its_path(project):
    project.write({"src/stride.h": "#define STRIDE 32"})
    [finding] = hlsl_linalg.check_text('#include "stride.h"\n' + BY_STRIDE, path="src/new.hlsl")
    assert finding.rule == "stride-too-small"


def test_dxil_calls(project):
    splat, store = hlsl_linalg.dxil_calls("a.hlsl", text=CLEAN)
    assert splat.callee.startswith("dx.op.linAlgFillMatrix.")
    assert (store.entry, store.place.line, store.operands["stride"]) == ("main", FIRST_LINE, 64)


@pytest.mark.parametrize("mistake", ["tile.Store(Out, 0);", '\n#include "none.h"\n'])
def test_dxil_calls_warns_of_what_it_leaves_out(project, mistake):
    text = CLEAN.replace("tile.Store", mistake + "tile.Store")
    with pytest.warns(UserWarning, match=r"calls may be missing from the list: a\.hlsl:\d"):
        assert len(hlsl_linalg.dxil_calls("a.hlsl", text=text)) == 2


def test_bad_input_raises(project):
    with pytest.raises(hlsl_linalg.UserError, match=r"none\.hlsl: cannot read"):
        hlsl_linalg.check_file("none.hlsl")
    with pytest.raises(hlsl_linalg.UserError, match="unknown API revision"):
        hlsl_linalg.check_text(CLEAN, api="2025")


def test_an_include_rewritten_at_once_is_seen(tmp_path):
    shader = '#include <dx/linalg.h>\n#include "stride.hlsli"\n#if STRIDE != 64\n#error wrong\n#endif\n'
    for stride in (64, 32, 64, 16):
        (tmp_path / "stride.hlsli").write_text(f"#define STRIDE {stride}\n")
        assert bool(hlsl_linalg.check_text(shader, path=tmp_path / "main.hlsl")) == (stride != 64)


def test_an_include_that_is_no_text_is_not_called_missing(project):
    project.write({"b.h": "// saved without a mark".encode("utf-16-le")})
    [finding] = hlsl_linalg.check_text('#include "b.h"')
    assert "b.h: the file holds NUL bytes" in finding.message


def test_an_interrupted_call_leaves_nothing_behind(project, monkeypatch):
    checkers = []

    def interrupted(self, *arguments, **keywords):
        checkers.append(self)
        raise KeyboardInterrupt

    monkeypatch.setattr(Checker, "parse", interrupted)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            hlsl_linalg.check_text(CLEAN)
    assert gc.isenabled() and checkers[0] is not checkers[1]
