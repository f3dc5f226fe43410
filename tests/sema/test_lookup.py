"""What is remembered of names, within a body or between shaders, changes no lookup."""

from random import Random

import pytest

from hlsl_linalg.sema.lookup.scopes import ANYWHERE, Scope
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


def random_declarations(random, depth=0):
    """Few names, declared and used all over, in any order."""
    lines = []
    for _ in range(random.randint(2, 5)):
        name, other, space = random.choice("abcdef"), random.choice("abcdef"), random.choice("NM")
        forms = [
            f"static const uint {name} = {random.choice([other, '2', '4'])};",
            f"using namespace {space};",
            f"void F{random.getrandbits(32)}() {{ {random.choice(['', f'const uint {name} = 6;'])} {store(other)} }}",
        ]
        is_nested = depth < 2 and random.random() < 0.3
        lines.append(f"namespace {space} {{ {random_declarations(random, depth + 1)} }}" if is_nested else "")
        lines.append(random.choice(forms))
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(40))
def test_a_name_with_one_home_means_what_a_search_finds(seed, monkeypatch):
    source = random_declarations(Random(seed)) + f"void main() {{ {store('a')} {store('b')} }}"

    def findings():
        return [(each.message, each.span.start, len(each.notes)) for each in analyse(source).diagnostics]

    expected = findings()
    monkeypatch.setattr(Scope, "global_from", property(lambda _: ANYWHERE, lambda *_: None), raising=False)
    assert findings() == expected


def test_a_built_in_namespace_contests_a_name_once_it_is_opened():
    use = "static const uint At = (uint)ComponentType::Invalid;"
    assert rules(f"namespace dxil {{ {use} }} void main() {{ {store('dxil::At')} }}") == []
    assert rules(f"{use} void main() {{ {store('At')} }}") == ["unknown-name"]


def test_a_local_alias_hides_a_type_that_has_been_used():
    body = f"T v = 1; {{ typedef uint T; {store('(T)0.5 * 4')} }} {store('(T)0.5 * 4')}"
    assert rules(f"typedef float T; void main() {{ {body} }}") == ["offset-alignment"]


def test_a_directive_brings_in_a_built_in_namespace():
    use = store("is_same<int, int>::value ? 2 : 0")
    assert rules(f"void main() {{ using namespace hlsl; {use} }}") == ["offset-alignment"]
    assert "unknown-name" in rules(f"void main() {{ {use} }}")


def test_converting_one_use_of_a_constant_leaves_the_next_alone():
    assert rules(f"static const uint At = 2; void main() {{ bool b = At; {store('At * 64')} }}") == []
