"""Groups that wait for each other, and limits."""

import threading

import pytest

from hlsl_linalg import Limits, UserError
from hlsl_linalg.execute import kernel as kernels
from hlsl_linalg.execute import scheduling
from tests.runs import expect, kernel, launch, zeros

COHERENT = "globallycoherent RWStructuredBuffer<uint> Out;"
FEW = Limits(steps=3000)


@pytest.fixture(params=[1, 1 << 16], ids=["one group at a time", "all at once"])
def boxes(request, monkeypatch):
    monkeypatch.setattr(kernels, "_BOX_THREADS", request.param)


@pytest.mark.parametrize(
    ("body", "wanted"),
    [
        ("if (g.x > 0) while (Out[g.x - 1] == 0) {} Out[g.x] = g.x + 1;", [1, 2, 3, 4]),
        ("uint seen = 0; if (g.x < 3) while (!seen) seen = Out[g.x + 1]; Out[g.x] = seen + 1;", [4, 3, 2, 1]),
        ("uint n; InterlockedAdd(Out[0], 1); do InterlockedAdd(Out[0], 0, n); while (n < 4);", [4, 0, 0, 0]),
        (
            "uint held, n; do InterlockedCompareExchange(Out[0], 0, 1, held); while (held);"
            "InterlockedAdd(Out[1], 1); InterlockedExchange(Out[0], 0, n);",
            [0, 4, 0, 0],
        ),
    ],
    ids=["on the last", "on the next", "on all", "for a lock"],
)
def test_groups_that_wait_finish(body, wanted, boxes):
    assert expect(kernel(body, COHERENT, 1), {"Out": zeros(4)}, 4)["Out"].tolist() == wanted


@pytest.mark.parametrize("groups", [1, 3])
def test_a_wait_that_never_ends_says_what_for(groups):
    before = set(threading.enumerate())
    body = 'while (Out[2] == 0) {} // expect: limit-exceeded "waits for byte 8 of `Out`"'
    expect(kernel(body, COHERENT, 1), {"Out": zeros(4)}, groups, limits=FEW)
    for each in set(threading.enumerate()) - before:
        each.join()


def test_the_limit_stands_at_the_loop_that_does_not_end(boxes, monkeypatch):
    monkeypatch.setattr(scheduling, "_LONG_LOOP", 256)
    body = """
        Out[g.x] = 1;
        for (uint i = 0; i < 5 || g.x == 1; ++i) // expect: limit-exceeded "after 3,000 steps (in group (1, 0, 0)"
          for (uint j = 0; j < 2; ++j) {}
    """
    assert expect(kernel(body, threads=1), {"Out": zeros(2)}, 2, limits=FEW)["Out"].tolist() == [1, 1]


def test_a_long_loop_ends_within_a_raised_limit(monkeypatch):
    monkeypatch.setattr(scheduling, "_LONG_LOOP", 256)
    text = kernel("uint sum = 0; for (uint i = 0; i < 4000; ++i) sum += g.x; Out[g.x] += sum;", threads=1)
    assert [each.rule for each in launch(text, {"Out": zeros(2)}, 2, limits=FEW).findings] == ["limit-exceeded"]
    assert expect(text, {"Out": zeros(2)}, 2, limits=Limits(steps=4000))["Out"].tolist() == [0, 4000]


@pytest.mark.parametrize(
    ("groups", "limits", "words"),
    [
        (70000, Limits(), "at most 65535 groups along an axis"),
        ((65535, 65535), Limits(), "the limit on threads"),
        (1, Limits(memory=100), "the memory limit is 100"),
        (1, Limits(memory=10_000), "watching `Out`"),
        ((1, -1), Limits(), "one to three whole numbers"),
    ],
)
def test_a_huge_dispatch_is_refused(groups, limits, words):
    with pytest.raises(UserError, match=words):
        launch(kernel("Out[t] = 1;"), {"Out": zeros(10_000)}, groups, limits=limits)


def test_progress_is_told_and_may_cancel(monkeypatch):
    monkeypatch.setattr(kernels, "_BOX_THREADS", 64)
    told = []
    launch(kernel(""), {}, (2, 2), progress=lambda *counts: told.append(counts))
    assert told == [(2, 4), (4, 4)]

    def cancel(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        launch(kernel("while (true) {}"), {}, progress=cancel)


def test_a_dispatch_of_no_groups_does_nothing():
    assert expect(kernel("Out[0] = 1;"), {"Out": zeros(1)}, (0, 3))["Out"].tolist() == [0]


def test_a_loop_that_rereads_a_buffer_is_not_waiting():
    body = "uint sum = 0; for (uint i = 0; i < 2000; ++i) sum += Out[0] + 1; Out[1 + g.x] = sum;"
    assert expect(kernel(body, threads=1), {"Out": zeros(9)}, 8, limits=FEW)["Out"].tolist() == [0] + [2000] * 8


def test_groups_that_share_a_long_queue_are_not_tried_alone(monkeypatch):
    monkeypatch.setattr(scheduling, "_LONG_LOOP", 256)
    body = "uint job; do InterlockedAdd(Out[0], 1, job); while (job < 4000);"
    assert expect(kernel(body, threads=1), {"Out": zeros(1)}, 8, limits=FEW)["Out"].tolist() == [4008]
