"""Callees, opcodes and operands, and holding them against a disassembly."""

import json

import pytest

from hlsl_linalg.emit.dxil import lowered_calls
from tests.shaders import PRELUDE, analyse
from tests.spec.calls import kernel

ACC, WEIGHTS = "mC9M16N8U2S1", "mC8M8N16U0S0"
OLD = -(2**31)


def calls(statement, api, *locals):
    analysis = analyse(kernel(statement, *locals), api=api)
    lowered = lowered_calls(analysis.unit, analysis.entries)
    last_line = max(each.span.line for each in lowered)
    return [
        (each.call.callee.removeprefix("dx.op.linAlg"), each.call.opcode, each.controls)
        for each in lowered
        if each.span.line == last_line
    ]


@pytest.mark.parametrize(
    ("api", "opcode", "align"), [("2026-09", 331, 16), ("2026-08", OLD + 20, 128), ("preview-2605", OLD + 20, 128)]
)
def test_the_alignment_is_supplied(api, opcode, align):
    operands = {"offset": None, "stride": 64, "layout": 1, "align": align}
    found = calls("acc.Store(Out, Unknown, 64, MatrixLayout::ColMajor);", api, "acc")
    assert found == [(f"MatrixStoreToDescriptor.{ACC}", opcode, operands)]


def test_a_narrow_packed_matrix_promises_less():
    ((_, _, operands),) = calls("M(I8, 9, 32, A, Wave)::Load(In, 0, 32, MatrixLayout::RowMajor);", "2026-09")
    assert operands["align"] == 12


@pytest.mark.parametrize(("api", "align"), [("2026-09", 128), ("preview-2605", 0)])
def test_a_thread_accumulate_has_fixed_operands(api, align):
    product, accumulate = calls(
        "OuterProduct<ComponentType::F32>((uint4)1, (uint2)1).InterlockedAccumulate(Out, 256);", api
    )
    assert product[0] == "MatrixOuterProduct.mC9M4N2U2S0.v4i32.v2i32"
    assert product[2] == ({"isInputSigned": 0} if api == "2026-09" else {})
    assert accumulate[2] == {"offset": 256, "stride": 0, "layout": 4, "align": align}


def test_a_stored_bias_is_converted_with_its_padding():
    source = """
        VectorRef<ComponentType::F8_E4M3FN, 7> bias = {In, 0};
        M(F16, 7, 16, A, Thread) m = M(F16, 7, 16, A, Thread)::Load<MatrixLayout::MulOptimal>(In, 0, 0);
        MultiplyAdd<half>(m, x, bias);
        """
    assert calls(source, "preview-2605", "x") == [
        ("Convert.v8f16.v2i32", OLD + 30, {"inputInterpretation": 21, "outputInterpretation": 8}),
        (
            "MatVecMulAdd.v7f16.mC8M7N16U0S0.v16f16.v7f16",
            OLD + 26,
            {"isOutputSigned": 1, "inputInterpretation": 8, "biasInterpretation": 8},
        ),
    ]


@pytest.mark.parametrize(("api", "interpretation"), [("2026-09", 9), ("2026-08", 8)])
def test_what_a_plain_vector_is_sent_as(api, interpretation):
    ((callee, _, operands),) = calls("Multiply<uint>(w, (vector<float, 16>)1);", api, "w")
    assert callee == f"MatVecMul.v8i32.{WEIGHTS}.v16f32"
    assert operands == {"isOutputSigned": 0, "interpretation": interpretation}


def test_a_packed_accumulate_sends_its_target():
    found = calls(
        "acc.InterlockedAccumulate<ComponentType::I8>(Packed, 0, 16, MatrixLayout::RowMajor);", "2026-08", "acc"
    )
    assert found == [
        (f"MatrixAccumulateToMemory.{ACC}.i32", OLD + 28, {"targetType": 19, "offset": 0, "stride": 16, "layout": 0})
    ]


