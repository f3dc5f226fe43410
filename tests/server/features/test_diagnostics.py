"""Diagnostics of unsaved text, of includes, and after changes on disk."""

import gc
import os
import weakref

import pytest
from lsprotocol import types as lsp

from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.server.state.documents import Document
from hlsl_linalg.server.state.workspace import Workspace
from hlsl_linalg.source.files import SourceFile
from tests.platforms import needs_links, needs_windows
from tests.server.editor import HEAD, ROOT, kernel, store

OVERLAP = ["stride-too-small"]
WRITER = f"void Write(Sum sum) {{\n  {store('STRIDE')}\n}}\n"


def includer(stride, header="write.hlsli"):
    return kernel("Write(sum);", before=f'#define STRIDE {stride}\n#include "{header}"')


def test_follows_unsaved_edits(editor):
    editor.write({"main.hlsl": kernel(store())})
    editor.open()
    assert editor.rules() == []
    editor.replace(", 32, MatrixLayout", ", 16, MatrixLayout")
    [found] = editor.diagnostics()
    assert (found.code, found.source, found.severity) == (*OVERLAP, "hlsl-linalg", lsp.DiagnosticSeverity.Error)
    assert "help: " in found.message
    editor.close()
    editor.await_rules([])


def test_related_locations_lead_to_the_caller(editor):
    editor.open(kernel("Write(sum, 16);", before=f"void Write(Sum sum, uint pitch) {{ {store('pitch')} }}"))
    [found] = editor.diagnostics()
    assert any("Write" in editor.text_at(each.location.range) for each in found.related_information)


@pytest.mark.parametrize("editor", ["utf-16", "utf-8"], indirect=True)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_positions(editor, ending, start):
    text = kernel("/* \f \u2028 \x85 */", "/* é 漢 😀😀 */ sum.Stroe(Out, 0, 32, MatrixLayout::RowMajor);")
    editor.open(start + text.replace("\n", ending))
    assert [editor.text_at(each.range) for each in editor.diagnostics()] == ["Stroe"]
    editor.replace("Stroe", "Store")
    assert editor.rules() == []


@pytest.mark.parametrize(
    "uri",
    [
        "file:///c%3A/Shaders/a%20b.hlsl",
        "file:///C:/Shaders/a.hlsl",
        "file://localhost/share/a.hlsl",
        "untitled:Untitled-1",
    ],
)
def test_answers_under_the_editors_own_uri(editor, uri):
    editor.open(kernel("Write(sum, 16);", before=f"void Write(Sum sum, uint pitch) {{ {store('pitch')} }}"), uri)
    [found] = editor.diagnostics(uri)
    assert {each.location.uri for each in found.related_information} == {uri}


def test_windows_uris_of_one_folder_meet(editor):
    editor.open(WRITER, "file:///c%3A/Shaders/write.hlsli")
    editor.open(includer(16), "file:///C:/Shaders/main.hlsl")
    assert editor.rules("file:///C:/Shaders/main.hlsl") == OVERLAP


def test_an_old_revision_does_not_stand_for_the_file(editor):
    editor.write({"write.hlsli": WRITER})
    editor.open("#error old", editor.uri("write.hlsli").replace("file://", "git:"))
    editor.open(includer(32))
    assert editor.rules() == []


def test_a_finding_in_an_include_shows_at_the_call(editor):
    editor.write({"write.hlsli": WRITER})
    editor.open(includer(16))
    [found] = editor.diagnostics()
    assert found.message.startswith("in write.hlsli:2: ")
    assert editor.text_at(found.range).startswith("Write")
    assert found.related_information[0].location.uri == editor.uri("write.hlsli")


def test_a_finding_that_no_call_leads_to_shows_at_the_include(editor):
    editor.write({"first.hlsli": "", "outer.hlsli": '#include "inner.hlsli"', "inner.hlsli": "using X = Matrix<1>;"})
    editor.open(kernel(before='#include "first.hlsli"\n#include "outer.hlsli"'))
    assert [editor.text_at(each.range) for each in editor.diagnostics()] == ['#include "outer.hlsli"']


