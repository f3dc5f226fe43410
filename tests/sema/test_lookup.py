"""What is remembered of names, within a body or between shaders, changes no lookup."""

import pytest

from tests.shaders import analyse

STORE = "Matrix<ComponentType::F32, 4, 4, MatrixUse::A, MatrixScope::Wave>::Splat(0).Store(Out, {}, 16, {});"


def store(offset):
    return STORE.format(offset, "MatrixLayout::RowMajor")


def rules(source):
    return [found.rule for found in analyse(source).diagnostics]


@pytest.mark.parametrize(
    "inner",
    [
        "{ const uint At = 2; }",
        "for (uint At = 2; At < 3; At++) {}",
        "if (uint At = 2) {}",
        "switch (v) { case 0: const uint At = 2; break; }",
        "{ enum { At = 2 }; v = At; }",
        "{ using N::At; v = At; }",
    ],
)
def test_a_name_means_the_outer_thing_again_after_a_block(inner):
    head = "static const uint At = 0; namespace N { static const uint At = 2; }"
    assert rules(f"{head} void main() {{ uint v = At; {inner} {store('At')} }}") == []


@pytest.mark.parametrize("declaration", ["const uint At = 2;", "enum { At = 2 };", "using N::At;"])
def test_a_declaration_hides_a_name_that_has_been_used(declaration):
    head = "static const uint At = 0; namespace N { static const uint At = 2; }"
    assert rules(f"{head} void main() {{ uint v = At; {declaration} {store('At')} }}") == ["offset-alignment"]


def test_a_directive_ends_with_its_block():
    body = f"{{ using namespace N; uint v = At; }} {store('At')}"
    assert rules(f"namespace N {{ static const uint At = 0; }} void main() {{ {body} }}") == ["unknown-name"]


def test_what_a_shader_adds_to_the_api_is_its_own():
    use = f"void main() {{ {store('dx::linalg::Multiply(1)')} }}"
    assert rules(f"namespace dx {{ namespace linalg {{ uint Multiply(uint a) {{ return 0; }} }} }} {use}") == []
    assert rules(use) != []
