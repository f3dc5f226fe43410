"""`check --dump`, with which a developer sees a shader between the passes."""

import sys
from typing import NoReturn

from hlsl_linalg.cli.output.console import terminal_of, write_lines
from hlsl_linalg.cli.shaders import Shader, Shaders
from hlsl_linalg.flow.printer import print_terms
from hlsl_linalg.ir.printer import print_program
from hlsl_linalg.project.errors import choose
from hlsl_linalg.project.running.variants import titled


def print_stage(shaders: Shaders, stage: str) -> NoReturn:
    choose("stage", stage, ("ir", "terms"))
    lines = [line for text in shaders.map(lambda shader: _text(shader, stage)) for line in text.splitlines()]
    write_lines(map(terminal_of(sys.stdout).printable, lines), sys.stdout)
    shaders.finish()


def _text(shader: Shader, stage: str) -> str:
    title, analysis = f"// {titled(shader.name, shader.variant)}", shader.analysis
    if analysis.program is None:
        return f"{title}: not analysed; a shader without linalg needs --all-kernels"
    parts = [print_program(analysis.program)] if stage == "ir" else [print_terms(each) for each in analysis.entries]
    return "\n".join([title, *parts])
