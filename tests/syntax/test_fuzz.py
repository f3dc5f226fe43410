"""Damaged shaders never raise, and a half-typed statement harms nothing else."""

import random
import re
from pathlib import Path

import pytest

from hlsl_linalg.source.files import MemoryLoader, SourceFile
from hlsl_linalg.source.options import Options
from hlsl_linalg.syntax import nodes
from hlsl_linalg.syntax.frontend import Frontend
from hlsl_linalg.syntax.lexing import TOKEN
from hlsl_linalg.syntax.parse import items
from tests.syntax.shapes import broken, observe, parse, walk

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "benchmarks" / "kernels" / "profiled"
LOADER = MemoryLoader({str(path): path.read_text() for path in FOLDER.rglob("*.hlsl*")})
KERNELS = [path.read_text() for path in sorted(FOLDER.glob("*.hlsl"))]
CORPUS = [
    case.partition("\n")[2].partition("---")[0]
    for path in sorted((ROOT / "grammar" / "corpus").glob("*.txt"))
    for case in path.read_text().split("=== ")[1:]
]
NOISE = [
    *"(){}[]<>;,:#\"'\\\n\r@.=?\udc80\u2028\u00b2",
    *["::", ">>", "/*", "//", "##", "...", "\n#define ", "\n#if ", "\n#else\n", "\n#include "],
    *["namespace ", "else ", "template<", "operator", "struct ", "enum ", "case ", "typedef ", "using ", "sizeof"],
]


def mutated(rng, text):
    for _ in range(rng.choice([1, 1, 2, 8])):
        pieces = TOKEN.split(text + " a")
        index = rng.randrange(1, len(pieces), 2)
        pieces[index : index + rng.choice([0, 1, 1, 1, 20, 10_000])] = rng.choice(
            ["", rng.choice(NOISE), rng.choice(pieces)]
        )
        text = "".join(pieces)
    return text


def unit_of(frontend, text):
    return frontend.parse(SourceFile(str(FOLDER / "damaged.hlsl"), text), Options(), always=True).unit


@pytest.mark.parametrize("seed", range(4))
def test_every_node_of_a_damaged_shader_has_a_place(seed):
    rng = random.Random(seed)
    frontend = Frontend(LOADER)
    for text in rng.choices(KERNELS, k=8) + rng.choices(CORPUS, k=250):
        unit = unit_of(frontend, mutated(rng, text))
        for node, base in walk(unit):
            span, _ = unit.locate(base + node.start, base + node.end)
            assert 0 <= span.start <= span.end <= len(span.file.text)
            assert not isinstance(node, nodes.Broken) or (node.message and "\n" not in node.message)


@pytest.mark.parametrize("seed", range(2))
def test_items_that_are_parsed_together_come_out_as_they_do_alone(seed, monkeypatch):
    rng = random.Random(seed)
    texts = CORPUS + [mutated(rng, "".join(rng.choices(CORPUS, k=2))) for _ in range(100)]
    together = [observe(parse(text).unit) for text in texts]
    monkeypatch.setattr(items, "parse_run", lambda run, table, owners: [None] * len(run))
    for text, expected in zip(texts, together, strict=True):
        assert observe(parse(text).unit) == expected, text


def calls(unit):
    return {unit.locate(base + n.start, base + n.end)[0].line for n, base in walk(unit) if isinstance(n, nodes.Call)}


@pytest.mark.parametrize("number", range(0, len(KERNELS), 2))
def test_a_half_typed_call_is_one_mistake_on_its_own_line(number):
    rng = random.Random(number)
    frontend = Frontend(LOADER)
    lines = KERNELS[number].splitlines()
    whole = calls(unit_of(frontend, KERNELS[number]))
    candidates = [
        index
        for index, line in enumerate(lines)
        if line.startswith(" ")
        and line.endswith(");")
        and line.count("(") == line.count(")")
        and "/*" not in line
        and "} while" not in line
        and lines[index - 1].endswith((";", "{"))
    ]
    assert candidates
    for index in rng.choices(candidates, k=8):
        line = lines[index]
        cut = rng.choice([match.end() for match in TOKEN.finditer(line, line.index("("), len(line) - 1)])
        # A list of declarators may go on in the next line, and a macro's open arguments take the rest of the file.
        if line[:cut].endswith("),") and line.count("(", 0, cut) == line.count(")", 0, cut):
            continue
        if any(f"define {name}(" in KERNELS[number] for name in re.findall(r"(\w+)\(", line[:cut])):
            continue
        unit = unit_of(frontend, "\n".join([*lines[:index], line[:cut], *lines[index + 1 :]]))
        assert [span.line for span, _ in broken(unit)] == [index + 1], line[:cut]
        assert calls(unit) >= whole - {index + 1}, line[:cut]
