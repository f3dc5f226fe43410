import io
import json
import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hlsl_linalg.cli.output.console import Progress, terminal_of
from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.project.files.paths import relative
from hlsl_linalg.project.findings import Finding
from hlsl_linalg.project.running.reports import Job, Report
from hlsl_linalg.report import full, lines, records, sarif
from hlsl_linalg.report.run import Run
from hlsl_linalg.report.terminal import Terminal, width
from hlsl_linalg.source.diagnostics import Diagnostic, Edit, Fix, Note
from hlsl_linalg.source.files import SourceFile, Span
from tests.project.kernels import OVERLAPPING


@pytest.fixture(autouse=True)
def outside_a_checkout(project, monkeypatch):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)


def place(text, word="HERE", name="a.hlsl"):
    start = text.index(word)
    return Span(SourceFile(os.path.abspath(name), text), start, start + len(word))


def shown(render, span, message="wrong", **details):
    finding = Finding.of(Diagnostic("stride-too-small", "error", message, span, **details))
    run = Run([(Job("a.hlsl", span.file.path, Settings()), Report((finding,), "2026-09"))], relative)
    return list(render(run, Terminal()))


def test_full():
    span = place("\n" * 9 + "\tcall(HERE);\r\n")
    notes = Note("defined here", place("#define HERE 1", name="b.h")), Note("no place")
    assert shown(full.render, span, notes=notes, label="this", help="do so", picture="[##]\n [##]") == [
        "error[stride-too-small]: wrong",
        "  --> a.hlsl:10:7",
        "   |",
        "10 |     call(HERE);",
        "   |          ^^^^ this",
        "   |",
        "   | [##]",
        "   |  [##]",
        "   |",
        "  note: defined here",
        "  --> b.h:1:9",
        "   |",
        " 1 | #define HERE 1",
        "   |         ----",
        "  note: no place",
        "  help: do so",
        "",
    ]


@pytest.mark.parametrize(
    ("before", "printed", "columns"),
    [
        ("行列", "行列", 4),
        ("e\u0301", "e\u0301", 1),
        ("\x1b[2J", "\\x1b[2J", 7),
        ("\udce9", "\\xe9", 4),
        ("\u202e", "\\u202e", 6),
    ],
)
def test_the_underline_stands_under_its_text(before, printed, columns):
    assert shown(full.render, place(before + "HERE"))[3:5] == [f"1 | {printed}HERE", f"  | {' ' * columns}^^^^"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(st.characters(exclude_characters="\r\nH", codec="utf-8")), st.integers(0, 400))
def test_any_line_is_printable_and_underlined_in_place(before, length):
    _, _, _, source, underline, _ = shown(full.render, place(before + "x" * length + "HERE" + "y" * length))
    assert source.isprintable()
    assert width(source[: source.index("HERE")]) == underline.index("^")


def test_a_very_long_line_is_cut_on_both_sides():
    source = shown(full.render, place("x" * 10_000 + "HERE" + "y" * 10_000))[3]
    assert (source[:8], source[-4:], len(source) < 160) == ("1 | ...x", "y...", True)


def test_a_span_of_several_lines_is_underlined_to_the_end_of_the_first():
    assert shown(full.render, place("a(b,\n c);", "(b,\n c)"))[3:5] == ["1 | a(b,", "  |  ^^^"]


def test_concise_and_msvc():
    span = place("a HERE")
    assert shown(lines.concise, span) == ["a.hlsl:1:3: error[stride-too-small]: wrong"]
    assert shown(lines.msvc, span, help="do so") == [
        f"{span.file.path}(1,3): error stride-too-small: wrong",
        f"{span.file.path}(1,3): note: do so",
    ]


def test_github_keeps_users_text_as_text():
    assert shown(lines.github, place("HERE", name="a,b.hlsl"), "5%\n::add-mask::x", help="do so") == [
        "::error title=hlsl-linalg (stride-too-small),file=a%2Cb.hlsl,line=1,endLine=1,col=1,endColumn=5"
        "::a,b.hlsl:1:1: 5%25\\n::add-mask::x%0Ahelp: do so"
    ]


def test_github_escapes_control_characters_in_a_name():
    [line] = shown(lines.github, place("HERE", name="a\x1b[2J\x85.hlsl"))
    assert line.isprintable() and "a\\x1b[2J\\x85.hlsl,line" in line


