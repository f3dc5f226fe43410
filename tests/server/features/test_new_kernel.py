"""What helps with a kernel that is yet to be written: the include, aliases, snippets and unused templates."""

import re

import pytest
from lsprotocol import types as lsp

from tests.server.editor import HEAD, kernel

TEMPLATES = {
    "function": """\
        template <ComponentEnum Type, int Rows, int Columns, typename T>
        void Write(Matrix<Type, Rows, Columns, MatrixUse::Accumulator, MatrixScope::Wave> tile, T other) {
          Sum sum = Sum::Splat(0);
          %s
        }""",
    "method": """\
        template <ComponentEnum Type, int Rows> struct Writer {
          template <int Columns> using Tile = Matrix<Type, Rows, Columns, MatrixUse::Accumulator, MatrixScope::Wave>;
          template <int Columns, typename T> void Write(Tile<Columns> tile, Sum sum, T other) {
            %s
          }
        };""",
}


def inserted(editor, text):
    return {label: item.text_edit.new_text for label, item in editor.items(text).items()}


@pytest.mark.parametrize(
    ("text", "offered"),
    [
        ("#include <dx/$", ["linalg.h>"]),
        ("#include <dx/li$>", ["linalg.h"]),
        ('// first\r\n  #  include "hlsl/dx/$"', ["linalg.h"]),
        ("#include <$", ["dx/linalg.h>"]),
        ("#include <engine/$", []),
        ("using namespace dx::$", ["linalg"]),
        ("#include <dx/linalg.h>\nusing namespace dx::li$", ["linalg"]),
        ("using namespace d$", ["dx::linalg"]),
        ("namespace d$", []),
        ("using namespace mydx::$", []),
        ("// dx::$", []),
        ("uint x = 4 /$", []),
    ],
)
def test_the_first_two_lines(editor, text, offered):
    assert list(inserted(editor, text).values()) == offered


def test_the_users_aliases_that_are_in_scope(editor):
    editor.write({"tiles.hlsli": "namespace tiles { using Inner = Sum; }\ntypedef A Old;"})
    before = """
        #include "tiles.hlsli"
        template <int K, int M = 16> using Tile = Matrix<ComponentType::F16, M, K, MatrixUse::A, MatrixScope::Wave>;
        using Element = Sum::ElementType;
        using Count = uint;
        // using Gone = Sum;
        void Other() { using Theirs = Sum; }"""
    found = editor.items(kernel("using Local = B;", "S$", "; using Later = B;", before=before))
    names = set(found) - set(editor.items(kernel("dx::linalg::$")))
    assert names == {"A", "B", "Sum", "Weights", "Old", "Tile", "Local"}
    assert found["Local"].detail == "Matrix<F16, 32, 8, B, Wave>" and found["Tile"].text_edit.new_text == "Tile<${1:K}>"
    assert editor.complete(kernel("tiles::$", before=before)) == ["Inner"]


def test_snippets(editor):
    assert inserted(editor, kernel("sum.$"))["Store"] == (
        "Store(${1:Res}, ${2:StartOffset}, ${3:Stride}, MatrixLayout::${4|RowMajor,ColMajor|})"
    )
    assert inserted(editor, kernel("sum.$"))["Length"] == "Length()"
    assert inserted(editor, kernel("sum.St$ore(Out);"))["Store"] == "Store"
    # With the first choice at each stop, a snippet is right, even where the namespace has to be named.
    item = editor.items("#include <dx/linalg.h>\nusing Tile = Mat$")["Matrix"]
    assert item.insert_text_format == lsp.InsertTextFormat.Snippet
    type = re.sub(r"\$\{\d:\w+\}", "16", re.sub(r"\$\{\d\|(\w+).*?\}", r"\1", item.text_edit.new_text))
    assert "Tile = Matrix<F16, 16, 16, A, Wave>" in editor.hover(f"#include <dx/linalg.h>\nusing $Tile = {type};")


