import json
from pathlib import Path

import pytest

from hlsl_linalg.spec.revisions import REVISION_NAMES
from tests.project.kernels import HEAD, NEW_STORE, OLD_STORE, kernel, store

SHADER = kernel()


def header(api):
    return (Path(__file__).parents[3] / "header" / api / "dx" / "linalg.h").read_bytes()


@pytest.mark.parametrize("api", REVISION_NAMES)
def test_a_header_on_the_include_path_selects_its_revision(project, api):
    project.write({"a.hlsl": SHADER})
    assert "API 2026-09 (a guess): no problems" in project.run("check", "-Isdk").out
    project.write({"sdk/dx/linalg.h": header(api)})
    assert f"API {api}: no problems" in project.run("check", "-Isdk").out
    assert "API 2026-08: no problems" in project.run("check", "-Isdk", "--api", "2026-08").out


@pytest.mark.parametrize(
    ("spelling", "path"),
    [
        ("<hlsl/dx/linalg.h>", "sdk/hlsl/dx/linalg.h"),
        ("<HLSL\\DX\\LinAlg.h>", "sdk/hlsl/dx/linalg.h"),
        ('"linalg.h"', "sdk/linalg.h"),
        ('"../vendor/linalg.h"', "vendor/linalg.h"),
        ("HEADER", "sdk/inc/dx/linalg.h"),
    ],
)
def test_the_header_that_counts_is_the_one_included(project, spelling, path):
    head = "#define HEADER <inc/dx/linalg.h>\n" + HEAD.replace("<dx/linalg.h>", spelling)
    project.write({"src/a.hlsl": kernel(OLD_STORE, head='#include "b.h"\n'), "src/b.h": head})
    project.write({path: header("preview-2605"), "sdk/dx/linalg.h": header("2026-08")})
    assert "API preview-2605: no problems" in project.run("check", "-Isdk").out


def test_the_previews_first_release_is_known(project):
    text = header("preview-2605").decode()
    text = text.replace("struct TypeTraits", "TypeTraits").replace("Align = 64", "Align")
    text = text.replace("InterlockedAccumulate(vector", "absent(vector").replace("Convert(vector", "absent(vector", 1)
    project.write({"a.hlsl": SHADER, "sdk/dx/linalg.h": text})
    assert "API preview-2605: no problems" in project.run("check", "-Isdk").out


OLD_ACCUMULATE = "InterlockedAccumulate((float4)1, Out, 2048);"
NEW_ACCUMULATE = "InterlockedAccumulate(Out, 2048, (float4)1);"
HALVES = HEAD + "groupshared half Halves[512];\n"


@pytest.mark.parametrize(
    ("text", "api", "rules"),
    [
        (kernel(store()), "2026-09", []),
        (kernel(OLD_STORE), "preview-2605", []),
        (kernel(OLD_ACCUMULATE), "preview-2605", []),
        (kernel(OLD_STORE + "uint code = ComponentType::BFloat16;"), "2026-09", ["other-revision"]),
        (kernel(OLD_STORE.replace("64", "32")), "preview-2605", ["stride-too-small"]),
        (
            kernel(OLD_STORE.replace("Out", "In"), head=HEAD + "ByteAddressBuffer In;\n"),
            "preview-2605",
            ["resource-kind"],
        ),
        (kernel(OLD_STORE, "tile.Stor(Out);"), "preview-2605", ["unknown-name"]),
        (kernel(OLD_STORE, NEW_STORE), "2026-09", ["other-revision"]),
        (kernel(OLD_STORE, NEW_ACCUMULATE), "2026-09", ["other-revision"]),
        (kernel(OLD_STORE, "uint code = ComponentType::BFloat16;"), "2026-09", ["other-revision"]),
        (kernel(OLD_STORE.replace("128", "128, 1")), "2026-09", ["argument-count"]),
        (kernel("tile.Store(Halves, 0, 16, MatrixLayout::RowMajor);", head=HALVES), "2026-09", ["groupshared-type"]),
        (kernel("#if 0", OLD_STORE, "#endif", store()), "2026-09", []),
    ],
)
def test_spellings_suggest_a_revision(project, text, api, rules):
    project.write({"a.hlsl": text})
    assert project.rules() == rules
    assert f"against API {api} (a guess):" in project.run("check").out


def test_all_variants_have_one_revision(project):
    project.write({"a.hlsl": kernel(store(), "#if OLD", OLD_STORE, "#endif")})
    records = json.loads(project.run("dxil", "--variant", "OLD=0,1", "--format", "json").out)
    assert len(records) == 5 and all(each["opcode"] < 0 for each in records)
    assert "preview-2605 (a guess): no problems" in project.run("check", "--variant", "OLD=0,1").out