@pytest.mark.parametrize(
    "spelling", ["inc/write.hlsli", "INC\\Write.hlsli", pytest.param("link/write.hlsli", marks=needs_links)]
)
def test_editing_an_include_refreshes_its_shaders(editor, spelling):
    editor.write({"inc/write.hlsli": WRITER})
    if spelling.startswith("link"):
        (editor.folder / "link").symlink_to("inc")
    editor.open(includer(32, spelling))
    assert editor.rules() == []
    editor.open(name="inc/write.hlsli")
    assert editor.rules("inc/write.hlsli") == []
    refreshes = editor.hint_refreshes
    editor.replace("STRIDE", "STRIDE / 2", "inc/write.hlsli")
    assert editor.rules("inc/write.hlsli") == OVERLAP
    editor.await_rules(OVERLAP)
    editor.until(lambda: editor.hint_refreshes > refreshes)
    editor.close("inc/write.hlsli")
    editor.await_rules([])


@pytest.mark.parametrize("name", ["lib/deep/write.hlsli", "lib/deep/write.hlsl", "lib/deep/write.h"])
def test_an_include_opened_alone_is_seen_through_a_shader(editor, name):
    editor.write(
        {
            name: WRITER,
            "lib/all.hlsli": f'#include "{name[4:]}"',
            "lib/plain.hlsl": f'#if 0\n#include "{name[4:]}"\n#endif',
            "build/stale.hlsl": includer(32, f"../{name}"),
            "hlsl-linalg.toml": 'exclude = ["build/"]',
            "passes/gemm.hlsl": includer(16, "../lib/all.hlsli"),
        }
    )
    editor.open(name=name)
    [found] = editor.diagnostics(name)
    assert found.code == "stride-too-small" and "found in checking gemm.hlsl" in found.message
    assert "32 bytes per row" in editor.hover(WRITER.replace("sum.", "$sum."), name)
    assert "Store" in editor.complete(WRITER.replace("sum.", "sum.$"), name)


@pytest.mark.parametrize("tell", [True, False])
def test_an_include_gains_and_loses_its_shader(editor, tell):
    editor.write({"write.hlsli": WRITER})
    editor.open(name="write.hlsli")
    alone = editor.rules("write.hlsli")
    editor.write({"gemm.hlsl": includer(16)}, tell=tell)
    editor.await_rules(OVERLAP, "write.hlsli")
    editor.write({"gemm.hlsl": None}, tell=tell)
    editor.await_rules(alone, "write.hlsli")


def test_an_include_prefers_a_new_shader_that_uses_linalg(editor):
    editor.write({"write.hlsli": f"#ifdef STRIDE\n{WRITER}#endif", "plain.hlsl": '#include "write.hlsli"'})
    editor.open(name="write.hlsli")
    assert editor.rules("write.hlsli") == []
    editor.write({"gemm.hlsl": includer(16)})
    editor.await_rules(OVERLAP, "write.hlsli")


def test_notices_the_disk_without_being_told(editor):
    editor.open(includer(16))
    assert editor.rules() == ["missing-include"]
    editor.write({"write.hlsli": WRITER}, tell=False)
    editor.await_rules(OVERLAP)


@needs_windows
def test_the_uris_of_vs_code_beside_an_absolute_include_folder(editor):
    folder = str(editor.folder / "Inc").upper()
    once = "#pragma once\nstatic const uint Stride = 32;\n"
    editor.write({"hlsl-linalg.toml": f"include-dirs = ['{folder}']", "Inc/Common.hlsli": once})
    shader, header = (
        editor.uri(name).replace(":/", "%3A/").replace("%3A/", ":/", 1) for name in ("a.hlsl", "Inc/Common.hlsli")
    )
    editor.open(kernel(store("Stride"), before='#include "Inc/Common.hlsli"\n#include <common.hlsli>'), shader)
    assert "%3A" in shader and editor.rules(shader) == []
    editor.open(once.replace("32", "16"), header)
    editor.await_rules(OVERLAP, shader)


