"""Random macro programs must expand as an established preprocessor expands them."""

import random
import shutil
import subprocess

import pytest

from hlsl_linalg.syntax.lexing import TOKEN
from tests.syntax.shapes import parse, text_of

REFERENCE = shutil.which("clang") or shutil.which("cpp")
pytestmark = pytest.mark.skipif(REFERENCE is None, reason="needs clang or cpp")

ARITIES = {"A": None, "B": None, "C": None, "AB": None, "E": 0, "F": 1, "G": 2, "H": 1, "V": 2}
NUMBERS = ["0", "1", "2", "7u", "010", "0x20", "63", "'a'", "0xFFFFFFFFFFFFFFFF", "9223372036854775807", "UNDEFINED"]
OPERATORS = ["+", "-", "*", "&", "|", "^", "<", ">", "<=", ">=", "==", "!=", "&&", "||"]


def words(rng, parameters, depth):
    pieces = []
    for _ in range(rng.randrange(4)):
        choice = rng.randrange(10)
        name = rng.choice(list(ARITIES))
        if choice < 3 and depth and ARITIES[name] is not None:
            count = rng.randrange(2, 5) if name == "V" else ARITIES[name]
            pieces.append(f"{name}({','.join(words(rng, parameters, depth - 1) for _ in range(count))})")
        elif choice < 5:
            pieces.append(name)
        elif choice < 8 and parameters:
            first, second = rng.choice(parameters), rng.choice([*parameters, "B", "1"])
            pieces.append(rng.choice([first, first, first, f"#{first}", f"{first} ## {second}"]))
        else:
            pieces.append(rng.choice(["z", "1", "+", "(z)", "()", '"s\\n"', "-"]))
    return " ".join(pieces)


def condition(rng, depth):
    choice = rng.randrange(8) if depth else 0
    if choice == 0:
        return rng.choice([*NUMBERS, f"defined({rng.choice(list(ARITIES))})", "defined Z"])
    a, b, c = (condition(rng, depth - 1) for _ in range(3))
    if choice < 4:
        return f"{a} {rng.choice(OPERATORS)} {b}"
    return rng.choice(
        [f"({a})", f"- {a}", f"~{a}", f"!{a}", f"({a} ? {b} : {c})", f"(({a}) >> 3)", f"{a} / -3", f"{a} % 5"]
    )


def program(rng):
    lines = []
    for name, arity in ARITIES.items():
        parameters = ["x", "__VA_ARGS__"] if name == "V" else ["x", "y"][: arity or 0]
        head = "" if arity is None else f"({', '.join(parameters).replace('__VA_ARGS__', '...')})"
        lines += [f"#undef {name}", f"#define {name}{head} {words(rng, parameters, 2)}"]
    for _ in range(3):
        lines += [
            f"#if {condition(rng, 3)}",
            f"yes {words(rng, [], 3)} ;",
            "#else",
            f"no {words(rng, [], 3)} ;",
            "#endif",
        ]
    return "\n".join(lines) + "\n"


def reference(text):
    command = [REFERENCE, "-E", "-P", "-w", "-x", "c", "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def tokens(text):
    """Without the spaces that empty expansions leave inside strings, on which GCC and Clang differ."""
    return [token.replace(" ", "") for token in TOKEN.findall(text)]


def compare(seed, count):
    """Returns how many programs were valid."""
    rng = random.Random(seed)
    parsed = [(text, parse(text)) for text in (program(rng) for _ in range(count))]
    valid = [(text, text_of(result.unit)) for text, result in parsed if not result.diagnostics]
    run = reference("NEXT\n".join(text for text, _ in valid))
    assert run.returncode == 0, run.stderr
    for (text, ours), theirs in zip(valid, run.stdout.split("NEXT"), strict=True):
        assert tokens(ours) == tokens(theirs), text
    for text in [text for text, result in parsed if result.diagnostics][:5]:
        assert reference(text).returncode != 0, text
    return len(valid)


@pytest.mark.parametrize("seed", range(2))
def test_random_macro_programs(seed):
    assert compare(seed, 200) > 100
