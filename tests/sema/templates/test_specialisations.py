"""The index of a template's specialisations leaves out none that fits."""

from random import Random

import pytest

from hlsl_linalg.sema.templates import specialisations
from tests.ir.programs import typed

HEAD = """
    static const int One = 1; enum { Two = 2 }; using Real = float; template <typename T, int N = 1> struct W {};
    template <typename T, int N> struct G { static const int V = 0; };
"""
NUMBERS = "1", "One", "Two", "1 + 1", "3"
TYPES = "{T}", "const {T}", "vector<{T}, {N}>", "W<{T}, {N}>", "W<{T}>", "{T}[{N}]", "RWBuffer<{T}>"


def arguments(random, scalars, numbers):
    type = random.choice(TYPES).format(T=random.choice(scalars), N=random.choice(numbers))
    return f"{type}, {random.choice(numbers)}"


@pytest.mark.parametrize("seed", range(20))
def test_it_chooses_as_trying_each_does(seed, monkeypatch):
    random, source = Random(seed), HEAD
    for value in range(1, 30):
        written = arguments(random, ["int", "Real", "U"], [*NUMBERS, "K"])
        parameters = ", ".join([each for each in ("typename U", "int K") if each[-1] in written])
        source += f"template <{parameters}> struct G<{written}> {{ static const int V = {value}; }};\n"
    for index in range(30):
        source += f"static const int v{index} = G<{arguments(random, ['int', 'float'], NUMBERS)}>::V;\n"

    def chosen():
        return [variable.constant.value for variable in typed(source).globals().values()]

    expected = chosen()
    assert len(set(expected)) > 4
    monkeypatch.setattr(specialisations, "_head", lambda *_: ((), ()))
    assert chosen() == expected


def test_the_head_of_one_may_need_another_instance():
    source = """
        template <typename T> struct G { static const int V = 0; };
        template <typename T> struct Holder { int values[G<T>::V]; };
        template <> struct G<Holder<int> > { static const int V = 1; };
        template <> struct G<int> { static const int V = 2; };
        static const int first = G<Holder<int> >::V, size = sizeof(Holder<int>);
    """
    assert [variable.constant.value for variable in typed(source).globals().values()] == [1, 8]
