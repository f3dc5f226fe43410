import pytest

from tests.flow.kernels import check, notes, run


def store(offset, setup="", stride="64"):
    return f"{setup} acc.Store(Out, {offset}, {stride}, Row);"


@pytest.mark.parametrize(
    ("setup", "offset", "words"),
    [
        ("", "64", "the offset is 64 bytes, but must be a multiple of 128"),
        ("for (uint k = 0; k < 8; ++k)", "k * 32", "on the second iteration (k = 1) the offset is 32 bytes"),
        ("for (uint k = 0; k < Count; ++k)", "k / 4 * 64", "fifth iteration (k = 4)"),
        ("for (uint k = 0; k < 1000000; ++k)", "k == 999999 ? 4 : 0", "1000000th iteration (k = 999999)"),
        ("for (uint k = 0; k < 1000; ++k) if (k == 700)", "k * 16", "k = 700"),
        ("for (int k = 9; k >= 0; k -= 3)", "k * 128 + (k < 1) * 8", "k = 0"),
        ("for (uint size = 1024; size > 16; size >>= 1)", "size", "size = 64"),
        ("for (uint i = 0; i < 4; ++i) for (uint j = 0; j < i; ++j)", "j * 64", "i = 2 and j = 1"),
        ("uint at = 0; for (uint k = 0; k < 3; ++k) at += 32;", "at", "96 bytes"),
        ("uint at = 0; for (uint k = 0; k < Count; ++k) at += 64;", "at", "when `Count` is 1"),
        ("uint at = 0; while (at < 4096 && (at += 192) > 0)", "at", "192 bytes"),
        ("", "gid.y * 64", "for SV_GroupID.y = 1"),
        ("", "min(gid.x * 128, 100000u)", "100000 bytes"),
        ("if (gid.x == 301)", "gid.x * 64", "SV_GroupID.x = 301"),
        ("", "wave * 64", "in wave 1"),
        ("", "WaveReadLaneFirst(tid)", "32 bytes"),
        ("", "GetGroupWaveCount() * 16", "64 bytes"),
        ("", "Base * 128 + 4", "`Base * 128 + 4`, is always 4 bytes past a multiple of 128"),
        ("", "Base * 64 + 26", "26 bytes past a multiple of 64"),
        ("", "(Base & ~127u) | 16", "16 bytes past"),
        ("", "WaveActiveMax(Table[tid] * 128 + 8)", "8 bytes past"),
        ("for (uint k = 0; k < 4; ++k)", "Base + k * 32", "lie 32 bytes apart"),
        ("for (uint k = 0; k < 4; ++k)", "Table[gid.x] + gid.y * Pitch + k * 32", "lie 32 bytes apart"),
        ("uint at = Base; for (uint k = 0; k < Count; ++k, at += 96)", "at", "lie 96 bytes apart"),
        ("uint first = Log[0]; for (uint k = 0; k < 4; ++k)", "first + k * 32", "apart"),
        ("for (uint k = Base; k < Count; ++k)", "k * 64", "apart"),
        ("", "Log[0] + wave * 64", "in wave 0 and in wave 1 lie 64 bytes apart"),
        ("", "Base + gid.x * 64", "SV_GroupID.x = 1"),
        ("", "(Base + gid.x) / 4 * 16", "SV_GroupID.x = 4"),
        ("", "Flag ? 132 : 0", "when `Flag` is true"),
        ("", "select(Scale > 0.5, 0u, 4u)", "4 bytes"),
        ("uint at = 0; switch (Mode) { case 1: at = 128; break; case 7: at = 8; }", "at", "when `Mode` is 7"),
        ("if (Base & 127) return;", "Base + 4", "4 bytes past"),
        ("", "Base | 1", "past a multiple of 2"),
        ("if (Base == 4)", "Base", "4 bytes"),
        ("if ((Base ^ 0x55) == 0x16)", "Base", "67 bytes"),
        ("if (Base % 3 == 1 && Base % 5 == 2 && Base < 15)", "Base", "7 bytes"),
        ("uint at[3] = {0, 128, 200}; for (uint k = 0; k < 3; ++k)", "at[k]", "k = 2"),
        ("uint at[4]; for (uint k = 0; k < 4; ++k) at[k] = k * 64;", "at[3]", "192 bytes"),
        ("uint at[2] = {4, 132};", "at[Mode]", "4 bytes past"),
        ("uint2 at = gid.xy * uint2(128, 96);", "at.x + at.y", "SV_GroupID.y = 1"),
        ("", "(uint)(gid.x * 64.0f)", "64 bytes"),
        ("", "0u - 4u", "4294967292"),
        ("", "gid.x * 128 % 1000", "24 bytes"),
    ],
)
def test_a_wrong_offset_has_a_witness(setup, offset, words):
    check(f'{store(offset, setup)} // expect: offset-alignment "{words}"')


