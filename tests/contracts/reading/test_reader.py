"""The lines of a contract, as `check` reads them."""

import pytest

from hlsl_linalg.contracts.reading.facts import _spelled
from tests.shaders import analyse

HEAD = """
#include <dx/linalg.h>
#define TILE 16
#define HALF_OF(x) ((x) / 2)
#define ROWS (p.rows)
static const uint WIDE = TILE * 4;
static const float TAPS[3] = {0.25f, 0.5f, 0.25f};
struct Parameters { uint rows; uint2 size; };
ConstantBuffer<Parameters> p;
cbuffer Shape { uint M, N; float lambda; uint4 strides; };
ByteAddressBuffer A;
RWByteAddressBuffer C;
SamplerState Point;
namespace tuning { struct Tile { static const uint ROWS_EACH = 6; }; }
"""
BODY = "[numthreads(32, 1, 1)]\nvoid main() {}\n"


def shader(*lines, body=BODY):
    comments = [line if line.startswith(("#", "//")) else f"// hlsl-linalg: {line}" for line in lines]
    return HEAD + "\n".join(comments) + "\n" + body


def read(*lines, **options):
    analysis = analyse(shader(*lines), prelude="", **options)
    assert analysis.diagnostics == []
    (contract,) = analysis.contracts
    return contract


def test_lines_come_in_any_order_and_name_what_the_shader_has():
    contract = read(
        "expect C[:, :N] == lambda * TAPS[1] * twice within 5e-2",
        "let twice = 2 * A",
        "out C: f32[ROWS, WIDE] strides strides.x, 1",
        "in A: f16[p.rows, p.size.y, batch] from -1 to HALF_OF(TILE)  # a remark",
        "let batch",
        "groups cdiv(N, TILE)",
    )
    assert list(contract.unknowns) == ["N", "lambda", "p.rows", "strides.x", "p.size.y", "batch"]
    assert contract.unknowns["batch"] is None
    assert contract.buffers["C"].shape[1].value == 64
    assert [bound.value for bound in contract.buffers["A"].bounds] == [-1, 8]
    assert contract.expectations[0].tolerance.value == 0.05


@pytest.mark.parametrize(("defines", "expected"), [((), "(M >= (2))"), ((("LONG", "1"),), "(M >= (102))")])
def test_a_line_goes_on_while_a_bracket_is_open_and_if_selects(defines, expected):
    contract = read("assume M >= (1", "#ifdef LONG", "+ 100", "#endif", "//   + 1)", "// Prose.", defines=defines)
    assert _spelled(contract.assumptions[0], contract) == expected


def test_a_let_may_be_defined_again():
    contract = read("let x = 2", "let x = x * 3", "groups x", "let x = 7")
    assert contract.groups[0].value == 6


def test_a_period_stands_for_a_scope():
    assert read("groups tuning.Tile.ROWS_EACH").groups[0].value == 6


def test_the_branch_that_macros_rule_out_is_not_read():
    assert read("groups Missing if TILE > 99 else 3").groups[0].value == 3


