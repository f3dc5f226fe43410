"""The header may be included within a namespace. DXC agrees with each case."""

import pytest

from tests.shaders import analyse

HEADER = "\n#include <dx/linalg.h>\n"
STORE = (
    "Matrix<ComponentType::F32, 4, 4, MatrixUse::A, MatrixScope::Wave>::Splat(0)"
    ".Store(Out, 2, 16, MatrixLayout::RowMajor);"
)


def rules(head, directives):
    source = f"{head} RWByteAddressBuffer Out; [numthreads(32, 1, 1)] void main() {{ {directives} {STORE} }}"
    return [found.rule for found in analyse(source, prelude="", files={"wrapper.h": HEADER}).diagnostics]


@pytest.mark.parametrize(
    ("head", "directives"),
    [
        (f"namespace e {{ {HEADER} }}", "using namespace e::dx::linalg;"),
        ('namespace e {\n#include "wrapper.h"\n}', "using namespace e::dx::linalg;"),
        (f"namespace a {{ namespace e {{ {HEADER} }} using namespace e::dx::linalg; }}", "using namespace a;"),
        (f"namespace e {{ {HEADER} using namespace dx::linalg; }}", "using namespace e;"),
        (f"namespace e {{ {HEADER} }}", "using namespace e::dx::linalg; int a[e::hlsl::is_same<int, int>::value];"),
        (
            f"namespace e {{ {HEADER} namespace dx {{ namespace linalg {{ using Use = MatrixUseEnum; }} }} }}",
            "using namespace e::dx::linalg; Use use;",
        ),
    ],
)
def test_its_names_are_members_of_that_namespace(head, directives):
    assert rules(head, directives) == ["offset-alignment"]


def test_they_are_members_of_no_other():
    assert rules(f"{HEADER} namespace e {{}}", "using namespace e::dx::linalg;")[0] == "unknown-name"
