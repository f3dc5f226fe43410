"""Shaders in which a mistake could pass unseen, and compiler options that change what there is to check."""

import pytest

from tests.shaders import PRELUDE, analyse, expect

TILE = PRELUDE + (
    "using Tile = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;"
    "void Put(uint stride) { Tile::Splat(1).Store(Out, 0, stride, MatrixLayout::RowMajor); }\n"
)
KERNEL = "[numthreads(32, 1, 1)] void"


def rules(source, **options):
    return [found.rule for found in analyse(source, **options).diagnostics]


def entries(source, **options):
    return [entry.function.name for entry in analyse(source, **options).program.entries]


@pytest.mark.parametrize(
    "body",
    [
        "uint pitch = N * 2; Put(pitch);",
        "uint pitch = 64; pitch += N; Put(pitch);",
        "for (uint i = 0; i < N; ++i) Put(64);",
        "for (uint i = 0; i < 4; i += N) Put(64);",
        "if (g.x < N) Put(64);",
        "if (g.x >= N) return; Put(64);",
        "for (uint i = 0; i < 4; ++i) { Put(64); if (i == N) break; }",
        "uint pitch = 64; if (N) pitch = 128; Put(pitch);",
        "switch (g.x) { case N: Put(64); }",
        "uint2 both = uint2(N, 1); Put(both.x);",
        "g.x > N ? Put(64) : Put(128);",
        "uint pitch; Get(pitch, N); Put(pitch);",
        "if (N) GroupMemoryBarrierWithGroupSync(); Put(64);",
        "N; Put(64);",
    ],
)
def test_an_undeclared_name_that_linalg_code_depends_on(body):
    source = f"""void Get(out uint a, uint b) {{ a = b; }}
        {KERNEL} main(uint3 g : SV_GroupID) {{ {body} }}  // expect: unknown-name "-D N="
    """
    expect(source, prelude=TILE)


@pytest.mark.parametrize(
    "source",
    [
        f"uint Pitch() {{ return N; }} {KERNEL} main() {{ Put(Pitch()); }}",
        f"static uint Pitch = N; {KERNEL} main() {{ Put(Pitch); }}",
        f"static const uint Rounds = N; {KERNEL} main() {{ if (Rounds) Put(64); }}",
        f"void Wait() {{ SYNC(); }} {KERNEL} main() {{ Wait(); Put(64); }}",
        "[numthreads(N, 1, 1)] void main() { Put(64); }",
        f"[WaveSize(N)] {KERNEL} main() {{ Put(64); }}",
    ],
)
def test_an_undeclared_name_outside_the_body(source):
    assert rules(source, prelude=TILE) == ["unknown-name"]


def test_an_undeclared_name_beside_linalg_code_is_the_compilers():
    source = f"{KERNEL} main(uint3 g : SV_GroupID) {{ uint a = g.x + N; if (M) Out.Store(0, a); Put(64 + g.x * 64); }}"
    assert "unknown-name" not in rules(source, prelude=TILE)
    assert rules(source, prelude=TILE, all_kernels=True).count("unknown-name") == 2


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("#if FAST && !SAFE\n#include <dx/linalg.h>\n#endif", "`FAST` or `SAFE`"),
        ('#ifdef FAST\n#include "tile.h"\n#endif', "`FAST`"),
        ("#ifndef FAST\n#else\n#include <dx/linalg.h>\n#endif", "`FAST`"),
        ("#if A\n#elif FAST\n#if B\n#include <dx/linalg.h>\n#endif\n#endif", "`FAST`"),
        (f'#include "tile.h"\n{KERNEL} main() {{\n#if FAST\nPut(64);\n#endif\n}}', "`FAST`"),
    ],
)
def test_a_condition_that_leaves_out_all_linalg_code(source, words):
    (note,) = analyse(source, prelude="", files={"tile.h": TILE}).diagnostics
    assert (note.rule, note.severity) == ("inactive-linalg", "note")
    assert words in note.help


def test_an_include_guard_or_a_second_path_leaves_nothing_out():
    files = {"tile.h": f"#ifndef TILE\n#define TILE\n{TILE}#endif"}
    expect(f'#include "tile.h"\n#include "tile.h"\n{KERNEL} main() {{}}', prelude="", files=files)
    expect(f"{KERNEL} main() {{\n#if FAST\nPut(128);\n#else\nPut(64);\n#endif\n}}", prelude=TILE)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_comment_that_swallows_code(newline):
    lines = ["// art \\", "// more \\", "", "#if 0", "// a \\", "b", "#endif", "// \ufffd\\", "int a;"]
    (found,) = analyse(newline.join(lines)).diagnostics
    assert (found.rule, found.span.line, found.span.text) == ("comment-continues", 10, "\\")


def test_a_profile_and_the_other_entry_points():
    source = f"{KERNEL} main() {{}} {KERNEL} Second() {{}} float4 Pixel() : SV_Target {{ return 0; }}"
    assert entries(source, profile="cs_6_10") == ["main"]
    assert entries(source, profile="cs_6_10", other_entries=True) == ["main", "Second"]
    assert entries(source, profile="cs_6_10", other_entries=True, entry="Second") == ["Second"]


