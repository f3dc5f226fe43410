import re
import tomllib
from pathlib import Path

import pytest

from hlsl_linalg.project.configuration.layers import Configuration
from hlsl_linalg.project.configuration.schema import ConfigurationFile, json_schema, mistakes
from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.project.errors import UserError

DOCS = Path(__file__).parents[3] / "docs"


def settings(project, name="a.hlsl", **flags):
    return Configuration(Settings(**flags)).settings_for(str(project.root / name))


def test_layers_combine_from_weakest_to_strongest(project):
    project.write(
        {
            "shadertoolsconfig.json": '{"hlsl.preprocessorDefinitions": {"A": 0, "TOOLS": "1"}}',
            "hlsl-linalg.toml": """
                api = "2026-08"
                include-dirs = ["top"]
                defines = { A = 1, B = true }
                variants = { TILE = [16, 32], T = ["half"] }
                devices = ["tier1", "gpus/a.json"]
                [[overrides]]
                files = ["*CS.hlsl"]
                flags = "-T cs_6_10 -DB=2 -I near -Zi"
                [[overrides]]
                files = ["other/"]
                api = "2026-09"
            """,
        }
    )
    found = settings(project, "deep/BlurCS.hlsl", defines=(("TILE", "8"),))
    assert (found.api, found.profile) == ("2026-08", "cs_6_10")
    assert dict(found.defines) == {"TOOLS": "1", "A": "1", "B": "2", "TILE": "8"}
    assert found.variants == (("T", ("half",)),)
    assert found.include_dirs == (str(project.root / "near"), str(project.root / "top"))
    assert found.devices == ("tier1", str(project.root / "gpus" / "a.json"))
    assert settings(project, "other/x/a.hlsl").api == "2026-09"
    assert settings(project, api="preview-2605").api == "preview-2605"


def test_the_nearest_file_hides_those_above_and_a_foreign_pyproject_is_passed_over(project):
    project.write(
        {
            "hlsl-linalg.toml": "not TOML",
            "a/pyproject.toml": '[tool.hlsl-linalg]\napi = "2026-08"',
            "a/b/pyproject.toml": '[project]\ndependencies = ["hlsl-linalg"]',
            "a/b/c/pyproject.toml": "broken = ",
        }
    )
    assert settings(project, "a/b/c/x.hlsl").api == "2026-08"


def test_shader_tools_files_add_up_until_the_root(project):
    project.write(
        {
            "shadertoolsconfig.json": '{"hlsl.preprocessorDefinitions": {"ABOVE_ROOT": 1}}',
            "a/shadertoolsconfig.json": """{ // the root
                "root": true, /* a block */ "other.key": 1,
                "hlsl.preprocessorDefinitions": {"URL": "http://x,}", "N": 1,},
                "hlsl.virtualDirectoryMappings": {"/Engine/": "..\\\\Engine"},
            }""",
            "a/b/shadertoolsconfig.json": '{"hlsl.preprocessorDefinitions": {"N": 2}}',
        }
    )
    found = settings(project, "a/b/x.hlsl")
    assert dict(found.defines) == {"URL": "http://x,}", "N": "2"}
    assert found.virtual_roots == (("/Engine", str(project.root / "Engine")),)


def test_a_header_is_not_asked_for_an_entry_point(project):
    project.write({"hlsl-linalg.toml": 'profile = "cs_6_10"\nentries = ["go"]'})
    assert settings(project, "a.hlsl")[1:3] == ("cs_6_10", (("go", None),))
    assert settings(project, "a.HLSLI")[1:3] == (None, ())


def test_selecting_a_rule_beats_a_weaker_ignore(project):
    project.write({"hlsl-linalg.toml": 'ignore = ["unknown-name"]'})
    assert not settings(project).reports("unknown-name")
    assert settings(project, select=("unknown-name",)).reports("unknown-name")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(project, encoding):
    project.write({"hlsl-linalg.toml": '# café\r\napi = "2026-08"'.encode(encoding)})
    assert settings(project).api == "2026-08"


