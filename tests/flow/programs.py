"""Random integer programs, each written twice: in HLSL for the checker, and in Python to be run."""

from dataclasses import dataclass
from random import Random

THREADS, WAVE_SIZE = 64, 32
MASK = 0xFFFFFFFF
NUMBERS = (0, 1, 2, 3, 4, 5, 7, 8, 16, 31, 32, 64, 96, 127, 128, 256, 1000, 1024, 0x80000000, MASK - 127, MASK)
VARIABLES = ("a", "b", "c")


def signed(value):
    return value - (value >> 31 << 32)


def quotient(left, right):
    return (abs(left) // right) * (-1 if left < 0 else 1)


@dataclass
class Program:
    hlsl: str
    python: str

    def __post_init__(self):
        scope = {"signed": signed, "quotient": quotient}
        exec(self.python, scope)
        self._main = scope["main"]

    def run(self, group, thread, inputs):
        """Each call that one thread makes: its number, the iterations of the loops around it, and its offset."""
        calls = []
        self._main(group, thread, thread // WAVE_SIZE, inputs["Base"], inputs["Count"], calls)
        return calls


class Writer:
    def __init__(self, seed, sources):
        self.random = Random(seed)
        self.hlsl, self.python = [], []
        self.counters = []
        self.calls = self.loops = 0
        self.sources = self.random.sample(sources, self.random.randint(1, min(4, len(sources))))

    def number(self, choices=NUMBERS):
        value = self.random.choice(choices)
        return f"{value}u", str(value)

    def value(self, depth=2):
        random = self.random
        if depth == 0 or random.random() < 0.15:
            name = random.choice([*VARIABLES, *self.sources, *self.counters, *self.counters, None])
            return self.number() if name is None else (name, name.replace(".x", ""))
        (x, p), (y, q) = self.value(depth - 1), self.value(depth - 1) if random.random() < 0.5 else self.number()
        n, m = self.number(NUMBERS[1:18])
        shift = random.randrange(9)
        kind = random.randrange(16)
        if kind < 6:
            operator = "+-*&|^"[kind]
            return f"({x} {operator} {y})", f"(({p} {operator} {q}) & {MASK})"
        if kind == 6:
            test, check = self.test(depth - 1)
            return f"({test} ? {x} : {y})", f"({p} if {check} else {q})"
        name = random.choice(("min", "max"))
        return [
            (f"({x} / {n})", f"({p} // {m})"),
            (f"({x} % {n})", f"({p} % {m})"),
            (f"({x} * {n})", f"({p} * {m} & {MASK})"),
            (f"({x} << {shift})", f"({p} << {shift} & {MASK})"),
            (f"({x} >> {shift})", f"({p} >> {shift})"),
            (f"{name}({x}, {y})", f"{name}({p}, {q})"),
            (f"(uint)((int){x} / {m})", f"(quotient(signed({p}), {m}) & {MASK})"),
            (f"(uint)((int){x} >> {shift})", f"(signed({p}) >> {shift} & {MASK})"),
            (f"table[{x} % 4]", f"table[{p} % 4]"),
        ][kind - 7]

    def test(self, depth=1):
        (x, p), (y, q) = self.value(depth), self.value(0) if self.random.random() < 0.4 else self.number(NUMBERS[:12])
        operator = self.random.choice(("<", "<=", ">", ">=", "==", "!="))
        if self.random.random() < 0.15:
            return f"((int){x} {operator} (int){y})", f"(signed({p}) {operator} signed({q}))"
        if depth and self.random.random() < 0.2:
            (other, check), (both, word) = self.test(0), self.random.choice((("&&", "and"), ("||", "or")))
            return f"({x} {operator} {y} {both} {other})", f"({p} {operator} {q} {word} {check})"
        return f"({x} {operator} {y})", f"({p} {operator} {q})"

    def line(self, indent, hlsl, python):
        self.hlsl.append(hlsl)
        self.python += ["    " * indent + each for each in python.splitlines()]

    def block(self, indent, length):
        self.line(indent, "{", "pass")
        for _ in range(length):
            self.statement(indent)
        self.line(indent, "}", "")

    def call(self, indent):
        (x, p), (n, m) = self.value(1), self.number((1, 32, 64, 128))
        around = "".join(f"n{counter}, " for counter in self.counters)
        record = f"calls.append(({self.calls}, ({around}), {p} * {m} & {MASK}))"
        self.line(indent, f"acc.Store(Out, {x} * {n}, 64, Row);", record)
        self.calls += 1

    def statement(self, indent):
        random, name = self.random, self.random.choice(VARIABLES)
        kind = random.randrange(12 if indent < 4 else 7)
        if kind < 2:
            x, p = self.value()
            self.line(indent, f"{name} = {x};", f"{name} = {p}")
        elif kind == 2:
            x, p = self.value(1) if random.random() < 0.3 else self.number()
            self.line(indent, f"{name} += {x};", f"{name} = {name} + {p} & {MASK}")
        elif kind == 3:
            (x, p), (y, q) = self.value(0), self.value(1)
            self.line(indent, f"table[{x} % 4] = {y};", f"table[{p} % 4] = {q}")
        elif kind < 6:
            self.call(indent)
        elif kind == 6:
            (test, check), word = self.test(), random.choice(("break", "continue", "return"))
            word = word if self.counters else "return"
            self.line(indent, f"if {test} {word};", f"if {check}: {word}")
        elif kind < 9:
            test, check = self.test()
            self.line(indent, f"if {test}", f"if {check}:")
            self.block(indent + 1, random.randint(1, 2))
            self.line(indent, "else", "else:")
            self.block(indent + 1, random.randint(0, 2))
        elif kind == 9:
            (x, p), (y, q) = self.value(1), self.value(1)
            hlsl = f"switch ({x} % 4) {{ case 0: {name} = {y}; case 2: Bump({name}); break; case 3: {name} = 0; }}"
            bump = f"if s in (0, 2) and {name} <= 512: {name} += 64"
            self.line(indent, hlsl, f"s = {p} % 4\nif s == 0: {name} = {q}\n{bump}\nif s == 3: {name} = 0")
        else:
            self.loop(indent)

    def loop(self, indent):
        random, counter = self.random, f"k{self.loops}"
        self.loops += 1
        (x, p), (y, q) = self.value(0), self.value(0)
        start, first = (f"{x} % 3", f"{p} % 3") if random.random() < 0.3 else self.number((0, 0, 1))
        end, last = (f"{y} % 8", f"{q} % 8") if random.random() < 0.4 else self.number((1, 2, 4, 5, 9))
        step = random.choice((1, 1, 2, 3))
        python = f"{counter}, n{counter} = {first} - {step}, -1\nwhile True:\n    {counter} += {step}\n"
        python += f"    n{counter} += 1\n    if not {counter} < {last}: break"
        self.line(indent, f"for (uint {counter} = {start}; {counter} < {end}; {counter} += {step})", python)
        self.counters.append(counter)
        self.block(indent + 1, random.randint(1, 3))
        self.counters.pop()


HELPER = "void Bump(inout uint value) { if (value > 512) return; value += 64; }"


def random_program(seed, sources=("gid.x", "tid", "wave", "Base", "Count")):
    """The HLSL is the body of `main`, with each call on a line of its own. It needs `HELPER`."""
    writer = Writer(seed, sources)
    writer.line(0, "", "def main(gid, tid, wave, Base, Count, calls):")
    writer.line(1, "uint a = 0, b = 128, c = 1, table[4] = {0, 128, 256, 64};", "a, b, c = 0, 128, 1")
    writer.line(1, "", "table = [0, 128, 256, 64]")
    for _ in range(writer.random.randint(2, 6)):
        writer.statement(1)
    writer.call(1)
    return Program("\n".join(writer.hlsl), "\n".join(writer.python))
