import os

import pytest

from hlsl_linalg.syntax.lexing import TOKEN
from tests.syntax.shapes import parse, text_of


def output(source, files=None, **options):
    parsed = parse(source, {os.path.normpath(path): text for path, text in (files or {}).items()}, **options)
    assert [found for found in parsed.diagnostics if found.severity == "error"] == []
    return " ".join(TOKEN.findall(text_of(parsed.unit)))


def complaints(source, files=None, **options):
    return [(d.rule, d.span.line, d.message) for d in parse(source, files, **options).diagnostics]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("#define h 32\n#define x80 1\n1.0h 0x80 h 1.h", "1.0h 0x80 32 1.h"),
        ("#define A 1\nA A 1e+A x+A 0xE-A x.A AA A", "1 1 1e+A x + 1 0xE-A x . 1 AA 1"),
        ("#define A 1\n\"A // \" A 'A' /* A */ // A", "\"A // \" 1 'A'"),
        ("#define A (B + 1)\n#define B (A * 2)\nA B", "( ( A * 2 ) + 1 ) ( ( B + 1 ) * 2 )"),
        ("#define F(x) [x]\nF F\n(1) F(F)(2)", "F [ 1 ] [ F ] ( 2 )"),
        ("#define G(a, b) a ## b\n#define N 1\nG(N, N) G(<, <) G(, N) G(1.5, h) G(,)", "NN << 1 1.5h"),
        ('#define S(x) #x\nS( a  +\n"b\\n" ) S()', '"a + \\"b\\\\n\\"" ""'),
        ("#define V(a, ...) f(a, ##__VA_ARGS__)\nV(1) V(1, 2, 3)", "f ( 1 ) f ( 1 , 2 , 3 )"),
        ("#define V(rest...) f(rest)\nV(1, 2)", "f ( 1 , 2 )"),
        ("#define M -\n-M x", "- - x"),
        ("#define F(a, b) a b\nF(1,\n#ifdef F\n2\n#else\n3\n#endif\n) F(4, 5)\nF(6, 7)", "1 2 4 5 6 7"),
        ("#def\\\nine A 1\\ \r\n2\nA // b \\\nc\rd", "12 d"),
        ("/* a\n */ #define A /* b\n */ 1\nA", "1"),
        ("#if 0\nit's \"open /*\n#error\n#bad\n#if (\n#endif\n#elif 1\na\n#elif 1 / 0\n#else\nb\n#endif\n#", "a"),
        ("#if -1 > 0u && 1 << 40 && -7 / 2 == -3 && true && (0 && 1 / 0 || 'A' == 65)\na\n#endif", "a"),
        ("#define D defined(D)\n#if D && !defined E && !__has_feature(x)\na\n#endif", "a"),
        ("__LINE__\n#define L __LINE__\nL __COUNTER__ __COUNTER__ __FILE__\n#line 40\nL", '1 3 0 1 "main.hlsl" 40'),
        ('#define A 1\n#pragma push_macro("A")\n#undef A\nA _Pragma("pop_macro(\\"A\\")") A', "A A"),
        ('// \udc93quoted\udc94 \u2028 \U0001f600\na "\udce9"\n#pragma anything\n#warning fine', 'a "\udce9"'),
    ],
)
def test_expansion(source, expected):
    assert output(source) == expected


def test_predefined_macros_follow_the_options():
    source = "__SHADER_TARGET_STAGE __SHADER_TARGET_MAJOR __SHADER_TARGET_MINOR __HLSL_VERSION __HLSL_ENABLE_16_BIT"
    assert output(source) == "5 6 10 2021 1"
    assert output(source, profile="ps_6_9", hlsl_version=2018) == "0 6 9 2018 __HLSL_ENABLE_16_BIT"


def test_command_line_macros():
    assert output("A F(2) E", defines=(("A", "(1)"), ("F(x)", "x + A"), ("E", ""))) == "( 1 ) 2 + ( 1 )"
    assert "-D 1=2" in complaints("a", defines=(("1", "2"),))[0][2]


