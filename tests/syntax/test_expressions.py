"""Random expressions, printed with few parentheses, must come back as the tree that they were made from."""

import random

import pytest

from tests.syntax.shapes import parse, shapes

LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
BINARY = [(operator, level) for level, row in enumerate(LEVELS, 2) for operator in row.split()]
COMMA, ASSIGNMENT, PREFIX, POSTFIX = 0, 1, 12, 13
LEAVES = ["a", "b", "sample", "module", "N::v", "::g", "1", "2.5h", "0x1Fu", ".5", "true", "'c'", "P<1>", "S<T>::k"]
PLACES = [("a", "a"), ("(b)", "b"), ("N::v", "N::v"), ("a.x", "(Member a x)"), ("(T)a[1]", "(Cast T (Subscript a 1))")]
TYPES = ["T", "float", "uint2", "N::U", "S<T>", "vector<half, 4>"]
CONTEXT = """
    typedef int T; int g; namespace N { int v; typedef int U; }
    template <int> static const int P = 1; template <typename> struct S { static const int k = 1; };
    template <int> int h(int); int f(int);
"""


def generate(rng, depth):
    """An expression's text, its shape and its precedence."""

    def operand(least):
        text, shape, level = generate(rng, depth - 1)
        return f"({text})" if level < least or rng.random() < 0.1 else text, shape

    def place():
        text, shape = operand(POSTFIX)
        return (f"({text})" if text[-1].isdigit() or text[0] in "0123456789.'t" else text), shape

    choice = rng.randrange(13) if depth else 0
    if choice == 0:
        leaf = rng.choice(LEAVES)
        return leaf, leaf, POSTFIX
    if choice <= 3:
        operator, level = rng.choice([*BINARY, (",", COMMA)])
        (a, x), (b, y) = operand(level), operand(level + 1)
        return f"{a} {operator} {b}", f"({operator} {x} {y})", level
    if choice == 4:
        operator = rng.choice(["=", "+=", "<<=", "&="])
        (a, x), (b, y) = rng.choice(PLACES), operand(ASSIGNMENT)
        return f"{a} {operator} {b}", f"({operator} {x} {y})", ASSIGNMENT
    if choice == 5:
        (a, x), (b, y), (c, z) = operand(2), operand(COMMA), operand(ASSIGNMENT)
        return f"{a} ? {b} : {c}", f"(Conditional {x} {y} {z})", ASSIGNMENT
    if choice == 6:
        operator, (a, x) = rng.choice(["-", "+", "!", "~", "++", "--"]), operand(PREFIX)
        return f"{operator}{' ' * (a[0] in '+-')}{a}", f"({operator} {x})", PREFIX
    if choice == 7:
        name, (a, x) = rng.choice(TYPES), operand(PREFIX)
        return f"({name}){a}", f"(Cast {name} {x})", PREFIX
    if choice == 8:
        operator, (a, x) = rng.choice(["++", "--"]), place()
        return f"{a}{operator}", f"(post{operator} {x})", POSTFIX
    if choice == 9:
        a, x = place()
        return f"{a}.x", f"(Member {x} x)", POSTFIX
    if choice == 10:
        (a, x), (b, y) = place(), operand(COMMA)
        return f"{a}[{b}]", f"(Subscript {x} {y})", POSTFIX
    (a, x), (b, y) = place(), operand(ASSIGNMENT)
    if choice == 11:
        return f"{a}.Load<T>({b})", f"(Call (Member {x} Load<T>) [{y}])", POSTFIX
    callee = rng.choice(["f", "h<2>", "float2"])
    return f"{callee}({a}, {b})", f"(Call {callee} [{x} {y}])", POSTFIX


@pytest.mark.parametrize("seed", range(8))
def test_random_expressions_keep_their_shape(seed):
    rng = random.Random(seed)
    cases = [generate(rng, rng.randrange(1, 5)) for _ in range(150)]
    head = "void test(int a, int b, int sample, int module)"
    source = "".join(f"{head} {{ {text}; if ({text}) return {text}; }}\n" for text, _, _ in cases)
    for (text, shape, _), found in zip(cases, shapes(parse(CONTEXT + source).unit)[-len(cases) :], strict=True):
        assert found.endswith(f"{{{shape}; (If {shape} (Jump return {shape}))}})"), text


def test_what_is_parsed_on_its_own_has_its_place_at_the_very_start_of_a_body():
    unit = parse("void f() {(a, b);}").unit
    (statement,) = unit.body(unit.items[0].declarations[0].body).statements
    assert (statement.expression.start, statement.expression.end) == (2, 6)