@pytest.mark.parametrize(
    ("setup", "offset"),
    [
        ("", "Base + 4"),
        ("", "Base * 2"),
        ("", "Base * 64 + 64"),
        ("", "gid.x * Pitch + Base"),
        ("", "(Base & 1) * 64"),
        ("", "min(Base, 100u)"),
        ("", "Flag * 4"),
        ("", "(uint)(Scale * 100)"),
        ("", "Table[gid.x] + gid.x * 64"),
        ("", "(Base + gid.x % 4) / 4 * 16"),
        ("uint at[2] = {0, 4};", "at[Mode]"),
        ("uint at[2] = {0, 0}; at[Mode] = 4;", "at[0]"),
        ("for (uint k = 0; k < 4; ++k)", "Table[k] + k * 32"),
        ("for (uint k = 0; k < 4; ++k)", "Log[0] + k * 32"),
        ("for (uint k = 0; k < 4; ++k)", "k * Pitch + k * 32"),
        ("for (uint k = 0; k < Count; k += Pitch)", "k * 2"),
        ("for (uint k = 0; k < 4; ++k) if ((Base + k * 32) % 128 == 0)", "Base + k * 32"),
        ("for (uint k = 0; k < 64; k += 4)", "k * 32"),
        ("for (uint k = 0; k < 64; ++k) if ((k & 3) == 0)", "k * 32"),
        ("for (uint k = 0; k < 64; ++k) if (k * k == 16)", "k * 32"),
        ("for (uint k = 0; k < 0; ++k)", "4"),
        ("for (uint size = 1024; size > 64; size >>= 1)", "size"),
        ("uint at = 0; for (uint k = 0; k < 4; ++k) at += 32;", "at"),
        ("uint at = 0; for (uint k = 0; k < Count; ++k) { if (Table[k]) at += 256; else at *= 2; }", "at"),
        ("if (gid.x % 2 == 0)", "gid.x * 64"),
        ("if (wave == 0)", "wave * 4"),
        ("if (wave > 3)", "4"),
        ("uint at = Flag ? 4 : 0; if (!Flag)", "at"),
        ("uint at = Count > 8 ? 4 : 0; if (Count < 4)", "at"),
        ("uint at = 64; if (Flag) at += 64; if (!Flag) at -= 64;", "at"),
        ("", "gid.x * 0x80000040u * 2"),
        ("", "~127u & (gid.x * 100 + 127)"),
        ("", "(gid.x * 128 + 4) - 4"),
        ("", "gid.x * 100 - gid.x * 100 % 128"),
        ("", "dtid.x - tid"),
        ("", "WaveGetLaneCount() * 4"),
    ],
)
def test_an_offset_that_can_be_right_is_silent(setup, offset):
    check(store(offset, setup))


def test_notes_lead_through_branches_and_callers():
    [found] = check(
        "uint at = 0;\nif (gid.x > 2) at = 4;\nOuter(acc, at); Outer(acc, 8);",
        """
        void Inner(Acc m, uint at) { m.Store(Out, at, 64, Row); } // expect: offset-alignment "SV_GroupID.x = 3"
        void Outer(Acc m, uint at) { Inner(m, at); }
        """,
    ).diagnostics
    assert notes(found) == [
        ("on that path this test is true", "gid.x > 2"),
        ("in `Inner`, called here", "Inner(m, at)"),
        ("in `Outer`, called here", "Outer(acc, at)"),
    ]


def test_template_instances_and_entries_share_one_diagnostic():
    check(
        "Put<4>(acc); Put<8>(acc);",
        """
        template <uint At> void Put(Acc m) { m.Store(Out, At, 64, Row); } // expect: offset-alignment
        [numthreads(32, 1, 1)] void other() { Put<12>(Acc::Splat(1.0f)); }
        """,
    )


