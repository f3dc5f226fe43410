import io
import json
import os

import pytest

from hlsl_linalg import __version__
from hlsl_linalg.analysis import Checker
from hlsl_linalg.cli import COMMANDS
from tests.platforms import needs_links
from tests.project.kernels import BY_STRIDE, CLEAN, FIRST_LINE, HEAD, OVERLAPPING, kernel, store


def test_help_and_version(project):
    assert project.run("--version") == (0, f"hlsl-linalg {__version__}\n", "")
    overview = project.run("--help").out
    for name in COMMANDS:
        assert name in overview
        assert project.run(name, "--help").out.startswith(f"Usage: hlsl-linalg {name}")
    assert project.run("chek").status == 2


ONE_KERNEL = "1 shader and 1 entry point with linalg"


def test_exit_status_and_summary(project):
    project.write({"good.hlsl": CLEAN, "bad.hlsl": OVERLAPPING})
    assert project.run("check", "good.hlsl") == (
        0,
        f"Checked 1 file ({ONE_KERNEL}) against API 2026-09 (a guess): no problems.\n",
        "",
    )
    assert project.run("check").status == 1
    assert project.run("check", "--exit-zero").status == 0
    assert project.run("check", "--exit-zero", "none.hlsl").status == 2


def test_a_pasted_dxc_command_line(project):
    project.write({"a.hlsl": BY_STRIDE, "flags.rsp": "-Fo a.dxil /Zi\n-DSTRIDE=32"})
    assert project.rules("-T", "cs_6_10", "-Emain", "a.hlsl", "@flags.rsp", "-HV", "2021") == ["stride-too-small"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--fromat"], "did you mean `--format`"),
        (["--api", "2026-9"], "did you mean `2026-09`"),
        (["--select", "stride-to-small"], "did you mean `stride-too-small`"),
        (["--variant", "TILE"], "has no values"),
        (["--jobs", "0"], "from 1 up"),
        (["--config", "none.toml"], "none.toml: cannot read"),
        (["--diff"], "cannot go with"),
        (["--select", ""], "`--select` is empty"),
        (["--api="], "`--api` is empty"),
        ([""], "a path is empty"),
        (["a.hlsl", "--stdin-filename", "b.hlsl"], "`-` is not among the paths"),
        (["--migrate-to", "2026-09"], "name their present revision"),
    ],
)
def test_a_wrong_option_names_the_cause_and_json_is_still_printed(project, arguments, words):
    project.write({"a.hlsl": CLEAN})
    outcome = project.run("check", "--format", "json", *arguments)
    assert (outcome.status, outcome.out) == (2, "[]\n")
    assert words in outcome.err


def test_bad_paths_do_not_stop_the_others(project):
    project.write({"binary.hlsl": b"DXBC\0\0\1", "empty/notes.txt": "", "bad.hlsl": OVERLAPPING})
    outcome = project.run("check", "--format=json", "none.hlsl", "binary.hlsl", "empty", "*.fx", "bad.hlsl")
    assert outcome.status == 2
    assert [(record["shader"], record["rule"]) for record in json.loads(outcome.out)] == [
        ("none.hlsl", "unreadable-file"),
        ("binary.hlsl", "unreadable-file"),
        ("empty", "no-files"),
        ("*.fx", "no-files"),
        ("bad.hlsl", "stride-too-small"),
    ]
    assert "binary.hlsl: the file holds NUL bytes" in outcome.err


def test_an_include_that_is_no_text_is_not_called_missing(project):
    project.write({"a.hlsl": '#include "b.h"', "b.h": "// saved without a mark".encode("utf-16-le")})
    [record] = project.records()
    assert "b.h: the file holds NUL bytes" in record["message"]


