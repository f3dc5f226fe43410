"""Mutated and truncated kernels go through every pass. Set FUZZ_INPUTS, and FUZZ_SEED, for a longer run."""

import os
import random
import re
from pathlib import Path

from hlsl_linalg.analysis import Checker
from hlsl_linalg.project.files.disk import DiskLoader
from hlsl_linalg.sema.program import build_program
from hlsl_linalg.source.files import SourceFile
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec.revisions import REVISION_NAMES

ROOT = Path(__file__).parent.parent
KERNELS = sorted([*ROOT.glob("benchmarks/kernels/**/*.hlsl"), *ROOT.glob("examples/**/*.hlsl")])
TOKEN = re.compile(r"//.*\n|\s+|\w+|::|[-+*/%&|^<>=!]=?|.")
NUMBERS = "0 1 3 17 -1 1025 65536 0x7fffffff 0xffffffff 0xffffffffffffffffull 1.5 1e39 true".split()
OPERATORS = "+ - * / % & | ^ << >> < <= == != && || , =".split()
STRAYS = (
    'template struct static groupshared out auto void operator this break return # ## \\ " /* { } ( ) < > [ ] ;'.split()
)


def mutate(text, generator):
    tokens = TOKEN.findall(text)
    places = [index for index, token in enumerate(tokens) if token.strip() and not token.startswith("//")]
    words = [token for token in tokens if token.isidentifier()]
    for _ in range(generator.randint(1, 4)):
        index, choice = generator.choice(places), generator.random()
        token = tokens[index]
        # Most mutations keep the syntax, so that the later passes see them.
        if choice < 0.8 and token[:1].isdigit():
            tokens[index] = generator.choice(NUMBERS + words[:10])
        elif choice < 0.8 and token.isidentifier():
            tokens[index] = generator.choice(words)
        elif choice < 0.8:
            tokens[index] = generator.choice(OPERATORS) if token in OPERATORS else token
        elif choice < 0.97:
            tokens[index] = generator.choice(["", f"{token} {token}", f"{generator.choice(STRAYS)} {token}"])
        else:
            return "".join(tokens[:index])
    return "".join(tokens)


def mutants(count, seed):
    """Each with its options. The same seed gives the same ones."""
    texts = {path: path.read_text() for path in KERNELS}
    for number in range(seed, seed + count):
        generator = random.Random(number)
        path = generator.choice(KERNELS)
        yield number, SourceFile(str(path), mutate(texts[path], generator)), Options(generator.choice(REVISION_NAMES))


def test_any_input_ends_in_located_diagnostics():
    checker, rules = Checker(DiskLoader()), set()
    for number, file, options in mutants(int(os.environ.get("FUZZ_INPUTS", 300)), int(os.environ.get("FUZZ_SEED", 0))):
        analysis = checker.analyse(file, options)
        if analysis.unit is not None and number % 8 == 0:
            build_program(analysis.unit, options, references=True)
        for diagnostic in analysis.diagnostics:
            span = diagnostic.span
            assert 0 <= span.start <= span.end <= len(span.file.text), number
            assert "\n" not in diagnostic.message, number
            rules.add(diagnostic.rule)
    assert {"syntax", "unknown-name"} <= rules
