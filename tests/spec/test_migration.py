"""`--migrate-to` reports the calls that change their meaning or stop compiling, and no others."""

import pytest

from hlsl_linalg.migration import migration_diagnostics
from tests.shaders import analyse
from tests.spec.calls import SETUP, kernel

BYTES = "M(I8, 16, 16, A, Wave)::Splat(1).Store(Uints, 0, 16, MatrixLayout::RowMajor);"


def changes(statement, old, new):
    found = migration_diagnostics(analyse(kernel(statement, *SETUP), api=old), new)
    return [f"{each.rule}: {each.message}; {each.help}" for each in found]


@pytest.mark.parametrize(
    ("statement", "old", "new", "words"),
    [
        ("acc.Store(Ints, 0, 8, MatrixLayout::RowMajor);", "preview-2605", "2026-09", "2026-09 copies the bits"),
        ("acc.Store(Ints, 0, 8, MatrixLayout::RowMajor);", "2026-09", "preview-2605", "preview-2605 converts"),
        ("a.Store(Uints, 0, 32, MatrixLayout::RowMajor);", "preview-2605", "2026-09", "count array elements"),
        (BYTES, "preview-2605", "2026-08", "multiply both by 4"),
        (BYTES, "2026-08", "preview-2605", "divide both by 4"),
        ("Multiply<half>(w, (vector<float, 16>)1);", "2026-08", "2026-09", "as F16 in 2026-08, but as F32"),
    ],
)
def test_changed_meaning(statement, old, new, words):
    (change,) = changes(statement, old, new)
    assert change.startswith("changed-meaning")
    assert words in change


def test_blockers():
    (trailing,) = changes("acc.Store(Out, 0, 32, MatrixLayout::RowMajor, 128);", "preview-2605", "2026-09")
    assert trailing.startswith("migration-blocker")
    assert "--fix" in trailing
    for call in ("a.Cast<{}>();", "Convert<ComponentType::F32, {}>((uint4)1);"):
        (component,) = changes(call.format("ComponentType::BFloat16"), "2026-08", "preview-2605")
        assert "preview-2605 has no BFloat16" in component


def test_a_run_time_layout_blocks_where_it_becomes_illegal():
    load = "acc = Acc::Load(In, 0, 128, (MatrixLayoutEnum)Unknown);"
    (change,) = changes(load, "preview-2605", "2026-08")
    assert change.startswith("migration-blocker") and "must be known while compiling" in change
    assert changes(load, "preview-2605", "2026-09") == []


def test_what_means_the_same_is_silent():
    assert changes("acc.Store(Floats, 0, 8, MatrixLayout::RowMajor);", "preview-2605", "2026-09") == []
    assert changes(BYTES, "2026-08", "2026-09") == []