@pytest.mark.parametrize(
    "text",
    [
        "void main(uint3 id : SV_$",
        "float4 main() : SV_$",
        "ByteAddressBuffer More : re$",
        "ByteAddressBuffer More : register(t$",
        "[numth$",
        "[WaveSize(32)]\n[numth$]",
        "void f() { [unr$",
        "void f() { Sum s$",
        "void f() { uint x = 1, M$",
        "void f() { uint x = 1$",
        "void f(Sum M$",
        "void M$",
        "Matrix<ComponentType::F16, 4, 4, MatrixUse::A, MatrixScope::Wave> M$",
        "using M$",
        "enum Kind { M$",
        "void f() { gro$",
        "struct M$",
        "template <typename M$",
        "template <int K, ComponentEnum C$",
    ],
)
def test_no_names_where_none_can_be_meant(editor, text):
    assert editor.complete(HEAD + text) == []


@pytest.mark.parametrize(
    "text",
    [
        "M$",
        "using X = M$",
        "typedef M$",
        "struct S : M$",
        "template <int K> M$",
        "template <int K, Co$",
        "void f(uint x, inout M$",
        "void f() { const M$",
        "Sum f() { return M$",
        "void f() { Sum s = true ? Sum::Splat(0) : S$",
        "void f() { [unroll] for (;;) M$",
    ],
)
def test_names_where_they_can_stand(editor, text):
    assert {"Matrix", "Sum"} <= set(editor.complete(HEAD + text))


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
def test_inside_a_template_that_nothing_instantiates(editor, template):
    def text(statement):
        return HEAD + template % statement

    assert "MultiplyAccumulate" in editor.complete(text("sum.$"))
    assert "MultiplyAccumulate" in editor.complete(text("tile.$"))
    assert editor.complete(text("other.$")) == []
    assert editor.complete(text("tile.Store(Out, 0, 0, MatrixLayout::$")) == ["RowMajor", "ColMajor"]
    assert "32 bytes per row" in editor.hover(text("$sum.Length();"))
    for statement in ("$tile.Length();", "$tile.Store(Out, "):
        assert editor.hover(text(statement)) == "```hlsl\nMatrix<Type, Rows, Columns, Accumulator, Wave> tile\n```"
    assert "void Store<" in editor.hover(text("tile.$Store(Out, 0, 64, MatrixLayout::RowMajor);"))
    [signature] = editor.signatures(text("tile.MultiplyAccumulate($")).signatures
    assert "Matrix<ACT, Rows, K, A, Wave> MatrixA" in signature.label
    [signature] = editor.signatures(text("tile.Store(Out, 0, $")).signatures
    assert not re.search(r"row takes \d", signature.parameters[2].documentation.value)
    assert editor.definitions(text("$tile.Length();"))[0][1].startswith("tile, ")


def test_an_unknown_use_allows_the_members_of_any(editor):
    text = HEAD + "template <MatrixUseEnum U> void f(Matrix<ComponentType::F16, 4, 4, U, MatrixScope::Wave> m) {\n m.$"
    assert {"Store", "MultiplyAccumulate"} <= set(editor.complete(text))


def test_in_text_that_only_the_last_of_many_variants_compiles(editor):
    editor.write({"hlsl-linalg.toml": f"variants = {{ KIND = {list(range(20))} }}"})
    assert "Store" in editor.complete(kernel("\n#if KIND == 19\nsum.$\n#endif"))
    assert "With `KIND=19`" in editor.hover(kernel("\n#if KIND == 19\n$sum.Length();\n#endif"))
    assert editor.signatures(kernel("\n#if KIND == 19\nsum.Store($\n#endif"))


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("uint x = MatrixLayout::$ColMajor;", "Each column is contiguous"),
        ("uint x = dx::linalg::ComponentType::$F8_E5M2;", "8 bits, 4 in a uint"),
        ("Matrix<ComponentType::F16, 4, 4, MatrixUse::$B, MatrixScope::Wave> m;", "K rows and N columns"),
        ("Matrix<ComponentType::F16, 4, 4, MatrixUse::B, MatrixScope::$Wave", "K is from 4 to 128"),
        ("sum.$Store(Out, ", "void Store<uint Align = 16>(RWByteAddressBuffer Res"),
        ("sum.$Store(Out, )", "void Store<uint Align = 16>(RWByteAddressBuffer Res"),
        ("Sum c = $Multiply(a, ", "Multiply<"),
        ("A c = A::$Load(", "Load<"),
        ("$sum.Store(Out, ", "32 bytes per row"),
        ("A c = $A::Lo", "64 bytes per row"),
    ],
)
def test_hover_on_enumerators_and_in_half_typed_calls(editor, statement, words):
    assert words in editor.hover(kernel(statement))
