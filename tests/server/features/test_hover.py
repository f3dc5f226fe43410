"""Hover, inlay hints and go to definition."""

import re

import pytest

from hlsl_linalg.server.queries.api_header import api_header
from hlsl_linalg.spec.revisions import REVISION_NAMES, revision_named
from tests.server.editor import HEAD, kernel, store

SUM = "Matrix<F32, 16, 8, Accumulator, Wave>"


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("$Sum c;", [f"Sum = {SUM}", "**32 bytes per row**, 64 per column, 512 in all"]),
        ("su$m.Length();", [f"{SUM} sum"]),
        ("Sum $many[2];", [f"{SUM}[2] many", "32 bytes per row"]),
        ("$Matrix<ComponentType::I8, 4, 8, MatrixUse::B, MatrixScope::Wave> c;", ["8 bytes per row", "opaque matrix"]),
        ("$Tile<64> c;", ["Tile = Matrix<F16, 16, 64, A, Wave>", "128 bytes per row"]),
        ("$Tile<256> c;", ["allows 4 to 128"]),
        ("Pair p; p.$left.Length();", ["Matrix<F16, 16, 32, A, Wave> left"]),
        ("VectorRef<ComponentType::F16, 8> $bias = {In, 0};", ["8 F16: 16 bytes"]),
        ("uint x = $Order;", ["MatrixLayoutEnum Order = ColMajor"]),
        ("sum.$Store(Out);", ["void Store<uint Align = 16>(RWByteAddressBuffer Res", "groupshared T Arr[Size]"]),
    ],
)
def test_hover_on_names(editor, statement, words):
    before = """
        template <int K> using Tile = Matrix<ComponentType::F16, 16, K, MatrixUse::A, MatrixScope::Wave>;
        struct Pair { A left; B right; };
        static const MatrixLayoutEnum Order = MatrixLayout::ColMajor;"""
    text = editor.hover(kernel(statement, before=before))
    assert [word for word in words if word not in text] == []


@pytest.mark.parametrize("statement", ["uint $x = group.x;", "In.$Load(0);", "// $Sum", "$ "])
def test_hover_leaves_the_rest_to_other_servers(editor, statement):
    assert editor.hover(kernel(statement)) is None


def test_hover_on_a_buffer_access(editor):
    call = "sum.$Store(Out, Base + i * 512, Pitch * 4, MatrixLayout::RowMajor);"
    text = editor.hover(kernel("for (uint i = 0; i < 4; ++i)", call, before="cbuffer C { uint Base; uint Pitch; };"))
    for words in (
        "void Store<uint Align = 16>(RWByteAddressBuffer Res, uint StartOffset",
        "the offset is a multiple of 4 bytes",
        "stride: `Pitch * 4`, a multiple of 4 bytes",
        "`Align`: 16 bytes, the default",
        "`Out` starts at an address that is a multiple of 128 bytes",
        "`Base` is a multiple of 128",
        "`Pitch` is a multiple of 4",
        "@dx.op.linAlgMatrixStoreToDescriptor.mC9M16N8U2S1(331, matrix, handle, offset, stride, layout = 0, ",
    ):
        assert words in text


def test_hover_on_a_groupshared_access(editor):
    text = editor.hover(
        kernel("for (uint i = 0; i < 2; ++i)", "a.$Store(Shared, i * 512, 32, MatrixLayout::RowMajor);")
    )
    assert "0 to 1024 bytes and a multiple of 1024 bytes" in text
    assert "stride: 32, which is 64 bytes" in text
    assert "host" not in text


def test_hover_on_a_product(editor):
    text = editor.hover(kernel("Sum c = $Multiply<ComponentType::F32>(a, b);"))
    assert f"{SUM} Multiply<ComponentEnum OutCT = F32>(const Matrix<F16, 16, 32, A, Wave> MatrixA" in text


def test_hover_on_a_call_that_is_not_reached(editor):
    text = editor.hover(kernel(before=f"void Unused(Sum sum) {{ {store().replace('Store', '$Store')} }}"))
    assert "No entry point reaches" in text and "align = 16" in text


def test_hover_tells_variants_and_instances_apart(editor):
    editor.write({"hlsl-linalg.toml": "variants = { N = [8, 16] }"})
    text = editor.hover(kernel("Matrix<ComponentType::F32, 4, N, MatrixUse::B, MatrixScope::Wave> $c;"))
    assert text.index("With `N=8`") < text.index("32 bytes per row") < text.index("With `N=16`")
    text = editor.hover(kernel("Use(a); Use(b);", before="template <typename T> void Use(T m) { $m.Length(); }"))
    assert "64 bytes per row" in text and "16 bytes per row" in text and "With" not in text


