"""Code actions, and the command that shows DXIL."""

from pathlib import Path

import pytest
from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from tests.server.editor import kernel, store

OLD = "sum.Store(Out, 0, 32, MatrixLayout::RowMajor, 128);"
NEW = "sum.Store<128>(Out, 0, 32, MatrixLayout::RowMajor);"
FIX_ALL = "Fix all that hlsl-linalg can"


STATED = {"hlsl-linalg.toml": 'api = "2026-09"'}


def fixes(editor, name="main.hlsl"):
    return [each for each in editor.actions(name, only=["quickfix"]).values() if each.is_preferred]


@pytest.mark.parametrize("editor", ["utf-16", "utf-8"], indirect=True)
def test_a_quick_fix(editor):
    editor.write(STATED)
    editor.open(kernel(f"/* 😀 */ {OLD}", OLD))
    [fix] = fixes(editor)
    assert [each.code for each in fix.diagnostics] == ["other-revision"]
    editor.apply(fix)
    assert editor.texts[editor.uri("main.hlsl")] == kernel(f"/* 😀 */ {NEW}", OLD)


def test_no_fix_rewrites_between_revisions_on_a_guess(editor):
    editor.open(kernel(OLD, NEW))
    assert editor.rules() == ["other-revision"]
    assert not fixes(editor) and FIX_ALL not in editor.actions()


def test_fix_all_does_what_the_command_does(editor, project):
    # The first fix brings `align-promise` to light, which has a fix too.
    text = kernel(OLD.replace("Out, 0", "Out, 64"), "// é", OLD).replace("\n", "\r\n")
    project.write({"main.hlsl": text.encode(), **STATED})
    project.run("check", "--fix", "main.hlsl")
    editor.write(STATED)
    editor.open(text)
    [action] = editor.actions(only=["source.fixAll"]).values()
    assert editor.rules() == ["other-revision"] * 2
    editor.apply(action)
    assert not {"other-revision", "align-promise"} & set(editor.rules())
    assert editor.texts[editor.uri("main.hlsl")] == project.read("main.hlsl").decode() != text


def test_no_fix_that_another_shader_of_an_include_disputes(editor):
    shader = kernel("Write(sum);", before='#include "write.hlsli"')
    configuration = 'api = "2026-09"\n[[overrides]]\nfiles = ["old.hlsl"]\napi = "preview-2605"'
    editor.write(
        {"write.hlsli": f"void Write(Sum sum) {{ {OLD} }}", "new.hlsl": shader, "hlsl-linalg.toml": configuration}
    )
    editor.open(name="write.hlsli")
    assert FIX_ALL in editor.actions("write.hlsli") and fixes(editor, "write.hlsli")
    editor.write({"old.hlsl": shader})
    assert FIX_ALL not in editor.actions("write.hlsli")
    for name in ("write.hlsli", "new.hlsl"):
        editor.open(name=name)
        assert editor.rules(name) == ["other-revision"] and not fixes(editor, name)


@pytest.mark.parametrize(
    "text",
    [
        kernel(store(16)),
        kernel(store(16) + " // narrow").replace("\n", "\r\n"),
        kernel(store(16).replace(", ", ",\n")),
        kernel(store(16).replace(", Matrix", ", \\\n Matrix")),
        kernel("Write(sum);", before='#include "write.hlsli"'),
    ],
)
@pytest.mark.parametrize("where", ["on line", "in this file"])
def test_suppressing(editor, text, where):
    editor.write({"write.hlsli": f"void Write(Sum sum) {{ {store(16)} }}"})
    editor.open(text)
    [action] = [each for title, each in editor.actions().items() if f"Ignore stride-too-small {where}" in title]
    editor.apply(action)
    assert editor.rules() == []
    edited = editor.texts[editor.uri("main.hlsl")]
    assert edited.count("\r\n") in (0, edited.count("\n"))


def test_nothing_is_offered_for_an_error_that_is_held_back(editor):
    editor.open(f"uint x = 1;\n{kernel()}")
    editor.replace("= 1", "= ")
    assert not editor.actions(only=["quickfix"])
    editor.save()
    editor.await_rules(["syntax"])
    assert editor.actions(only=["quickfix"])


def test_a_move_of_the_cursor_gets_quick_fixes_only(editor):
    editor.write(STATED)
    editor.open(kernel(OLD))
    assert {each.kind for each in editor.actions(trigger_kind=lsp.CodeActionTriggerKind.Automatic).values()} == {
        "quickfix"
    }


def test_shows_the_dxil_of_the_unsaved_text(editor):
    editor.open(kernel(store(64)))
    command = editor.actions()["Show the expected DXIL"]
    for arguments in (command.arguments, None):
        shown = len(editor.client.shown_documents)
        text = editor.request(lsp.WORKSPACE_EXECUTE_COMMAND, lsp.ExecuteCommandParams(command.command, arguments))
        assert "@dx.op.linAlgMatrixStoreToDescriptor.mC9M16N8U2S1(i32 331" in text and "i32 64" in text
        editor.until(lambda shown=shown: len(editor.client.shown_documents) > shown)
        assert Path(to_fs_path(editor.client.shown_documents[-1].uri)).read_text(encoding="utf-8") == text


def test_dxil_needs_a_document(editor):
    with pytest.raises(JsonRpcException, match="open a shader first"):
        editor.request(lsp.WORKSPACE_EXECUTE_COMMAND, lsp.ExecuteCommandParams("hlsl-linalg.showDxil"))
