"""What `test_file` finds, and what it leaves alone."""

import numpy as np
import pytest

import hlsl_linalg
from hlsl_linalg import test_file
from tests.contracts.kernels import GEMM, SCALE, findings, kernel, line_of

BUFFERS = "cbuffer P { uint N; uint Mode; }; RWStructuredBuffer<float> X, Y;"


def changed(text, old, new):
    assert old in text
    return text.replace(old, new)


def test_pytest_does_not_collect_the_library_function():
    assert test_file.__test__ is False


@pytest.mark.parametrize("seed", range(2))
def test_correct_kernels_are_silent(seed):
    assert findings(GEMM, seed=seed) == findings(SCALE, seed=seed) == []


@pytest.mark.parametrize(
    ("old", "new", "rule", "message", "line"),
    [
        ("k += 16", "k += 32", "wrong-result", "with p.M=16, p.N=16, p.K=32, p.pitch=16, ", "sum.Store"),
        ("k < p.K", "k < min(p.K, 64)", "wrong-result", "p.K=80", "sum.Store"),
        ("p.pitch * 4,", "p.N * 4,", "unwritten-output", "p.pitch=17", "sum.Store"),
        ("p.N * 2, MatrixLayout::RowMajor", "p.N * 2, MatrixLayout::ColMajor", "wrong-result", "p.K=16", "sum.Store"),
        ("group.y * 16 * p.K", "group.y % 4 * 16 * p.K", "wrong-result", "rows 64..79", "sum.Store"),
        ("(k * p.N + group.x * 16)", "((k + 16) * p.N + group.x * 16)", "buffer-bounds", "p.K=16", "TileB b"),
    ],
)
def test_a_mistake_is_told_at_its_smallest_sizes(old, new, rule, message, line):
    (found,) = findings(changed(GEMM, old, new))
    assert found.rule == rule and message in found.message and line_of(found).startswith(line)


def test_a_dispatch_that_rounds_down():
    (found,) = findings(changed(SCALE, "cdiv(N, 64)", "N // 64"))
    assert found.message.startswith("with N=65, Factor=") and found.message.endswith("`Y[64]` is never written")
    assert "the dispatch is 1 group" in [note.message for note in found.notes]


def test_tiles_that_are_visited_in_bands_are_tried_past_the_first_band():
    text = """
        cbuffer P { uint Rows, Columns; }; RWStructuredBuffer<float> Y;
        // hlsl-linalg: out Y: f32[Rows, Columns]
        // hlsl-linalg: assume Rows % 16 == 0
        // hlsl-linalg: groups Rows // 16 * Columns
        [numthreads(16, 1, 1)] void main(uint group : SV_GroupID, uint t : SV_GroupIndex) {
          uint first = group / (8 * Columns) * 8, rest = group % (8 * Columns), height = min(Rows / 16 - first, 8);
          Y[((first + rest % height) * 16 + t) * Columns + rest / height] = 1;
        }
    """
    assert findings(text) == []
    assert "Rows=144, Columns=2" in findings(changed(text, "16 - first", "16"))[0].message


def test_the_same_seed_gives_the_same_findings():
    text = changed(SCALE, "Factor * X[id.x]", "X[id.x]")
    assert findings(text, seed=5) == findings(text, seed=5) != findings(text, seed=6)


