"""A scratch project in which to run the command."""

import json
from textwrap import dedent
from typing import NamedTuple

import pytest

from hlsl_linalg.cli import run_command


@pytest.fixture(autouse=True)
def private_cache(monkeypatch, tmp_path_factory):
    """Keep tests out of the user's cache. Entries are keyed by path, so tests cannot meet in it."""
    monkeypatch.setenv("HLSL_LINALG_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "cache"))


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Project:
    def __init__(self, root, capture):
        self.root = root
        self._capture = capture

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).encode())

    def read(self, name):
        return (self.root / name).read_bytes()

    def run(self, *arguments):
        status = run_command(list(arguments))
        return Outcome(status, *(text.decode("utf-8", "surrogateescape") for text in self._capture.readouterr()))

    def records(self, *arguments):
        return json.loads(self.run("check", "--format", "json", *arguments).out)

    def rules(self, *arguments):
        return [record["rule"] for record in self.records(*arguments)]


@pytest.fixture
def project(tmp_path, monkeypatch, capsysbinary):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path, capsysbinary)
