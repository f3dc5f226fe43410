"""Verdicts for Tier 1 and for devices."""

import pytest

from tests.requirements.reports import functions, main, multiply, profile, vector_multiply

F32 = "MULTIPLY(WAVE, F16, F16, F32, 16, 16, 16)"
IN_GROUP = "MULTIPLY(GROUP, F16, F16, F32, 32, 32, 32)"
BYTES = "MakeInterpretedVector<ComponentType::{}>((uint4)1)"


def said(verdict):
    return "\n".join(f"{each['rule']}: {each['message']}; {each['alternative']}" for each in verdict["problems"])


@pytest.mark.parametrize(
    "body",
    [
        "MULTIPLY(WAVE, F16, F16, F16, 16, 48, 32)",
        "MULTIPLY(WAVE, I8, I8, I32, 32, 64, 32) MULTIPLY(WAVE, U8, U8, I32, 32, 32, 96)",
        "WAVE(I32, 32, 32, A)::Splat(0); GROUP(F16, 16, 16, B)::Splat(0);",
        f"Multiply<int>(LINEAR(I8), {BYTES.format('I8')}); Multiply<int>(OPTIMAL(U8), {BYTES.format('U8')});",
        "MultiplyAdd<int>(OPTIMAL(I8), (vector<float, 16>)1, (vector<float, 16>)2);",
        "APPLY(LINEAR(F16)); APPLY(OPTIMAL(F8_E4M3FN)); MultiplyAdd<half>(OPTIMAL(F8_E5M2), x, x);",
    ],
)
def test_within_tier1(body):
    function = main(body)
    assert (function["tier1"], function["tier1_verdict"]["verdict"], function["queries"]) == (True, "yes", [])


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (F32, "F16 x F16 -> F32; the nearest is F16 x F16 -> F16"),
        ("MULTIPLY(WAVE, F16, F16, F16, 16, 24, 16)", "pad to M=16 N=32 K=16"),
        ("MULTIPLY(WAVE, I8, I8, I32, 32, 16, 16)", "pad to M=32 N=32 K=32"),
        ("MULTIPLY(WAVE, I8, U8, I32, 32, 32, 32)", "the nearest is I8 x I8 -> I32"),
        ("WAVE(U32, 16, 16, A)::Splat(0);", "the nearest is I32; pad to 32x32"),
        ("WAVE(F64, 16, 16, A)::Splat(0);", "Direct3D has no name for F64"),
        ("APPLY(LINEAR(F8_E5M2));", "emulated-layout"),
        (f"Multiply<half>(OPTIMAL(F8_E5M2), {BYTES.format('F8_E5M2')});", "nearest is F8_E5M2 matrix x F16 vector"),
        ("APPLY(TRANSPOSED(F16));", "unsupported-transpose"),
        ("APPLY(Weights::Load<MatrixLayout::OuterProductOptimalTranspose>(In, 0, 0));", "unsupported-transpose"),
        ("Weights w; if (n) w = OPTIMAL(F16); APPLY(w);", "cannot trace this matrix"),
        ("OuterProduct<ComponentType::F16>(x, x);", "the outer product F16 x F16 -> F16"),
        ("InterlockedAccumulate(Out, 0, x);", "accumulating F16 into a buffer; store each partial result"),
    ],
)
def test_beyond_tier1(body, words):
    function = main(body)
    assert function["tier1"] is False and words in said(function["tier1_verdict"])


@pytest.mark.parametrize(
    ("body", "attributes", "rules"),
    [
        ("TileA::Splat(0);", "[WaveSize(32)]", ["unsupported-wave-size"]),
        ("APPLY(OPTIMAL(F16));", "[WaveSize(32)]", []),
        ("MULTIPLY(GROUP, F16, F16, F16, 16, 16, 16)", "", ["unsupported-group-size"]),
        ("Convert<ComponentType::F8_E5M2, ComponentType::F16>(x);", "", ["unsupported-type"]),
        ("Convert<ComponentType::I8, ComponentType::F16>(x);", "", []),
    ],
)
def test_conditions_of_tier1(body, attributes, rules):
    function = main(body, attributes=attributes)
    verdict = function["tier1_verdict"]
    assert function["tier1"] is True and [each["rule"] for each in verdict["problems"]] == rules
    assert verdict["verdict"] == ("conditional" if rules else "yes")