@pytest.mark.parametrize(
    ("lines", "body", "rule", "words"),
    [
        ("in X: f32[64]\nout Y: f32[64]", "Y[id.x] += X[id.x];", "unwritten-output", "reads"),
        ("in X: f32[64]\nout Y: f32[64]", "Y[id.x] = X[id.x] = 1;", "wrong-result", "declared `in`"),
        ("out Y: f32[64]\nexpect Y[:32] == 1", "Y[id.x] = 1;", "wrong-result", "elements 32..63 of `Y` are changed"),
        ("out Y: f32[32] strides 2", "if (id.x < 63) Y[id.x] = 1;", "wrong-result", "gaps"),
        ("inout Y: f32[64]\nexpect Y == old(Y) + 1", "Y[id.x] = 1;", "wrong-result", "`Y[0]` is 1, not"),
        ("out Y: f32[64]\nexpect Y == 1", "Y[id.x] = 1.001;", "wrong-result", "1.001, not 1"),
        ("out Y: f32[64]\nassume 0 <= Mode <= 5\nexpect Y == 1", "Y[id.x] = Mode != 4;", "wrong-result", "Mode=4"),
        ("out Y: f32[64]\nexpect Y == 1", "Y[id.x] = 1; switch (N) { case 23: Y[id.x] = 0; }", "wrong-result", "N=23"),
        ("out Y: f32[64]\nexpect Y == 1", "Y[id.x] = !((Mode & 4096) && (Mode & 8));", "wrong-result", "Mode="),
        ("out Y: f32[64]\nexpect Y == (Mode & 256) + (N == 40)", "Y[id.x] = Mode & 256;", "wrong-result", "N=40"),
        ("out Y: f32[64]\nexpect Y == Mode & 256", "Y[id.x] = 0;", "wrong-result", "Mode=256"),
        ("out Y: f32[64]\nassume N >= 0", "Y[id.x] = 1.0f / N;", "non-finite", "N=0"),
        ("out Y: f32[64]\nvary N from 900 to 999\nexpect Y == 1", "Y[id.x] = N < 990;", "wrong-result", "N=990"),
        ("out Y: f32[64]", "Y[id.x] = X[id.x];", "invalid-contract", "uses `X`"),
        ("out Y: f32[N, 2]\nexpect Y == arange(N + 2)", "Y[id.x] = 0;", "invalid-contract", "has the shape"),
        ("out Y: f32[N]\nassume N % 2 == 0 and N % 4 == 1", "Y[0] = 0;", "invalid-contract", "no constants"),
        ("out Y: f32[1 << 40]", "Y[id.x] = 0;", "invalid-contract", "MiB"),
        ("out Y: f32[64]\nexpect Y == N + sum(arange(10 ** 12))", "Y[id.x] = 0;", "invalid-contract", "MiB"),
        ("out Y: f32[64]\nexpect Y == sum(arange(10 ** 9 * (N - 1)))", "Y[id.x] = 0;", "invalid-contract", "MiB"),
        ("in X: u8[4] from 0 to 300\nout Y: f32[64]", "Y[id.x] = 0;", "invalid-contract", "cannot hold"),
        ("out Y: f32[64]", "Y[id.x] = Missing;", "unknown-name", "Missing"),
    ],
)
def test_findings(lines, body, rule, words):
    (found,) = findings(kernel(BUFFERS, lines, body))
    assert found.rule == rule and words in found.message


@pytest.mark.parametrize(
    ("lines", "body"),
    [
        ("out Y: f32[64]", "Y[id.x] = 1.0f / N;"),
        ("out Y: f32[64]\nexpect Y[:32] == 1", "if (id.x < 32) Y[id.x] = 1;"),
        ("out Y: f32[64]\nexpect Y == 1 within 1e-2", "Y[id.x] = 1.001;"),
        ("out Y: f32[64]\nexpect Y == 0.3", "Y[id.x] = half(0.3 + N * 0);"),
        ("in X: f32[64] = arange(64) + 0 * X\nout Y: f32[64]\nexpect Y == arange(64)", "Y[id.x] = X[id.x];"),
        ("out Y: f32[N]\nassume 0 <= N <= 64\nexpect Y == amax(arange(N))", "if (id.x < N) Y[id.x] = N - 1;"),
        # Rounding to 16 bits takes the other side of this step for some elements of nearly every run.
        (
            "in X: f32[4096]\nout Y: f32[4096]\ngroups 64\nexpect Y == (X > 0.7)",
            "Y[id.x] = half(X[id.x]) > 0.7h;",
        ),
    ],
)
def test_silence(lines, body):
    assert findings(kernel(BUFFERS, lines, body)) == []


