"""The executor against a plain evaluation, one thread at a time, of random programs with divergent control flow.

Each generator gives HLSL text and a Python function of a thread's variables that means the same.
"""

import operator
import random

import pytest

from hlsl_linalg.execute import kernel as kernels
from tests.runs import expect, kernel, zeros

WORD = 2**32
SCALARS = "abc"
OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "^": operator.xor,
    "&": operator.and_,
    "<<": lambda left, right: left << right % 32,
    ">>": lambda left, right: left >> right % 32,
    "/": lambda left, right: left // right if right else -1,
    "%": lambda left, right: left % right if right else -1,
}
PRELUDE = "struct Pair { uint low; uint high : 5; }; uint a = x, b = 3, c = g, list[4] = {1, x, g, 7}; "
PRELUDE += "uint3 v = uint3(x, 2, g); Pair p = {g, x};"


class Jump(Exception):
    pass


def variables(x, g, shared):
    own = {"a": x, "b": 3, "c": g, "list": [1, x, g, 7], "v": [x, 2, g], "p.low": g, "p.high": x % 32}
    return {"x": x, "g": g, "shared": shared, **own}


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.functions = []
        self.counters = []
        self.jumps = ["return"]
        self.loops = 0

    def place(self, depth):
        """The text, and a function that gives a container and a key."""
        kind = self.random.randrange(6)
        if kind < 3 or not depth:
            name = self.random.choice([*SCALARS, "p.low", "p.high"])
            return name, lambda state: (state, name)
        if kind == 3:
            return "total", lambda state: (state["shared"], "total")
        name, length = ("list", 4) if kind == 4 else ("v", 3)
        text, index = self.expression(0)
        return f"{name}[{text} % {length}]", lambda state: (state[name], index(state) % length)

    def expression(self, depth):
        kind = self.random.randrange(8) if depth else self.random.randrange(2)
        if kind == 0:
            name = self.random.choice(["x", "g", *SCALARS, *self.counters])
            return name, lambda state: state[name]
        if kind == 1:
            number = self.random.choice([0, 1, 2, 3, 5, 16, 4_000_000_000])
            return f"{number}u", lambda state: number
        if kind == 2:
            text, place = self.place(depth)
            return f"uint({text})", lambda state: operator.getitem(*place(state))
        (left_text, left), (right_text, right) = self.expression(depth - 1), self.expression(depth - 1)
        if kind == 3:
            text, holds = self.condition(depth - 1)
            return f"({text} ? {left_text} : {right_text})", lambda state: (left if holds(state) else right)(state)
        symbol = self.random.choice(list(OPERATORS))
        return f"({left_text} {symbol} {right_text})", lambda state: OPERATORS[symbol](left(state), right(state)) % WORD

    def condition(self, depth):
        kind = self.random.randrange(5) if depth else 4
        if kind < 2:
            (left_text, left), (right_text, right) = self.condition(depth - 1), self.condition(depth - 1)
            if kind:
                return f"({left_text} && {right_text})", lambda state: left(state) and right(state)
            return f"({left_text} || {right_text})", lambda state: left(state) or right(state)
        if kind == 2:
            return (
                "(++total % 3 == 0)",
                lambda state: store(state["shared"], "total", state["shared"]["total"] + 1) % 3 == 0,
            )
        (text, value), modulus = self.expression(depth), self.random.randint(2, 5)
        return f"({text} % {modulus} < {modulus // 2})", lambda state: value(state) % modulus < modulus // 2

    def block(self, depth):
        statements = [self.statement(depth) for _ in range(self.random.randint(1, 3))]
        return " ".join(text for text, _ in statements), lambda state: [run(state) for _, run in statements]

    def statement(self, depth):
        kinds = [self.assignment, self.assignment, self.jump, self.call]
        return self.random.choice(kinds + [self.branch, self.branch, self.loop, self.loop, self.switch] * bool(depth))(
            depth
        )

    def assignment(self, depth):
        (target, place), (text, value) = self.place(1), self.expression(2)
        symbol = self.random.choice(["", "+", "^"])

        def run(state):
            result = value(state)
            container, key = place(state)
            store(container, key, OPERATORS[symbol](container[key], result) if symbol else result)

        return f"{target} {symbol}= {text};", run

    def jump(self, depth):
        keyword, (text, holds) = self.random.choice(self.jumps), self.condition(1)

        def run(state):
            if holds(state):
                raise Jump(keyword)

        return f"if {text} {'return RESULT' if keyword == 'return' else keyword};", run

    def call(self, depth):
        if not self.functions:
            return self.assignment(depth)
        index, (text, value) = self.random.randrange(len(self.functions)), self.expression(1)

        def run(state):
            result, state["b"] = self.functions[index][1](value(state), state["g"], state["b"], state["shared"])
            state["c"] = result

        return f"c = F{index}({text}, g, b);", run

    def branch(self, depth):
        (text, holds), (then_text, then), (else_text, otherwise) = self.condition(1), *map(self.block, [depth - 1] * 2)
        if self.random.randrange(2):
            return f"if {text} {{ {then_text} }}", lambda state: holds(state) and then(state)
        return f"if {text} {{ {then_text} }} else {{ {else_text} }}", lambda state: (
            then if holds(state) else otherwise
        )(state)

    def inside(self, jumps, depth):
        outer, self.jumps = self.jumps, [*self.jumps, *jumps]
        text, body = self.block(depth - 1)
        self.jumps = outer

        def run(state):
            """Whether it ends with `break`."""
            try:
                body(state)
            except Jump as jump:
                if jump.args[0] not in jumps:
                    raise
                return jump.args[0] == "break"
            return False

        return text, run

    def loop(self, depth):
        self.loops += 1
        name, is_for = f"i{self.loops}", self.random.randrange(3)
        text, bound = self.expression(self.random.randrange(2))
        self.counters.append(name)
        body_text, body = self.inside(["break", "continue"], depth)
        self.counters.pop()

        def run(state):
            state[name], count = 0, bound(state) % 4
            while (state[name] < count or not (is_for or state[name])) and not body(state):
                state[name] += 1
            if not is_for:
                store(state, "a", state["a"] + state[name])

        if is_for:
            return f"for (uint {name} = 0, n{name} = {text} % 4; {name} < n{name}; ++{name}) {{ {body_text} }}", run
        return (
            f"uint {name} = 0, n{name} = {text} % 4; do {{ {body_text} }} while (++{name} < n{name}); a += {name};",
            run,
        )

    def switch(self, depth):
        text, value = self.expression(1)
        labels = self.random.sample([0, 1, 2, None], 3)
        cases = [(*self.inside(["break"], depth), self.random.randrange(2)) for _ in labels]

        def run(state):
            chosen = value(state) % 4
            first = next((labels.index(each) for each in (chosen, None) if each in labels), len(labels))
            any(body(state) or breaks for _, body, breaks in cases[first:])

        heads = ["default" if each is None else f"case {each}" for each in labels]
        listed = [
            f"{head}: {{ {body} }} {'break;' * breaks}" for head, (body, _, breaks) in zip(heads, cases, strict=True)
        ]
        return f"switch ({text} % 4) {{ {' '.join(listed)} }}", run

    def function(self):
        text, body = self.block(3)

        def run(x, g, passed, shared):
            state = variables(x, g, shared) | {"b": passed}
            try:
                body(state)
            except Jump:
                shared["total"] ^= 1
            parts = [state["a"], state["c"], *state["list"], *state["v"], state["p.low"], state["p.high"]]
            return sum(part * 3**power for power, part in enumerate(parts)) % WORD, state["b"]

        parts = ["a", "c", *[f"list[{at}]" for at in range(4)], "v.x", "v.y", "v.z", "p.low", "uint(p.high)"]
        result = " + ".join(f"{part} * {3**power}u" for power, part in enumerate(parts))
        text = text.replace("RESULT", f"(total ^= 1, {result})")
        head = f"uint F{len(self.functions)}(uint x, uint g, inout uint b)"
        self.functions.append((f"{head} {{ {PRELUDE.replace(' b = 3,', '')}\n{text}\nreturn {result}; }}", run))


def store(container, key, value):
    container[key] = value % (32 if key == "p.high" else WORD)
    return container[key]


@pytest.mark.parametrize("seed", range(60))
def test_every_thread_computes_what_it_would_alone(seed, monkeypatch):
    generator = Generator(seed)
    for _ in range(3):
        generator.function()
    threads, groups = generator.random.choice([1, 5, 32, 40]), generator.random.randint(1, 3)
    monkeypatch.setattr(kernels, "_BOX_THREADS", generator.random.choice([1, 1000]))
    declarations = "\n".join(
        ["RWStructuredBuffer<uint3> Out; static uint total = 1;", *[text for text, _ in generator.functions]]
    )
    body = f"uint b = t; uint result = F2(t, g.x, b); Out[g.x * {threads} + t] = uint3(result, b, total);"
    wanted = []
    for group in range(groups):
        for thread in range(threads):
            shared = {"total": 1}
            wanted.append([*generator.functions[2][1](thread, group, thread, shared), shared["total"]])
    bindings = {"Out": zeros((groups * threads, 3))}
    assert expect(kernel(body, declarations, threads), bindings, groups, wave_size=16)["Out"].tolist() == wanted