@pytest.mark.parametrize(
    ("options", "names"),
    [
        ({}, "Exported Shader"),
        ({"other_entries": True}, "Exported Shader Unmarked"),
        ({"exports": ("Shader",)}, "Shader"),
        ({"export_shaders_only": True}, "Shader"),
        ({"default_linkage": "external"}, "Helper Exported Shader Unmarked"),
        ({"profile": "lib_6_x"}, "Helper Exported Shader Unmarked"),
        ({"profile": "lib_6_x", "default_linkage": "internal"}, "Exported Shader"),
    ],
)
def test_what_a_library_compiles(options, names):
    source = f"""static void Hidden() {{}} void Helper() {{}} export void Exported() {{}}
        [shader("compute")] {KERNEL} Shader() {{}} {KERNEL} Unmarked() {{}}"""
    assert entries(source, **{"profile": "lib_6_10"} | options) == names.split()


def test_a_library_that_compiles_nothing_is_not_a_pass():
    assert rules("void F() { Put(64); }", prelude=TILE, profile="lib_6_10") == ["not-checked"]
    assert rules("void F() { Put(64); }", prelude=TILE, profile="lib_6_x") == []


def test_inputs_alone_mark_an_entry_point_that_nothing_calls():
    source = """
        struct Instance { uint id : SV_InstanceID; };
        void Helper(float4 p : SV_Position) { Put(64); }
        void Pixel(float4 p : SV_Position) { Helper(p); }
        float2 Vertex(Instance i) : TEXCOORD { Put(64); return 0; }
    """
    found = analyse(source, prelude=TILE).program.entries
    assert [(each.function.name, each.stage) for each in found] == [("Pixel", "pixel"), ("Vertex", "vertex")]


def test_semantics_in_structs_mark_an_entry_point_that_nothing_calls():
    source = """
        struct Inner { float4 p : SV_Position; }; struct Varyings { Inner inner; };
        struct Colour { float4 c : SV_Target0; };
        Colour Helper() { Put(64); return (Colour)0; }
        Colour Pixel(Varyings v) { return Helper(); }
        void Vertex(out Varyings v) { Put(64); }
    """
    found = analyse(source, prelude=TILE).program.entries
    assert [(each.function.name, each.stage) for each in found] == [("Pixel", "pixel"), ("Vertex", "vertex")]


def test_a_kernel_without_linalg_is_not_blamed_for_its_names():
    source = f"""typedef float4x4 Matrix; float Multiply(float a) {{ return a; }}
        {KERNEL} main() {{ Matrix m = Multiply(2); }} float4 Pixel() : SV_Target {{ return 0; }}"""
    assert analyse(source, prelude="").program is None
    assert entries(source, prelude="", all_kernels=True) == ["main"]
    expect(source, prelude="", all_kernels=True, profile="cs_6_0")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("void F() { __builtin_MatVecMulAdd(a); }", ["MultiplyAdd<T>"]),
        (f"{PRELUDE}void F() {{ VectorAccumulate(1.xx, Out, 0); }}", ["InterlockedAccumulate"]),
        (
            "#include <dx/coopvec.h>\nusing namespace dx::coopvec;\n"
            "void F() { MatrixRef<DATA_TYPE_SINT8, 4, 4, MATRIX_LAYOUT_COLUMN_MAJOR> w; Mul<half>(w, 1); }",
            ["dx::linalg", "MatrixScope::Thread", "ComponentType::I8", "MatrixLayout::ColMajor", "Multiply<T>"],
        ),
    ],
)
def test_each_name_of_cooperative_vectors_gives_its_replacement(source, words):
    (found,) = analyse(source, prelude="").diagnostics
    advice = " ".join([found.help, *[note.message for note in found.notes]])
    assert "Shader Model 6.9" in found.message
    assert [word for word in words if word not in advice] == []


@pytest.mark.parametrize(("element", "length"), [("uint16_t", 512), ("int64_t", 128), ("uint64_t2", 64)])
def test_any_integer_array_holds_a_matrix_in_2026_09(element, length):
    source = f"groupshared {element} Pool[{{}}]; {KERNEL} main()"
    source += "{{ Tile::Splat(1).Store(Pool, 0, 16, MatrixLayout::RowMajor); }}"
    assert rules(source.format(length), prelude=TILE) == []
    assert rules(source.format(length - 1), prelude=TILE) == ["groupshared-bounds"]
    assert rules(source.format(length), prelude=TILE, api="2026-08") == ["groupshared-type"]


@pytest.mark.parametrize(("api", "levels"), [("preview-2605", ["warning"]), ("2026-08", ["error", "error"])])
def test_the_preview_enforces_neither_k_nor_a_constant_stride(api, levels):
    source = f"""uint Stride;
        template <int K> using W = Matrix<ComponentType::F16, 16, K, MatrixUse::A, MatrixScope::Thread>;
        {KERNEL} main() {{
          W<16> a = W<16>::Load<MatrixLayout::MulOptimal>(In, 0, Stride);
          W<256> b = W<256>::Load<MatrixLayout::MulOptimal>(In, 0, 0);
        }}"""
    found = analyse(source, api=api).diagnostics
    assert [each.severity for each in found if each.rule in ("k-limit", "optimal-stride")] == levels


@pytest.mark.parametrize("api", ["2026-09", "2026-08", "preview-2605"])
@pytest.mark.parametrize(
    "call", ["Multiply<const half>(w, x)", "MultiplyAdd<const half>(w, x, x)", "Tile::Splat<const int>(1)"]
)
def test_a_const_type_is_not_arithmetic(api, call):
    source = f"void F(Matrix<ComponentType::F16, 4, 4, MatrixUse::A, MatrixScope::Thread> w, half4 x) {{ {call}; }}"
    (found,) = analyse(source, prelude=TILE, api=api).diagnostics
    assert found.severity == "error"
    assert "const" in found.message
