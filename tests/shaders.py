"""Runs small shaders whose expected diagnostics stand beside the line, as `// expect: rule "part of the message"`."""

import re
from textwrap import dedent

from hlsl_linalg.analysis import Checker
from hlsl_linalg.ir.validator import violations
from hlsl_linalg.source.files import MemoryLoader
from hlsl_linalg.source.options import Options

PRELUDE = "#include <dx/linalg.h>\nusing namespace dx::linalg; ByteAddressBuffer In; RWByteAddressBuffer Out;\n"
EXPECTATION = re.compile(r'expect: ([\w-]+)(?: "([^"]*)")?')


def analyse(source, *, prelude=PRELUDE, files=None, ignored=(), **options):
    loader = MemoryLoader({"main.hlsl": prelude + dedent(source), **(files or {})})
    analysis = Checker(loader).analyse(loader.load("main.hlsl"), Options(**options))
    analysis.diagnostics = [each for each in analysis.diagnostics if each.rule not in ignored]
    assert analysis.program is None or violations(analysis.program) == []
    return analysis


def expect(source, *, prelude=PRELUDE, files=None, ignored=(), **options):
    """Assert that the shader gives exactly the diagnostics written in it, and return its analysis.

    An `ignored` rule counts only if the shader expects it somewhere.
    """
    ignored = [rule for rule in ignored if f"expect: {rule}" not in source]
    analysis = analyse(source, prelude=prelude, files=files, ignored=ignored, **options)
    wanted = [
        (path, number, rule, words)
        for path, text in {"main.hlsl": prelude + dedent(source), **(files or {})}.items()
        for number, line in enumerate(text.splitlines(), 1)
        for rule, words in EXPECTATION.findall(line)
    ]
    found = [(d.span.file.path, d.span.line, d.rule, f"{d.message} {d.label} {d.help}") for d in analysis.diagnostics]
    assert sorted(row[:3] for row in found) == sorted(row[:3] for row in wanted), found
    for *place, words in wanted:
        assert any(words in row[3] for row in found if list(row[:3]) == place), found
    return analysis