def test_a_result_that_needs_one_wave_size():
    lines, body = "out Y: f32[64]\nexpect Y == arange(64) % 32", "Y[id.x] = WaveGetLaneIndex();"
    (found,) = findings(kernel(BUFFERS, lines, body))
    assert found.rule == "implementation-dependent" and "at a wave size of 32, but not at 16" in found.message
    assert findings(kernel(BUFFERS, lines, body, "[WaveSize(32)] [numthreads(64, 1, 1)]")) == []


def test_a_result_that_needs_one_choice_of_the_driver():
    body = "Y[id.x] = dx::linalg::AccumulatorLayout() == dx::linalg::MatrixUse::A;"
    (found,) = findings(kernel(f"#include <dx/linalg.h>\n{BUFFERS}", "out Y: f32[64]\nexpect Y == 1", body))
    assert found.rule == "implementation-dependent" and "lane mapping" in found.message


def test_what_check_finds_is_told_once():
    text = changed(GEMM, "p.pitch * 4,", "32,")
    assert hlsl_linalg.test_file("k.hlsl", text=text) == hlsl_linalg.check_text(text, path="k.hlsl")
    assert "stride-too-small" in [each.rule for each in findings(text)]


def test_a_suppressed_finding_does_not_hide_a_wrong_result():
    text = changed(SCALE, "X[id.x];", "X[id.x + 1]; // hlsl-linalg: ignore[buffer-bounds]")
    assert [each.rule for each in findings(text)] == ["wrong-result"]
    assert findings(text.replace("[buffer-bounds]", "[buffer-bounds, wrong-result]")) == []
    assert hlsl_linalg.check_text(text) == []


def test_a_reference_takes_the_place_of_expect():
    def product(bindings):
        assert bindings["A"].shape == (bindings["p"]["M"], bindings["p"]["K"]) and bindings["A"].dtype == np.float16
        return {"C": bindings["A"].astype(float) @ bindings["B"]}

    assert findings(changed(GEMM, "== A @ B", "== 0"), reference=product) == []
    (found,) = findings(GEMM, reference=lambda bindings: {"C": 2 * product(bindings)["C"]})
    assert "they are 0.5 times the expected values" in [note.message for note in found.notes]
    with pytest.raises(hlsl_linalg.UserError, match="did you mean `C`"):
        findings(GEMM, reference=lambda _: {"c": 0})


def test_without_a_contract_nothing_passes_for_tested():
    with pytest.raises(hlsl_linalg.UserError, match="nothing was tested"):
        findings(kernel(f"{BUFFERS}\n#if 0", "out Y: f32[64]", "", "#endif\n[numthreads(1, 1, 1)]"))
    assert [each.rule for each in findings(kernel(BUFFERS, "groups 2", ""))] == ["not-checked"]


def test_a_uniform_is_the_same_by_any_name():
    head = (
        "namespace n { cbuffer P { uint2 Size; }; }\nusing namespace n;\n#define N Size.y\nRWStructuredBuffer<float> Y;"
    )
    assert findings(kernel(head, "out Y: f32[N]\ngroups cdiv(Size[1], 64)", "if (id.x < n::Size.g) Y[id.x] = 0;")) == []


def test_integer_data_reaches_the_ends_of_its_range():
    lines = "in L: u32[1] from 1 to 99999\nout Y: f32[64]\nexpect Y == L + N * 0"
    (found,) = findings(kernel(f"{BUFFERS} Buffer<uint> L;", lines, "Y[id.x] = L[0] % 99999;"))
    assert "is 0, not 99999" in found.message