def test_the_summary_names_the_revisions_of_the_shaders_with_linalg(project):
    project.write({"old.hlsl": kernel(OLD_STORE), "plain.hlsl": "void main() {}"})
    assert "2 files (1 shader and 1 entry point with linalg) against API preview-2605 (a" in project.run("check").out
    assert project.run("check", "plain.hlsl").out == "Checked 1 file (no shader with linalg): no problems.\n"


@pytest.mark.parametrize("text", [kernel(OLD_STORE, NEW_STORE), kernel(store(offset=4))])
def test_no_fix_brings_in_a_revisions_spelling_on_a_guess(project, text):
    project.write({"a.hlsl": text})
    project.run("check", "--fix")
    assert project.read("a.hlsl").decode() == text
    project.run("check", "--fix", "--api", "2026-09")
    assert project.read("a.hlsl").decode() != text


def test_an_unknown_header_gives_the_nearest_and_says_so(project):
    project.write({"a.hlsl": SHADER, "sdk/dx/linalg.h": header("2026-08").replace(b"OuterProduct", b"Outer")})
    [note] = project.records("-Isdk")
    assert (note["rule"], note["severity"]) == ("unknown-revision", "note")
    assert "the nearest, 2026-08" in note["message"]


@pytest.mark.parametrize(
    ("comment", "flags", "is_rewritten"),
    [("", [], False), ("", ["--ignore=changed-meaning"], True), ("// hlsl-linalg: ignore[changed-meaning]", [], True)],
)
def test_no_shader_is_rewritten_before_its_changes_of_meaning_are_settled(project, comment, flags, is_rewritten):
    converting = f"tile.Store(Ints, 0, 16, MatrixLayout::RowMajor); {comment}"
    project.write({"a.hlsl": kernel(OLD_STORE, converting, head=HEAD + "groupshared int Ints[256];\n")})
    outcome = project.run("check", "--api=2026-09", "--fix", *flags)
    assert (NEW_STORE.encode() in project.read("a.hlsl")) == is_rewritten
    assert ("preview-2605 converts between F32 and `int`" in outcome.out) != is_rewritten


@pytest.mark.parametrize("command", ["dxil", "requirements"])
def test_listings_own_up_to_a_guess(project, command):
    project.write({"a.hlsl": kernel(OLD_STORE)})
    assert "API preview-2605 (a guess)" in project.run(command).err
    assert project.run(command, "--api=preview-2605").err == ""


@pytest.mark.parametrize(
    ("call", "api"),
    [
        ("InterlockedAccumulate(v, buffer, 0)", "preview-2605"),
        ("if (N > 1) { dx::linalg::InterlockedAccumulate(v * 2, buffer, 0, 64); }", "preview-2605"),
        ("InterlockedAccumulate(buffer, 0, v)", "2026-09"),
        ("buffer.InterlockedAccumulate(v, 0, 64, 0)", "2026-09"),
        ("Mine::InterlockedAccumulate(v, buffer, 0)", "2026-09"),
    ],
)
def test_a_template_that_nothing_uses_tells_the_revision(project, call, api):
    template = f"template <typename B, int N> static void Add(vector<float, N> v, B buffer) {{ {call}; }}"
    own = "struct Mine { static void InterlockedAccumulate(float4 v, uint a, uint b) {} };" * ("Mine" in call)
    project.write({"a.hlsl": kernel(store(), head=f"{HEAD}{own} namespace nn {{ struct Layer {{ {template} }}; }}\n")})
    assert f"API {api} (a guess): no problems" in project.run("check").out


@pytest.mark.parametrize(
    "statement",
    [
        "tile.Cast<ComponentType::U8>().Store(Words, 0, 4, MatrixLayout::RowMajor);",
        "Matrix<ComponentType::F16, 8, 8, MatrixUse::A, MatrixScope::Thread> m;"
        "m = m.Load<MatrixLayout::MulOptimal>(In, 0, In.Load(0));",
    ],
)
def test_a_stride_that_only_the_preview_takes_says_so(project, statement):
    project.write({"a.hlsl": kernel(statement, head=HEAD + "groupshared uint Words[64]; ByteAddressBuffer In;\n")})
    assert "preview-2605" in project.records()[0]["help"]
    assert project.rules("--api=preview-2605") == []


def test_a_stub_of_the_header_leaves_the_revision_to_the_spellings(project):
    project.write({"a.hlsl": kernel(OLD_STORE), "sdk/dx/linalg.h": "// For editors that lack the SDK.\n"})
    assert "API preview-2605 (a guess): no problems" in project.run("check", "-Isdk").out
