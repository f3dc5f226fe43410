"""The bytes on the wire: bad messages, the life of a session, and clients that declare little."""

import json
import subprocess
import sys

import pytest

from tests.server.editor import COMMAND, environment, kernel, store
from tests.server.wire import Wire, change, notification, opening, question

URI = "untitled:one"
START = {"line": 0, "character": 0}
WHOLE = {"start": START, "end": {"line": 1000, "character": 0}}


def code(response):
    return response["error"]["code"]


def test_the_life_of_a_session(wire):
    hover = question("hover", URI, kernel(), "Sum")
    wire.send(opening(URI, kernel()))
    assert code(wire.ask(hover)) == -32002
    assert code(wire.ask({"method": "initialize", "params": {"capabilities": {}, "workspaceFolders": [1]}})) == -32602
    wire.initialize()
    assert code(wire.ask({"method": "initialize", "params": {"capabilities": {}}})) == -32600
    assert wire.ask(hover)["result"] is None
    wire.send(opening(URI, kernel()), {"id": "last", **notification("inlayHint", URI, {"range": WHOLE})})
    assert wire.ask({"method": "shutdown"})["result"] is None
    assert [each["result"] for each in wire.received if each.get("id") == "last"] == [[]]
    wire.send(change(URI, 1, kernel(store(16))))
    assert code(wire.ask(hover)) == code(wire.ask({"method": "shutdown"})) == -32600
    wire.send({"method": "exit"})
    assert wire.process.wait() == 0


def test_bad_messages_are_answered_and_survived(wire):
    wire.initialize()
    for body, expected in [
        (b"{not json", -32700),
        (b'"\xff"', -32700),
        (b"", -32700),
        (b"[1, 2]", -32600),
        (b"{}", -32600),
        ({"id": [], "method": "shutdown"}, -32600),
    ]:
        wire.send(body)
        assert code(wire.response(None)) == expected
    wire.write(b"Content-Type: text\r\n\r\n{}")
    assert code(wire.response(None)) == -32700
    assert code(wire.ask({"method": 1})) == -32600
    for method in ("no/such/method", "$/unknown", "textDocument/rename", "textDocument/didOpen"):
        assert code(wire.ask({"method": method})) == -32601
    assert code(wire.ask({"method": "textDocument/hover", "params": {"position": "here"}})) == -32602
    assert code(wire.ask({"method": "workspace/executeCommand", "params": {"command": "other"}})) == -32602
    wire.send({"method": "$/unknown"}, {"method": "textDocument/didOpen"}, opening(URI, 7), {"id": 5, "result": 1})
    wire.send(opening(URI, kernel()), notification("didChange", URI, {"contentChanges": [{"text": 1}]}, version=1))
    wire.send(change(URI, 2, kernel(store(16))))
    assert [each["code"] for each in wire.diagnostics(URI, 2)] == ["stride-too-small"]


@pytest.mark.parametrize(
    "header", ["content-length:{}\r\n", "CONTENT-TYPE: application/vscode-jsonrpc\r\nCONTENT-LENGTH: {}\r\n"]
)
def test_header_names_in_any_case(wire, header):
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}})
    wire.write(f"{header.format(len(body))}\r\n{body}".encode())
    assert wire.response(1)["result"]["serverInfo"]["name"] == "hlsl-linalg"


def test_a_client_gets_only_the_forms_that_it_declares(wire):
    assert wire.initialize({"workspace": {"applyEdit": True}})["capabilities"]["codeActionProvider"] is True
    text = kernel("Write(sum, 16);", store(64), before=f"void Write(Sum sum, uint pitch) {{ {store('pitch')} }}")
    wire.send(opening(URI, text))
    [found] = wire.diagnostics(URI)
    assert "relatedInformation" not in found and ":12: " in found["message"]

    contents = wire.ask(question("hover", URI, text, "Store"))["result"]["contents"]
    assert contents["kind"] == "plaintext" and contents["value"].startswith("void Store<")
    items = wire.ask(question("completion", URI, text, "Store"))["result"]
    items += wire.ask(question("completion", URI, text, "RowMajor"))["result"]
    [signature] = wire.ask(question("signatureHelp", URI, text, "64"))["result"]["signatures"]
    texts = [each["documentation"] for each in (*items, signature, *signature["parameters"])]
    assert not any(mark in each for each in (contents["value"], *texts) for mark in ("`", "**"))
    assert all(each["textEdit"]["newText"] == each["label"] and each["kind"] <= 18 for each in items)

    actions = notification("codeAction", URI, {"range": found["range"], "context": {"diagnostics": [found]}})
    commands = wire.ask(actions)["result"]
    assert {key for each in commands for key in each} == {"title", "command", "arguments"}
    wire.ask({"method": "workspace/executeCommand", "params": commands[0]})
    [applying] = [each for each in wire.received if each.get("method") == "workspace/applyEdit"]
    assert applying["params"]["edit"] == commands[0]["arguments"][0] and applying["params"]["edit"]["changes"][URI]


def test_ends_when_the_editor_goes_away(tmp_path):
    ended = subprocess.run([*COMMAND, "--stdio"], input=b"", capture_output=True, env=environment(tmp_path), timeout=30)
    assert (ended.returncode, ended.stdout, ended.stderr) == (1, b"", b"")


def test_the_first_diagnostics_do_not_wait_for_lsprotocol(tmp_path):
    script = "import sys; sys.modules['lsprotocol'] = None; from hlsl_linalg.cli import main; main()"
    wire = Wire(tmp_path, [sys.executable, "-c", script, "server"])
    wire.initialize()
    wire.send(opening(URI, kernel(store(16))), {"id": 1, **notification("inlayHint", URI, {"range": WHOLE})})
    assert wire.diagnostics(URI)
    wire.stop()


def test_replaced_analyses_are_freed(tmp_path):
    """The server runs under a script that counts the analyses alive at its end."""
    script = (
        "import gc, sys; from hlsl_linalg.cli import run_command; from hlsl_linalg.ir.tree import Program;"
        "gc.disable(); run_command(['server']);"
        "print(sum(type(each) is Program for each in gc.get_objects()), file=sys.stderr)"
    )
    wire, edits = Wire(tmp_path, [sys.executable, "-c", script]), 200
    wire.initialize()
    wire.send(opening(URI, kernel()))
    for version in range(1, edits):
        wire.send(change(URI, version, kernel(store(32 * version))))
        wire.diagnostics(URI, version)
    assert 0 < int(wire.stop()) < edits / 4