@pytest.mark.parametrize(
    ("repositories", "workspace", "path"),
    [
        ([""], None, "game/Shaders/a.hlsl"),
        ([], "", "game/Shaders/a.hlsl"),
        (["", "game"], "", "game/Shaders/a.hlsl"),
        (["game"], "", "Shaders/a.hlsl"),
    ],
)
def test_a_code_host_gets_paths_from_the_repositorys_root(project, monkeypatch, repositories, workspace, path):
    project.write({"game/Shaders/a.hlsl": OVERLAPPING} | {os.path.join(each, ".git"): "" for each in repositories})
    if workspace is not None:
        monkeypatch.setenv("GITHUB_WORKSPACE", str(project.root))
    monkeypatch.chdir("game/Shaders")
    assert f'"uri": "{path}"' in project.run("check", "--format", "sarif").out
    assert f",file={path}," in project.run("check", "--format", "github").out


def test_sarif_help_is_plain_text_beside_the_markdown():
    [run] = json.loads("".join(shown(sarif.render, place("HERE"))))["runs"]
    for rule in run["tool"]["driver"]["rules"]:
        text = rule["help"]["text"]
        assert text.startswith(rule["shortDescription"]["text"]) and rule["help"]["markdown"].startswith("# ")
        assert not re.search(r"(?m)`|^# |^## |\]\(|^\|", text)


def test_json():
    span = place("é HERE")
    fix = Fix("mend", (Edit(span, "64"),))
    [record] = json.loads("".join(shown(records.render, span, "a \udce9 \ud83d", notes=(Note("why"),), fix=fix)))
    where = {"file": "a.hlsl", "line": 1, "column": 3, "end_line": 1, "end_column": 7}
    assert record.items() >= {"shader": "a.hlsl", "severity": "error", "message": "a \\xe9 \\ud83d", **where}.items()
    assert record["notes"] == [{"message": "why", **dict.fromkeys(where)}]
    assert record["fix"] == {"title": "mend", "edits": [{**where, "text": "64"}]}


def test_sarif():
    span = place("HERE", name="my shaders/é.hlsl")
    details = {"notes": (Note("why", span),), "fix": Fix("mend", (Edit(span, "64"),))}
    [run] = json.loads("".join(shown(sarif.render, span, "{0} in a[1](2)", **details)))["runs"]
    [result] = run["results"]
    location = result["locations"][0]["physicalLocation"]
    assert location["artifactLocation"]["uri"] == "my%20shaders/%C3%A9.hlsl"
    assert result["message"]["text"] == "{{0}} in a\\[1\\](2)\nhelp: mend"
    assert result["relatedLocations"] == [{"id": 0, "physicalLocation": location, "message": {"text": "why"}}]
    replacement = {"deletedRegion": location["region"], "insertedContent": {"text": "64"}}
    assert result["fixes"][0]["artifactChanges"][0]["replacements"] == [replacement]
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]


class Screen(io.StringIO):
    def isatty(self):
        return True


def test_colour_needs_a_terminal_and_no_objection(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert [terminal_of(stream).colour for stream in (Screen(), io.StringIO())] == [True, False]
    monkeypatch.setenv("NO_COLOR", "1")
    assert not terminal_of(Screen()).colour


@pytest.mark.parametrize(
    ("stream", "seconds", "is_shown"), [(Screen, 5, True), (Screen, 0.1, False), (io.StringIO, 5, False)]
)
def test_progress_shows_on_a_terminal_in_a_long_run(monkeypatch, stream, seconds, is_shown):
    monkeypatch.setattr("sys.stderr", stderr := stream())
    monkeypatch.setattr("hlsl_linalg.cli.output.console.monotonic", iter([0, seconds, seconds]).__next__)
    with Progress(2) as progress:
        progress.advance()
    assert ("1/2" in stderr.getvalue()) is is_shown


def test_a_backslash_cannot_undo_the_escape_of_a_link_in_sarif(project):
    project.write({"a.hlsl": '#include "a\\[b](c).h"'})
    [result] = json.loads(project.run("check", "--format", "sarif").out)["runs"][0]["results"]
    assert r"`a\\\[b\](c).h`" in result["message"]["text"]
