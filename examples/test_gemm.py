from pathlib import Path

import numpy as np

import hlsl_linalg

GEMM = Path(__file__).with_name("gemm.hlsl")


def test_gemm_matches_numpy():
    random = np.random.default_rng(0)
    a = random.uniform(-1, 1, (32, 128)).astype(np.float16)
    b = random.uniform(-1, 1, (128, 192)).astype(np.float16)
    c = np.zeros((32, 192), np.float32)
    done = hlsl_linalg.run(GEMM, groups=(3, 2, 1), bindings={"TilesN": 3, "TilesK": 2, "A": a, "B": b, "C": c})
    assert done.findings == []
    np.testing.assert_allclose(done.buffers["C"], a.astype(float) @ b.astype(float), atol=1e-4)


def test_gemm_keeps_its_contract_at_many_sizes():
    assert hlsl_linalg.test_file(GEMM) == []
