"""Only the modules that follow the language's own recursion import each other."""

import pytest

RECURSIVE = """
    lookup.names lookup.type_names declarations.indexing declarations.records declarations.variables
    declarations.functions templates.instances templates.specialisations expressions.primary expressions.calls
    expressions.overloads statements
"""


def test_no_other_module_joins_the_cycle():
    grimp = pytest.importorskip("grimp", reason="it comes with import-linter")
    graph, prefix = grimp.build_graph("hlsl_linalg", cache_dir=None), "hlsl_linalg.sema."
    modules = [module for module in graph.modules if module.startswith(prefix)]
    cyclic = [each for each in modules if graph.find_upstream_modules(each) & graph.find_downstream_modules(each)]
    assert sorted([module.removeprefix(prefix) for module in cyclic]) == sorted(RECURSIVE.split())