def test_follows_the_configuration(editor):
    editor.open(kernel(store("STRIDE")), "deep/main.hlsl")
    assert editor.rules("deep/main.hlsl") == ["unknown-name"]
    editor.write({"hlsl-linalg.toml": 'variants = { STRIDE = [16, 32] }\nrules = { stride-too-small = "note" }'})
    editor.await_rules(OVERLAP, "deep/main.hlsl")
    [found] = editor.diagnostics("deep/main.hlsl")
    assert found.severity == lsp.DiagnosticSeverity.Information and "with STRIDE=16" in found.message

    editor.write({"hlsl-linalg.toml": "defnes = {}"})
    editor.await_rules(["configuration"], "deep/main.hlsl")
    assert "did you mean `defines`" in editor.diagnostics("deep/main.hlsl")[0].message
    editor.write(
        {"hlsl-linalg.toml": None, "shadertoolsconfig.json": '{"hlsl.preprocessorDefinitions": {"STRIDE": 32}}'}
    )
    editor.await_rules([], "deep/main.hlsl")


def test_follows_a_device_profile(editor, project):
    files = {"hlsl-linalg.toml": 'devices = ["gpu.toml"]', "main.hlsl": kernel("sum.MultiplyAccumulate(a, b);")}
    editor.write(files)
    editor.open()
    assert editor.rules() == ["configuration"]
    profile = {"gpu.toml": (ROOT / "examples" / "made-up-gpu.toml").read_text()}
    project.write(files | profile)
    expected = project.rules("main.hlsl")
    assert expected
    editor.write(profile)
    editor.await_rules(expected)


HALF_TYPED = ["sum.", "sum.Store(Out, ", "if (", "for (uint i = 0;", "A c = A::", "Matrix<", "{", "}", '"', "uint x ="]


@pytest.mark.parametrize("line", HALF_TYPED)
@pytest.mark.parametrize("function", ["main", "Other"])
def test_a_half_typed_line_neither_floods_nor_wipes(editor, line, function):
    """The findings of the functions above and below stay, even those that hang on what `main` passes."""
    functions = f"""\
        void Above(Sum sum, uint pitch) {{
          {store("pitch")}
        }}
        void Other(Sum sum) {{
          /* Other */
          {store()}
        }}
        void Below(Sum sum) {{
          {store(offset=2)}
        }}"""
    text = kernel("Above(sum, 16);", "/* main */", "Below(sum);", "Other(sum);", before=functions)
    editor.open(text)
    before = {(each.code, editor.text_at(each.range)) for each in editor.diagnostics()}
    assert {code for code, _ in before} == {"stride-too-small", "offset-alignment"}
    start = text.index(f"/* {function} */")
    for index, character in enumerate(line):
        editor.edit(start + index, start + index, character)
        found = [(each.code, editor.text_at(each.range)) for each in editor.diagnostics()]
        assert sorted(found) == sorted(before), line[: index + 1]


def test_a_finding_is_not_carried_past_its_repair(editor):
    editor.open(kernel("Write(sum, 16);", store(8), "/**/", before=f"void Write(Sum sum, uint n) {{ {store('n')} }}"))
    assert editor.rules() == OVERLAP * 2
    editor.replace("/**/", "if (")
    assert editor.rules() == OVERLAP * 2
    editor.replace("0, 8,", "0, 32,")
    assert sorted(editor.rules()) == [*OVERLAP, "syntax"]
    editor.replace("sum, 16", "sum, 32")
    editor.replace("if (", "")
    assert editor.rules() == []


def test_says_nothing_of_a_shader_without_linalg(editor):
    assert editor.hover("float4 main() : SV_Target { return $undeclared +; }") is None
    assert editor.rules() == []
    assert editor.complete("void f() { Mat$ }") == []


@pytest.mark.parametrize(
    "text", ["", "\0\0\0", HEAD + "(" * 20_000, HEAD + '#include "main.hlsl"', HEAD + "/*", HEAD + "#if 1\n" * 500]
)
def test_survives(editor, text):
    editor.open(text)
    assert "internal-error" not in editor.rules()
    editor.edit(0, len(text), kernel(store(16)))
    assert editor.rules() == OVERLAP


def test_a_long_session_lets_go_of_old_text():
    workspace = Workspace(Settings(), None)
    path = os.path.abspath("main.hlsl")
    seen = []
    for version in range(700):
        document = Document("untitled:one", version, SourceFile(path, kernel(store(16), f"// {version}")))
        workspace.open(document)
        workspace.prepare(False)
        [shader] = workspace.shaders_of(document)
        assert [each.rule for each in shader.report.findings] == OVERLAP
        seen.append(weakref.ref(document.file))
    gc.collect()
    assert sum(each() is not None for each in seen) <= 300
