"""Mutated kernels and contracts go through every verb. Set FUZZ_INPUTS, and FUZZ_SEED, for a longer run."""

import os
import random
import re
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import hlsl_linalg
from hlsl_linalg import Limits, UserError
from hlsl_linalg.analysis import Checker
from hlsl_linalg.project.execution import prepare
from hlsl_linalg.project.files.disk import DiskLoader
from hlsl_linalg.project.library import opened
from hlsl_linalg.sema.program import build_program
from hlsl_linalg.source.files import SourceFile
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec.revisions import REVISION_NAMES
from tests.execute.bindings import bindings_for

pytestmark = pytest.mark.filterwarnings("error")

ROOT = Path(__file__).parent.parent
KERNELS = sorted([*ROOT.glob("benchmarks/kernels/**/*.hlsl"), *ROOT.glob("examples/**/*.hlsl")])
WITH_CONTRACTS = [path for path in KERNELS if "hlsl-linalg: expect" in path.read_text()]
CONTRACT_LINE = re.compile(r"(?<=// hlsl-linalg: ).*")
TOKEN = re.compile(r"//.*\n|\s+|\w+|::|[-+*/%&|^<>=!]=?|.")
NUMBERS = "0 1 3 17 -1 1025 65536 0x7fffffff 0xffffffff 0xffffffffffffffffull 1.5 1e39 true".split()
OPERATORS = "+ - * / % & | ^ << >> < <= == != && || , =".split()
STRAYS = (
    'template struct static groupshared out auto void operator this break return # ## \\ " /* { } ( ) < > [ ] ;'.split()
)
CONTRACT_WORDS = """
    0 1 -1 2 17 1e300 0.5 4294967296 10**30 inf None ... : , ( ) [ ] () @ ** // % << ~ - == < = .T "ij" if else and not
    for in out inout assume vary groups let expect from to strides as within axis=9 f16 u8 u64 e4m3 MulOptimal old
    arange reshape pad einsum view astype repeat stack concatenate softmax to_layout cdiv min lambda __class__
""".split()
ODD_OBJECTS = [None, "x", b"abc", -1, 2**70, 0.5, float("nan"), [], [[1, 2], [3]], {}, {"x": 1}]
ODD_ARRAYS = [np.zeros(0), np.array(1), np.array(["a"]), np.ones(5, bool), np.ones(64, "c8"), np.ones((8, 8), ">f4").T]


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


def miscalculate(text, generator):
    """Other numbers and operators in the code, which mostly leave it fit to run."""
    tokens = TOKEN.findall(text)
    places = [index for index, token in enumerate(tokens) if token.isdigit() or token in OPERATORS[:-2]]
    for index in generator.sample(places[len(places) // 3 :], generator.randint(1, 3)):
        tokens[index] = generator.choice(NUMBERS if tokens[index].isdigit() else OPERATORS[:-2])
    return "".join(tokens)


def mutate_contract(text, generator):
    line = generator.choice(list(CONTRACT_LINE.finditer(text)))
    tokens = re.findall(r"\w+|\*\*|//|[<>=]=|\S", line[0])
    names = re.findall(r"\w+", " ".join(CONTRACT_LINE.findall(text)))
    index, other = generator.randrange(len(tokens)), generator.choice(generator.choice([CONTRACT_WORDS, names]))
    token = tokens[index]
    tokens[index] = generator.choice(
        ["", other, other, f"{other} {token}", f"{other}({token})", f"({token} {generator.choice(OPERATORS)} {other})"]
    )
    return text[: line.start()] + " ".join(tokens) + text[line.end() :]


def samples(paths, share=1):
    """A number, a generator seeded with it, and a kernel. Slow verbs take a share of the inputs."""
    first = int(os.environ.get("FUZZ_SEED", 0))
    for number in range(first, first + int(share * int(os.environ.get("FUZZ_INPUTS", 300)))):
        generator = random.Random(number)
        yield number, generator, generator.choice(paths)


def rules_of(number, action):
    """Whatever is not a refusal or a finding of one line is a fault of ours."""
    try:
        findings = action()
    except UserError:
        return ["refused"]
    except Exception as error:
        error.add_note(f"FUZZ_SEED={number}")
        raise
    assert all("\n" not in each.message and each.rule != "internal-error" for each in findings), number
    return [each.rule for each in findings] or ["clean"]


def test_any_input_ends_in_located_diagnostics():
    checker, rules = Checker(DiskLoader()), set()
    for number, generator, path in samples(KERNELS):
        file = SourceFile(str(path), mutate(path.read_text(), generator))
        options = Options(generator.choice(REVISION_NAMES))
        analysis = checker.analyse(file, options)
        if analysis.unit is not None and number % 8 == 0:
            build_program(analysis.unit, options, references=True)
        for diagnostic in analysis.diagnostics:
            span = diagnostic.span
            assert 0 <= span.start <= span.end <= len(span.file.text), number
            assert "\n" not in diagnostic.message, number
            rules.add(diagnostic.rule)
    assert {"syntax", "unknown-name"} <= rules


def test_any_contract_is_read_or_refused():
    rules = Counter()
    for number, generator, path in samples(WITH_CONTRACTS):
        text = mutate_contract(path.read_text(), generator)
        rules.update(rules_of(number, partial(hlsl_linalg.check_text, text, path=path)))
    assert rules["invalid-contract"] and rules["clean"]


@pytest.mark.parametrize("damage", [miscalculate, mutate_contract])
def test_any_test_ends_in_findings(damage, monkeypatch):
    monkeypatch.setattr("hlsl_linalg.project.testing.variants.TEST_STEPS", 1000)
    rules = Counter()
    for number, generator, path in samples(WITH_CONTRACTS, 0.1):
        text = damage(path.read_text(), generator)
        rules.update(rules_of(number, partial(hlsl_linalg.test_file, path, text=text, seed=number)))
    assert rules.keys() & {"wrong-result", "buffer-bounds", "unwritten-output"}


def run_damaged(path, generator):
    text = generator.choice([mutate, miscalculate, miscalculate])(path.read_text(), generator)
    with opened(path, text, (), "2026-08") as (reporter, job, file):
        kernel = prepare(reporter.checker, file, job.settings._replace(variants=())).kernel()
    bindings = bindings_for(kernel, generator.choice([0, 1, 2, 64, 100]))
    if bindings and generator.random() < 0.3:
        bindings[generator.choice(list(bindings))] = generator.choice(ODD_OBJECTS + ODD_ARRAYS)
    options = {"text": text, "api": "2026-08", "limits": Limits(steps=300)}
    return hlsl_linalg.run(path, groups=(2, 1, 1), bindings=bindings, **options).findings


def test_any_run_ends_in_findings():
    rules = Counter()
    for number, generator, path in samples([path for path in KERNELS if "unseen" not in path.parts], 0.3):
        rules.update(rules_of(number, partial(run_damaged, path, generator)))
    assert rules["refused"] and rules["buffer-bounds"]