def test_statics_and_outputs_carry_values():
    check(
        'uint at; Take(at); Take(at); acc.Store(Out, at, 64, Row); // expect: offset-alignment "96 bytes"',
        "static uint cursor; void Take(out uint at) { at = cursor; cursor += 96; }",
    )
    check(
        'for (uint k = 0; k < 4; ++k) acc.Store(Out, Next(), 64, Row); // expect: offset-alignment "k = 1"',
        "static uint cursor = 256; uint Next() { cursor += 64; return cursor - 64; }",
    )


def test_strides():
    check(store("0", stride="72") + ' // expect: stride-alignment "72 bytes, but must be a multiple of 16"')
    check(store("0", "for (uint k = 0; k < 2; ++k)", "64 + k * 8") + " // expect: stride-alignment")
    check(store("0", stride="Pitch * 16 + 68") + " // expect: stride-alignment")
    check(store("0", stride="Pitch + 4") + store("0", stride="64 + gid.x * 16"))
    check('acc.Store(Tiles, 0, 17, Row); // expect: stride-alignment "17 elements (68 bytes)"')
    check("acc.Store(Tiles, 1, 17, Row);", api="2026-09")
    check(store("0", stride="65"), api="preview-2605")


def test_overlap():
    check(store("0", stride="16") + ' // expect: stride-too-small "counts bytes, not elements"')
    check(store("0", stride="20") + " // expect: stride-too-small")
    check(store("0", stride="0") + ' // expect: stride-too-small "same place"')
    check(store("0", "for (uint k = 0; k < 4; ++k)", "112 - k * 32") + ' // expect: stride-too-small "k = 2"')
    check(store("0", stride="Flag ? 64 : 32") + ' // expect: stride-too-small "when `Flag` is false"')
    check(store("0", stride="Pitch & 48") + ' // expect: stride-too-small "at most 48"')
    check(store("0", stride="min(Pitch, 64u)") + store("0", stride="Pitch * 16"))
    check("acc = Acc::Load(In, 0, 0, Row); acc = Acc::Load(In, 0, Flag ? 0 : 64, Col);")
    load, write = run("acc = Acc::Load(In, 0, 32, Row);\n" + store("0", stride="32")).diagnostics
    assert (load.severity, write.severity) == ("warning", "error")
    assert write.picture.splitlines() == [
        "row 0  ============XXXXXXXXXXXX                          bytes 0..63",
        "row 1              ============XXXXXXXXXXXX              bytes 32..95",
        "row 2                          ============XXXXXXXXXXXX  bytes 64..127",
    ]


def test_overlap_follows_the_layout():
    wide = "using Wide = Matrix<ComponentType::F32, 8, 32, MatrixUse::Accumulator, MatrixScope::Wave>;"
    check('Wide w = Wide::Load(In, 0, 32, Row); // expect: stride-too-small "suits ColMajor"', wide)
    check("Wide w = Wide::Load(In, 0, Flag ? 128 : 32, Flag ? Row : Col);", wide, api="2026-09")
    check("Wide w = Wide::Load(In, 0, 32, (MatrixLayoutEnum)Mode);", wide, api="2026-09")
    check("Wide w = Wide::Load(In, 0, 32, Flag ? Row : Col); // expect: stride-too-small", wide, api="2026-09")
    check("Weights w = Weights::Load<MatrixLayout::MulOptimal>(In, 0, 0);")
    row = "using One = Matrix<ComponentType::F32, 1, 16, MatrixUse::Accumulator, MatrixScope::Wave>;"
    check("One::Splat(0.0f).Store(Out, 0, 0, Row);", row)


def test_align_promise():
    check('acc.Store<256>(Out, gid.x * 128, 64, Row); // expect: align-promise "promises the driver a multiple of 256"')
    check("acc.Store<256>(Out, 64, 64, Row); // expect: offset-alignment")
    check("acc.Store<256>(Out, Base * 128, 64, Row); acc.Store<256>(Out, Base + 128, 64, Row);")
    check("acc.Store<256>(Out, Base * 256 + 128, 64, Row); // expect: align-promise")
    check("acc.Store<384>(Out, gid.x * 384, 64, Row);")
    check('acc.Store(Out, 8, 64, Row); // expect: align-promise "default `Align`"', api="2026-09")
    check("acc.Store(Out, 64, 64, Row); // expect: align-promise", api="preview-2605")
    check("acc.Store(Out, 4, 64, Row, 0); acc.Store(Out, 64, 64, Row, 64);", api="preview-2605")
    narrow = "using Narrow = Matrix<ComponentType::F32, 3, 16, MatrixUse::Accumulator, MatrixScope::Wave>;"
    check("Narrow::Splat(0.0f).Store(Out, 8, 64, Row); // expect: d3d-alignment", narrow, api="2026-09")


