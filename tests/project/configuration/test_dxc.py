import shlex

import pytest

from hlsl_linalg.project.configuration.dxc import canonical, expand_response_files, meaningful_options, split_words
from hlsl_linalg.project.configuration.settings import dxc_settings
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.running.variants import variants_of
from tests.project.kernels import OVERLAPPING


@pytest.mark.parametrize(
    ("line", "kept"),
    [
        ("-Tcs_6_10 -T ps_6_10 /E go -HV2018", "-T cs_6_10 -T ps_6_10 -E go -HV 2018"),
        ("/DFAST -DA=1 -D B=a=b /enable-16bit-types", "-D FAST -D A=1 -D B=a=b -enable-16bit-types"),
        ("-Zi -O3 -Fo x.hlsl -Fox -Fre r -Wno-conversion -WX /Zpr a.hlsl", "-Zpr a.hlsl"),
        ("-fvk-b-shift 1 all -vkbr b0 0 1 2 -fspv-reflect -spirv a.hlsl", "-spirv a.hlsl"),
        ("/Data/a.hlsl /no/such/folder -", "/Data/a.hlsl /no/such/folder -"),
        ("--format=json --format -Zi --fix -- -Zi", "--format json --format -Zi --fix -- -Zi"),
    ],
)
def test_a_pasted_command_line_keeps_what_matters(line, kept):
    groups = canonical(shlex.split(line), {"--format": 1, "--fix": 0})
    assert " ".join(word for group in groups for word in group) == kept


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-enable-16-bit-types", "did you mean `-enable-16bit-types`"),
        ("-O4", "unknown option `-O4`"),
        ("-Fo", "`-Fo` needs a value"),
        ("-T cs_6_1O", "did you mean `cs_6_10`"),
        ("-T compute", "looks like `cs_6_10`"),
        ("-T ms_6_0", "unknown profile"),
        ("-HV 2020", "unknown HLSL version `2020`"),
        ("-D 3D", "`3D` is not a macro name"),
        ("a.hlsl", "not an option"),
        ("-Gec -HV 2021", "`-Gec` means HLSL 2016"),
        ("-default-linkage public", "unknown linkage"),
    ],
)
def test_wrong_flags_name_the_cause(line, words):
    with pytest.raises(UserError, match=words):
        dxc_settings(meaningful_options(line), "")


def test_a_define_without_a_value_is_one_and_the_last_wins():
    settings = dxc_settings(meaningful_options("-DA -DB= -DC=1 -DC=2 '-DF(x)=x + 1'"), "")
    assert settings.defines == (("A", "1"), ("B", ""), ("C", "2"), ("F(x)", "x + 1"))


def test_quotes_group_words_and_backslashes_stay():
    assert split_words('-I"My Shaders\\inc" C:\\a.hlsl\r\n"b c"') == ["-IMy Shaders\\inc", "C:\\a.hlsl", "b c"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-I C:\\O'Neil -DA -Fo C:\\O'Neil\\a", ["-I", "C:\\O'Neil", "-DA", "-Fo", "C:\\O'Neil\\a"]),
        ("-IJames' -DA -IJess'", ["-IJames'", "-DA", "-IJess'"]),
        ("-I 'tis -DA -I O'Neil", ["-I", "'tis", "-DA", "-I", "O'Neil"]),
        ("\"O'Neil's files\" 'a b' -I'c d' -DE='f g'", ["O'Neil's files", "a b", "-Ic d", "-DE=f g"]),
        ('-I "C:\\inc\\" \\\n-DA ^\r\n-DB `\n-DC', ["-I", "C:\\inc\\", "-DA", "-DB", "-DC"]),
    ],
)
def test_apostrophes_and_continued_lines(line, words):
    assert split_words(line) == words


def test_a_quote_that_is_not_closed_is_refused():
    with pytest.raises(UserError, match="not closed"):
        split_words('-I "a -DLA=1 -Fo "b"')


def options_of(line):
    return variants_of(dxc_settings(meaningful_options(line), ""), "2026-09")[0].options


@pytest.mark.parametrize(
    ("line", "field", "value"),
    [
        ("-exports a,b=c;d -exports e", "exports", ("c", "d", "e")),
        ("/export-shaders-only", "export_shaders_only", True),
        ("-default-linkage External", "default_linkage", "external"),
        ("-spirv", "spirv", (1, 0)),
        ("-fspv-target-env=vulkan1.3 -spirv", "spirv", (1, 6)),
        ("-fspv-target-env=vulkan1.3", "spirv", None),
        ("-Zpr", "row_major", True),
        ("-Zpr -Zpc", "row_major", False),
        ("-Gec", "hlsl_version", 2016),
        ("-flegacy-macro-expansion", "legacy_macro_expansion", True),
        ("-T ps_6_11", "shader_model", (6, 11)),
    ],
)
def test_options_that_change_what_is_compiled(line, field, value):
    assert getattr(options_of(line), field) == value


def test_such_an_option_works_on_the_command_line_and_in_the_configuration(project):
    project.write({"a.hlsl": f"#ifdef __spirv__\n{OVERLAPPING}#endif\n"})
    assert "stride-too-small" not in project.rules()
    assert "inactive-linalg" not in project.rules("-spirv")
    project.write({"hlsl-linalg.toml": 'flags = "-spirv"'})
    assert "inactive-linalg" not in project.rules()


def test_response_files_nest_but_not_in_a_circle(project):
    project.write({"a.rsp": "# flags\n-T cs_6_10 @b.rsp".encode("utf-16"), "b.rsp": "-DA\r\n", "loop.rsp": "@loop.rsp"})
    assert expand_response_files(["@a.rsp", "x"]) == ["-T", "cs_6_10", "-DA", "x"]
    with pytest.raises(UserError, match="includes itself"):
        expand_response_files(["@loop.rsp"])
    with pytest.raises(UserError, match=r"none\.rsp: cannot read"):
        expand_response_files(["@none.rsp"])