def test_includes_are_sought_beside_each_includer_and_then_in_the_folders():
    files = {
        "a/a.h": '#include "b\\b.h"',
        "a/b/b.h": '#include "1.h"\n#include "2.h"\n#include "3.h"\n#include "4.h"\n#include <1.h>',
        **{
            f"{folder}{n}.h": f"{name}{n}"
            for last, (folder, name) in enumerate([("a/b/", "b"), ("a/", "a"), ("", "main"), ("inc/", "inc")], 1)
            for n in range(1, last + 1)
        },
    }
    assert output('#include "a/a.h"', files, include_dirs=("inc",)) == "b1 a2 main3 inc4 inc1"


def test_other_ways_to_name_a_file():
    source = """
        #define QUOTE(x) #x
        #define ANGLED <lib/a.h>
        #include QUOTE(lib/a.h)
        #include ANGLED
        #include_with_pragmas "lib/../lib/a.h" // comment
        #include "/Engine/a.h"
        #if __has_include("lib/a.h") && !__has_include(<none.h>) && __has_include(<dx/linalg.h>)
        found
        #endif
    """
    assert output(source, {"lib/a.h": "a"}, include_dirs=(".",), virtual_roots=(("/Engine", "lib"),)) == "a a a a found"


def test_a_file_is_read_once_only_if_it_asks():
    files = {"once.h": "#pragma once\no", "guard.h": "#ifndef G\n#define G\ng\n#endif", "plain.h": "p"}
    assert output('#include "once.h"\n#include "guard.h"\n#include "plain.h"\n' * 2, files) == "o g p p"


def test_dxcs_headers_are_recorded_and_not_read():
    source = '#include <enable_if>\nSIZE_TYPE\n#include "third/DX\\linalg.h"\nSIZE_TYPE\n#include <linalg.h>\n'
    unit = parse(source, {os.path.normpath("inc/dx/linalg.h"): "never"}, include_dirs=("inc/dx",)).unit
    assert text_of(unit).split() == ["SIZE_TYPE", "int"]
    assert [(name, span.line) for name, span in unit.builtin_includes] == [
        ("enable_if", 1),
        ("dx/linalg.h", 3),
        ("dx/linalg.h", 5),
    ]


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("\n#error too  small", 2, "#error too small"),
        ("#if 1\n", 1, "no `#endif`"),
        ("#endif", 1, "no `#if`"),
        ("#if 1\n#else\n#elif 1\n#endif", 3, "after `#else`"),
        ("#if 1 +\n#else\n#error guess\n#endif", 1, "expected an integer"),
        ("#if 1.5\n#endif", 1, "not `1.5`"),
        ("#if 1 / 0\n#endif", 1, "divides by zero"),
        ("#if F(1)\n#endif", 1, "`F` is called"),
        ("#ifdef\n#endif", 1, "needs the name"),
        ("#define F(a, a)", 1, "distinct"),
        ("#define F(a) #b", 1, "parameter"),
        ("#define F ## a", 1, "each side"),
        ("#define F(a, b)\nF(1)", 2, "takes 2 arguments, but is given 1"),
        ("#define F(a)\nF(1\n2", 2, "expected `)`"),
        ("#define F(a) a ## +\nF(x)", 2, "no single token"),
        ("#inclde <a>", 1, "`#inclde` is not"),
        ("#include", 1, "needs a"),
        ("#if 1\n/* a\n#endif", 2, "never closed"),
    ],
)
def test_one_mistake_gives_one_complaint(source, line, words):
    ((rule, found, message),) = complaints(source)
    assert (rule, found) == ("preprocessor", line)
    assert words in message


def test_a_missing_include_is_reported_once_and_without_its_consequences():
    source = '#include "gone.h"\n#include "gone.h"\n#if !VERSION(2)\n#endif\n#error no TILE\nint a;'
    assert complaints(source) == [("missing-include", 1, "cannot find the included file `gone.h`")]
    assert not parse(source).unit.is_complete
    assert parse("int a;").unit.is_complete
