import pytest

from tests.project.kernels import BY_STRIDE, FIRST_LINE, HEAD, OVERLAPPING, kernel, store

IGNORE = "// hlsl-linalg: ignore[stride-too-small]"
HELPER = f"{HEAD}void Put(Tile tile, uint stride) {{\n{store('stride')} COMMENT\n}}\n"


@pytest.mark.parametrize(
    "text",
    [
        kernel(f"{store(32)} {IGNORE}"),
        kernel(f"{store(32)} /* hlsl-linalg: ignore[ stride-too-small ] on purpose */"),
        kernel(f"{store(32)} // narrow on purpose {IGNORE}"),
        kernel(IGNORE, "// why", "", store(32)),
        kernel(IGNORE, "tile.Store(Out, 0,", "32,", "MatrixLayout::RowMajor);"),
        kernel("tile.Store(Out, 0,", "32,", f"MatrixLayout::RowMajor); {IGNORE}"),
        f"// A licence.\n{IGNORE}\n" + kernel(store(32), store(16)),
        kernel(store(32), store(16)) + "// hlsl-linalg: ignore-file[stride-too-small]",
        kernel(f"Put(tile, 32); {IGNORE}", head=HELPER.replace("COMMENT", "")),
        kernel("#if 0", f"{store(32)} {IGNORE}", "#endif"),
        kernel(f"{store()} // hlsl-linalg: ignore[stride-too-small, unused-suppression]"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_silent(project, text, ending):
    project.write({"a.hlsl": text.replace("\n", ending).encode()})
    assert project.records() == []


@pytest.mark.parametrize(
    "disabled",
    [
        [f"// {store()} {IGNORE}"],
        [f"// {IGNORE}"],
        [f"/* {store()} {IGNORE} */"],
        ["/*", IGNORE, "*/"],
        ["/*", IGNORE.replace("ignore", "ignore-file"), "*/"],
        ["#if 0", IGNORE.replace("ignore", "ignore-file"), "#endif"],
        ["#ifdef OLD", "/* hlsl-linalg: ignore-file[stride-too-small] */", "#endif"],
        ["#if 0", "// hlsl-linalg: ignore[no-such-rule]", "#endif"],
    ],
)
def test_a_suppression_that_was_disabled_does_nothing(project, disabled):
    project.write({"a.hlsl": kernel(*disabled, store(32))})
    assert project.rules() == ["stride-too-small"]


def test_a_suppression_does_not_pass_from_a_disabled_call_to_the_next(project):
    project.write({"a.hlsl": kernel(IGNORE, f"// {store(16)}", store(32))})
    assert project.rules() == ["unused-suppression", "stride-too-small"]


def test_a_suppression_counts_in_the_variants_that_compile_it(project):
    project.write({"a.hlsl": kernel("#if QUIET", IGNORE.replace("ignore", "ignore-file"), "#endif", store(32))})
    assert [each["variants"] for each in project.records("--variant", "QUIET=1,0")] == [["QUIET=0"]]


@pytest.mark.parametrize(
    ("text", "rule", "status"),
    [
        ("/* open\n" + OVERLAPPING, "preprocessor", 1),
        (kernel(store("PITCH")), "unknown-name", 1),
        (kernel("// C:\\", store(32)), "comment-continues", 1),
        (f"#if FAST\n{OVERLAPPING}#endif\n", "inactive-linalg", 0),
        (kernel(store(32).replace("Out", "3")), "not-checked", 0),
    ],
)
def test_a_selection_does_not_hide_that_code_was_not_seen(project, text, rule, status):
    project.write({"a.hlsl": text})
    assert project.rules("--select", "stride-too-small") == [rule]
    assert project.run("check", "--select", "stride-too-small").status == status


def test_an_empty_selection_means_every_rule(project):
    project.write({"a.hlsl": OVERLAPPING, "hlsl-linalg.toml": "select = []"})
    assert project.rules() == ["stride-too-small"]


def test_a_comment_covers_one_statement(project):
    project.write({"a.hlsl": kernel(store(32), f"{store(32)} {IGNORE}", store(32))})
    assert [record["line"] for record in project.records()] == [FIRST_LINE, FIRST_LINE + 2]


@pytest.mark.parametrize(
    ("comment", "rule", "words"),
    [
        ("ignore[stride-to-small]", "invalid-suppression", "did you mean `stride-too-small`"),
        ("ignor[stride-too-small]", "invalid-suppression", "did you mean `ignore`"),
        ("skip[stride-too-small]", "invalid-suppression", "unknown directive `skip`"),
        ("ignore", "invalid-suppression", "names no rule"),
        ("ignore[offset-alignment]", "unused-suppression", "`offset-alignment`"),
    ],
)
def test_a_comment_that_fails_is_reported_beside_the_finding(project, comment, rule, words):
    project.write({"a.hlsl": kernel(f"{store(32)} // hlsl-linalg: {comment}")})
    finding, complaint = project.records()
    assert (finding["rule"], complaint["rule"]) == ("stride-too-small", rule)
    assert words in complaint["message"]


def test_a_comment_is_not_unused_if_its_rule_had_no_chance_or_one_variant_needs_it(project):
    project.write({"a.hlsl": BY_STRIDE.replace("RowMajor);", f"RowMajor); {IGNORE}")})
    assert project.rules("-DSTRIDE=64") == ["unused-suppression"]
    assert project.rules("-DSTRIDE=64", "--ignore", "stride-too-small") == []
    assert project.rules("--variant", "STRIDE=64,32") == []


def test_a_comment_in_an_include_is_judged_by_all_its_shaders(project):
    def shader(stride):
        return kernel(f"Put(tile, {stride});", head='#include "put.hlsli"\n')

    project.write({"put.hlsli": HELPER.replace("COMMENT", IGNORE), "a.hlsl": shader(64), "b.hlsl": shader(32)})
    assert project.rules() == project.rules("a.hlsl") == project.rules("put.hlsli") == []
    project.write({"b.hlsl": shader(128)})
    assert [(each["rule"], each["file"]) for each in project.records()] == [("unused-suppression", "put.hlsli")]


def test_selection_and_levels(project):
    project.write({"a.hlsl": OVERLAPPING, "b.hlsl": '#include "none.h"'})
    assert project.rules("--select", "offset-alignment") == ["missing-include"]
    assert project.rules("--ignore", "missing-include,offset-alignment") == ["stride-too-small"]
    project.write({"hlsl-linalg.toml": '[rules]\nstride-too-small = "note"'})
    assert project.records("a.hlsl")[0]["severity"] == "note"
    assert project.run("check", "a.hlsl").status == 0


@pytest.mark.parametrize("excused", [0, 1])
def test_a_suppression_at_one_caller_leaves_the_other_reported(project, excused):
    calls = [f"Put(tile, 32); {IGNORE * (index == excused)}" for index in range(2)]
    project.write({"a.hlsl": kernel(*calls, head=HELPER.replace("COMMENT", ""))})
    [record] = project.records()
    assert (record["rule"], record["notes"][-1]["line"]) == ("stride-too-small", FIRST_LINE + 4 - excused)


@pytest.mark.parametrize("excused", [0, 1])
def test_a_suppression_at_one_use_leaves_the_other_reported(project, excused):
    uses = [store() + " // hlsl-linalg: ignore[divergent-call]" * (index == excused) for index in range(2)]
    project.write({"a.hlsl": kernel("if (WaveIsFirstLane()) {", *uses, "}")})
    assert [(each["rule"], each["line"]) for each in project.records()] == [
        ("divergent-call", FIRST_LINE + 2 - excused)
    ]
