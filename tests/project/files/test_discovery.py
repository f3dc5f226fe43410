import os

import pytest

from hlsl_linalg.project.configuration.layers import Configuration
from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.project.files.discovery import discover
from hlsl_linalg.project.files.disk import DiskLoader
from tests.platforms import needs_links


def names(*arguments):
    jobs = discover(list(arguments), Configuration(Settings()))
    return [job.name.replace(os.sep, "/") for job in jobs if not job.problem]


@pytest.fixture
def tree(project):
    shaders = "a.hlsl B.HLSL c.cginc src/d.usf src/e.gen.hlsl src/keep.gen.hlsl build/f.hlsl vendor/g.compute ._a.hlsl"
    project.write(dict.fromkeys(shaders.split(), ""))
    project.write(
        {
            ".git/h.hlsl": "",
            ".gitignore": "build/\r\n*.gen.hlsl\r\n!\r\n",
            "src/.gitignore": "!keep.gen.hlsl",
            "hlsl-linalg.toml": 'exclude = ["./vendor"]',
        }
    )
    return project


def test_a_folder_heeds_extensions_gitignore_and_excludes(tree):
    assert names(".") == ["B.HLSL", "a.hlsl", "src/d.usf", "src/keep.gen.hlsl"]
    assert names("src") == ["src/d.usf", "src/keep.gen.hlsl"]


def test_what_is_named_is_checked_though_hidden_and_only_once(tree):
    assert names("build", "vendor", "c.cginc", "./c.cginc") == ["build/f.hlsl", "vendor/g.compute", "c.cginc"]


def test_globs(tree):
    assert names("**/*.hlsl") == ["B.HLSL"] * (os.name == "nt") + ["a.hlsl", "src/keep.gen.hlsl"]
    assert names("*.cginc") == ["c.cginc"]
    assert names("*") == names(".")


def test_an_extension_that_glsl_shares_counts_if_the_file_has_linalg(project):
    project.write({"glsl.comp": "#version 460", "hlsl.comp": "#include <dx/linalg.h>".encode("utf-16")})
    assert names(".") == names("*") == ["hlsl.comp"]


def test_a_name_with_brackets_is_no_glob(project):
    project.write({"a [copy].hlsl": ""})
    assert names("a [copy].hlsl") == ["a [copy].hlsl"]


@needs_links
def test_linked_folders_are_followed_once(project):
    project.write({"shared/a.hlsl": "", "game/b.hlsl": ""})
    os.symlink("../shared", "game/shared")
    os.symlink("..", "game/shared/../game/loop")
    assert sorted(map(os.path.basename, names("game"))) == ["a.hlsl", "b.hlsl"]


def test_the_loader_finds_includes_as_windows_would_and_sees_changes(project):
    project.write({"Common/Math.hlsli": "one"})
    loader = DiskLoader()
    file = loader.load("common\\MATH.hlsli")
    assert (file.path, file.text) == (str(project.root / "Common" / "Math.hlsli"), "one")
    assert loader.load("Common/Math.hlsli") is file
    assert loader.load("Common") is loader.load("Common/none") is None
    project.write({"Common/Math.hlsli": "other"})
    assert loader.load("Common/Math.hlsli").text == "other"


@needs_links
def test_a_linked_folder_is_seen_under_its_own_name_unless_that_is_hidden(project):
    project.write({"real/deep/a.hlsl": ""})
    os.symlink("real/deep", "link")
    assert names(".") == ["real/deep/a.hlsl"]
    project.write({".gitignore": "real/"})
    assert names(".") == ["link/a.hlsl"]