def waves(*entries, sizes=(32, 64)):
    return profile(sizes, WaveMatrixMultiply=list(entries))


def groups(*entries):
    return profile(ThreadGroupMatrixMultiply=list(entries))


def vectors(*entries):
    return profile(ThreadVectorMatrixMultiply=list(entries))


def stores(buffer, shared):
    entry = {"ComponentType": "FLOAT16", "RWByteAddressBufferSupported": buffer, "GroupSharedSupported": shared}
    return profile(AccumulateStore=[entry])


@pytest.mark.parametrize(
    ("body", "device", "status", "words"),
    [
        (F32, waves(multiply()), "yes", ""),
        (F32, waves(multiply(flags=4)), "no", "unsupported-type"),
        (F32, waves(multiply()) | {"LinearAlgebraTier": 0}, "no", "has no linear algebra"),
        ("AccumulatorLayout();", profile(LinearAlgebraTier=0), "no", "has no linear algebra"),
        ("", profile(LinearAlgebraTier=0), "yes", ""),
        # A profile's shape is M, K, N.
        ("MULTIPLY(WAVE, F16, F16, F32, 16, 8, 32)", waves(multiply(mkn=(16, 32, 8))), "yes", ""),
        ("MULTIPLY(WAVE, F16, F16, F32, 16, 32, 8)", waves(multiply(mkn=(16, 32, 8))), "no", "pad to M=16 N=32 K=32"),
        (F32, waves(multiply(mkn=(32, 16, 16)), multiply(mkn=(16, 64, 16))), "no", "pad to M=32 N=16 K=16"),
        ("WAVE(F32, 16, 8, B)::Splat(0);", waves(multiply(mkn=(64, 16, 8))), "yes", ""),
        (F32, waves(multiply(waves=(32, 32))), "conditional", "may choose 64, where the Wave multiply"),
        (F32, waves(multiply(waves=(32, 32)), multiply(waves=(64, 64))), "yes", ""),
        (F32, waves(multiply(waves=(4, 16))), "no", "unsupported-type"),
        (F32, waves(multiply(waves=(16, 32)), sizes=(8, 64)), "conditional", "`[WaveSize(16, 32)]`"),
        (
            F32 + "MULTIPLY(WAVE, I8, I8, I32, 16, 16, 16)",
            waves(multiply(waves=(32, 32)), multiply("SINT8", "SINT8", "SINT32", waves=(64, 64))),
            "no",
            "only at a wave size of 64, but the other operations only at 32",
        ),
        (IN_GROUP, waves(multiply()), "no", "use Wave scope"),
        (IN_GROUP, groups(multiply(group=(32, 64))), "yes", ""),
        (IN_GROUP, groups(multiply(group=(48, 256))), "no", "a multiple of 48 threads up to 240; the nearest is 48"),
        (IN_GROUP, groups(multiply(group=(32, 32))), "no", "unsupported-group-size"),
        (IN_GROUP, groups(multiply(group=(128, 128)), multiply(mkn=(64, 64, 64), group=(64, 64))), "no", "group-size"),
        ("APPLY(TRANSPOSED(F16)); APPLY(LINEAR(F16));", vectors(vector_multiply(flags=9)), "yes", ""),
        ("APPLY(TRANSPOSED(F16));", vectors(vector_multiply()), "no", "unsupported-transpose"),
        ("APPLY(TRANSPOSED(F8_E5M2));", vectors(vector_multiply("FLOAT8_E5M2", flags=11)), "yes", ""),
        ("APPLY(LINEAR(F8_E5M2));", vectors(vector_multiply("FLOAT8_E5M2", flags=11)), "no", "emulated-layout"),
        ("APPLY(LINEAR(F8_E5M2));", vectors(vector_multiply("FLOAT8_E5M2")), "yes", ""),
        ("MultiplyAdd<half>(OPTIMAL(F16), x, x);", vectors(vector_multiply()), "no", "add the bias to its result"),
        ("APPLY(OPTIMAL(F16));", vectors(vector_multiply(bias="FLOAT16")), "no", "a bias of zeros"),
        ("MultiplyAdd<half>(OPTIMAL(F16), x, (vector<float, 16>)1);", vectors(vector_multiply(bias=7)), "yes", ""),
        ("InterlockedAccumulate(Out, 0, x);", stores(True, False), "yes", ""),
        ("InterlockedAccumulate(Out, 0, x);", stores(False, True), "no", "accumulate into groupshared memory"),
        (
            "OuterProduct<ComponentType::F32>(x, x).InterlockedAccumulate(Out, 0);",
            profile(ThreadOuterProduct=[{"InputComponentType": "FLOAT16", "ResultComponentType": "FLOAT32"}]),
            "yes",
            "",
        ),
    ],
)
def test_devices(body, device, status, words):
    [verdict] = main(body, device=device)["devices"]
    assert verdict["verdict"] == status and words in said(verdict), said(verdict)


