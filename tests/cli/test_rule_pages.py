"""Every rule has a page, and every page tells the truth."""

import ast
import json
import re
import shlex
from pathlib import Path

import pytest

from hlsl_linalg.project.findings import FAILURES
from hlsl_linalg.project.rule_pages import rule_names, rule_page

ROOT = Path(__file__).parents[2]
NOT_ABOUT_A_SHADER = {*FAILURES, "unknown-revision", "buffer-type", "api-drift", "dxil-mismatch", "configuration"}
"""These have no examples; other tests provoke them."""


def findings(project, page, section):
    code = re.search(rf"^## {section}\n+```hlsl\n(.*?)^```", page.text, re.S | re.M)[1]
    flags = re.match(r"// flags:(.*)", code)
    project.write({"example.hlsl": code})
    command = "test" if re.search("hlsl-linalg: (in|out) ", code) else "check"
    arguments = ["example.hlsl", "--format", "json", *shlex.split(flags[1] if flags else "")]
    return json.loads(project.run(command, *arguments).out)


@pytest.mark.parametrize("name", rule_names())
def test_page(project, name):
    page = rule_page(name)
    assert re.match(rf"# {name}\nLevel: (error|warning|note)", page.text)
    assert project.run("explain", name).out == page.text.rstrip() + "\n"
    if name in NOT_ABOUT_A_SHADER:
        return
    bad = [each for each in findings(project, page, "Bad") if each["rule"] == name or each["severity"] != "note"]
    assert {each["rule"] for each in bad} == {name}
    assert all(each["severity"] in page.level for each in bad)
    assert [
        each for each in findings(project, page, "Good") if each["rule"] == name or each["severity"] != "note"
    ] == []


def rules_in_source():
    """Each literal that is passed for a parameter or field called `rule`."""
    nodes = [node for path in (ROOT / "hlsl_linalg").rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    positions = {}
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and "rule" in (names := parameters(node)):
            positions.setdefault(node.name, set()).add(names.index("rule"))
    for call in (node for node in nodes if isinstance(node, ast.Call)):
        wanted = positions.get(getattr(call.func, "id", None) or getattr(call.func, "attr", None), ())
        values = [value for index, value in enumerate(call.args) if index in wanted]
        for value in values + [keyword.value for keyword in call.keywords if keyword.arg == "rule"]:
            for choice in (value.body, value.orelse) if isinstance(value, ast.IfExp) else (value,):
                if isinstance(choice, ast.Constant) and re.fullmatch(r"[a-z0-9-]+", str(choice.value)):
                    yield choice.value


def parameters(node):
    if isinstance(node, ast.FunctionDef):
        return [argument.arg for argument in node.args.args if argument.arg not in ("self", "cls")]
    constructors = [item for item in node.body if isinstance(item, ast.FunctionDef) and item.name == "__init__"]
    fields = [item.target.id for item in node.body if isinstance(item, ast.AnnAssign)]
    return parameters(constructors[0]) if constructors else fields


def test_every_rule_in_the_source_has_a_page():
    emitted = set(rules_in_source())
    assert emitted >= {"syntax", "stride-too-small", "matrix-use", "unused-suppression"}
    assert emitted - set(rule_names()) == set()


def test_the_manual_is_current(project):
    manual = (ROOT / "docs" / "rules.md").read_text(encoding="utf-8")
    assert manual == project.run("explain", "--all").out, "run: hlsl-linalg explain --all > docs/rules.md"


def test_explain_lists_rules_and_mends_spelling(project):
    assert [line.split()[0] for line in project.run("explain").out.splitlines()] == list(rule_names())
    assert "did you mean `stride-too-small`" in project.run("explain", "stride-to-small").err
