"""The code lens that tests an entry point."""

import pytest

from tests.server.wire import change, notification, opening, question

CAPABILITIES = {"window": {"workDoneProgress": True}, "workspace": {"codeLens": {"refreshSupport": True}}}
SHADER = """\
#include <dx/linalg.h>
#include "factor.hlsli"
cbuffer Sizes { uint N; };
StructuredBuffer<float> In; RWStructuredBuffer<float> Out;
// hlsl-linalg: in In: f32[N]
// hlsl-linalg: out Out: f32[N]
// hlsl-linalg: groups cdiv(N, 32)
// hlsl-linalg: expect Out == In * 2
[numthreads(32, 1, 1)]
void main(uint id : SV_DispatchThreadID) {
  if (id < N) Out[id] = In[id] * FACTOR;
}
// hlsl-linalg: assume N > 0
[numthreads(32, 1, 1)]
void untestable() { uint use = dx::linalg::MatrixUse::A; }
"""
LOOP = "float x = 0; for (uint i = 0; i < 400000; ++i) x = sin(x + In[0]);"
ENDLESS = SHADER.replace("if (id < N)", f"{LOOP} if (id < N && x < 2)")


def start(wire, folder, text, factor, capabilities=CAPABILITIES):
    """The header is never saved."""
    wire.initialize(capabilities)
    uri = (folder / "main.hlsl").as_uri()
    wire.send(opening((folder / "factor.hlsli").as_uri(), f"#define FACTOR {factor}"), opening(uri, text))
    assert wire.diagnostics(uri) == []
    return uri


def lens(wire, uri):
    [found] = wire.ask(notification("codeLens", uri))["result"]
    assert found["range"]["start"]["line"] == 4
    return found["command"]


def click(wire, uri):
    assert "error" not in wire.ask({"method": "workspace/executeCommand", "params": lens(wire, uri)})


def accept_progress(wire):
    [*_, creation] = [each for each in wire.received if each.get("method") == "window/workDoneProgress/create"]
    wire.send({"id": creation["id"], "result": None})
    assert progress(wire, "begin")["cancellable"]
    return creation["params"]["token"]


def progress(wire, kind):
    message = wire.wait_for(lambda each: each.get("method") == "$/progress" and each["params"]["value"]["kind"] == kind)
    return message["params"]["value"]


def test_findings_show_only_when_asked_for_and_until_the_next_edit(wire, tmp_path):
    uri = start(wire, tmp_path, SHADER, 3)
    assert lens(wire, uri)["title"] == "Test main"
    assert not any("rogress" in each.get("method", "") for each in wire.received)
    click(wire, uri)
    accept_progress(wire)
    assert progress(wire, "end")["message"] == "main has 1 problem"
    assert [each["code"] for each in wire.diagnostics(uri)] == ["wrong-result"]
    assert lens(wire, uri)["title"] == "main has 1 problem. Test again"
    wire.send(change(uri, 1, SHADER.replace("FACTOR;", "2;")))
    assert wire.diagnostics(uri, 1) == [] and lens(wire, uri)["title"] == "Test main"


def test_a_client_without_progress_is_told_of_a_pass(wire, tmp_path):
    click(wire, start(wire, tmp_path, SHADER, 2, {}))
    told = wire.wait_for(lambda each: "method" in each and "Diagnostics" not in each["method"])
    assert told["method"] == "window/showMessage" and told["params"]["message"].startswith("main passed ")


@pytest.mark.parametrize("way", ["the progress bar", "the lens", "an edit"])
def test_a_long_test_blocks_nothing_and_can_be_cancelled(wire, tmp_path, way):
    uri = start(wire, tmp_path, ENDLESS, 2)
    click(wire, uri)
    token = accept_progress(wire)
    assert "left factor" in wire.ask(question("hover", uri, ENDLESS, "A; }"))["result"]["contents"]["value"]
    cancelling = lens(wire, uri)
    assert cancelling["title"] == "Cancel the test of main"
    ways = {
        "the progress bar": {"method": "window/workDoneProgress/cancel", "params": {"token": token}},
        "the lens": {"id": 1, "method": "workspace/executeCommand", "params": cancelling},
        "an edit": change(uri, 1, ENDLESS + "\n"),
    }
    wire.send(ways[way])
    assert progress(wire, "end")["message"].startswith("Cancelled")
    assert lens(wire, uri)["title"] == "Test main"


def test_only_an_entry_point_with_buffers_can_be_tested(wire, tmp_path):
    params = {"command": "hlsl-linalg.test", "arguments": [start(wire, tmp_path, SHADER, 2), "untestable"]}
    assert wire.ask({"method": "workspace/executeCommand", "params": params})["error"]["code"] == -32803
