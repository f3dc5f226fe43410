"""Calls that DXC accepts are accepted, and each one that it refuses gets the rule and the words for its cause."""

import pytest

from hlsl_linalg.spec.revisions import REVISION_NAMES
from tests.shaders import expect
from tests.spec.calls import SETUP, kernel


def check(body, **options):
    return expect(kernel(body, *SETUP), **options)


@pytest.mark.parametrize("api", REVISION_NAMES)
def test_implicit_conversions_and_explicit_arguments(api):
    check(
        """
        acc.Store(Out, uint2(128, 1), 32.0, MatrixLayout::RowMajor);
        acc.Store(ResourceDescriptorHeap[0], MatrixUse::A, 32, MatrixLayout::RowMajor);
        acc = acc.Splat<float>(true);
        acc.Set(true, 1.0h);
        acc.Store<float, 1024>(Floats, 0, 8, (MatrixLayoutEnum)Unknown);
        acc = Multiply<ComponentType::F32, ComponentType::F16, ComponentType::F16, 16>(a, b);
        (void)acc;
        vector<half, 8> y = Multiply<half, half, 8, 16>(w, (vector<float, 32>)1);
        M(F16, 32, 16, B, Wave) turned = a.Cast<ComponentType::F16, MatrixUse::B, 1>();
        """,
        api=api,
    )


@pytest.mark.parametrize("api", REVISION_NAMES)
def test_the_nearest_miss_is_explained(api):
    check(
        """
        Multiply(b, a);  // expect: matrix-use "wrong way round"
        acc.MultiplyAccumulate(a, a.Cast<ComponentType::F16, MatrixUse::B>());  // expect: shape-mismatch "16 rows"
        a.Accumulate(a);  // expect: matrix-use "needs an Accumulator matrix"
        acc.Accumulate(acc);  // expect: matrix-use "an A or B matrix"
        Multiply(a, M(F16, 32, 8, B, ThreadGroup)::Splat(1));  // expect: matrix-scope "other factor has Wave scope"
        Multiply<half>(a, (vector<half, 32>)1);  // expect: matrix-scope "only Thread matrices"
        Multiply(a, b.Cast<ComponentType::I8>());  // expect: component-mismatch "name the result's component"
        Multiply<ComponentType::F16>(a, b);  // expect: ambiguous-call "drop the template argument"
        Multiply<float>(a, b);  // expect: template-arguments "ComponentType::F32"
        Multiply(w, x);  // expect: template-arguments "the result's element type"
        MultiplyAdd<half>(w, x, x);  // expect: shape-mismatch "the bias has 16 elements, but the matrix has 8 rows"
        MultiplyAdd<half>(w, (vector<bool, 16>)1, (vector<half, 8>)0);  // expect: not-arithmetic "`bool`"
        OuterProduct<ComponentType::F32>(x, (float4)1);  // expect: component-mismatch "elements of `half`"
        OuterProduct<ComponentType::F32>(1.0.xxxx, (float4)1);  // expect: argument-type "unsuffixed literals"
        Acc::Splat(sizeof(float));  // expect: not-arithmetic "sizeof"
        Acc::Load(ResourceDescriptorHeap[0], 0, 32, MatrixLayout::RowMajor);  // expect: ambiguous-call "variable"
        Acc::Length();  // expect: missing-object
        acc.Store(In, 0, 32, MatrixLayout::RowMajor);  // expect: resource-kind "read-only"
        acc.Store(Out, 0, 32, 0);  // expect: argument-type "MatrixLayout"
        acc.Store(Out, 0, 32);  // expect: argument-count "Store(Res, StartOffset, Stride, Layout"
        acc.Stor(Out, 0, 32, MatrixLayout::RowMajor);  // expect: unknown-name "`Store`"
        a.Multiply(b);  // expect: unknown-name "dx::linalg::Multiply"
        w.Length();  // expect: matrix-scope "a Thread matrix has no `Length`"
        Weights::Load<MatrixLayout::RowMajor>(Out, 0, 32);  // expect: resource-kind "only from a `ByteAddressBuffer`"
        Weights::Load(In, 0, 32, MatrixLayout::RowMajor);  // expect: argument-count "as a template argument"
        A::Load<MatrixLayout::MulOptimal>(In, 0, 0);  // expect: matrix-scope "declare it with `MatrixScope::Thread`"
        A::Load<MatrixLayout::RowMajor>(In, 0, 64);  // expect: matrix-scope "the layout as the fourth argument"
        a.Cast<ComponentType::I8>().Get(0);  // expect: packed-component "I8"
        Convert<ComponentType::F32, ComponentType::I8>((vector<uint, 512>)1);  // expect: dimension-range "2048"
        Multiply<half>(x * 2, w);  // expect: argument-type "matrix first"
        float local[1024]; acc.Store(local, 0, 8, MatrixLayout::RowMajor);  // expect: not-groupshared
        """,
        api=api,
    )


