import codecs
import errno
import io
import os
import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import decode
from hlsl_linalg.project.files.saving import encoded_like, replace_file
from tests.platforms import needs_links
from tests.project.kernels import HEAD, NEW_STORE, OLD_STORE, kernel, store

SAVED = [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").rstrip().encode("cp1252"),
    lambda text: text.replace("\n", "\r\n", 3).encode("utf-8-sig"),
    lambda text: codecs.BOM_UTF16_LE + text.encode("utf-16-le"),
    lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
]
PROMISE = store(offset="OFFSET", align="<512>")
"""Its fix lowers the alignment to OFFSET."""


@pytest.fixture(autouse=True)
def stated_revision(project):
    project.write({"pyproject.toml": '[tool.hlsl-linalg]\napi = "2026-09"'})


def shader(statement):
    return kernel(f"\t/* café */ {statement} // €", statement)


@pytest.mark.parametrize("save", SAVED)
def test_every_other_byte_stays(project, save):
    project.write({"a.hlsl": save(shader(OLD_STORE))})
    outcome = project.run("check", "--fix")
    assert project.read("a.hlsl") == save(shader(NEW_STORE))
    assert outcome.status == 0 and outcome.out.endswith("against API 2026-09: 2 fixed, no problems left.\n")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from([b"x", codecs.BOM_UTF8]), st.binary())
def test_any_bytes_survive_decoding(start, rest):
    assert encoded_like(start + rest, decode(start + rest)[0]) == start + rest


@pytest.mark.skipif(not shutil.which("git"), reason="needs Git")
@pytest.mark.parametrize("save", SAVED[:3])
def test_the_diff_changes_nothing_and_applies(project, save):
    project.write({"my shaders/a.hlsl": save(shader(OLD_STORE))})
    outcome = project.run("check", "--diff")
    assert (outcome.status, project.read("my shaders/a.hlsl")) == (1, save(shader(OLD_STORE)))
    patch = outcome.out.encode("utf-8", "surrogateescape")
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], input=patch, check=True, capture_output=True)
    assert project.read("my shaders/a.hlsl") == save(shader(NEW_STORE))


@pytest.mark.skipif(not shutil.which("git"), reason="needs Git")
def test_the_diff_of_a_file_above_applies_where_it_says(project, monkeypatch):
    project.write({"a.hlsl": kernel(OLD_STORE), "build/b.hlsl": kernel(OLD_STORE)})
    monkeypatch.chdir("build")
    outcome = project.run("check", "--diff", "../a.hlsl", "b.hlsl")
    assert f"Apply this patch in {project.root.resolve()}." in outcome.err
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], input=outcome.out.encode(), cwd="..", check=True)
    assert project.read("a.hlsl") == project.read("build/b.hlsl") == kernel(NEW_STORE).encode()


def test_a_file_with_other_hard_links_is_refused(project):
    project.write({"a.hlsl": kernel(OLD_STORE)})
    os.link("a.hlsl", "twin.txt")
    outcome = project.run("check", "--fix")
    assert (outcome.status, project.read("a.hlsl")) == (2, kernel(OLD_STORE).encode())
    assert "cannot change a.hlsl: it has other hard links" in outcome.err
    assert os.path.samefile("a.hlsl", "twin.txt")


@pytest.mark.parametrize("command", [["header", "-o", "out/a.hlsl"], ["check", "--fix"]])
def test_a_write_that_fails_leaves_the_file_as_it_was(project, monkeypatch, command):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    project.write({"out/a.hlsl": kernel(OLD_STORE)})
    monkeypatch.setattr(os, "fsync", full_disk)
    outcome = project.run(*command)
    assert (outcome.status, "No space left" in outcome.err) == (2, True)
    assert (os.listdir("out"), project.read("out/a.hlsl")) == (["a.hlsl"], kernel(OLD_STORE).encode())


def test_a_device_is_written_to_and_not_replaced(project):
    assert project.run("header", "-o", os.devnull).status == 0
    assert not os.path.isfile(os.devnull)


