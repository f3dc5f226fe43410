import os
from random import Random

import pytest

from hlsl_linalg.rules.initialization.blanks import BlanksBeforeLoops
from tests.flow.kernels import check, notes, run

READ = "m.Store(Out, 0, 64, Row);"
HELPERS = """
    void Always(out Acc m) { m = Acc::Splat(0.0f); }
    void Maybe(out Acc m, bool wanted) { if (!wanted) return; m = Acc::Splat(0.0f); }
    bool Try(out Acc m) { if (Table[0] == 0) return false; m = Acc::Splat(0.0f); return true; }
    void Ignore(Acc m) {}
    struct Holder { Acc held; uint tag; uint Tag() { return tag; } void Fill() { held = Acc::Splat(0.0f); } };
    """


@pytest.mark.parametrize(
    "body",
    [
        "@",
        "if (Flag) m = acc; @",
        "if (Scale > 0.5) m = acc; @",
        "if (Table[0] != 0xFFFFFFFF) m = acc; @",
        "if (Mode >> 8 != 3) m = acc; @",
        "if (Count > 1) m = acc; if (Count == 1) m = acc; if (Mode) m = acc; if (Mode > 7 || Count < 3) @",
        "switch (Mode % 8) { case 0: case 1: case 2: case 3: case 4: case 5: case 7: m = acc; } @",
        "if (wave < 3) m = acc; @",
        "bool odd = Table[tid] & 1; if (WaveActiveAllTrue(odd)) m = acc; if (WaveActiveAnyTrue(odd)) @",
        "if (WaveActiveAnyTrue(tid < 40)) m = acc; @",
        "if (!WaveActiveAllTrue(Table[tid])) m = acc; @",
        "if (Flag) m = acc; if (Count) @",
        "if (Count > 4) m = acc; if (Count > 2) @",
        "uint n = Count; if (n) m = acc; n = Base; if (n) @",
        "if (Mode == 0) m = acc; else if (Mode == 1) m = acc; @",
        "switch (Mode) { case 0: m = acc; break; case 1: @ }",
        "for (uint k = 0; k < Count; ++k) m = acc; @",
        "for (uint k = 0; k < 4; ++k) { if (Table[k]) break; m = acc; } @",
        "for (uint k = 0; k < 4; ++k) { if (Table[k]) continue; m = acc; } @",
        "for (uint k = 0; k < 4; ++k) { if (k == 1) m = acc; @ }",
        "for (uint k = 0; k < 4; ++k) { Acc m; if (k == 0) m = acc; @ }",
        "for (uint k = wave; k < 2; ++k) m = acc; @",
        "Maybe(m, Flag); @",
        "m = acc; Maybe(m, false); @",
        "Try(m); @",
        "Ignore(m); Acc copy = m; m = copy; @",
        "Acc all[4]; for (uint k = 0; k < 3; ++k) all[k] = acc; for (uint k = 0; k < 4; ++k) { m = all[k]; @ }",
        "Acc all[2]; all[wave & 1] = acc; m = all[0]; @",
        "Holder h; h.tag = 0; h.Tag(); m = h.held; @",
    ],
)
def test_a_path_leaves_the_matrix_unassigned(body):
    check("Acc m; " + body.replace("@", f"\n{READ} // expect: uninitialized-matrix\n"), HELPERS)