def test_a_table_of_constants_is_given_values():
    head = "cbuffer P { float4 Table[4]; uint Picks[64]; }; RWStructuredBuffer<float> Y;"
    lines = "out Y: f32[64]\nexpect Y == Table[Picks % 4, 1]"
    assert findings(kernel(head, lines, "Y[id.x] = Table[Picks[id.x] % 4].y;")) == []
    assert len(findings(kernel(head, lines, "Y[id.x] = Table[Picks[id.x] % 2].y;"))) == 1


def test_run_needs_only_the_constants():
    x = np.arange(70, dtype=np.float32)
    done = hlsl_linalg.run("k.hlsl", text=SCALE, bindings={"P": {"N": 70, "Factor": 2}, "X": x})
    assert done.findings == [] and done.buffers["Y"].tolist() == (2 * x).tolist()
    wrong = hlsl_linalg.run("k.hlsl", text=changed(SCALE, "= Factor * X[", "= X["), bindings={"N": 70, "Factor": 2})
    assert [each.rule for each in wrong.findings] == ["wrong-result"]
    with pytest.raises(
        hlsl_linalg.UserError, match=r"is f32\[70\], of 280 bytes, but the contract's f32\[9\] takes 36"
    ):
        hlsl_linalg.run("k.hlsl", text=SCALE, bindings={"N": 9, "Factor": 2, "X": x})


@pytest.mark.filterwarnings("error")
def test_a_signalling_nan_is_a_wrong_result_like_any_other():
    lines = "out Y: f32[64]\nexpect Y == 1"
    text = kernel("RWByteAddressBuffer Y;", lines, "Y.Store(thread * 4, 0x7f800001);")
    assert [each.rule for each in findings(text)] == ["wrong-result"]


def test_an_element_that_nothing_wrote_points_to_the_dispatch():
    (found,) = findings(SCALE.replace("out Y", "inout Y").replace("groups cdiv(N, 64)", "groups 1"))
    assert found.label == "nothing wrote `Y[64]`" and found.notes[0].message == "the dispatch is 1 group"


def test_a_run_names_the_dispatch_that_it_had():
    (found,) = hlsl_linalg.run("k.hlsl", text=SCALE, groups=1, bindings={"N": 70, "Factor": 2}).findings
    assert found.notes[0].message == "the dispatch is 1 x 1 x 1 groups, not the contract's 2 x 1 x 1"


def test_values_that_differ_are_printed_differently():
    text = SCALE.replace("Factor * X\n", "X * (1 + 1e-9) within 0\n").replace("Factor * ", "")
    text = text.replace("<float>", "<double>").replace("f32", "f64")
    actual, expected = findings(text)[0].message.rpartition(" is ")[2].split(", not ")
    assert actual != expected


def test_run_refuses_a_transposed_array():
    shape = {"M": 16, "N": 32, "K": 16, "pitch": 32}
    with pytest.raises(hlsl_linalg.UserError, match=r"`B` is f16\[32,16\], but the contract says f16\[16,32\]"):
        hlsl_linalg.run("k.hlsl", text=GEMM, bindings={"p": shape, "B": np.zeros((32, 16), np.float16)})


def test_one_element_that_is_just_off_may_be_rounding():
    head, lines = "RWStructuredBuffer<float> Y;", "out Y: f32[64]\nexpect Y == 1"
    (found,) = findings(kernel(head, lines, "Y[id.x] = id.x == 7 ? 1.0002 : 1;"))
    assert "may be only rounding" in found.notes[0].message


def test_run_refuses_what_is_no_array():
    with pytest.raises(hlsl_linalg.UserError, match="`X` takes a NumPy array"):
        hlsl_linalg.run("k.hlsl", text=SCALE, bindings={"N": 9, "Factor": 2, "X": "x.npy"})


def test_a_failure_tells_of_a_buffer_that_is_declared_in_another_type():
    (found,) = findings(SCALE.replace("in X: f32", "in X: f64"))
    assert "`X` holds float64, but the kernel takes its bytes as float32" in [note.message for note in found.notes]
