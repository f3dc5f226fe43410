"""Groups that wait for each other, and limits."""

import threading

import pytest

from hlsl_linalg import Limits, UserError
from hlsl_linalg.execute import kernel as kernels
from hlsl_linalg.execute import scheduling
from hlsl_linalg.execute.closures import statements
from tests.runs import expect, kernel, launch, zeros

COHERENT = "globallycoherent RWStructuredBuffer<uint> Out;"
FEW = Limits(steps=3000)


@pytest.fixture(params=[1, 1 << 16], ids=["one group at a time", "all at once"])
def boxes(request, monkeypatch):
    monkeypatch.setattr(kernels, "_BOX_THREADS", request.param)


@pytest.fixture
def short_loops(monkeypatch):
    for module in scheduling, statements:
        monkeypatch.setattr(module, "LONG_LOOP", 256)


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


def test_the_limit_stands_at_the_loop_that_does_not_end(boxes, short_loops):
    body = """
        Out[g.x] = 1;
        for (uint i = 0; i < 5 || g.x == 1; ++i) // expect: limit-exceeded "after 3,000 steps (in group (1, 0, 0)"
          for (uint j = 0; j < 2; ++j) {}
    """
    assert expect(kernel(body, threads=1), {"Out": zeros(2)}, 2, limits=FEW)["Out"].tolist() == [1, 1]


@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize(
    "head",
    [
        "for (uint i = 9; i >= 0; --i)",
        "for (uint i = g.x; i != 5; i += 2)",
        "while (!g.x)",
        "for (uint i = 1; i != min(g.x, 0); i += WaveGetLaneCount())",
    ],
)
def test_a_counted_loop_is_known_to_be_endless_early(head, groups, short_loops):
    body = f'{head} Out[g.x]++; // expect: limit-exceeded "would still be running after 3,000 steps"'
    assert expect(kernel(body, threads=1), {"Out": zeros(2)}, groups, limits=FEW)["Out"].max() <= 1000


def test_looking_ahead_changes_nothing(short_loops):
    body = "uint i = t; for (; i != 600 + 2 * t; ++i) Out[t] += i; Out[2 + t] = i;"
    wanted = [sum(range(600)), sum(range(602)), 600, 602]
    assert expect(kernel(body, threads=2), {"Out": zeros(4)}, limits=FEW)["Out"].tolist() == wanted


def test_a_wave_that_waits_for_another_is_stopped_early():
    body = """
        Flag = 0; GroupMemoryBarrierWithGroupSync();
        uint seen = 0;
        if (t < 32) while (!seen) InterlockedOr(Flag, 0, seen); // expect: limit-exceeded "would still be running"
        else InterlockedOr(Flag, 1);
    """
    expect(kernel(body, "groupshared uint Flag;", 64), {}, 2)


def test_a_loop_that_counts_in_memory_is_not_at_a_standstill():
    body = "Count = Done = 0; while (true) { if (++Count == 2500) Done = 1; if (Done) break; } Out[0] = Count;"
    text = kernel(body, COHERENT + "groupshared uint Count, Done;", 1)
    assert expect(text, {"Out": zeros(1)}, limits=FEW)["Out"].tolist() == [2500]


def test_one_thread_may_wait_for_its_group():
    body = """
        uint seen = g.x == 2;
        while (!seen) {
          if (t == 0) Seen = Out[g.x + 1];
          GroupMemoryBarrierWithGroupSync();
          seen = Seen;
          GroupMemoryBarrierWithGroupSync();
        }
        if (t == 0) Out[g.x] = seen + 1;
    """
    text = kernel(body, COHERENT + "groupshared uint Seen;")
    assert expect(text, {"Out": zeros(3)}, 3, limits=FEW)["Out"].tolist() == [4, 3, 2]


def test_a_long_loop_ends_within_a_raised_limit(short_loops):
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


def test_groups_that_share_a_long_queue_are_not_tried_alone(short_loops):
    body = "uint job; do InterlockedAdd(Out[0], 1, job); while (job < 4000);"
    assert expect(kernel(body, threads=1), {"Out": zeros(1)}, 8, limits=FEW)["Out"].tolist() == [4008]
