"""Times the language server over its real protocol, beside DXC when given one, and prints Markdown table rows.

Times are wall times, from sending a message to reading its answer. Every edit makes text that was never seen before.
"""

import argparse
import itertools
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import timing
import workloads

PAUSE_SECONDS = 0.02
"""Between timed edits. The quickest typist leaves more."""
WARM_UP = 3
FRESH_NUMBERS = itertools.count(100_000)
BLOCK = re.compile(r"\)\s*\{\n")
HOVERS = {
    "hover on a call": r"(?<=::)Load\b|\bMultiply(?:Add|Accumulate)?[<(]",
    "hover on a type": r"\b(?:MatrixLayout|ComponentType)::",
}


class Editor:
    """Starts a server, and opens one kernel in it with the flags of its first line."""

    def __init__(self, command: str, shader: Path, folder: Path) -> None:
        configuration = folder / "hlsl-linalg.toml"
        configuration.write_text(f'api = "2026-08"\nflags = {json.dumps(timing.flags_of(shader))}\n')
        started = time.perf_counter()
        self._process = subprocess.Popen(
            [command, "server", "--config", str(configuration)], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self._document = {"uri": shader.resolve().as_uri()}
        self._version = 0
        self._text = shader.read_text()
        # The edited line opens the middle one of the entry point's blocks, which is often a loop's.
        main = re.search(r"\bmain\s*\(", self._text)
        assert main is not None
        blocks = list(BLOCK.finditer(self._text, main.end()))
        self._line = self._text.count("\n", 0, blocks[len(blocks) // 2].end())
        lines = self._text.splitlines(keepends=True)
        lines.insert(self._line, "\n")
        self._text = "".join(lines)
        self.request("initialize", {"capabilities": {}})
        self._send({"method": "initialized", "params": {}})
        self.open(shader, self._text)
        self._expect_clean()
        self.start_seconds = time.perf_counter() - started

    def open(self, path: Path, text: str) -> None:
        opened = {"uri": path.resolve().as_uri(), "languageId": "hlsl", "version": 0, "text": text}
        self._send({"method": "textDocument/didOpen", "params": {"textDocument": opened}})

    def replace(self, path: Path, version: int, text: str) -> None:
        params = {
            "textDocument": {"uri": path.resolve().as_uri(), "version": version},
            "contentChanges": [{"text": text}],
        }
        self._send({"method": "textDocument/didChange", "params": params})

    def _send(self, message: dict[str, Any]) -> None:
        assert self._process.stdin is not None
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._process.stdin.flush()

    def _receive(self) -> Any:
        stream = self._process.stdout
        assert stream is not None
        headers = b"".join(itertools.takewhile(bytes.strip, iter(stream.readline, b"")))
        length = re.search(rb"Content-Length: (\d+)", headers)
        if length is None:
            raise SystemExit("the server has stopped")
        return json.loads(stream.read(int(length[1])))

    def _expect_clean(self) -> None:
        published: dict[str, Any] = {}
        while (published.get("uri"), published.get("version")) != (self._document["uri"], self._version):
            published = self._receive().get("params") or {}
        if any(each["severity"] < 3 for each in published["diagnostics"]):
            raise SystemExit(f"unexpected diagnostics: {published}")

    def request(self, method: str, params: dict[str, Any] | None) -> Any:
        self._send({"id": 1, "method": method, "params": params})
        while (message := self._receive()).get("id") != 1:
            pass
        return message["result"]

    def _write_line(self, text: str) -> None:
        self._version += 1
        line = {"start": {"line": self._line, "character": 0}, "end": {"line": self._line, "character": 1000}}
        document = {**self._document, "version": self._version}
        changes = [{"range": line, "text": text}]
        self._send(
            {"method": "textDocument/didChange", "params": {"textDocument": document, "contentChanges": changes}}
        )

    def edit(self) -> float:
        started = time.perf_counter()
        number = next(FRESH_NUMBERS)
        # As in typing, the text changes its length.
        self._write_line(f"    uint typed = {number}{'u' * (number % 2)};")
        self._expect_clean()
        return time.perf_counter() - started

    def ask(self, method: str, line: int, character: int) -> float:
        started = time.perf_counter()
        if not self.request(
            method, {"textDocument": self._document, "position": {"line": line, "character": character}}
        ):
            raise SystemExit(f"no answer to {method} at line {line + 1} of {self._document['uri']}")
        return time.perf_counter() - started

    def last_match(self, pattern: str) -> tuple[int, int] | None:
        """Its line and character, outside directives and comments."""
        code = re.sub(r"(?m)^\s*#(?:.*\\\n)*.*|//.*", lambda match: re.sub(".", " ", match[0]), self._text)
        starts = [match.start() for match in re.finditer(pattern, code)]
        return (code.count("\n", 0, starts[-1]), starts[-1] - code.rfind("\n", 0, starts[-1]) - 1) if starts else None

    def hover(self, line: int, character: int) -> float:
        """The first after an edit."""
        self.edit()
        return self.ask("textDocument/hover", line, character)

    def complete(self) -> float:
        """From the keystroke that ends a half-typed line to the list of a matrix's members."""
        matrix = "Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>"
        text = f"    using namespace dx::linalg; {matrix} typed{next(FRESH_NUMBERS)}, m; m."
        started = time.perf_counter()
        self._write_line(text)
        self.ask("textDocument/completion", self._line, len(text))
        return time.perf_counter() - started

    def burst(self, edits: int) -> float:
        """Each edit is followed by a request for hints, which is cancelled."""
        start = {"line": 0, "character": 0}
        hints = {"textDocument": self._document, "range": {"start": start, "end": start}}

        def write() -> None:
            for id in itertools.islice(FRESH_NUMBERS, edits):
                self._send({"id": id, "method": "textDocument/inlayHint", "params": hints})
                self._send({"method": "$/cancelRequest", "params": {"id": id}})
                self._write_line(f"    uint typed = {id};")

        started, last = time.perf_counter(), self._version + edits
        with ThreadPoolExecutor() as writer:
            writer.submit(write)
            while self._receive().get("params", {}).get("version") != last:
                pass
        return time.perf_counter() - started

    def mebibytes(self) -> float:
        """Resident now, as `ps` tells."""
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self._process.pid)])) / 1024

    def close(self) -> None:
        self.request("shutdown", None)
        self._process.communicate(b"")


