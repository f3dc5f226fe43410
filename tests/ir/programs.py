"""Types a whole shader, as execution does."""

from textwrap import dedent

from hlsl_linalg.ir.printer import print_program
from hlsl_linalg.ir.validator import violations
from hlsl_linalg.sema.program import build_program
from hlsl_linalg.source.files import MemoryLoader
from hlsl_linalg.source.options import Options
from hlsl_linalg.syntax.frontend import Frontend


def typed(declarations, body="", files=None, **options):
    source = f"{dedent(declarations)}\n[numthreads(1, 1, 1)] void main() {{ {dedent(body)} }}\n"
    loader, options = MemoryLoader({"main.hlsl": source, **(files or {})}), Options(all_kernels=True, **options)
    program = build_program(Frontend(loader).parse(loader.load("main.hlsl"), options).unit, options, whole=True)
    assert violations(program) == []
    return program


def last_line(declarations, body, **options):
    return print_program(typed(declarations, body, **options)).splitlines()[-1].strip()