def test_an_internal_error_is_that_files_alone_and_is_not_cached(project, monkeypatch):
    project.write({"a.hlsl": CLEAN, "b.hlsl": OVERLAPPING})
    parse = Checker.parse
    with monkeypatch.context() as patch:
        patch.setattr(
            Checker, "parse", lambda self, file, options: 1 / (file.text != CLEAN) and parse(self, file, options)
        )
        assert project.rules() == ["internal-error", "stride-too-small"]
        assert project.run("check").status == 2
    assert project.rules() == ["stride-too-small"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them_give_the_same_result(project, encoding):
    text = '// Größe\n#include "Inc/Stride.h"\n' + BY_STRIDE
    project.write({"dé jà/a.hlsl": text, "dé jà/Inc/Stride.h": "#define STRIDE 32\n"})
    clean = project.records()
    text = text.replace("Inc/Stride", "inc\\STRIDE").replace("\n", "\r\n").rstrip()
    project.write({"dé jà/a.hlsl": text.encode(encoding), "dé jà/Inc/Stride.h": "#define STRIDE 32".encode(encoding)})
    assert project.records() == clean != []


def test_stdin_takes_the_settings_of_its_name(project, monkeypatch):
    project.write({"src/hlsl-linalg.toml": "defines = { STRIDE = 32 }"})
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(BY_STRIDE.encode())))
    [record] = project.records("-", "--stdin-filename", "src/new.hlsl")
    assert (record["file"], record["line"]) == ("src/new.hlsl", FIRST_LINE)


@pytest.fixture(params=["put.hlsli", "put.hlsl"])
def include(project, request):
    """An include that means nothing alone, and two shaders in which it has one mistake."""
    user = kernel("Put(tile);", head=f'{HEAD}#include "{request.param}"\n')
    helper = f"void Put(Tile tile) {{ {store(32)} }}\n"
    project.write({request.param: "using dx::linalg::Matrix;\n" + helper, "a.hlsl": user, "b.hlsl": user})
    return request.param


def test_an_include_is_checked_through_its_shaders_and_told_once(project, include):
    assert [(each["shader"], each["file"]) for each in project.records()] == [("a.hlsl", include), ("b.hlsl", include)]
    *lines, summary = project.run("check", "--format", "concise").out.splitlines()
    assert len(lines) == 1 and summary.startswith("Checked 3 files (2 shaders and 2 entry points with linalg)")


def test_a_header_that_is_only_included_inactively_is_checked_alone(project):
    helper = f"{HEAD}void Put(Tile tile) {{ {store(32)} }}\n"
    project.write({"put.hlsli": helper, "a.hlsl": '#if 0\n#include "put.hlsli"\n#endif\n'})
    assert [(each["shader"], each["rule"]) for each in project.records()] == [
        ("a.hlsl", "inactive-linalg"),
        ("put.hlsli", "stride-too-small"),
    ]


@pytest.mark.parametrize("name", ["k.comp", "k", "../other/a.hlsl", "ignored.hlsl", "excluded.hlsl"])
def test_a_changed_shader_is_checked_wherever_it_lies(project, monkeypatch, name):
    project.write({"game/.gitignore": "ignored.hlsl", "game/hlsl-linalg.toml": 'exclude = ["excluded.hlsl"]'})
    project.write({f"game/{name}": OVERLAPPING})
    monkeypatch.chdir("game")
    assert project.rules("--changed", name) == ["stride-too-small"]


def test_changed_files_that_are_no_shaders_are_passed_over(project):
    files = {
        "README.md": f"```hlsl\n{OVERLAPPING}```",
        "host.cpp": f'#include <windows.h>\nauto shader = R"(\n{OVERLAPPING})";',
        "test.py": f'shader = """\n{OVERLAPPING}"""',
        "icon.png": b"\x89PNG\0\0x",
    }
    project.write(files)
    assert project.run("check", "--changed", "gone.hlsl", *files) == (0, "Checked 0 files: no problems.\n", "")


def test_changed_files_select_the_shaders_that_they_affect(project, include):
    project.write({"c.hlsl": OVERLAPPING, "main.h": ""})
    assert [each["shader"] for each in project.records("--changed", include)] == ["a.hlsl", "b.hlsl"]
    assert [each["shader"] for each in project.records("--changed", "c.hlsl")] == ["c.hlsl"]
    assert len(project.records("--changed", "hlsl-linalg.toml")) == 3
    assert project.run("check", "--changed", "main.h").status == 0


@pytest.mark.parametrize(
    "changed",
    [["src"], ["src/*.hlsl"], ["SRC/Gone.h"], ["ci.toml", "--config", "ci.toml"], []],
    ids=["folder", "glob", "deleted include", "configuration", "nothing"],
)
def test_every_way_to_name_a_change_finds_its_shader(project, changed):
    project.write({"src/a.hlsl": '#include "gone.h"\n', "ci.toml": ""})
    for _ in ("cold", "cached"):
        assert [(each["shader"], each["rule"]) for each in project.records("--changed", *changed)] == [
            (os.path.join("src", "a.hlsl"), "missing-include")
        ]


