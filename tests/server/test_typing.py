"""A kernel typed in random edits, with questions along the way."""

import random
from textwrap import dedent

import pytest
from lsprotocol import types as lsp

from tests.server.editor import HEAD, ROOT, kernel, store

QUESTIONS = [
    lsp.TEXT_DOCUMENT_HOVER,
    lsp.TEXT_DOCUMENT_COMPLETION,
    lsp.TEXT_DOCUMENT_SIGNATURE_HELP,
    lsp.TEXT_DOCUMENT_DEFINITION,
]
SEVERITIES = {1: "error", 2: "warning", 3: "note"}


def type_at_random(editor, target, generator):
    """Pieces of the text arrive in any order, with slips that are deleted again."""
    cuts = [cut for cut in sorted(generator.sample(range(1, len(target)), 60)) if target[cut - 1] != "\r"]
    pieces = [target[start:end] for start, end in zip([0, *cuts], [*cuts, len(target)], strict=True)]
    typed = set()
    editor.open("")
    for index in generator.sample(range(len(pieces)), len(pieces)):
        at = sum(len(pieces[each]) for each in typed if each < index)
        slip = generator.choice(["", "", "😀", "(", "}", "sum.", "/*", "\r\n#"])
        editor.edit(at, at, pieces[index] + slip)
        at += len(pieces[index])
        if generator.random() < 0.7:
            position = editor.position(editor.texts[editor.uri("main.hlsl")], at + len(slip))
            editor.ask(generator.choice(QUESTIONS), position)
            editor.with_hints()
            assert "internal-error" not in editor.rules()
        editor.edit(at, at + len(slip), "")
        typed.add(index)


@pytest.mark.parametrize(("editor", "seed"), [("utf-16", 1), ("utf-8", 2)], indirect=["editor"])
def test_ends_with_the_diagnostics_of_check(editor, project, seed):
    target = (ROOT / "examples" / "mistakes.hlsl").read_text().replace("\n  ", "\n  /* é😀 */ ").replace("\n", "\r\n")
    type_at_random(editor, target, random.Random(seed))
    assert editor.texts[editor.uri("main.hlsl")] == target
    editor.edit(0, 0, "")

    project.write({"main.hlsl": target.encode()})
    lines = target.splitlines(keepends=True)

    def offset(line, column):
        return len("".join(lines[: line - 1])) + column - 1

    expected = [
        (r["rule"], r["severity"], r["message"], offset(r["line"], r["column"]), offset(r["end_line"], r["end_column"]))
        for r in project.records("main.hlsl")
    ]
    found = [
        (
            each.code,
            SEVERITIES[each.severity],
            each.message.partition("\n")[0],
            editor.offset(target, each.range.start),
            editor.offset(target, each.range.end),
        )
        for each in editor.diagnostics()
    ]
    assert found == expected and len(found) >= 3


def keystrokes(text, closes_brackets):
    """What each inserts. An editor may close a bracket for the user."""
    owed = []
    for character in text:
        if owed and character == owed[-1]:
            owed.pop()
            yield ""
        else:
            closer = {"(": ")", "[": "]", "{": "}"}.get(character, "") * closes_brackets
            owed += closer
            yield character + closer


@pytest.mark.parametrize("closes_brackets", [True, False])
def test_a_correct_kernel_is_typed_without_a_complaint(editor, closes_brackets):
    target = HEAD + dedent("""\
        cbuffer Sizes {
          uint Pitch;
        };
        [numthreads(32, 1, 1)]
        void main() {
          Sum sum = Sum::Splat(0);
          for (uint i = 0; i < 2; ++i) {
            sum.Store(Out, i * 512,
                      32, MatrixLayout::RowMajor);
          }
        }""")
    editor.open("")
    for at, inserted in enumerate(keystrokes(target, closes_brackets)):
        editor.edit(at, at, inserted)
        assert editor.rules() == [], target[: at + 1]
    assert editor.texts[editor.uri("main.hlsl")] == target


@pytest.mark.parametrize("event", ["a save", "an edit elsewhere", "a pause"])
def test_a_syntax_error_shows_once_its_line_is_left(editor, event):
    editor.open(kernel("uint x = 1;", "", "uint y = 2;"))
    editor.replace("= 1", "= ")
    assert editor.rules() == []
    if event == "a save":
        editor.save()
    elif event == "an edit elsewhere":
        editor.replace("= 2", "= 3")
    editor.await_rules(["syntax"])


def test_a_name_is_not_unknown_while_it_is_typed(editor):
    text = kernel(store().replace("RowMajor", "Row"))
    editor.open(text)
    assert editor.rules() == ["unknown-name"]
    for at, character in enumerate("Majr", text.index("Row") + 3):
        editor.edit(at, at, character)
        assert editor.rules() == []
    editor.save()
    editor.await_rules(["unknown-name"])