@pytest.mark.parametrize(
    "body",
    [
        "if (Flag) m = acc; else m = acc; @",
        "if (Flag) m = acc; if (Flag) @",
        "if (Flag) m = acc; if (!Flag) m = acc; @",
        "if (Scale > 0.5) m = acc; if (Scale > 0.5) @",
        "if (Log[0]) m = acc; Out.Store(0, 0); if (Log[0]) @",
        "if (WaveActiveAnyTrue(Table[tid])) m = acc; if (WaveActiveAnyTrue(Table[tid])) @",
        "bool odd = Table[tid] & 1; if (WaveActiveAnyTrue(odd)) m = acc; if (WaveActiveAllTrue(odd)) @",
        "if (Count > 2) m = acc; if (Count > 4) @",
        "if (Flag && Count) m = acc; if (Count) { if (Flag) @ }",
        "bool has = false; if (Table[0] > 3) { m = acc; has = true; } if (has) @",
        "if (wave < 4) m = acc; @",
        "if (Mode > 1) return; if (Mode == 0) m = acc; else if (Mode == 1) m = acc; @",
        "switch (AccumulatorLayout()) { case MatrixUse::A: m = acc; break; case MatrixUse::B: m = acc; } @",
        "switch (Mode & 1) { case 0: m = acc; break; case 1: m = acc; } @",
        "switch (gid.x % 2) { case 0: m = acc; break; case 1: m = acc; } @",
        "switch (Mode) { case 0: Log[0] = 0; default: m = acc; } @",
        "if (Count == 0) return; for (uint k = 0; k < Count; ++k) m = acc; @",
        "if (Count < 16) return; for (uint k = 0; k < Count / 16; ++k) m = acc; @",
        "if (Count == 0) return; for (uint k = 0; k < (Count + 15) / 16; ++k) m = acc; @",
        "if (Count == 0) return; for (uint k = 0; k < (Count + 15 & ~15u); ++k) m = acc; @",
        "for (uint k = 0; k < Count; ++k) m = acc; if (Count > 0) @",
        "for (uint k = 0; k < max(Count, 1u); ++k) m = acc; @",
        "for (uint k = Base; k < Base + 4; ++k) m = acc; @",
        "for (uint k = 0; k <= Count; ++k) m = acc; @",
        "uint k = 0; do m = acc; while (++k < Count); @",
        "for (uint k = 0; k < Count; ++k) { if (k > 0) @ m = acc; }",
        "bool first = true; for (uint k = Base; k < Count; ++k) { if (first) m = acc; first = false; @ }",
        "for (uint k = Base; k < Count; ++k) { if (k == Base) m = acc; @ }",
        "for (uint k = 0; k < 4000; ++k) { if (k % 4 == 0) m = acc; @ }",
        "bool found = false; for (uint k = 0; k < Count; ++k) if (Table[k]) { m = acc; found = true; } if (found) @",
        "uint k = 0; for (; k < 8; ++k) if (Table[k]) { m = acc; break; } if (k < 8) @",
        "Always(m); @",
        "Maybe(m, true); @",
        "Maybe(m, Flag); if (Flag) @",
        "if (Try(m)) @",
        "Ignore(m); Holder h; h.tag = 1; h.Tag(); h.Fill(); m = h.held; @",
        "Acc all[4]; for (int k = 3; k >= 0; --k) all[k] = acc; m = all[Mode]; @",
        "Acc all[4]; for (uint k = 0; k < 4; ++k) { all[k] = acc; m = all[k]; @ }",
        "Acc all[4]; all[Mode] = acc; m = all[Mode]; @",
        "Acc all[4]; all[wave] = acc; m = all[wave]; @",
        "Acc all[4]; for (uint k = 0; k < Count; ++k) all[k] = acc; for (uint k = 0; k < Count; ++k) { m = all[k]; @ }",
        "Acc all[2]; all[0] = acc; for (uint k = 0; k < Count; ++k) { all[~k & 1] = acc; m = all[k & 1]; @ }",
        "Acc all[16][16]; for (uint k = 0; k < 256; ++k) all[k / 16][k % 16] = acc; m = all[15][15]; @",
        "Holder all[2]; for (uint k = 0; k < 2; ++k) all[k].Fill(); m = all[1].held; @",
    ],
)
def test_every_path_that_reads_the_matrix_assigns_it(body):
    check("Acc m; " + body.replace("@", READ), HELPERS)


def test_the_path_is_shown():
    [found] = check(
        f"Acc m;\nif (Flag) m = acc;\nfor (uint k = 0; k < Count; ++k) m = acc;\n"
        f'{READ} // expect: uninitialized-matrix "when `Count` is 0 and `Flag` is false"\n{READ}'
    ).diagnostics
    assert notes(found) == [
        ("`m` is declared here without a value", "m"),
        ("on that path this test is false", "Flag"),
        ("on that path this loop does not run at all", "k < Count"),
        ("this `Store` reads it too", "Store"),
    ]


def test_element_access_and_statics_read_too():
    check("Acc m; m.Set(0, 1.0f); // expect: uninitialized-matrix\n" + READ)
    check(READ + " // expect: uninitialized-matrix", "static Acc m;")
    check("Clear(); " + READ, "static Acc m; void Clear() { m = Acc::Splat(0.0f); }")


def test_a_pasted_name_is_spelled_out():
    check(
        'Acc sum1; PUT(1); // expect: uninitialized-matrix "reads `sum1`"',
        "#define PUT(n) sum##n.Store(Out, 0, 64, Row)",
    )


def test_the_same_guard_before_and_in_a_loop_needs_no_proof():
    loop = "for (uint k = 0; k < Count; ++k) if (Flag) m = m.Cast<ComponentType::F32>();"
    analysis = check(f"Acc m; if (Flag) m = acc; {loop} if (Flag) {READ}", threads="32, 1, 1")
    assert analysis.entries[0].analyses.prover is None


def random_block(random, depth, counter="Mode"):
    tests = ["Flag", "Flag", "!Flag", "Count > 1", "Count > 2", f"{counter} == 0", f"{counter} == 1"]
    plain = ["m = acc;", "m = acc;", "n = acc;", "m = n;", "n = m;", "{ Acc fresh; n = fresh; }", READ, READ]
    statements = []
    for _ in range(random.randint(1, 3)):
        kind, name = random.random() if depth else 1, f"k{depth}"
        if kind < 0.4:
            statements.append(f"if ({random.choice(tests)}) {{ {random_block(random, depth - 1, counter)} }}")
        elif kind < 0.65:
            head = f"for (uint {name} = 0; {name} < {random.choice(['2', 'Count'])}; ++{name})"
            statements.append(f"{head} {{ {random_block(random, depth - 1, name)} }}")
        else:
            statements.append(random.choice(plain))
    return "\n".join(statements)


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_KERNELS", "60"))))
def test_leaving_the_loops_out_hides_no_read(seed, monkeypatch):
    body = f"Acc m, n; if (Flag) m = n = acc; {random_block(Random(seed), 3)} if (Flag) {READ}"
    found = [(each.span.line, each.message) for each in run(body).diagnostics]
    monkeypatch.setattr(BlanksBeforeLoops, "of", lambda *_: 1)
    assert found == [(each.span.line, each.message) for each in run(body).diagnostics], body
