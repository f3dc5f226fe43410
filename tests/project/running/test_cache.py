import os

import pytest

from hlsl_linalg.project.files.disk import DiskLoader
from hlsl_linalg.project.running.cache import Cache
from hlsl_linalg.project.running.checking import FileChecker
from tests.project.kernels import BY_STRIDE, OLD_STORE, kernel


@pytest.fixture
def checked(project, monkeypatch):
    """The names of the files that were really checked."""
    monkeypatch.setenv("HLSL_LINALG_CACHE_DIR", str(project.root / "cache"))
    project.write({"a.hlsl": '#include "stride.h"\n' + BY_STRIDE, "far/stride.h": "#define STRIDE 64"})
    project.write({"hlsl-linalg.toml": 'include-dirs = ["near", "far"]\ndevices = []'})
    names, check = [], FileChecker.check

    def counting(self, file, *rest):
        names.append(os.path.basename(file.path))
        return check(self, file, *rest)

    monkeypatch.setattr(FileChecker, "check", counting)
    return names


@pytest.mark.parametrize("format", ["full", "json"])
def test_a_second_run_checks_nothing_and_says_the_same(project, checked, format):
    project.write({"b.hlsl": kernel(OLD_STORE + " // é").encode("cp1252"), "far/stride.h": "#define STRIDE 32"})
    arguments = "check", "--format", format, "--variant", "N=1,2"
    assert project.run(*arguments) == project.run(*arguments)
    assert checked == ["a.hlsl", "b.hlsl"]


@pytest.mark.parametrize(
    "change",
    [
        {"far/stride.h": "#define STRIDE 32"},
        {"near/stride.h": "#define STRIDE 32"},
        {"STRIDE.H": "#define STRIDE 32"},
        {"a.hlsl": "#define STRIDE 32\n" + BY_STRIDE},
        {"hlsl-linalg.toml": 'include-dirs = ["other"]', "other/stride.h": "#define STRIDE 32"},
    ],
)
def test_whatever_changes_the_result_is_noticed(project, checked, change):
    assert project.rules() == []
    before = os.stat("far/stride.h")
    project.write(change)
    os.utime("far/stride.h", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.rules() == ["stride-too-small"]


def test_a_new_version_of_the_tool_starts_afresh(project, checked, monkeypatch):
    project.rules()
    monkeypatch.setattr("hlsl_linalg.project.running.cache.__version__", "next")
    project.rules()
    assert checked == ["a.hlsl", "a.hlsl"]


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: b"\xff\x00", lambda data: data.replace(b"09", b"08")]
)
def test_damage_costs_only_time(project, checked, damage):
    first = project.run("check")
    for entry in (project.root / "cache").iterdir():
        entry.write_bytes(damage(entry.read_bytes()))
    assert project.run("check") == project.run("check") == first
    assert checked == ["a.hlsl", "a.hlsl"]


def test_no_cache_and_an_unusable_folder(project, checked):
    assert project.run("check", "--no-cache").status == 0
    assert not os.path.exists("cache")
    project.write({"cache": "a file"})
    assert project.run("check").status == 0


def test_trimming_keeps_the_newest_entries_and_other_files(project):
    project.write({"cache/notes.txt": "not ours"})
    cache = Cache("cache", DiskLoader())
    for fact in "abcde":
        for path in (project.root / "cache").iterdir():
            os.utime(path, (0, path.stat().st_mtime - 10))
        cache.remember(fact, True)
    cache.trim(2 * 4096)
    assert [fact for fact in "abcde" if cache.recall(fact)] == ["d", "e"]
    assert project.read("cache/notes.txt") == b"not ours"
