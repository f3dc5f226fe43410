"""The highlight query for editors."""

import pytest
import tree_sitter_hlsl
from tree_sitter import Language, Parser, Query, QueryCursor

from hlsl_linalg.server.queries.api_header import api_header
from hlsl_linalg.spec.dialect import dialect_for
from hlsl_linalg.spec.revisions import REVISION_NAMES
from tests.server.editor import ROOT

pytestmark = pytest.mark.filterwarnings("ignore:int argument support:DeprecationWarning")
COMMON_WORDS = {"Load", "Store", "Get", "Set", "Length", "Accumulate"}


def highlighted(source):
    language = Language(tree_sitter_hlsl.language())
    query = Query(language, (ROOT / "grammar" / "queries" / "highlights.scm").read_text())
    captures = QueryCursor(query).captures(Parser(language).parse(source.encode()).root_node)
    return {kind: {node.text.decode() for node in nodes} for kind, nodes in captures.items()}


def test_marks_linalg_and_nothing_else():
    source = """
        using Tile = Matrix<ComponentType::F16, 16, 16, MatrixUse::A, Other::Wave>;
        void f(Tile t) { Tile::Splat(Convert(1)); In.Load(0); t.Cast<dx::linalg::ComponentType::F32>(); }"""
    assert highlighted(source) == {
        "type.builtin": {"Matrix", "ComponentType", "MatrixUse"},
        "constant.builtin": {"F16", "A", "F32"},
        "function.builtin": {"Splat", "Cast"},
    }


def test_knows_every_name_of_the_model():
    types = {name for api in REVISION_NAMES for name in api_header(api).types}
    dialects = [dialect_for(api, True) for api in REVISION_NAMES]
    calls = {name for dialect in dialects for name in dialect.function_names | dialect.member_names}
    statements = [*(f"{name} x;" for name in types), *(f"x = {name}<float>(y);" for name in calls)]
    found = highlighted(f"void f() {{ {' '.join(statements)} }}")
    assert found == {"type.builtin": types, "function.builtin": calls - COMMON_WORDS}