def test_reloading_sees_changes(project):
    configuration, path = Configuration(Settings()), str(project.root / "a.hlsl")
    assert configuration.settings_for(path).api is None
    project.write({"hlsl-linalg.toml": 'api = "2026-08"'})
    configuration.reload()
    assert configuration.settings_for(path).api == "2026-08"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("include_dirs = []", "include_dirs: unknown key; did you mean `include-dirs`?"),
        ('api = "2026-8"', "api: unknown API revision `2026-8`"),
        ('include-dirs = "inc"', 'include-dirs: expected a list, but found "inc"'),
        ('include-dirs = ["Shaders\\new"]', "include-dirs[0]: a backslash has made a control character"),
        ('exclude = ["build\\tmp"]', "exclude[0]: a backslash has made a control character"),
        ('devices = ["tier2"]', "devices[0]: unknown device `tier2`; did you mean `tier1`?"),
        ('entries = ["A, B"]', "entries[0]: `A, B` is not the name of a function"),
        ('[overrides]\nfiles = ["a"]', "needs double brackets"),
        ("api = 2026-08", "write the revision in quotes"),
        pytest.param("defines = { A = " + "1" * 5000 + " }", "not valid TOML", id="long number"),
        pytest.param("a = " + "[" * 200_000, "not valid TOML", id="deep"),
        ('[rules]\nunknown-nam = "off"', "rules.unknown-nam: unknown rule `unknown-nam`; did you mean `unknown-name`?"),
        ('[rules]\nunknown-name = "warn"', "did you mean `warning`?"),
        ('[[overrides]]\nfiles = ["a"]\nprofil = "x"', "overrides[0].profil: unknown key; did you mean `profile`?"),
        ('[[overrides]]\nprofile = "cs_6_10"', "overrides[0].files: needs at least one value"),
        ('[[overrides]]\nfiles = ["a"]\nexclude = []', "overrides[0].exclude: belongs at the top"),
        ('[defines]\nA = 1\ninclude-dirs = ["x"]', "defines.include-dirs: belongs at the top"),
        ('entries = { go = "cs_7" }', "entries.go: unknown profile `cs_7`"),
        ("variants = { TILE = [] }", "variants.TILE: needs at least one value"),
        ("defines = { A = [1] }", "defines.A: expected a string in quotes or a number or true or false"),
        ('flags = "-Zq"', "flags: unknown option `-Zq`"),
        ('include-dirs = ["C:\\Shaders"]', "write a path with /"),
        ("api = \u201c2026-08\u201d", "curly quote"),
        ("api = ", "not valid TOML"),
    ],
)
def test_a_mistake_names_the_file_the_key_and_the_way_out(project, text, message):
    project.write({"hlsl-linalg.toml": text})
    with pytest.raises(UserError) as raised:
        settings(project)
    assert str(raised.value).startswith("hlsl-linalg.toml: ")
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


def test_mistakes_in_other_files(project):
    project.write(
        {
            "a/pyproject.toml": "[tool.hlsl-linalg]\nap = 1",
            "b/shadertoolsconfig.json": '{"hlsl.additionalIncludeDirectories": "x"}',
            "c/shadertoolsconfig.json": "[]",
            "d/shadertoolsconfig.json": '{"hlsl.preprocessorDefinition": {}}',
        }
    )
    for folder, words in zip(
        "abcd", ["tool.hlsl-linalg.ap: ", "expected a list", "a table", "did you mean"], strict=True
    ):
        with pytest.raises(UserError, match=words):
            settings(project, f"{folder}/x.hlsl")


def test_show_settings_names_origins(project):
    project.write({"a.hlsl": "", "hlsl-linalg.toml": '[[overrides]]\nfiles = ["*"]\ndefines = { A = 1, B = 1 }'})
    rows = [
        " ".join(line.split()) for line in project.run("check", "--show-settings", "a.hlsl", "-DB=2").out.split("\n")
    ]
    assert "define A=1 (hlsl-linalg.toml, overrides[0])" in rows
    assert "define B=2 (command line)" in rows
    assert "api 2026-09 (a guess)" in rows


def test_the_manual_is_current():
    page = (DOCS / "configuration.md").read_text(encoding="utf-8")
    assert mistakes("own", tomllib.loads(re.search(r"```toml\n(.*?)```", page, re.S)[1])) == []
    assert all(f"| `{field.alias}` |" in page for field in ConfigurationFile.model_fields.values())
    stale = "run: python -m hlsl_linalg.project.schema > docs/configuration.schema.json"
    assert (DOCS / "configuration.schema.json").read_text(encoding="utf-8") == json_schema() + "\n", stale


@pytest.mark.parametrize("heading", ["hlsl-linalg", "tool.hlsl_linalg", "tool.hlsllinalg", "tool.hlsl-linlag"])
def test_a_misspelt_table_in_pyproject_is_not_passed_over(project, heading):
    project.write({"pyproject.toml": f'[{heading}]\napi = "2026-08"'})
    with pytest.raises(UserError, match=re.escape(f"{heading}: unknown key; did you mean `tool.hlsl-linalg`?")):
        settings(project)