@pytest.mark.parametrize(
    ("attribute", "status", "sizes", "words"),
    [
        ("[WaveSize(32)]", "yes", [32], ""),
        ("[WaveSize(8, 64)]", "conditional", [32], "write `[WaveSize(32)]`"),
        ("[WaveSize(64)]", "no", [], "at a wave size of 64; allow a wave size of 32"),
        ("[WaveSize(16)]", "no", [], "has waves of 32 or 64 lanes, which `[WaveSize]` rules out"),
    ],
)
def test_the_wave_size_attribute(attribute, status, sizes, words):
    [verdict] = main(F32, attributes=attribute, device=waves(multiply(waves=(32, 32))))["devices"]
    assert (verdict["verdict"], verdict["wave_sizes"]) == (status, sizes) and words in said(verdict)


def test_a_library_function_depends_on_the_group_of_its_caller():
    found = functions(
        f"[noinline] void Step() {IN_GROUP} ENTRY void Main() {{ Step(); }}",
        groups(multiply(group=(64, 256))),
        profile="lib_6_10",
        enable_16bit_types=True,
    )
    assert found["Main"]["devices"][0]["verdict"] == "yes"
    [verdict] = found["Step"]["devices"]
    assert verdict["verdict"] == "conditional" and "a multiple of 64 threads up to 256" in said(verdict)


def test_advice_fails_nothing():
    [verdict] = main(IN_GROUP, device=groups(multiply(flags=5, group=(32, 256, 128))))["devices"]
    assert verdict["verdict"] == "yes"
    assert [each.partition("F32 ")[2] for each in verdict["remarks"]] == [
        "keeps its sums in another precision",
        "prefers groups of 128 threads",
    ]


def test_queries_cover_what_tier1_leaves_open():
    body = "MULTIPLY(GROUP, F16, F16, F32, 16, 32, 64) WAVE(U32, 8, 4, B)::Splat(0); APPLY(OPTIMAL(F16));"
    found = main(body + "MultiplyAdd<half>(LINEAR(F8_E5M2), x, x);")["queries"]
    assert [(each["operation"], list(each["inputs"].values()), each["expect"]) for each in found] == [
        ("MATRIX_CONSTRUCTION", ["UINT32", 0, {"M": None, "K": 8, "N": 4}], ["Supported"]),
        (
            "THREAD_VECTOR_MATRIX_MULTIPLY",
            ["FLOAT8_E5M2", "FLOAT16", "FLOAT16", "FLOAT16"],
            ["SUPPORTED", "not EMULATED_INPUTS"],
        ),
        (
            "THREADGROUP_MATRIX_MULTIPLY",
            ["FLOAT16", "FLOAT16", "FLOAT32", 0, {"M": 16, "K": 64, "N": 32}],
            ["SUPPORTED", "64 a multiple of MinThreadGroupSize", "MaxThreadGroupSize >= 64"],
        ),
    ]
