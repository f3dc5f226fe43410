"""One file has one name, however a user, an include or an editor spells it."""

import os

import pytest

from hlsl_linalg.project.files.paths import canonical_path, ignores_case
from tests.platforms import needs_windows
from tests.project.kernels import HEAD, OLD_STORE, OVERLAPPING, kernel, store

GUARDED = f"#pragma once\n{HEAD}"


@pytest.fixture
def folding(project):
    if not ignores_case(str(project.root)):
        pytest.skip("needs a disk that ignores letter case")
    return project


@pytest.mark.parametrize("other", ["inc/common.hlsli", "INC\\COMMON.HLSLI", "Inc/../Inc/./Common.hlsli"])
def test_a_header_under_two_spellings_is_read_once(project, other):
    head = f'#include "Inc/Common.hlsli"\n#include "{other}"\n'
    project.write({"Inc/Common.hlsli": GUARDED, "a.hlsl": kernel(store(), head=head).encode()})
    assert project.run("check").status == 0


def test_files_that_differ_in_case_stay_apart(project):
    if ignores_case(str(project.root)):
        pytest.skip("needs a disk that heeds letter case")
    project.write({"a.hlsl": "", "A.hlsl": OVERLAPPING, "hlsl-linalg.toml": 'exclude = ["a.hlsl"]'})
    assert [each["file"] for each in project.records()] == ["A.hlsl"]
    assert canonical_path("A.HLSL") == str(project.root / "A.HLSL")


def test_a_path_takes_the_disks_case_as_far_as_it_exists(folding):
    folding.write({"Shaders/Gemm.hlsl": ""})
    assert canonical_path(str(folding.root / "shaders/GEMM.hlsl").swapcase()) == str(folding.root / "Shaders/Gemm.hlsl")
    assert canonical_path("SHADERS/New/b.hlsl") == str(folding.root / "Shaders/New/b.hlsl")


def test_two_spellings_on_the_command_line_are_one_shader(folding):
    folding.write({"Shaders/a.hlsl": OVERLAPPING})
    assert len(folding.records("Shaders", "shaders/A.hlsl")) == 1


@pytest.mark.parametrize("folder", ["Legacy", "legacy"])
@pytest.mark.parametrize("pattern", ["Legacy/*.hlsl", "LEGACY\\*.HLSL"])
def test_patterns_ignore_case_where_the_disk_does(folding, folder, pattern):
    configuration = f"api = '2026-09'\n[[overrides]]\nfiles = ['{pattern}']\napi = 'preview-2605'"
    folding.write({"Legacy/g.hlsl": kernel(OLD_STORE), "hlsl-linalg.toml": configuration})
    assert folding.rules(f"{folder}/g.hlsl") == []


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        (["--diff"], "--- a/Src/a.hlsl"),
        (["--format=github"], ",file=Src/a.hlsl,"),
        (["--format=sarif"], '"Src/a.hlsl"'),
    ],
)
def test_paths_are_relative_to_a_current_folder_in_another_case(folding, monkeypatch, arguments, shown):
    folding.write({"Src/a.hlsl": kernel(store(16))})
    monkeypatch.chdir(str(folding.root).swapcase())
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    assert shown in folding.run("check", str(folding.root / "src" / "a.hlsl"), *arguments).out


@needs_windows
@pytest.mark.parametrize("tail", ["", "\\*.hlsl", "\\**\\*.hlsl", "\\a.hlsl"])
def test_a_path_with_the_prefix_for_long_ones(project, tail):
    project.write({"a.hlsl": OVERLAPPING})
    assert project.rules(f"\\\\?\\{project.root}{tail}", "a.hlsl") == ["stride-too-small"]


@needs_windows
def test_a_quote_that_powershell_lets_through_is_refused(project):
    outcome = project.run("check", "-I", '.\\My Shaders" -DUSE_LINALG=1')
    assert (outcome.status, "backslash" in outcome.err) == (2, True)


@needs_windows
def test_the_drives_letter_is_a_capital():
    drive = os.path.splitdrive(os.getcwd())[0]
    assert canonical_path(f"{drive.lower()}/no/such") == f"{drive.upper()}\\no\\such"
