"""Completion and errors in the lines of a contract."""

import pytest
from lsprotocol import types as lsp

from hlsl_linalg.contracts.marks import KEYWORDS
from hlsl_linalg.contracts.nodes import ELEMENT_TYPES

SHADER = """\
#define TILE 32
struct Shape { uint rows; uint pitch; };
ConstantBuffer<Shape> shape;
cbuffer Sizes { uint N; };
static const uint Half = TILE / 2;
groupshared float Shared[TILE];
ByteAddressBuffer In, Other; RWByteAddressBuffer Out, More;
// hlsl-linalg: in In: f32[N]
// hlsl-linalg: out Out: f32[N]
// hlsl-linalg: let Twice = 2 * N
%s
[numthreads(TILE, 1, 1)]
void main(uint id : SV_DispatchThreadID) { if (id < N) Out.Store(id * 4, In.Load(id * 4)); }
// hlsl-linalg: out More: f32[N]
[numthreads(1, 1, 1)]
void second() {}
"""
OPTIMAL = {"MulOptimal", "MulOptimalTranspose", "OuterProductOptimal", "OuterProductOptimalTranspose"}


def offered(editor, line):
    return set(editor.items(SHADER % f"// hlsl-linalg: {line}"))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("$", {*KEYWORDS, "ignore", "ignore-file"}),
        ("ignore-f$", {*KEYWORDS, "ignore", "ignore-file"}),
        ("in $", {"Other", "More"}),
        ("inout M$", {"More"}),
        ("in Other: $", set(ELEMENT_TYPES)),
        ("in Other: f16[N] $", {"from", "as", "strides"}),
        ("in Other: f16[N] from 0 $", {"to"}),
        ("in Other: f16[N] from 0 to 1 s$", {"as", "strides"}),
        ("in Other: f16[N, N] as $", OPTIMAL),
        ("in Other: f16[N $", set()),
        ("expect $", {"Out"}),
        ("expect Out == In $", {"within"}),
        ("expect Out == In.$", {"T"}),
        ("expect Out == astype(min(In, 1), $)", set(ELEMENT_TYPES)),
        ("expect Out == to_layout(In,\n//    $", OPTIMAL),
        ("assume shape.$", {"rows", "pitch"}),
        ("let $", set()),
        ("assume N > 0 # so $", set()),
        ("assume N > 0\n// and $", set()),
    ],
)
def test_offers_what_can_stand_there(editor, line, words):
    assert offered(editor, line) == words


@pytest.mark.parametrize("line", ["groups $", "groups cdiv(N, T$", "assume N > 0 and $", "in Other: f16[$]"])
def test_offers_the_names_of_an_expression(editor, line):
    words = offered(editor, line)
    assert {"N", "shape", "Half", "TILE", "Twice", "In", "cdiv", "pi"} <= words and not {"Shared", "Other"} & words


def test_offers_the_mark_and_the_rules(editor):
    assert list(editor.items(SHADER % "// hls$")) == ["hlsl-linalg: "]
    assert "stride-too-small" in offered(editor, "ignore[k-limit, stride-$]")


def test_a_space_asks_for_completions_only_in_a_contract(editor):
    context = lsp.CompletionContext(lsp.CompletionTriggerKind.TriggerCharacter, " ")
    for line, has_offers in ("// hlsl-linalg: in $", True), ("using namespace $", False):
        document, position = lsp.TextDocumentIdentifier(editor.uri("main.hlsl")), editor.open(SHADER % line)
        items = editor.request(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionParams(document, position, context))
        assert bool(items) == has_offers


def test_a_mistake_shows_at_its_word_once_the_line_is_left(editor):
    text, line = SHADER % "/**/", "// hlsl-linalg: groups cdiv(Rows, TILE)"
    editor.open(text.replace("/**/", ""))
    for at, character in enumerate(line, text.index("/**/")):
        editor.edit(at, at, character)
        assert editor.rules() == []
    editor.save()
    editor.await_rules(["invalid-contract"])
    assert editor.text_at(editor.diagnostics()[0].range) == "Rows"
