"""What only a real process shows: imports, workers, signals and pipes."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.platforms import needs_posix
from tests.project.kernels import CLEAN, OVERLAPPING, kernel, store

SABOTAGE = """
import multiprocessing, os, time
from hlsl_linalg.project.running.reports import Reporter
multiprocessing.set_start_method("fork")
report = Reporter.report
def sabotaged(self, job):
    if job.name == "a.hlsl":
        ACTION
    return report(self, job)
Reporter.report = sabotaged
"""


def start(*arguments, before="", **environment):
    return subprocess.Popen(
        [sys.executable, "-c", f"{before}\nfrom hlsl_linalg.cli import main\nmain()", "check", *arguments],
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[2]), **environment},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )


def heavy_imports():
    listing = "import atexit, sys\natexit.register(lambda: print(*sys.modules))"
    return {"pydantic", "tree_sitter", "typer", "rich", "multiprocessing"} & set(
        start(before=listing).communicate()[0].decode().split()
    )


def test_a_run_imports_only_what_it_needs(project):
    project.write({"plain.hlsl": "void main() {}"})
    assert heavy_imports() <= {"typer"}
    project.write({"a.hlsl": CLEAN, "hlsl-linalg.toml": 'api = "2026-09"'})
    assert heavy_imports() == {"pydantic", "tree_sitter"}
    assert heavy_imports() == set()


def test_a_remembered_command_line_follows_its_response_file(project):
    project.write({"a.hlsl": kernel(store("STRIDE"))})
    for stride, status in [(64, 0), (32, 1), (64, 0), (32, 1)]:
        project.write({"flags.rsp": f"-DSTRIDE={stride} -Zpr"})
        assert project.run("check", "@flags.rsp").status == status


def test_workers_give_the_same_result(project):
    project.write({f"{n}.hlsl": kernel(store(16 * n)) for n in range(1, 6)})
    spawning = "import multiprocessing\nmultiprocessing.set_start_method('spawn')"
    out, _ = start("--jobs", "2", "--format", "json", before=spawning).communicate()
    assert json.loads(out) == project.records("--jobs", "1", "--no-cache") != []


@needs_posix
def test_a_dead_worker_costs_one_file(project):
    project.write({"a.hlsl": CLEAN, "b.hlsl": OVERLAPPING, "c.hlsl": "", "d.hlsl": ""})
    process = start("--jobs", "2", "--format", "json", before=SABOTAGE.replace("ACTION", "os._exit(9)"))
    out, err = process.communicate()
    assert [each["rule"] for each in json.loads(out)] == ["internal-error", "stride-too-small"]
    assert (process.returncode, b"Checked 3 files" in err) == (2, True)


@needs_posix
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_ctrl_c_ends_quietly(project, jobs):
    project.write({"a.hlsl": "", "b.hlsl": ""})
    hang = SABOTAGE.replace("ACTION", "print(flush=True); time.sleep(60)")
    process = start("--jobs", jobs, before=f"import signal\nsignal.signal(2, signal.default_int_handler){hang}")
    process.stdout.readline()
    os.killpg(process.pid, signal.SIGINT)
    assert (process.communicate(timeout=30), process.returncode) == ((b"", b""), 130)


def test_a_closed_pipe_ends_quietly(project):
    project.write({"a.hlsl": '#include "none.h"'})
    with start() as process:
        process.stdout.close()
        assert process.stderr.read() == b""


def test_redirected_output_is_utf8(project):
    project.write({"Jürgen 日本/a.hlsl": OVERLAPPING})
    out, _ = start(PYTHONIOENCODING="").communicate()
    assert f"--> Jürgen 日本{os.sep}a.hlsl" in out.decode("utf-8")


def test_a_console_that_is_not_utf8(project):
    project.write({"行.hlsl": '/* é 行 */ #include "none.h"'})
    lines = start(PYTHONIOENCODING="cp1252").communicate()[0].decode("cp1252").splitlines()
    assert lines[1].strip().startswith("--> \\u884c.hlsl:1:")
    assert lines[3].endswith('/* é \\u884c */ #include "none.h"')
    assert lines[4].index("^") == lines[3].index('"none.h"')