@pytest.mark.parametrize(
    ("call", "legal"),
    [
        ("acc.Store(Floats", REVISION_NAMES),
        ("acc.Store(Ints", ("2026-09", "preview-2605")),
        ("acc.Store(Packed", ("2026-09", "2026-08")),
        ("a.Store(Floats", ("preview-2605",)),
        ("acc.InterlockedAccumulate(Ints", ("2026-08", "preview-2605")),
        ("acc.InterlockedAccumulate(Packed", ("2026-09", "2026-08")),
    ],
)
@pytest.mark.parametrize("api", REVISION_NAMES)
def test_the_array_rule_of_each_revision(api, call, legal):
    verdict = "" if api in legal else f'// expect: groupshared-type "the call is right in {" and ".join(legal)}"'
    check(f"{call}, 0, 32, MatrixLayout::RowMajor); {verdict}", api=api)


def test_a_wrong_array_is_told_the_types_that_fit():
    wanted = "`half` or `uint8_t4_packed`"
    check(f'a.Store(Floats, 0, 32, MatrixLayout::RowMajor); // expect: groupshared-type "{wanted}"', api="2026-08")


def test_without_16bit_types_half_has_no_component():
    source = """
        A::Splat(1).Length();  // expect: packed-component "-enable-16bit-types"
        MakeInterpretedVector<ComponentType::F16>((half4)1);  // expect: vector-interpretation "-enable-16bit-types"
        Acc filled = Acc::Splat((half)1);
        """
    expect(kernel(source), profile="cs_6_10")


def test_values_are_judged_by_revision():
    source = """
        acc.Store(Out, 0, 32, MatrixLayout::MulOptimal);  // expect: illegal-layout
        acc.Store(Out, 0, 32, (MatrixLayoutEnum)Unknown);  // expect: runtime-layout
        acc.Store<2>(Out, 0, 32, MatrixLayout::RowMajor);  // expect: align-value
        w = Weights::Load<MatrixLayout::MulOptimal>(In, 0, Unknown);  // expect: optimal-stride "run-time"
        acc = Acc::Load(In, 0, 128, (MatrixLayoutEnum)Unknown);
        """
    check(source, api="2026-09")
    check(source.rstrip() + " // expect: runtime-layout", api="2026-08")


@pytest.mark.parametrize(("api", "lowers"), [("2026-09", False), ("2026-08", True), ("preview-2605", True)])
def test_a_wrong_interpretation_lowers_where_the_header_lets_it(api, lowers):
    source = "Convert<ComponentType::I8, ComponentType::F32>(x);  // expect: vector-interpretation"
    assert bool(expect(kernel(source, "x"), api=api).entries[0].calls) == lowers


@pytest.mark.parametrize(
    ("preview", "later"),
    [
        ("acc.Store(Out, 0, 32, MatrixLayout::RowMajor, 256)", "acc.Store<256>(Out, 0, 32, MatrixLayout::RowMajor)"),
        (
            "w = Weights::Load<MatrixLayout::RowMajor>(In, 0, 32, 256)",
            "w = Weights::Load<MatrixLayout::RowMajor, 256>(In, 0, 32)",
        ),
        ("InterlockedAccumulate(x, Out, 128)", "InterlockedAccumulate(Out, 128, x)"),
        ("InterlockedAccumulate(x, Out, 128, 128)", "InterlockedAccumulate<128>(Out, 128, x)"),
    ],
)
def test_calls_are_rewritten_between_revisions(preview, later):
    for api, written, wanted in (
        ("2026-09", preview, later),
        ("2026-08", preview, later),
        ("preview-2605", later, preview),
    ):
        (edit,) = check(f"{written};  // expect: other-revision", api=api).diagnostics[0].fix.edits
        assert written.replace(edit.span.text, edit.text) == wanted
        check(f"{wanted};", api=api)


def test_an_overload_of_later_revisions_is_named_as_such():
    source = 'Multiply<half>(w, MakeInterpretedVector<ComponentType::F16>(x)); // expect: other-revision "2026-08"'
    check(source, api="preview-2605")