@pytest.mark.parametrize(
    ("api", "line"),
    [
        ("2026-09", "sum.Store«<Align = 16>»(Out, 0, 32, MatrixLayout::RowMajor);"),
        ("2026-08", "sum.Store«<Align = 128>»(Out, 0, 32, MatrixLayout::RowMajor);"),
        ("preview-2605", "sum.Store(Out, 0, 32, MatrixLayout::RowMajor«, Align = 128»);"),
        ("2026-09", "sum.Store<32>(Out, 0, 32, MatrixLayout::RowMajor);"),
        ("2026-09", "Weights w = Weights::Load<MatrixLayout::MulOptimal«, Align = 128»>(In, 0, 0);"),
        ("2026-09", "a.Store(Shared, 64«= 128 B», WIDTH«= 64 B», MatrixLayout::RowMajor);"),
        ("2026-09", "a.Store(Shared, group.x % 2 * 512«× 2 B», 32«= 64 B», MatrixLayout::RowMajor);"),  # noqa: RUF001
        ("2026-09", "sum.MultiplyAccumulate(a, b)«16×32 · 32×8 → 16×8»;"),  # noqa: RUF001
        ("2026-09", "Weights w; vector<half, 32> x = 1; Multiply<half>(w, x)«8×32 · 32 → 8»;"),  # noqa: RUF001
        ("2026-09", "a.Store(Shared, 0, 32«= 64 B», MatrixLayout::RowMajor);"),
        ("2026-09", "WRITE(sum);"),
    ],
)
def test_inlay_hints(editor, api, line):
    editor.write({"hlsl-linalg.toml": f'api = "{api}"'})
    before = "#define WIDTH 32\n#define WRITE(m) m.Store(Out, 0, 32, MatrixLayout::RowMajor)"
    editor.open(kernel(re.sub("«.*?»", "", line), before=before))
    assert editor.with_hints() == kernel(line, before=before)


def test_hints_cover_every_variant(editor):
    editor.write({"hlsl-linalg.toml": f"variants = {{ N = {list(range(12))} }}"})
    editor.open(kernel("a.Store(Shared, N / 11 * 64, 32 + N * 2, MatrixLayout::RowMajor);"))
    assert "N / 11 * 64«= 0 B | = 128 B», 32 + N * 2, " in editor.with_hints()


@pytest.mark.parametrize(
    ("statement", "file", "start"),
    [
        ("$Sum c;", "main.hlsl", "Sum = Matrix<"),
        ("$sum.Length();", "main.hlsl", "sum = Sum::Splat"),
        ("uint x = $Rows;", "parts.hlsli", "Rows = 16"),
        ("uint x = $WIDTH;", "parts.hlsli", "32"),
        ("$Twice(1.0f);", "parts.hlsli", "Twice(float x)"),
        ("$Tile<8> c;", "parts.hlsli", "Tile = Matrix"),
        ("Pair p; p.$right.Length();", "parts.hlsli", "right;"),
        ("a.$Store(Shared, 0, 32, MatrixLayout::RowMajor);", "linalg-2026-09", "Store(groupshared T Arr"),
        ("sum.$Store(Out, 0, 32, MatrixLayout::RowMajor);", "linalg-2026-09", "Store(RWByteAddressBuffer"),
        ("$AccumulatorLayout(1);", "linalg-2026-09", "AccumulatorLayout()"),
        ("uint x = MatrixLayout::$ColMajor;", "linalg-2026-09", "ColMajor = 1"),
        ("uint x = $ComponentType::F16;", "linalg-2026-09", "ComponentType {"),
        ("$Matrix<ComponentType::F16, 4, 4, MatrixUse::A, MatrixScope::Wave> c;", "linalg-2026-09", "Matrix {"),
        ("Sum::$ElementType x;", "linalg-2026-09", "ElementType ="),
    ],
)
def test_definitions(editor, statement, file, start):
    parts = """
        #define WIDTH 32
        static const uint Rows = 16;
        int Twice(int x) { return 2 * x; }
        float Twice(float x) { return 2 * x; }
        template <int K> using Tile = Matrix<ComponentType::F16, 16, K, MatrixUse::A, MatrixScope::Wave>;
        struct Pair { A left; B right; };"""
    editor.write({"parts.hlsli": parts})
    [(name, line)] = editor.definitions(kernel(statement, before='#include "parts.hlsli"'))
    assert name.startswith(file) and line.startswith(start)


def test_the_include_leads_to_the_header(editor):
    [(_, line)] = editor.definitions(HEAD.replace("linalg.h", "$linalg.h"))
    assert "The declarations of dx::linalg" in line


@pytest.mark.parametrize("api", REVISION_NAMES)
def test_each_overload_is_found_under_its_own_summary(api):
    header = api_header(api)
    for operation in revision_named(api).operations:
        span = header.operation(operation)
        above = span.file.text[: span.start].rpartition("\n\n")[2]
        assert span.text == operation.name and operation.summary in " ".join(above.replace("///", "").split())
    assert [each.name for each in header.types["Matrix"].template_parameters] == ["CT", "M", "N", "Use", "Scope"]