@needs_links
def test_mode_and_links_stay(project):
    project.write({"real/a.hlsl": kernel(OLD_STORE)})
    os.chmod("real/a.hlsl", 0o750)
    os.symlink("real/a.hlsl", "link.hlsl")
    project.run("check", "--fix")
    assert project.read("real/a.hlsl") == kernel(NEW_STORE).encode()
    assert os.path.islink("link.hlsl")
    assert os.stat("real/a.hlsl").st_mode & 0o777 == 0o750
    assert os.listdir("real") == ["a.hlsl"]


def test_a_read_only_file_is_refused_and_its_finding_stays(project):
    project.write({"a.hlsl": kernel(OLD_STORE), "b.hlsl": kernel(OLD_STORE)})
    os.chmod("a.hlsl", 0o444)
    outcome = project.run("check", "--fix", "--format", "concise")
    assert outcome.status == 2
    assert "cannot change a.hlsl: it is read-only" in outcome.err
    assert outcome.out.startswith("a.hlsl:")
    assert "1 fixed, 1 error left" in outcome.out
    assert (project.read("a.hlsl"), project.read("b.hlsl")) == (kernel(OLD_STORE).encode(), kernel(NEW_STORE).encode())


def test_an_edit_made_meanwhile_is_not_overwritten(project):
    project.write({"a.hlsl": "newer"})
    with pytest.raises(UserError, match="changed meanwhile"):
        replace_file("a.hlsl", "fixed", expected="older")
    assert project.read("a.hlsl") == b"newer"


def test_stdin_is_fixed_to_stdout_and_the_file_is_left(project, monkeypatch):
    project.write({"a.hlsl": "on disk"})
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(kernel(OLD_STORE).encode())))
    assert project.run("check", "-", "--stdin-filename", "a.hlsl", "--fix").out == kernel(NEW_STORE)
    assert project.read("a.hlsl") == b"on disk"


@pytest.mark.parametrize(
    ("text", "offsets", "is_fixed"),
    [
        (kernel(PROMISE), "128,384", True),
        (kernel(PROMISE), "128,256", False),
        (kernel(PROMISE), "128,512", False),
        (kernel("#if OFFSET < 512", PROMISE, "#endif"), "128,512", True),
        ("#if OFFSET < 512\n" + kernel(PROMISE) + "#endif\n", "128,512", True),
    ],
)
@pytest.mark.parametrize("by", ["variants", "shaders"])
def test_all_that_compile_the_text_must_agree(project, text, offsets, is_fixed, by):
    project.write({"a.hlsli": text})
    if by == "variants":
        project.run("check", "--fix", "--variant", f"OFFSET={offsets}")
    else:
        project.write({f"{n}.hlsl": f'#define OFFSET {n}\n#include "a.hlsli"\n' for n in offsets.split(",")})
        project.run("check", "--fix")
    assert project.read("a.hlsli").decode() == (text.replace("<512>", "<128>") if is_fixed else text)


def test_a_shared_include_is_fixed_once_unless_excluded(project):
    helper = HEAD + "void Put(Tile tile) { STORE }\n"
    user = kernel("Put(tile);", head='#include "put.hlsli"\n')
    project.write({"put.hlsli": helper.replace("STORE", OLD_STORE), "a.hlsl": user, "b.hlsl": user})
    project.write({"hlsl-linalg.toml": 'api = "2026-09"\nexclude = ["put.hlsli"]'})
    assert project.run("check", "--fix").out.endswith(": 1 error.\n")
    project.write({"hlsl-linalg.toml": 'api = "2026-09"'})
    assert "1 fixed" in project.run("check", "--fix").out
    assert project.read("put.hlsli").decode() == helper.replace("STORE", NEW_STORE)