@pytest.mark.parametrize(
    ("lines", "at", "words"),
    [
        (["asume M > 1"], "asume", "did you mean `assume`"),
        (["input A: f16[M]"], "input", "is not a line of a contract"),
        (["in AA: f16[M]"], "AA", "did you mean `A`"),
        (["in A: half[M]"], "half", "write `f16`"),
        (["in A f16[M]"], "in A f16[M]", "in NAME: TYPE[SHAPE]"),
        (["in A: f16[M] // rows"], "in A: f16[M] // rows", "starts with `#`"),
        (["in A: f16[rows]"], "rows", "did you mean `p.rows`"),
        (["in A: f16[p.row]"], "p.row", "did you mean `rows`"),
        (["in A: f16[p]"], "p", "is a struct"),
        (["in A: f16[TILES]"], "TILES", "did you mean `TILE`"),
        (["in A: f16[M / 2]"], "M / 2", "`//` and `cdiv`"),
        (["in A: f16[TILE - 16]"], "TILE - 16", "at least 1, not 0"),
        (["in A: f16[M] from 0"], "in A: f16[M] from 0", "both ends"),
        (["in A: f16[M] from 2 to 1"], "in A: f16[M] from 2 to 1", "nothing lies"),
        (["in A: f16[M, N] strides 1"], "1", "needs 2 strides"),
        (["in A: f16[M, N] as MulOptimum"], "MulOptimum", "did you mean `MulOptimal`"),
        (["in A: f16[M]", "in A: f16[N]"], "A", "declared twice"),
        (["in M: u32[1]"], "M", "not a buffer"),
        (["in Point: u32[1]"], "Point", "holds no array"),
        (["out A: f16[M]"], "A", "cannot be written"),
        (["assume M > 1 && N > 1"], "&", "write `and`"),
        (["assume M = 1"], "=", "write `==`"),
        (["assume M > 1, N > 1"], "M > 1, N > 1", "one condition"),
        (["in A: u32[4]", "assume A[0] > 1"], "A[0] > 1", "only constants"),
        (["assume TILE % 0 == 1"], "TILE % 0", "divides by 0"),
        (["assume M < 9 ** 9 ** 9"], "9 ** 9 ** 9", "64 bits"),
        (["assume M < 1 << 10000000000"], "1 << 10000000000", "64 bits"),
        (["groups 1, 2, 3, 4"], "1, 2, 3, 4", "from 1 to 3"),
        (["groups 1", "groups 2"], "groups 2", "already has"),
        (["groups ceil(M)"], "ceil", "not a function"),
        (["groups cdiv(M)"], "cdiv(M)", "cdiv(x1, x2)"),
        (["groups (M"], "(", "never closed"),
        (["vary TILE from 1 to 2"], "TILE", "--variant TILE="),
        (["let M = 5"], "M", "write `vary M from 5 to 5`"),
        (["let x = np.matmul(1, 2)"], "np.matmul", "write `a @ b`"),
        (["let x = M +", "//   N"], None, "leave a bracket open"),
        (["let M"], "M", "already has a meaning"),
        (["let a = b", "let b = a", "groups a"], "a", "in terms of itself"),
        (["out C: f32[M]", "expect C = 1"], "expect C = 1", "expect NAME == EXPRESSION"),
        (["out C: f32[M]", "expect C == A"], "A", "does not declare `A`"),
        (["out C: f32[M]", "expect C == old(C)"], "C", "an `inout` buffer"),
        (["out C: f32[M]", "expect 2 * C == 1"], "2 * C", "left side"),
        (["in C: f32[M]", "expect C == 1"], "C", "declared `in`"),
        (["out C: f32[M]", "expect C == view(C + 1, u8)"], "C + 1", "`view` takes"),
        (["out C: f32[M]", "expect C == np.exp(1)"], "np.exp", "write `exp(...)`"),
        (["let x = __import__('os')"], "__import__", "not a function"),
        (["let x = M.__class__"], "M.__class__", "no member"),
        (["let x = 'text'"], "'text'", "cannot use this form"),
        (["let x = {1, 2}"], "{1, 2}", "cannot use this form"),
        (["out C: f32[M]", "expect C == C"], "expect C == C", "always true"),
        (["groups M // one for each"], None, "a remark starts with `#`"),
        (["let x = (y := 1)"], "y := 1", "cannot use this form"),
        (["let x = " + "-" * 150 + "1"], None, "nested more than"),
        (["let x = " + "1+" * 3000 + "1"], "let", "4,000 characters"),
    ],
)
def test_a_mistake_is_reported_once_at_its_place(lines, at, words):
    analysis = analyse(shader(*lines), prelude="")
    (found,) = analysis.diagnostics
    assert (found.rule, found.span.text) == ("invalid-contract", at or found.span.text)
    assert words in f"{found.message} {found.help}"
    assert analysis.contracts == []


def test_a_line_must_stand_above_an_entry_point():
    (found,) = analyse(shader("groups 2", body="void Helper() {}\n" + BODY), prelude="").diagnostics
    assert "directly above an entry point" in found.message


@pytest.mark.parametrize("mark", ["hlsl_linalg:", "hlsl-linag:", "HLSL-LINALG:", "hlsl linalg :"])
def test_a_misspelt_mark_is_not_prose(mark):
    prose = "// hlsl-linalg in CI tests this.", "// The results: expect rounding."
    source = shader("out C: f32[M]", "groups 1", f"// {mark} expect C == 0", *prose)
    (found,) = analyse(source, prelude="").diagnostics
    assert (found.rule, found.span.text) == ("invalid-contract", mark)


def test_each_entry_point_has_its_own_contract():
    second = "// hlsl-linalg: groups 3\n[numthreads(1, 1, 1)]\nvoid other() {}\n"
    source = shader("groups 2", body=BODY + second)
    assert [each.groups[0].value for each in analyse(source, prelude="").contracts] == [2, 3]
    only = analyse(source, prelude="", entry="other")
    assert ([each.groups[0].value for each in only.contracts], only.diagnostics) == ([3], [])


def test_a_contract_in_an_include_sees_the_macros_in_force_there():
    files = {"kernel.hlsli": "// hlsl-linalg: groups COUNT\r\n" + BODY}
    analysis = analyse('#define COUNT 5\n#include "kernel.hlsli"\n#undef COUNT\n', prelude="", files=files)
    assert analysis.contracts[0].groups[0].value == 5


def test_check_is_given_the_conditions_and_the_dispatch():
    entry = read("let batch", "assume N % TILE == 0 and batch > 2", "in A: f16[M, 4]", "groups batch, N // 16").entry
    assert len(entry.assumptions) == 2
    assert [each is not None for each in entry.groups] == [False, True, True]


def test_an_assumption_on_macros_leaves_out_variants(project):
    body = '[numthreads(32, 1, 1)]\nvoid main() { float x[STEP]; x[7] = 1; }\n_Static_assert(STEP > 3, "small");\n'
    project.write({"a.hlsl": shader("assume STEP % 8 == 0", body=body)})
    assert project.rules("a.hlsl", "--variant", "STEP=3,8,16") == []
    (record,) = project.records("a.hlsl", "--variant", "STEP=3,5")
    assert (record["rule"], record["message"]) == (
        "invalid-contract",
        "the assumption `STEP % 8 == 0` is false with STEP=3",
    )
