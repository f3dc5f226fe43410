"""The offsets are those that DXC's loads and stores use."""

from random import Random

import pytest

from hlsl_linalg.ir.layout import layout_of, leaves
from tests.ir.programs import typed


def offsets(layout):
    return [(at, part.bit_offset) if part.bit_width else at for at, part in layout.scalars()]


def struct(fields, in_cbuffer=False, before="", **options):
    program = typed(f"{before}\nstruct S {{ {fields} }}; S value;", **options)
    return layout_of(program.globals()["value"].type, program.native_16bit, in_cbuffer=in_cbuffer)


@pytest.mark.parametrize(
    ("fields", "expected", "size"),
    [
        ("half a; float b; half3 c; double d; bool e;", [0, 4, 8, 10, 12, 16, 24], 32),
        ("uint a : 20; int b : 12; uint c : 1; float d[2];", [(0, 0), (0, 20), (4, 0), 8, 12], 16),
        ("uint16_t a : 3; uint b : 3; uint64_t c : 3;", [(0, 0), (4, 0), (8, 0)], 16),
        ("uint a : 20; uint b : 20;", [(0, 0), (4, 0)], 8),
        ("float2x3 a;", [0, 8, 16, 4, 12, 20], 24),
        ("row_major half2x3 a[2];", list(range(0, 24, 2)), 24),
        ("struct { double a; half b; } inner[2]; half c;", [0, 8, 16, 24, 32], 40),
    ],
)
def test_buffers_are_packed_as_in_c(fields, expected, size):
    layout = struct(fields)
    assert (offsets(layout), layout.size) == (expected, size)


def test_a_base_keeps_its_padding():
    program = typed("struct A { double a; float b; }; struct B : A { float c; }; B value;")
    assert offsets(layout_of(program.globals()["value"].type, True)) == [0, 8, 16]


def test_without_16_bit_types_narrow_ones_take_32_bits():
    assert offsets(struct("half a; min16uint b; min16float c;", profile="cs_6_0")) == [0, 4, 8]


@pytest.mark.parametrize(
    ("before", "field", "options", "second"),
    [
        ("", "float2x2", {}, 8),
        ("", "float2x2", {"row_major": True}, 4),
        ("", "column_major float2x2", {"row_major": True}, 8),
        ("#pragma pack_matrix(row_major)", "float2x2", {}, 4),
        ("typedef row_major float2x2 Rows; using Again = Rows;", "Again", {}, 4),
    ],
)
def test_matrix_order(before, field, options, second):
    assert offsets(struct(f"{field} m;", before=before, **options))[1] == second


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ("float2 a; float3 b; float c;", [0, 4, 16, 20, 24, 28]),
        ("float a; float b[2]; float c;", [0, 16, 32, 36]),
        ("half a; double b; half3 c; half d;", [0, 8, 16, 18, 20, 22]),
        ("float a; double3 b; float c;", [0, 16, 24, 32, 40]),
        ("float a; float2x2 b; float c;", [0, 16, 32, 20, 36, 40]),
        ("row_major half2x2 a; half b;", [0, 2, 16, 18, 24]),
        ("float a; struct { float x; } b; float c;", [0, 16, 20]),
        ("float a; Texture2D t; static const uint n = 1; float b;", [0, 4, 4]),
        ("float a : packoffset(c2.y); float2 b : packoffset(c0.z); float c;", [36, 8, 12, 40]),
    ],
)
def test_constant_buffers_have_rows(members, expected):
    (buffer,) = typed(f"cbuffer C {{ {members} }};").constant_buffers()
    assert offsets(buffer.layout) == expected


def test_minimum_precision_has_rows_of_its_own():
    members = "uint a; min16uint b; min16uint c; uint d; min16uint e[1]; uint f;"
    (buffer,) = typed(f"cbuffer C {{ {members} }};", profile="cs_6_0").constant_buffers()
    assert offsets(buffer.layout) == [0, 16, 20, 32, 48, 52]


@pytest.mark.parametrize("in_cbuffer", [False, True])
def test_scalars_are_aligned_and_never_overlap(in_cbuffer):
    random = Random(1)

    def field(index):
        scalar, shape = random.choice(["half", "float", "double", "bool"]), random.choice(["", "3", "2x3", "4x1"])
        plain = f"{scalar}{shape} f{index}{random.choice(['', '[2]'])};"
        return random.choice([plain, plain, f"uint f{index} : {random.randint(1, 32)};"])

    for _ in range(30):
        layout = struct(" ".join(field(index) for index in range(6)), in_cbuffer)
        scalars = layout.scalars()
        assert [part.type for _, part in scalars] == leaves(layout.type)
        assert all(at % part.size == 0 for at, part in scalars)
        bits = [
            8 * at + part.bit_offset + bit for at, part in scalars for bit in range(part.bit_width or 8 * part.size)
        ]
        assert len(set(bits)) == len(bits) and max(bits) < 8 * layout.size
