"""The sizes of buffers, held against the executor."""

import random

import numpy as np
import pytest

import hlsl_linalg
from tests.requirements.reports import PRELUDE, in_main, main

SIZES = ["n", "base", "pitch"]


def axis(generator, name, group, thread, extent):
    """Code that opens a walk along one axis, as tiled kernels do it, with its position in `name`."""
    size, step = generator.choice(SIZES), generator.choice([1, 2, 4])
    return generator.choice(
        [
            f"uint {name} = {group} * {extent} + {thread}; {{",
            f"uint {name} = {group} * {extent} + {thread}; if ({name} < {size}) {{",
            f"uint {name} = min({group} * {extent} + {thread}, {size} - 1); {{",
            f"uint {name} = {group} * {extent} + {thread}; if ({name} >= {size}) return; {{",
            f"for (uint {name} = {thread}; {name} < {size}; {name} += {extent}) {{",
            f"for (uint {name} = 0; {name} < {size}; {name} += {step}) {{",
            f"for (uint {name} = {size}; {name} > 0; {name}--) {{",
            f"for (uint {name} = {group}; {name} <= {size} + {group}; {name} += {step}) {{",
            f"uint {name} = ({group} * {extent} + {thread}) % {size}; {{",
            f"uint {name} = ({group} * {extent} + {thread}) / {step}; {{",
        ]
    )


def tiled(generator):
    pitch = generator.choice(["pitch", "16", "(n + 1)"])
    rows, columns = axis(generator, "y", "group.y", "id / 8", 8), axis(generator, "x", "group.x", "id % 8", 8)
    return f"{rows} {columns} Out.InterlockedOr((base + y * {pitch} + x) * 4, 1); }} }}"


def tangled(generator):
    def value(*names):
        if generator.random() < 0.4:
            return generator.choice([*names, *SIZES, "3", "id", "group.x"])
        operator = generator.choice(["+", "+", "*", "/", "%", "min", "max", "?"])
        left, right = value(*names), generator.choice([*SIZES, "2", "5"])
        if operator == "?":
            return f"({left} < {right} ? {value(*names)} : 1)"
        return f"{operator}({left}, {right})" if operator.isalpha() else f"({left} {operator} {right})"

    guard = f"{value('i')} {generator.choice(['<', '<=', '>', '!='])} {value('i')}"
    loop = f"for (uint i = {value()} % 7; i < {generator.choice(SIZES)}; i += {generator.randint(1, 3)})"
    return f"{loop} if ({guard}) Out.InterlockedOr({value('i')} * 4, 1);"


def sizes(body, generator):
    """What `requirements` asks for, and what a run touches. None if Python cannot evaluate the formulas."""
    body = "AccumulatorLayout();" + body
    host = {name: generator.randint(1, 20) for name in SIZES}
    groups = generator.randint(1, 3), generator.randint(1, 3), 1
    [buffer] = main(body)["buffers"] or [{"least_size": 0, "size_formulas": ["0"]}]
    if not buffer["least_size"] and (not buffer["size_formulas"] or "?" in str(buffer["size_formulas"])):
        return None
    formulas = [each.replace("SV_GroupID.", "").replace("/", "//") for each in buffer["size_formulas"]]
    values = [
        eval(each, host | {"x": x, "y": y}) for each in formulas for x in range(groups[0]) for y in range(groups[1])
    ]
    bindings = host | {"Out": np.zeros(1 << 16, np.uint32)}
    done = hlsl_linalg.run("main.hlsl", text=PRELUDE + in_main(body), groups=groups, bindings=bindings)
    return buffer["least_size"] or max(values), 4 * (np.flatnonzero(done.buffers["Out"]).max(initial=-1) + 1)


@pytest.mark.parametrize("seed", range(60))
def test_the_size_of_a_tiled_walk_is_exact(seed):
    generator = random.Random(seed)
    asked, touched = sizes(tiled(generator), generator)
    assert asked == touched


def test_no_size_is_too_small():
    generator = random.Random(0)
    bodies = [tangled(generator) for _ in range(80)]
    judged = {body: found for body in bodies if (found := sizes(body, generator)) and found[1]}
    assert len(judged) > 40
    assert {body: found for body, found in judged.items() if found[0] < found[1]} == {}