@pytest.mark.parametrize(("path", "is_fixed"), [("game/a.hlsl", False), ("game", False), (".", True)])
def test_an_include_is_fixed_only_if_the_paths_take_it_in(project, path, is_fixed):
    helper = f"{HEAD}void Put(Tile tile) {{ {OLD_STORE} }}\n"
    project.write({"sdk/put.h": helper, "game/a.hlsl": kernel("Put(tile);", head='#include "../sdk/put.h"\n')})
    assert project.run("check", "--fix", path).status == (not is_fixed)
    assert project.read("sdk/put.h").decode() == (helper.replace(OLD_STORE, NEW_STORE) if is_fixed else helper)


OVERRIDABLE = "#ifndef {0}\n#define {0} 16\n#endif\n".format
EITHER = "#if {}\n#define S 64\n#else\n#define S 16\n#endif\n".format
BY_TILE = HEAD.replace("16, 16", "TILE, TILE")


@pytest.mark.parametrize(
    ("text", "flags", "is_fixed"),
    [
        ("#define S 16\n" + kernel(store("S")), [], True),
        (OVERRIDABLE("S") + kernel(store("S")), [], False),
        (kernel(store("S")), ["-DS=16"], False),
        (OVERRIDABLE("S") + "static const uint Pitch = S;\n" + kernel(store("Pitch")), [], False),
        (OVERRIDABLE("S") + kernel("uint pitch = S;", store("pitch")), [], False),
        ("#ifdef BYTES\n#define S 64\n#else\n#define S 16\n#endif\n" + kernel(store("S")), [], False),
        ("#if BYTES\n#define S 64\n#else\n#define S 16\n#endif\n" + kernel(store("S")), ["-DBYTES=0"], False),
        ("#ifdef FEW\n#define S 16\n#else\n#define S 64\n#endif\n" + kernel(store("S")), ["-DFEW"], False),
        *(
            (EITHER(each) + kernel(store("S")), [], False)
            for each in ("A && \\\n B", "MODE == 2", "defined(__spirv__)")
        ),
        (EITHER("MODE == 2") + kernel(store(16)), [], True),
        ("#ifndef GUARD\n#define GUARD 1\n" + kernel(store(16)) + "#endif // GUARD\n", [], True),
        (OVERRIDABLE("TILE") + kernel(store(16), head=BY_TILE), [], False),
        (OVERRIDABLE("TILE") + kernel(store("TILE"), head=BY_TILE), [], True),
        (OVERRIDABLE("OFFSET") + kernel(PROMISE), [], False),
        (OVERRIDABLE("OTHER") + kernel(store(16)), ["-DUNUSED=3"], True),
        ("#ifndef GUARD\n#define GUARD\n" + kernel("#if !SLOW", store(16), "#endif") + "#endif\n", [], True),
    ],
)
def test_no_fix_rests_on_a_macro_that_another_build_can_set(project, text, flags, is_fixed):
    project.write({"a.hlsl": text})
    project.run("check", "--fix", *flags)
    assert (project.read("a.hlsl").decode() != text) == is_fixed


@pytest.mark.parametrize(("other_stride", "is_fixed"), [(16, True), (64, False)])
def test_a_shader_that_was_not_named_has_a_say_in_its_include(project, other_stride, is_fixed):
    helper = f"{HEAD}void Put(Tile tile) {{ {store('STRIDE')} }}\n"
    for name, stride in (("a.hlsl", 16), ("other/b.hlsl", other_stride)):
        project.write({name: kernel("Put(tile);", head=f'#define STRIDE {stride}\n#include "put.hlsli"\n')})
    project.write({"inc/put.hlsli": helper})
    outcome = project.run("check", "--fix", "-Iinc", "a.hlsl", "inc")
    assert (project.read("inc/put.hlsli").decode() != helper) == is_fixed
    assert "Checked 2 files" in outcome.out


def test_a_shader_that_lacks_an_include_is_not_fixed(project):
    text = '#include "gone.h"\n#define STRIDE 16\n' + kernel(store("STRIDE"))
    project.write({"a.hlsl": text})
    project.run("check", "--fix")
    assert project.read("a.hlsl").decode() == text
    project.write({"gone.h": ""})
    assert "1 fixed" in project.run("check", "--fix").out
