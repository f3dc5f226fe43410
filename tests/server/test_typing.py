"""A kernel typed in random edits, with questions along the way."""

import random

import pytest
from lsprotocol import types as lsp

from tests.server.editor import ROOT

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
