import shlex

import pytest

from hlsl_linalg.project.configuration.dxc import canonical, expand_response_files, meaningful_options, split_words
from hlsl_linalg.project.configuration.settings import dxc_settings
from hlsl_linalg.project.errors import UserError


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


def test_response_files_nest_but_not_in_a_circle(project):
    project.write({"a.rsp": "# flags\n-T cs_6_10 @b.rsp".encode("utf-16"), "b.rsp": "-DA\r\n", "loop.rsp": "@loop.rsp"})
    assert expand_response_files(["@a.rsp", "x"]) == ["-T", "cs_6_10", "-DA", "x"]
    with pytest.raises(UserError, match="includes itself"):
        expand_response_files(["@loop.rsp"])
    with pytest.raises(UserError, match=r"none\.rsp: cannot read"):
        expand_response_files(["@none.rsp"])
