"""What the command line and the pragmas change in the preprocessor, and what later passes can ask of it."""

import pytest

from tests.syntax.shapes import parse, text_of

HEADER = "namespace dx { namespace linalg { class Matrix; } }"


def output(source, files=None, **options):
    return " ".join(text_of(parse(source, files, **options).unit).split())


def test_spirv_and_the_limits_of_floats_are_predefined():
    assert output("__spirv__ __SPIRV_MINOR_VERSION__", spirv=(1, 6)) == "1 6"
    assert output("__spirv__ __FLT_MANT_DIG__ __DBL_MAX_EXP__ __BYTE_ORDER__") == "__spirv__ 24 1024 1234"


def test_legacy_expansion_expands_what_is_pasted():
    files = {"a.h": "#define N 4\n#define JOIN(a, b) a##b\nJOIN(float, N)"}
    assert output('#include "a.h"', files) == "floatN"
    assert output('#include "a.h"', files, legacy_macro_expansion=True) == "float4"


def test_angle_brackets_look_only_in_the_named_folders():
    (missing,) = parse("#include <a.h>", {"a.h": "int a;"}).diagnostics
    assert '#include "a.h"' in missing.help
    assert output("#include <a.h>", {"a.h": "int a;"}, include_dirs=(".",)) == "int a;"


@pytest.mark.parametrize(
    ("spelling", "text", "builtin"),
    [
        ('"type_traits"', "int own;", None),
        ('"type_traits"', "namespace hlsl {}", "type_traits"),
        ("<type_traits>", "int own;", "type_traits"),
        ('"linalg.h"', "int own;", None),
        ('"linalg.h"', HEADER, "dx/linalg.h"),
        ("<hlsl/dx/linalg.h>", "", "dx/linalg.h"),
    ],
)
def test_which_includes_are_dxcs_own(spelling, text, builtin):
    unit = parse(f"#include {spelling}", {"type_traits": text, "linalg.h": text}).unit
    assert [name for name, _ in unit.builtin_includes] == [builtin] * bool(builtin)
    assert ("own" in text_of(unit)) == (builtin is None)


def test_macros_and_matrix_order_at_a_place():
    source = 'int a;\n#include "row.h"\nint b;\n#undef N\n#pragma pack_matrix(column_major)\nint c;'
    unit = parse(source, {"row.h": "#pragma pack_matrix( row_major )\n#define N (M + 1)"}, defines=(("M", "2"),)).unit
    places = [text_of(unit).index(f"int {name}") for name in "abc"]
    assert [unit.is_row_major(place) for place in places] == [False, True, False]
    assert [unit.expand_macros("N", place) for place in places] == ["N", "(2 + 1)", "N"]


def test_only_comments_in_active_text_count():
    parsed = parse('// a\n/* // b */ "// c"\n#if 0 // d\n// e\n#else\n// f\n#endif // g')
    file = parsed.unit.locate(0, 1)[0].file
    assert [span.text for span in parsed.comments(file)] == ["// a", "/* // b */", "// d", "// f", "// g"]
