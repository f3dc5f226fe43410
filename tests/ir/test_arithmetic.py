import ctypes

from hypothesis import given, settings
from hypothesis import strategies as st

from hlsl_linalg.ir.arithmetic import binary, convert
from hlsl_linalg.spec.types import INT, INT16, INT64, UINT, UINT16, UINT64

C_TYPES = {
    INT16: ctypes.c_int16,
    UINT16: ctypes.c_uint16,
    INT: ctypes.c_int32,
    UINT: ctypes.c_uint32,
    INT64: ctypes.c_int64,
    UINT64: ctypes.c_uint64,
}
types = st.sampled_from(list(C_TYPES))
seeded = settings(derandomize=True, database=None, deadline=None)


@seeded
@given(types, st.integers())
def test_conversion_wraps_as_c_does(type, value):
    assert convert(value, type) == C_TYPES[type](value).value


@seeded
@given(types, st.integers(), st.integers())
def test_quotient_and_remainder_make_up_the_dividend(type, left, right):
    left, right = type.wrap(left), type.wrap(right)
    quotient, remainder = binary("/", left, right, type), binary("%", left, right, type)
    if right == 0:
        assert quotient is remainder is None
    else:
        assert type.wrap(quotient * right + remainder) == left
        assert abs(remainder) < abs(right)
        assert remainder * left >= 0
