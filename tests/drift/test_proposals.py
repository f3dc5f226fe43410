"""A proposal's annex, snippets and examples are checked, and its annex can be rewritten."""

import re
from textwrap import indent

import pytest

from hlsl_linalg.emit.header import header_text
from hlsl_linalg.spec.revisions import revision_named

ANNEX = header_text(revision_named("2026-08"), "annex")
EXAMPLE = """\
RWByteAddressBuffer Out;
void Example() {
  using namespace dx::linalg;
  using Tile = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;
  Tile::Splat(0.0f).Store(Out, 0, 64, MatrixLayout::RowMajor);
}
"""
PROPOSAL = f"""\
# Matrices

```c++
{EXAMPLE}```

```c++
template <uint Alignment = 128>
void Matrix::Store(RWByteAddressBuffer Buffer, uint Offset, uint Stride, MatrixLayoutEnum Layout);
```

It behaves like:

```c++
Matrix::Splat(WaveReadLaneFirst(Val));
```

```c++
MatrixUseEnum linalg::AccumulatorLayout()
```

```cpp
HRESULT hr = device->CheckFeatureSupport(&data);
```

## Appendix: header

```cpp
{ANNEX}
{EXAMPLE.replace("Example", "Again")}```

The end.
"""


def findings(project, text):
    project.write({"0035.md": text.encode()})
    outcome = project.run("header", "--check", "0035.md")
    found = re.findall(r"^(?:error|warning)\[([\w-]+)\]: (.*)\n *--> 0035.md:(\d+)", outcome.out, re.M)
    assert outcome.status == bool(found), outcome
    return [(rule, message, text.splitlines()[int(line) - 1]) for rule, message, line in found]


def test_a_sound_proposal_has_only_notes_on_what_dxc_does_otherwise(project):
    assert findings(project, PROPOSAL) == []
    assert project.run("header", "--check", "0035.md").out.count("in DXC's header") == 2


def test_a_snippet_is_held_against_the_annex(project):
    ((_, message, line),) = findings(project, PROPOSAL.replace("void Matrix::Store", "static void Matrix::Store"))
    assert message == "`Store` is `static`, but not in the annex"
    assert "Matrix::Store" in line


def test_the_annex_is_held_against_the_model(project):
    ((_, message, line),) = findings(project, PROPOSAL.replace("uint Align = 64", "uint Align = 16"))
    assert "is `16`, but `64` in API 2026-08" in message
    assert "Align = 16" in line


def test_an_annex_that_cannot_compile(project):
    twice = "template <> struct is_arithmetic<uint32_t> {};\n} // namespace hlsl"
    ((rule, message, _),) = findings(project, PROPOSAL.replace("} // namespace hlsl", twice))
    assert (rule, message) == ("syntax", "`is_arithmetic<uint32_t>` is defined a second time")


def test_examples_are_checked_with_their_values(project):
    found = findings(project, PROPOSAL.replace("Out, 0, 64", "Out, 0, 16"))
    assert [rule for rule, _, line in found if "Out, 0, 16" in line] == ["stride-too-small"] * 2


def test_update_rewrites_the_declarations_and_nothing_else(project):
    def saved(text):
        return b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode()

    project.write({"0035.md": saved(PROPOSAL.replace("uint Align = 64", "uint Align = 16"))})
    assert "is now that of API 2026-08" in project.run("header", "--update", "0035.md").out
    assert project.read("0035.md") == saved(PROPOSAL)
    assert "already" in project.run("header", "--update", "0035.md").out
    project.run("header", "--update", "0035.md", "--api", "2026-09")
    assert project.read("0035.md") == saved(PROPOSAL.replace(ANNEX, header_text(revision_named("2026-09"), "annex")))


def test_update_says_what_it_removed(project):
    additions = "// Ask the vendors about this.\n#define MOST 4\n"
    project.write({"0035.md": f"# Annex\n```cpp\n{additions}{ANNEX.replace(', ', ',  ')}```\n".encode()})
    assert project.run("header", "--update", "0035.md").out.splitlines()[1:] == [
        "Removed 2 lines, which the model's annex lacks:",
        "     3 | // Ask the vendors about this.",
        "     4 | #define MOST 4",
    ]


def test_update_fills_an_empty_annex_and_touches_no_overview(project):
    overview = f"# Overview\n```c++\n{ANNEX}```\n"
    project.write({"new.md": b"# Annex\n```cpp\n```\n", "draft.md": overview.encode()})
    project.run("header", "--update", "new.md", "--api", "2026-08")
    assert project.read("new.md").decode() == f"# Annex\n```cpp\n{ANNEX}```\n"
    assert project.run("header", "--update", "draft.md").status == 2
    assert project.read("draft.md").decode() == overview


@pytest.mark.parametrize(
    ("block", "reason"),
    [
        (EXAMPLE + ANNEX, "line 3 would be lost"),
        (ANNEX + EXAMPLE + "namespace dx {}\n", "would be lost"),
        (ANNEX[: ANNEX.rindex("}")] + "} void Example() {}\n", "would be lost"),
        (ANNEX[: ANNEX.rindex("}")] + EXAMPLE, "do not pair up"),
        (ANNEX.replace("class Matrix {", "class Matrix { {") + EXAMPLE, "do not pair up"),
        (f"#ifndef GUARD\n{ANNEX}#endif\n", "do not pair up"),
    ],
    ids=["before", "between", "same line", "missing brace", "stray brace", "guard"],
)
def test_update_refuses_to_lose_an_example_or_to_leave_half_a_header(project, block, reason):
    text = f"# Annex\n```cpp\n{block}```\n".encode()
    project.write({"0035.md": text})
    outcome = project.run("header", "--update", "0035.md")
    assert (outcome.status, project.read("0035.md")) == (2, text)
    assert reason in outcome.err


def test_update_keeps_a_block_inside_its_list_item(project):
    project.write({"0035.md": b"# Annex\n- The header:\n  ```cpp\n  ```\n"})
    project.run("header", "--update", "0035.md", "--api", "2026-08")
    assert project.read("0035.md").decode() == f"# Annex\n- The header:\n  ```cpp\n{indent(ANNEX, '  ')}  ```\n"