SHADER = PRELUDE + kernel(
    """
    for (uint i = 0; i < 2; ++i)
      acc.Store(Out, i * 512, 32, MatrixLayout::RowMajor);
    acc.Store(Floats, 32, 8, MatrixLayout::RowMajor);
    """,
    "acc",
)
TYPE = "%dx.types.LinAlgMatrixC9M16N8U2S1"
STORE = (
    f"  call void @dx.op.linAlgMatrixStoreToDescriptor.{ACC}(i32 331, {TYPE} %1, %dx.types.Handle %2, i32 0, i32 32, "
)
ARRAY = "[1024 x float]"
DISASSEMBLY = f"""target triple = "dxil-ms-dx"
  %1 = call {TYPE} @dx.op.linAlgFillMatrix.{ACC}.i32(i32 323, i1 true, i32 0)  ; LinAlgFillMatrix(value)
{STORE}i32 0, i32 16)
{STORE.replace("i32 0", "i32 512")}i32 0, i32 16)
  call void @dx.op.linAlgMatrixStoreToMemory.{ACC}.f32(i32 332, {TYPE} %1, float addrspace(3)* getelementptr inbounds \
({ARRAY}, {ARRAY} addrspace(3)* @"\\01?Floats@@3PAMA", i32 0, i32 0), i32 32, i32 8, i32 0)
declare void @dx.op.linAlgMatrixLength.{ACC}(i32, {TYPE})
"""


def test_the_formats(project):
    project.write({"k.hlsl": SHADER})
    records = json.loads(project.run("dxil", "--format", "json", "k.hlsl").out)
    assert [(each["file"], each["entry"], each["opcode"]) for each in records] == [
        ("k.hlsl", "main", n) for n in (323, 331, 332)
    ]
    text = project.run("dxil", "k.hlsl").out
    assert f"; k.hlsl:{records[1]['line']}: acc.Store(Out, i * 512" in text
    assert f"(i32 331, {TYPE} %acc, %dx.types.Handle %Out, i32 %offset, i32 32, i32 0, i32 16)" in text
    assert f"!0 = !{{{TYPE} undef, i32 9, i32 16, i32 8, i32 2, i32 1}}" in text
    checks = project.run("dxil", "--format", "filecheck", "k.hlsl").out.splitlines()
    assert checks[2].endswith("%dx.types.Handle {{[^,]+}}, i32 {{[^,]+}}, i32 32, i32 0, i32 16)")


def test_operands_are_named_through_macros(project):
    macro = "\n#define PUT(m, to) m.Store(to, Unknown, 32, MatrixLayout::RowMajor)\n"
    project.write({"k.hlsl": PRELUDE + macro + kernel("PUT(acc, Out);", "acc")})
    assert f"{TYPE} %acc, %dx.types.Handle %Out, i32 %Unknown," in project.run("dxil", "k.hlsl").out


def test_check_lines_leave_out_what_another_implies(project):
    stores = "".join(f"acc.Store(Out, {offset}, 32, MatrixLayout::RowMajor);" for offset in ("Unknown", 0, 0))
    project.write({"k.hlsl": PRELUDE + kernel(stores, "acc")})
    checks = project.run("dxil", "--format", "filecheck", "k.hlsl").out.splitlines()
    assert [line.partition("Handle {{[^,]+}}, ")[2] for line in checks if "Store" in line] == [
        "i32 0, i32 32, i32 0, i32 16)"
    ]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("", "", "they agree"),
        ("i32 32, i32 8,", "i32 32, i32 16,", "its `stride` is 16, not 8"),
        ("i32 323", "i32 324", "its opcode is not 323"),
        ("i1 true, ", "", "it has 1 operand after the opcode, not 2"),
        (f"{ACC}.f32", f"{ACC}.f16", f"the callee is `dx.op.linAlgMatrixStoreToMemory.{ACC}.f16`"),
        ("  %1 = call", "  ; call", "the disassembly has no call of `dx.op.linAlgFillMatrix"),
        ("declare void", "  call void", "nothing in the shader lowers to this `dx.op.linAlgMatrixLength"),
    ],
)
def test_verify(project, old, new, words):
    project.write({"k.hlsl": SHADER, "k.ll": DISASSEMBLY.replace(old, new).encode()})
    outcome = project.run("dxil", "k.hlsl", "--verify", "k.ll")
    assert words in outcome.out
    assert outcome.out.count("error[") == outcome.status == bool(old)


def test_verify_refuses_what_is_no_disassembly(project):
    project.write({"k.hlsl": SHADER})
    outcome = project.run("dxil", "k.hlsl", "--verify", "k.hlsl")
    assert outcome.status == 2
    assert "dxc -Fc" in outcome.err
