"""The bytes on the wire: bad messages, stale work, and the end of a session."""

import json
import re
import subprocess
import sys

from tests.server.editor import COMMAND, environment, kernel, store

DOCUMENT = {"uri": "untitled:one"}
START = {"line": 0, "character": 0}


def framed(message):
    body = message if isinstance(message, bytes) else json.dumps({"jsonrpc": "2.0", **message}).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def read_message(stream):
    header = stream.readline() + stream.readline() + stream.readline()
    length = re.fullmatch(rb"Content-Length: (\d+)\r\nContent-Type: .*\r\n\r\n", header)
    assert length, header
    return json.loads(stream.read(int(length[1])))


def change(version, text):
    params = {"textDocument": {**DOCUMENT, "version": version}, "contentChanges": [{"text": text}]}
    return {"method": "textDocument/didChange", "params": params}


def test_a_burst_of_messages(tmp_path):
    opened = {**DOCUMENT, "languageId": "hlsl", "version": 0, "text": kernel()}
    hints = {"textDocument": DOCUMENT, "range": {"start": START, "end": START}}
    burst = [
        {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": opened}},
        b"{not json",
        b"[1, 2]",
        b"{}",
        {"id": 2, "method": "textDocument/hover", "params": {"position": "here"}},
        {"id": 3, "method": "no/such/method", "params": {}},
        {"id": 4, "method": "textDocument/hover", "params": {"textDocument": DOCUMENT, "position": START}},
        {"method": "$/cancelRequest", "params": {"id": 4}},
        {"id": 5, "method": "textDocument/inlayHint", "params": hints},
        *(change(version, kernel(store(version % 2 * 16 + 16), "// \ud83d")) for version in range(1, 21)),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*COMMAND, "--stdio"], env=environment(tmp_path), **pipes) as server:
        server.stdin.write(b"".join(map(framed, burst)))
        server.stdin.flush()
        messages = [read_message(server.stdout)]
        while messages[-1].get("params", {}).get("version") != 20:
            messages.append(read_message(server.stdout))
        rest, _ = server.communicate(framed({"id": 6, "method": "shutdown"}) + framed({"method": "exit"}))

    errors = {each["id"]: each["error"]["code"] for each in messages if "error" in each}
    assert errors == {2: -32602, 3: -32601, 4: -32800, 5: -32801}
    published = [each["params"] for each in messages if "method" in each]
    assert len(published) < 10
    assert [each["code"] for each in published[-1]["diagnostics"]] == ["stride-too-small"]
    assert rest.endswith(b'"result": null}') and server.returncode == 0


def test_ends_when_the_editor_goes_away(tmp_path):
    ended = subprocess.run(COMMAND, input=b"", capture_output=True, env=environment(tmp_path), timeout=30)
    assert (ended.returncode, ended.stdout, ended.stderr) == (1, b"", b"")


def test_replaced_analyses_are_freed(tmp_path):
    """The server runs under a script that counts the analyses alive at its end."""
    script = (
        "import gc, sys; from hlsl_linalg.cli import run_command; from hlsl_linalg.ir.tree import Program;"
        "gc.disable(); run_command(['server']);"
        "print(sum(type(each) is Program for each in gc.get_objects()), file=sys.stderr)"
    )
    opened = {**DOCUMENT, "languageId": "hlsl", "version": 0, "text": kernel()}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    edits = 200
    with subprocess.Popen([sys.executable, "-c", script], env=environment(tmp_path), **pipes) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
            {"method": "textDocument/didOpen", "params": {"textDocument": opened}},
            *(change(version, kernel(store(32 * version))) for version in range(1, edits)),
        ):
            server.stdin.write(framed(message))
            server.stdin.flush()
            read_message(server.stdout)
        _, alive = server.communicate(b"")
    assert 0 < int(alive) < edits / 4