def timed(action: Callable[[], float], count: int) -> list[float]:
    times = []
    for _ in range(WARM_UP + count):
        time.sleep(PAUSE_SECONDS)
        times.append(action())
    return times[WARM_UP:]


def row(work: str, times: list[float], beside: str = " | ", target: str = "") -> None:
    median, p95 = statistics.median(times), sorted(times)[int(len(times) * 0.95)]
    print(f"| {work} | {median * 1000:,.1f} ms | {p95 * 1000:,.1f} ms | {beside} | {target} |", flush=True)


def measure(arguments: argparse.Namespace, name: str, shaders: list[Path], folder: Path, target: str) -> None:
    """The ratio is the median over the shaders of an edit's median time to that shader's compile time."""
    times: dict[str, list[float]] = defaultdict(list)
    compiles, ratios, starts, start_ratios = [], [], [], []
    count = max(arguments.edits // len(shaders), 1)
    for shader in shaders:
        editor = Editor(arguments.command, shader, folder)
        edits = timed(editor.edit, count)
        times["edit"] += edits
        starts.append(editor.start_seconds)
        for work, pattern in HOVERS.items():
            if place := editor.last_match(pattern):
                times[work] += timed(partial(editor.hover, *place), max(count // 5, 1))
        times["keystroke to completion"] += timed(editor.complete, max(count // 5, 1))
        editor.close()
        if arguments.baseline:
            baseline = Editor(arguments.baseline, shader, folder)
            baseline.close()
            start_ratios.append(editor.start_seconds / baseline.start_seconds)
        if arguments.dxc:
            compiles.append(timing.median_seconds(timing.dxc_command(arguments, shader), 5))
            ratios.append(statistics.median(edits) / compiles[-1])
    beside = f"{statistics.median(compiles) * 1000:,.0f} ms | {statistics.median(ratios):.3f}" if compiles else " | "
    row(f"{name}: edit to diagnostics", times.pop("edit"), beside, target)
    beside = f" | {statistics.median(start_ratios):.3f} of the baseline's" if start_ratios else " | "
    row(f"{name}: start to first diagnostics", starts, beside, "0.5" * bool(start_ratios))
    for work, taken in times.items():
        row(f"{name}: {work}", taken)


def under_load(arguments: argparse.Namespace, folder: Path) -> None:
    """A hover in one kernel while the server has much else to do, and bursts of edits."""
    shader, header = workloads.KERNELS / "gemm_naive.hlsl", folder / "shared.hlsli"
    editor = Editor(arguments.command, shader, folder)
    place = editor.last_match(HOVERS["hover on a type"])
    assert place is not None
    hover = partial(editor.ask, "textDocument/hover", *place)
    usual = timed(hover, 50)
    row("a hover, with nothing else to do", usual)
    for edits in (1_000, 4_000, 16_000):
        row(f"a burst of {edits:,} edits and cancelled requests", [editor.burst(edits) for _ in range(3)])

    editor.open(header, "")
    for index in range(200):
        editor.open(folder / f"{index}.hlsl", f'#include "{header.name}"\n{shader.read_text()}')

    def behind_header() -> float:
        editor.replace(header, version := next(FRESH_NUMBERS), f"static const uint Fresh = {version};")
        # At any moment of the checks that follow.
        time.sleep(version % 10 * 0.05)
        return hover()

    def beside_slow_file() -> float:
        slow = folder / f"slow{next(FRESH_NUMBERS)}.hlsl"
        editor.open(slow, "".join(shader.read_text().replace("main", f"main{index}") for index in range(300)))
        time.sleep(0.2)
        return hover()

    for work, action in ("200 shaders behind an edited header", behind_header), ("a slow file", beside_slow_file):
        times = timed(action, 20)
        ratio = statistics.median(times) / statistics.median(usual)
        row(f"a hover, beside {work}", times, f" | {ratio:.1f} of the usual", "10")
    editor.close()


def memory(arguments: argparse.Namespace, name: str, shader: Path, folder: Path) -> None:
    editor = Editor(arguments.command, shader, folder)
    sizes = [editor.mebibytes()]
    for _ in range(5):
        for _ in range(1000):
            editor.edit()
        sizes.append(editor.mebibytes())
    editor.close()
    print(f"| {name} | {' | '.join(f'{size:.0f} MiB' for size in sizes)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("times", "load", "memory"))
    parser.add_argument("--edits", type=int, default=400, help="how many are timed for each row")
    parser.add_argument("--command", default=shutil.which("hlsl-linalg", path=Path(sys.executable).parent))
    parser.add_argument("--baseline", help="the command of another release, to compare start-up with")
    timing.add_dxc_options(parser)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["HLSL_LINALG_CACHE_DIR"] = str(folder / "cache")
        engine = workloads.engine_kernel(folder)
        if arguments.only != "memory":
            print("| work | median | 95th percentile | DXC's CPU time | ratio | target |\n|---|---|---|---|---|---|")
        if arguments.only in (None, "times"):
            measure(arguments, "kernels", workloads.UNSEEN, folder, "0.2")
            measure(arguments, "behind 20,000 lines", [engine], folder, "0.1")
        if arguments.only in (None, "load"):
            under_load(arguments, folder)
        if arguments.only in (None, "memory"):
            print("\n| resident memory after edits | 0 | 1,000 | 2,000 | 3,000 | 4,000 | 5,000 |\n" + "|---" * 7 + "|")
            memory(arguments, "a kernel", workloads.KERNELS / "gemm_naive.hlsl", folder)
            memory(arguments, "behind 20,000 lines", engine, folder)


if __name__ == "__main__":
    main()
