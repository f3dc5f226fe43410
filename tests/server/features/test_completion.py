"""Completion and signature help, in half-typed text."""

import pytest

from tests.server.editor import HEAD, kernel

ELEMENTS = {"Length", "GetCoordinate", "Get", "Set"}
OF_A_FACTOR = {"Cast", "Store", *ELEMENTS}
OF_AN_ACCUMULATOR = {"InterlockedAccumulate", "Accumulate", "MultiplyAccumulate", *OF_A_FACTOR}
LINEAR = {"RowMajor", "ColMajor"}
LAYOUTS = {*LINEAR, "MulOptimal", "MulOptimalTranspose", "OuterProductOptimal", "OuterProductOptimalTranspose"}


def qualified(holder, names):
    return {f"{holder}::{name}" for name in names}


@pytest.mark.parametrize(
    ("statement", "offered"),
    [
        ("a.$", OF_A_FACTOR),
        ("sum.$", OF_AN_ACCUMULATOR),
        ("sum.Mul$tiply(a, b);", OF_AN_ACCUMULATOR),
        ("Matrix<ComponentType::I8, 4, 4, MatrixUse::B, MatrixScope::Wave> c; c.$", {"Cast", "Store"}),
        ("Weights w; w.$", set()),
        ("OuterProduct<ComponentType::F16>(half4(1, 2, 3, 4), half4(1, 2, 3, 4)).$", {"InterlockedAccumulate"}),
        ("Weights w = Weights::$", {"Load", "ElementType"}),
        ("Sum::$", {"Splat", "Load", "ElementType", "ElementsPerScalar", "IsNativeScalar"}),
        ("Sum many[2]; many[group.x % 2].$", OF_AN_ACCUMULATOR),
        ("sum.Cast<ComponentType::F16, MatrixUse::A>().$", OF_A_FACTOR),
        ("for (uint i = 0; i < a.$", OF_A_FACTOR),
        ("if (group.x) (a).$", OF_A_FACTOR),
        ("if (group.x) {} else a /* the factor */\n    .$", OF_A_FACTOR),
        ("switch (group.x) { case 0: a.$ }", OF_A_FACTOR),
        ("uint2 n = { 1, a.$", OF_A_FACTOR),
        ("{ Sum a; } a.$", OF_A_FACTOR),
        ("VectorRef<ComponentType::F16, 8> bias; bias.$", {"Buf", "Offset"}),
        ("sum.Store(Out, min(1, 2), group.x<2 ? 32 : 64, $", qualified("MatrixLayout", LINEAR)),
        ("sum.Store<32>(Out, 0, 32, MatrixLayout::$);", LINEAR),
        ("sum.Store(Out, 0, 32,\n      Row$", qualified("MatrixLayout", LINEAR)),
        ("Weights::Load<$", qualified("MatrixLayout", LAYOUTS)),
        ("uint x = MatrixLayout::$", LAYOUTS),
        ("Matrix<ComponentType::F16, 4, 4, $", qualified("MatrixUse", {"A", "B", "Accumulator"})),
        ("sum.Cast<ComponentType::F16, $", qualified("MatrixUse", {"A", "B", "Accumulator"})),
        ("sum.Cast<ComponentType::F16, MatrixScope::$", set()),
        ("sum.Store(Out, $", set()),
        ("group.$", set()),
        ("In.$", set()),
        ("bool x = group.x <$", set()),
        ("// sum.$", set()),
        ("\n#if 0\nsum.$\n#endif", set()),
    ],
)
def test_offers_what_is_legal(editor, statement, offered):
    assert set(editor.complete(kernel(statement, "sum.Length();"))) == offered


def test_components_follow_the_revision_and_the_flags(editor):
    assert "BFloat16" in editor.complete(HEAD + "using X = Matrix<ComponentType::$")
    editor.write({"hlsl-linalg.toml": 'api = "preview-2605"\nprofile = "cs_6_10"'})
    offered = editor.complete(HEAD + "using X = Matrix<ComponentType::$")
    assert "F32" in offered and "BFloat16" not in offered
    assert set(editor.complete(kernel("a.$"))) == OF_A_FACTOR - ELEMENTS


def test_names_are_qualified_where_they_must_be(editor):
    bare = "#include <dx/linalg.h>\nvoid f() {\n  %s\n}"
    assert {"Matrix", "Multiply", "MatrixUse"} <= set(editor.complete(kernel("M$")))
    assert {"Matrix", "Multiply"} <= set(editor.complete(bare % "dx::linalg::$"))
    assert "dx::linalg::Multiply" in editor.complete(bare % "M$")
    assert "dx::linalg::ComponentType::F16" in editor.complete(bare % "dx::linalg::Matrix<$")


def test_a_template_is_offered_what_every_instance_has(editor):
    template = "template <typename T> void Use(T m) {\n  m.$\n}"
    assert set(editor.complete(kernel("Use(sum);", before=template))) == OF_AN_ACCUMULATOR
    assert set(editor.complete(kernel("Use(sum); Use(a);", before=template))) == OF_A_FACTOR


def active(help):
    """The active parameter of each signature."""
    return [signature.parameters[help.active_parameter] for signature in help.signatures]


def test_signatures_narrow_with_the_arguments(editor):
    assert len(editor.signatures(kernel("A::Load($")).signatures) == 3
    [on_buffer] = active(editor.signatures(kernel("A::Load(In, max(0, 4), $")))
    assert on_buffer.label == "uint Stride"
    assert "in bytes; a multiple of 4 bytes; a row takes 64 bytes" in on_buffer.documentation.value
    [on_array] = active(editor.signatures(kernel("a.Store(Shared, min($")))
    assert on_array.label == "uint StartIdx" and "in matrix components" in on_array.documentation.value


def test_a_signature_shows_the_shape_that_is_needed(editor):
    [second] = active(editor.signatures(kernel("sum.MultiplyAccumulate(a, $")))
    assert second.label == "const Matrix<BCT, 32, 8, B, Wave> MatrixB"


@pytest.mark.parametrize(
    ("statement", "label"), [("Matrix<ComponentType::F16, $", "SIZE_TYPE M"), ("sum.Store<$", "uint Align = 16")]
)
def test_signatures_of_template_arguments(editor, statement, label):
    assert [each.label for each in active(editor.signatures(kernel(statement)))] == [label]


@pytest.mark.parametrize("statement", ["In.Load($", "max(1, $", "a.MultiplyAccumulate($", "sum.Length()$"])
def test_no_signature(editor, statement):
    assert editor.signatures(kernel(statement)) is None
