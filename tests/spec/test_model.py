"""The tables are valid, whole, and the one source of checker, headers and reference."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hlsl_linalg.emit.header import header_text
from hlsl_linalg.emit.reference import api_reference
from hlsl_linalg.spec import types
from hlsl_linalg.spec.constraints.matrices import UseIs
from hlsl_linalg.spec.dialect import Dialect, dialect_for
from hlsl_linalg.spec.model import Revision
from hlsl_linalg.spec.resolution import Match, Miss, Request
from hlsl_linalg.spec.revisions import REVISION_NAMES, revision_named
from hlsl_linalg.spec.revisions.notation import Draft
from hlsl_linalg.spec.types import Value


@pytest.mark.parametrize("name", REVISION_NAMES)
def test_the_tables_validate(name):
    revision = revision_named(name)
    assert Revision.model_validate_json(revision.model_dump_json()) == revision
    assert len({operation.key for operation in revision.operations}) == len(revision.operations)


@pytest.mark.parametrize("name", REVISION_NAMES)
def test_every_dxil_operation_is_reached_with_all_its_operands(name):
    revision = revision_named(name)
    lowerings = [operation.lowering for operation in revision.operations if operation.lowering]
    assert {each.operation for each in lowerings} == set(revision.dxil_operations)
    assert all(set(revision.dxil_operations[each.operation].operands) <= set(each.operands) for each in lowerings)
    assert sorted(each.index for each in revision.dxil_operations.values()) == list(range(11, 32))


def test_one_changed_constraint_changes_checker_headers_and_reference():
    original = revision_named("2026-09")
    draft = Draft(original)
    draft.constrain("thread-load", without=UseIs, adding=(UseIs(use="B"),))
    changed = draft.finish()
    owner = types.matrix_of(8, 16, 16, types.USE_B, types.SCOPE_THREAD)
    arguments = (types.BYTE_ADDRESS_BUFFER, types.UINT, types.UINT)
    load = Request("Load", owner, False, (Value(types.LAYOUT_ENUM, 0),), arguments, (False,) * 3)

    assert Dialect(original, True).resolve(load).rule == "matrix-use"
    assert isinstance(Dialect(changed, True).resolve(load), Match)
    for form in ("annex", "implementation"):
        assert "Use == MatrixUse::B" not in header_text(original, form)
        assert "Use == MatrixUse::B" in header_text(changed, form)
    assert "use is B" not in api_reference(original)
    assert "use is B" in api_reference(changed)


def test_names_and_header_identification_need_no_pydantic():
    code = "import sys, hlsl_linalg.spec.revisions, hlsl_linalg.drift.identify; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_command_prints_model_schema_and_differences(project):
    assert Revision.model_validate_json(project.run("spec", "--api", "2026-08").out) == revision_named("2026-08")
    assert "Operation" in json.loads(project.run("spec", "--schema").out)["$defs"]
    differences = project.run("spec", "--diff", "preview-2605", "2026-08").out
    assert "preview-2605  Vec, Res, StartOffset\n  2026-08       Res, StartOffset, Vec" in differences
    assert project.run("spec", "--diff", "2026-08", "2026-08").out == "No differences.\n"
    wrong = project.run("spec", "--diff", "2026-08", "2026-9")
    assert wrong.status == 2
    assert "2026-09" in wrong.err


SCALARS = st.sampled_from([each for each in vars(types).values() if isinstance(each, types.Scalar)])
COMPONENTS = st.sampled_from([code for code in types.COMPONENT_NAMES if code != 23])
SIZES = st.sampled_from([1, 4, 7, 16, 1024])
VECTORS = st.builds(types.vector_of, SCALARS, SIZES)
MATRICES = st.builds(types.matrix_of, COMPONENTS, SIZES, SIZES, st.integers(0, 2), st.integers(0, 2))
TYPES = st.one_of(
    SCALARS,
    VECTORS,
    MATRICES,
    st.builds(types.array_of, SCALARS | VECTORS | MATRICES, SIZES),
    st.builds(types.interpreted_vector_of, VECTORS, COMPONENTS),
    st.builds(types.vector_ref_of, COMPONENTS, SIZES),
    st.sampled_from([types.LAYOUT_ENUM, types.HEAP_RESOURCE, types.RW_BYTE_ADDRESS_BUFFER, types.VOID]),
)
VALUES = st.builds(
    Value, st.sampled_from([types.INT, types.COMPONENT_ENUM, types.LAYOUT_ENUM]), st.sampled_from([-1, 0, 2, 9, 128])
)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.data(), st.sampled_from(REVISION_NAMES), st.booleans())
def test_any_call_is_matched_or_explained(data, name, native_16bit):
    dialect = dialect_for(name, native_16bit)
    operation = data.draw(st.sampled_from(dialect.revision.operations))
    arguments = tuple(data.draw(st.lists(TYPES, max_size=5)))
    templates = tuple(data.draw(st.lists(TYPES | VALUES, max_size=4)))
    owner = data.draw(MATRICES) if operation.owner else None
    outcome = dialect.resolve(Request(operation.name, owner, True, templates, arguments, (True,) * len(arguments)))
    if isinstance(outcome, Miss):
        assert outcome.message
        assert "\n" not in outcome.message
        assert outcome.argument is None or outcome.argument < len(arguments)
        assert outcome.template_argument is None or outcome.template_argument < len(templates)
    else:
        assert len(outcome.parameters) == len(outcome.roles) == len(arguments)