def fixed(body, before="", **options):
    [found] = run(body, before, **options).diagnostics
    if found.fix is None:
        return None
    [edit] = found.fix.edits
    text = edit.span.file.text
    return (text[: edit.span.start] + edit.text + text[edit.span.end :]).splitlines()[edit.span.line - 1].strip()


def test_fixes():
    assert fixed("acc.Store(Out, 0, N, Row);", "#define N 16") == "acc.Store(Out, 0, N * 4, Row);"
    assert fixed("acc.Store(Out, 0, N, Row);", "#define N 8 + 8") == "acc.Store(Out, 0, (N) * 4, Row);"
    assert fixed("acc.Store(Out, 0, N, Row);", "static const int N = 16;") == "acc.Store(Out, 0, N * 4, Row);"
    assert fixed("acc.Store(Out, 0, 32, Row);") is None
    assert fixed("Put(acc, 16); Put(acc, 64);", "void Put(Acc m, uint s) { m.Store(Out, 0, s, Row); }") is None
    assert fixed("acc.Store<512>(Out, gid.x * 256, 64, Row);") == "acc.Store<256>(Out, gid.x * 256, 64, Row);"
    assert fixed("acc.Store(Out, 8, 64, Row);", api="2026-09") == "acc.Store<8>(Out, 8, 64, Row);"
    assert fixed("acc.Store(Out, 64, 64, Row);", api="preview-2605") == "acc.Store(Out, 64, 64, Row, 64);"
    both = "void Put(Acc m, uint at) { m.Store<512>(Out, at, 64, Row); }"
    assert "Store<128>" in fixed("Put(acc, 256); Put(acc, 128);", both)


def test_direct3d_still_demands_more():
    check(store("64") + ' // expect: d3d-alignment "Direct3D section disagrees"', api="2026-09")
    check(store("0", stride="68") + ' // expect: d3d-alignment "multiple of 16"', api="2026-09")
    check(store("Base + 64") + "acc.Store(Tiles, 16, 17, Row);", api="2026-09")
    narrow = "using Narrow = Matrix<ComponentType::F32, 16, 5, MatrixUse::Accumulator, MatrixScope::Wave>;"
    check('Narrow::Splat(0.0f).Store(Out, 0, 20, Row); // expect: d3d-alignment "padding"', narrow, api="2026-09")
    assert [each.severity for each in run(store("64"), api="2026-09").diagnostics] == ["note"]


def test_an_index_times_an_odd_size():
    check(store("Mode * 6328") + ' // expect: index-alignment "only when `Mode` is a multiple of 16"')
    check(store("Table[gid.x] * 192 + 64") + ' // expect: index-alignment "1 more than a multiple of 2"')
    check(store("Mode * 6400") + store("Mode * 96") + store("(Mode & ~1u) * 192"))


def test_vectors():
    check("InterlockedAccumulate(Out, tid * 32, (vector<half, 16>)1); // expect: offset-alignment")
    check(
        """
        VectorRef<ComponentType::F16, 16> bias = { In, 2 };
        Weights w = Weights::Load<Row>(In, Table[tid] * 512, 32);
        Out.Store(0, MultiplyAdd<half>(w, (vector<half, 16>)1, bias));
        """
    )


def test_a_guard_that_does_not_shape_the_offset_stays_out_of_the_message():
    check("""
        if (Scale >= 1.0) return;
        for (uint k = 0; k < Count; ++k)
          acc.Store(Out, Base + k * 32, 64, Row); // expect: offset-alignment "(k = 1) lie 32 bytes apart"
        """)


def test_a_groupshared_row_is_measured_in_elements_and_bytes():
    check('acc.Store(Tiles, 0, 8, Row); // expect: stride-too-small "takes 16 elements (64 bytes)"')
