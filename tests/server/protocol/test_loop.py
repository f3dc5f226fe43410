"""The order of work. Each test looks at the order of the server's messages, and none at a clock."""

import sys
import time

from tests.server.editor import kernel, store
from tests.server.wire import Wire, change, notification, opening, question

QUICK = "untitled:quick"
WHOLE = {"range": {"start": {"line": 0, "character": 0}, "end": {"line": 1000, "character": 0}}}
SLOW_TEXT = kernel(*[store(32, "(FIRST + SECOND) * 128")] * 400)
"""With its variants, it takes many minutes."""


def open_slow(wire, folder):
    """Gives its URI once the server is at work on it."""
    values = list(range(60))
    configuration = f"[[overrides]]\nfiles = ['slow.hlsl']\nvariants = {{ FIRST = {values}, SECOND = {values} }}"
    (folder / "hlsl-linalg.toml").write_text(configuration)
    wire.initialize()
    wire.send(opening(QUICK, kernel()))
    wire.diagnostics(QUICK)
    slow = (folder / "slow.hlsl").as_uri()
    wire.send(opening(slow, SLOW_TEXT))
    # The server goes from its last message straight to the analysis.
    wire.ask({"method": "$/nothing"})
    return slow


def hover_in_quick(wire):
    return wire.ask(question("hover", QUICK, kernel(), "Sum"))["result"]["contents"]["value"]


def test_a_slow_file_keeps_no_other_waiting(wire, tmp_path):
    slow = open_slow(wire, tmp_path)
    for version in range(1, 4):
        wire.send({"id": version, **question("hover", slow, SLOW_TEXT, "Sum")})
        assert "32 bytes per row" in hover_in_quick(wire)
        wire.send(change(QUICK, version, kernel() + f"void f(Sum sum) {{ sum.Stroe({version}); }}"))
        assert [each["code"] for each in wire.diagnostics(QUICK, version)] == ["unknown-name"]
    assert slow not in wire.published()

    wire.send({"method": "$/cancelRequest", "params": {"id": 1}})
    assert wire.response(1)["error"]["code"] == -32800
    wire.send(notification("didClose", slow))
    assert [wire.response(id)["error"]["code"] for id in (3, 2)] == [-32801] * 2
    assert "32 bytes per row" in hover_in_quick(wire)


def test_a_slow_file_gives_way_to_what_an_editor_asks_by_itself(wire, tmp_path):
    open_slow(wire, tmp_path)
    assert wire.ask(notification("inlayHint", QUICK, WHOLE))["result"] == []


def test_a_slow_analysis_gives_way_to_a_newer_text(wire, tmp_path):
    slow = open_slow(wire, tmp_path)
    wire.send(change(slow, 1, "void f() {}"))
    assert wire.diagnostics(slow, 1) == []


def test_a_slow_request_is_cancelled_and_a_slow_analysis_shut_down(wire, tmp_path):
    slow = open_slow(wire, tmp_path)
    wire.send({"id": 1, **question("hover", slow, SLOW_TEXT, "Sum")})
    hover_in_quick(wire)
    wire.send({"id": 2, **question("completion", slow, SLOW_TEXT, "Store")})
    wire.send(*({"method": "$/cancelRequest", "params": {"id": id}} for id in (1, 2)))
    assert wire.ask({"method": "shutdown"})["result"] is None
    assert [each["error"]["code"] for each in wire.received if each.get("id") in (1, 2)] == [-32800] * 2


def test_a_header_answers_before_its_many_shaders_are_checked(wire, tmp_path):
    header, text = (tmp_path / "write.hlsli").as_uri(), f"void Write(Sum sum) {{ {store('STRIDE')} }}"
    shaders = [(tmp_path / f"{index}.hlsl").as_uri() for index in range(200)]
    wire.initialize()
    wire.send(opening(header, text))
    for uri in shaders:
        stride = 32 if uri == shaders[0] else 64
        wire.send(opening(uri, kernel("Write(sum);", before=f'#define STRIDE {stride}\n#include "write.hlsli"')))
    assert wire.diagnostics(header) == []

    wire.received.clear()
    text = text.replace("STRIDE", "STRIDE / 2")
    wire.send(change(header, 1, text))
    assert "stride: 32 bytes" in wire.ask(question("hover", header, text, "Store"))["result"]["contents"]["value"]
    # Only the shader that was opened first is now wrong.
    assert wire.diagnostics(header, 1) == []
    assert wire.diagnostics(shaders[0]) and wire.diagnostics(header, 1)
    wire.send(change(header, 2, f"\n{text}"))
    assert [each["range"]["start"]["line"] for each in wire.diagnostics(header, 2)] == [1]


def test_of_a_burst_only_the_end_is_analysed(wire):
    wire.initialize()
    burst, edits = [opening(QUICK, kernel())], 3000
    for version in range(1, edits + 1):
        burst += [
            {"id": -version, **notification("inlayHint", QUICK, WHOLE)},
            *[{"method": "$/cancelRequest", "params": {"id": -version}}] * (version % 2),
            change(QUICK, version, kernel(store(32 - version // edits * 16), "// \ud83d")),
        ]
    wire.send(*burst)
    assert [each["code"] for each in wire.diagnostics(QUICK, edits)] == ["stride-too-small"]
    wire.ask({"method": "shutdown"})
    codes = [each.get("error", {}).get("code") for each in wire.received if each.get("id", 0) < 0]
    assert len(codes) == edits and min(map(codes.count, (-32800, -32801))) > edits / 3
    assert len(wire.published()) < edits / 10


def test_a_server_with_nothing_to_do_waits(tmp_path):
    """It runs under a script that logs each look into its inbox."""
    script = (
        "import sys; from hlsl_linalg.cli import main; from hlsl_linalg.server.protocol.inbox import Inbox;"
        "take = Inbox.take; Inbox.take = lambda inbox: print(file=sys.stderr) or take(inbox); main()"
    )
    wire = Wire(tmp_path, [sys.executable, "-c", script, "server"])
    wire.initialize()
    for message in opening(QUICK, ""), notification("didClose", QUICK):
        wire.send(message)
        wire.wait_for(lambda each: "method" in each)
        time.sleep(0.2)
    assert wire.stop().count("\n") < 100