@needs_links
def test_a_change_named_through_a_link_finds_its_shader_once(project):
    project.write({"src/a.hlsl": OVERLAPPING})
    os.symlink("src", "link")
    assert [each["shader"] for each in project.records("--changed", "link/a.hlsl")] == [os.path.join("src", "a.hlsl")]


def test_a_change_on_stdin_is_checked(project, monkeypatch):
    project.write({"other.hlsl": CLEAN})
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(OVERLAPPING.encode())))
    assert project.rules("--changed", "-") == ["stride-too-small"]


def test_stdin_is_never_cut_short(project, monkeypatch):
    for module in ("cli.shaders", "project.files.disk"):
        monkeypatch.setattr(f"hlsl_linalg.{module}.MAX_FILE_BYTES", 100)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    outcome = project.run("check", "-", "--fix")
    assert (outcome.status, outcome.out) == (2, "")
    assert "larger than the limit" in outcome.err
    monkeypatch.setattr("sys.stdin", None)
    assert project.run("check", "-") == (2, "", "error: stdin is closed\n")


def test_selecting_no_rule_hides_none(project):
    project.write({"a.hlsl": OVERLAPPING})
    assert project.rules("--select", ",") == ["stride-too-small"]


@pytest.mark.parametrize("offset", ["M40", "(" * 2000 + "0" + ")" * 2000], ids=["macro", "brackets"])
def test_a_refused_shader_is_not_said_to_lack_linalg_or_an_entry_point(project, offset):
    macros = "".join(f"#define M{level + 1} M{level} M{level}\n" for level in range(40))
    project.write({"a.hlsl": kernel(f"tile.Store(Out, {offset}, 64, MatrixLayout::RowMajor);", head=HEAD + macros)})
    assert "no shader with linalg" not in project.run("check").out
    listing = project.run("dxil")
    assert listing.out == "; a.hlsl: unknown, as it could not be analysed\n"
    assert listing.err.startswith("error[limit-exceeded]")


def test_a_shader_without_an_entry_point_is_not_passed_off_as_having_no_calls(project):
    helper = f"{HEAD}void Put(Tile tile) {{ {store()} }}\n"
    project.write({"a.hlsl": helper, "a.ll": 'target triple = "dxil-ms-dx"'})
    for command in ("dxil", "requirements"):
        assert project.run(command).err.startswith("note: a.hlsl has no entry point or export; name one with -E\n")
    assert project.run("dxil", "--verify", "a.ll")[:2] == (2, "")
    assert project.run("requirements", "--format", "psv0-binary")[:2] == (2, "")
    project.write({"b.hlsl": kernel("Put(tile);", head='#include "a.hlsl"\n')})
    assert project.run("requirements", "--api=2026-09").err == ""


def test_a_kernel_of_another_stage_does_not_pass_in_silence(project):
    project.write({"a.hlsl": CLEAN.replace("main", "Tiles") + "float4 main() : SV_Target { return 0; }"})
    [note] = project.records("-Tps_6_10")
    assert (note["rule"], note["severity"]) == ("not-checked", "note")
    assert "compute shader `Tiles`" in note["message"]
    assert project.rules("-Tps_6_10", "-Emain") == []


def test_the_note_on_inactive_code_names_the_macros_behind_the_condition(project):
    project.write({"a.hlsl": f"#define FAST (TILES && WIDE)\n#define WIDE (LANES > 16)\n#if FAST\n{CLEAN}#endif\n"})
    assert "`FAST` or `TILES` or `WIDE` or `LANES`" in project.records()[0]["help"]


def test_the_include_level_follows_each_way_to_a_header(project):
    header = "#if __INCLUDE_LEVEL__ == 1\n#define NEAR 32\n#elif __INCLUDE_LEVEL__ == 2\n#define FAR 32\n#endif\n"
    shader = '#include "inner.h"\n#include "outer.h"\n#define STRIDE (NEAR + FAR - 32 * __INCLUDE_LEVEL__)\n'
    project.write({"a.hlsl": shader + BY_STRIDE, "inner.h": header, "outer.h": '#include "inner.h"\n'})
    assert project.rules() == []


def test_a_shader_with_a_shared_extension_may_have_its_linalg_in_an_include(project):
    glsl = '#version 460\n#include "absent.glsl"\nvoid main() {}'
    project.write({"a.comp": kernel(store(32), head='#include "b.h"\n'), "b.h": HEAD, "c.comp": glsl})
    assert project.rules() == project.rules("--changed", "b.h") == ["stride-too-small"]
