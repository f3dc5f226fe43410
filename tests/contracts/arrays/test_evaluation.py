"""A contract's expressions have NumPy's meaning, within limits."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hlsl_linalg
from hlsl_linalg.contracts.arrays.evaluation import Evaluator, TooLargeError
from hlsl_linalg.contracts.arrays.functions import FUNCTIONS, Allowance
from hlsl_linalg.contracts.nodes import ContractError
from hlsl_linalg.contracts.reading import functions
from tests.contracts.kernels import kernel
from tests.shaders import analyse

A = np.array([[0.5, -1, 2], [3, 0.25, -4]], np.float16)
Q = np.array([[200, 100, 7, 255], [1, 0, 2, 3]], np.uint8)
WIDE, INTEGERS = A.astype(float), Q.astype(int)
HEAD = "static const uint ORDER[2] = {1, 0}; uint N; ByteAddressBuffer A, Q; RWByteAddressBuffer C;"


def evaluate(expression, *lets, memory=8 << 20):
    lines = ["in A: f16[2, 3]", "in Q: u8[2, 4]", "out C: f32[1]", *lets, f"expect C == {expression}"]
    analysis = analyse(kernel(HEAD, "\n".join(lines), ""), prelude="")
    if analysis.diagnostics:
        raise ContractError(analysis.diagnostics[0].message, analysis.diagnostics[0].span)
    return Evaluator({"N": 3}, Allowance(memory), {"A": A, "Q": Q}).array(analysis.contracts[0].expectations[0].value)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("Q + Q", 2 * INTEGERS),
        ("Q @ Q.T", INTEGERS @ INTEGERS.T),
        ("(Q << 40) @ (Q.T + 3)", (INTEGERS << 40) @ (INTEGERS.T + 3)),
        ("A * 60000", WIDE * 60000),
        ("(Q & 15) - 8 >> 1", (INTEGERS & 15) - 8 >> 1),
        ("(A > 0) + (A > 1)", (WIDE > 0) * 1 + (WIDE > 1)),
        ("~(A > 0)", WIDE <= 0),
        ("0 < A < 3 or not Q[:, :3]", (WIDE > 0) & (WIDE < 3) | (Q[:, :3] == 0)),
        ("1 if N > 2 else 1 // (N - 3)", 1),
        ("cdiv(Q, N)", (INTEGERS + 2) // 3),
        ("N / 2 + 2 ** -1 + 1 / 0", np.inf),
        ("max(A, 0, N - 2)", np.maximum(WIDE, 1)),
        ("max(A, axis=1, keepdims=True) + min(A)", WIDE.max(1, keepdims=True) - 4),
        ("sum(A, axis=(0, 1)) + mean(A, 0)", WIDE.sum() + WIDE.mean(0)),
        ("softmax(where(A > 0, A, -inf), axis=1)[1]", [1 / (1 + np.exp(-2.75)), 1 / (1 + np.exp(2.75)), 0]),
        ('einsum("i..., ik -> k...", A, Q)', INTEGERS.T @ WIDE),
        ("clip(reshape(stack([A, A])[[1]], [6]), max=1)", WIDE.ravel().clip(max=1)),
        ("A[ORDER]", WIDE[[1, 0]]),
        ("A[arange(2), Q[1, :2]]", WIDE[[0, 1], [1, 0]]),
        ("A[..., None, ::-1]", WIDE[..., None, ::-1]),
        ("reshape(transpose(A, (1, 0)), -1)", WIDE.T.ravel()),
        ("concatenate((A, Q), axis=1)", np.hstack((WIDE, Q))),
        ("stack((N, 2)) * (1, 5)", [3, 10]),
        ("repeat(A, (1, 2), axis=0)", WIDE[[0, 1, 1]]),
        ("pad(A, ((0, 1), (2, 0)), constant_values=-inf)", np.pad(WIDE, ((0, 1), (2, 0)), constant_values=-np.inf)),
        ('pad(A, 1, mode="edge")', np.pad(WIDE, 1, "edge")),
        ("arange(1, 7, N) + clip(A[0, :2], 0, None)", [1.5, 4]),
        ("astype((0.5, 1.5, -300, 1e30), i8)", [0, 2, -128, 127]),
        ("astype(Q[0], i8)", [-56, 100, 7, -1]),
        ("astype((0.3, 1e9), e4m3)", [float(ml_dtypes.float8_e4m3fn(0.3)), 448]),
        ("view(Q[:, 2:], i16)", Q[:, 2:].copy().view(np.int16)),
        ("view(astype(1, f32), u32)", [0x3F800000]),
        ("to_layout(A, MulOptimal)", hlsl_linalg.to_layout(WIDE, "MulOptimal")),
    ],
)
def test_meaning(expression, expected):
    found, expected = evaluate(expression), np.asarray(expected)
    assert found.shape == expected.shape
    assert found.tolist() == expected.tolist() or (found.dtype == float and np.allclose(found, expected, rtol=1e-12))


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("A @ A", "the shapes [2, 3] and [2, 3] cannot be multiplied"),
        ("A + Q", "the shapes [2, 3] and [2, 4] do not broadcast"),
        ("A & 1", "needs integers"),
        ("A[A]", "an index must be an integer"),
        ("A[N]", "out of bounds"),
        ('einsum("ij,ij", A, Q)', "`j` is 3 long in one place and 4 in another"),
        ("view(A, f32)", "6 bytes"),
        ("N // (N - 3)", "divides by 0"),
        ("N ** 1000", "64 bits"),
    ],
)
def test_mistakes(expression, words):
    with pytest.raises(ContractError) as caught:
        evaluate(expression)
    assert words in str(caught.value)


@pytest.mark.parametrize(
    "expression",
    [
        "arange(10 ** 15)",
        "arange(0, 1, 1e-15)",
        "row[:, None] * row",
        "row[:, None] @ row[None]",
        "repeat(A, 10 ** 12)",
        "repeat(row, row * 1000)",
        "pad(A, 10 ** 7)",
        "reshape(row, (1, -1))[row * 0]",
        "A[row[:, None] * 0, row * 0]",
        'einsum("a,b,c,d->", row, row, row, row)',
        'einsum("a,b", row, row)',
        'einsum("...,...", row[:, None], row)',
        "sum(reshape(arange(0), (0, 10 ** 15)), axis=0)",
        "t40",
        "stack(t40)",
    ],
)
def test_what_is_too_large_is_refused_before_it_is_made(expression):
    doubling = [f"let t{n + 1} = (t{n}, t{n})" for n in range(40)]
    with pytest.raises(TooLargeError):
        evaluate(expression, "let row = arange(100000)", "let t0 = A", *doubling)


def test_every_function_can_be_evaluated():
    assert set(functions.FUNCTIONS) - set(FUNCTIONS) == {"old"}


ATOMS = st.sampled_from("A Q N ORDER 0 1 -1 2.5 inf None ... () True 4294967296 18446744073709551615 f16 u8".split())
FORMS = [
    *[f"({{}} {op} {{}})" for op in "+ - * / // % ** << >> & | @ < == and or ,".split()],
    *[f"{name}({{}}{', {}' * more})" for name in functions.FUNCTIONS for more in (0, 1, 2)],
    *"-{} ~{} {}.T {}[{}] {}[{}:{}] {}[{},{}]".split(),
    "({} if {} else {})",
    'einsum("...i,i", {}, {})',
]
EXPRESSIONS = st.recursive(
    ATOMS, lambda part: st.builds(lambda form, *parts: form.format(*parts), st.sampled_from(FORMS), part, part, part)
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(EXPRESSIONS)
def test_any_expression_gives_numbers_or_a_located_mistake(expression):
    try:
        assert evaluate(expression).dtype in (np.int64, np.uint64, np.float64)
    except ContractError as error:
        assert error.diagnostic.span.text
