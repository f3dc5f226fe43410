"""What is left unparsed, and what is reused."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from hlsl_linalg.source.files import SourceFile
from hlsl_linalg.source.options import Options
from hlsl_linalg.syntax.cache import Cache
from hlsl_linalg.syntax.frontend import Frontend
from tests.syntax.shapes import parse, shapes, text_of, walk

HEADER = "#include <dx/linalg.h>\n"


class Workspace:
    """Files that change under one front end."""

    def __init__(self, **texts):
        self.files = {}
        self.frontend = Frontend(self)
        self.write(**texts)

    def write(self, **texts):
        self.files |= {path: SourceFile(path, text) for path, text in texts.items()}

    def load(self, path):
        return self.files.get(path)

    def unit(self, source, **options):
        return self.frontend.parse(SourceFile("main", source), Options(**options), always=True).unit


@pytest.mark.parametrize(
    ("source", "is_parsed"),
    [
        ('#include "plain.h"\nthis is not HLSL\n#error the compiler reports this', False),
        ('// LinAlg later\n/* #include "tile.h" */', False),
        ('#if 0\n#include "gone.h"\n#include "tile.h"\n#endif', False),
        ('#define NAME "plain.h"\n#include NAME', False),
        ("#include <type_traits>\nfloat4x4 MatrixUsed, WorldMatrixScope;", False),
        ('#include "plain.h"\r#include "tile.h"\r', True),
        ('#  /**/ include \\\n"tile.h"', True),
        ('#define NAME "tile.h"\n#include NAME', True),
        ("Matrix<C, 1, 1, MatrixUse::A, S> forgot;", True),
        ("void f() { __builtin_LinAlg_FillMatrix(m, 0); }", True),
    ],
)
def test_only_shaders_with_linalg_are_parsed(source, is_parsed):
    parsed = parse(source, {"plain.h": "int a;", "tile.h": HEADER}, always=False)
    mistakes = [found for found in parsed.diagnostics if found.severity != "note"]
    assert (parsed.unit is not None, mistakes) == (is_parsed, [])


def test_a_define_can_bring_linalg_in():
    assert parse("using namespace API;", always=False, defines=(("API", "dx::linalg"),)).unit is not None


@pytest.mark.parametrize(
    ("source", "rule"),
    [
        ('#include "gone.h"', "missing-include"),
        ("#include GENERATED", "missing-include"),
        ("DXBC\0\0\1", "syntax"),
        ('#include "main.hlsl"', "limit-exceeded"),
        (f"#if 1 +\n{HEADER}#endif", "preprocessor"),
    ],
)
def test_what_might_hide_linalg_is_reported(source, rule):
    parsed = parse(source, always=False)
    assert (parsed.unit, [diagnostic.rule for diagnostic in parsed.diagnostics]) == (None, [rule])


@pytest.mark.parametrize("prefix", ["", HEADER])
def test_dependencies_hold_the_paths_that_were_tried_in_vain(prefix):
    path = os.path.join("inc", "a.h")
    workspace = Workspace(**{path: '#include "b.h"', "b.h": ""})
    for _ in range(2):
        parsed = workspace.frontend.parse(SourceFile("main", prefix + '#include "a.h"'), Options(include_dirs=("inc",)))
        found = {path: file is not None for path, file in parsed.dependencies.items() if "linalg" not in path}
        assert found == {"a.h": False, path: True, os.path.join("inc", "b.h"): False, "b.h": True}


def test_a_shader_without_linalg_does_not_import_tree_sitter():
    script = (
        "import sys; from tests.syntax.shapes import parse\n"
        "parse('int a;', always=False); assert 'tree_sitter' not in sys.modules\n"
        "parse('int a;'); assert 'tree_sitter' in sys.modules"
    )
    subprocess.run([sys.executable, "-W", "error", "-c", script], check=True, cwd=Path(__file__).parents[2])


def test_dxcs_headers_can_be_read_as_files():
    workspace = Workspace(**{os.path.join("dx", "linalg.h"): "int real;"})
    options = Options(include_dirs=(".",))
    unit = workspace.frontend.parse(SourceFile("main", HEADER), options, always=True, builtin_headers=False).unit
    assert (shapes(unit), unit.builtin_includes) == (["(Namespace [(Variable real int)])"], [])


def test_an_include_is_the_same_object_until_what_it_reads_changes():
    workspace = Workspace(h="int a = N;")

    def included(prefix):
        return workspace.unit(prefix + '\n#include "h"').items[-1].declarations[0]

    first = included("#define N 1")
    assert included("int b;\n#define OTHER\n\n#define N 1") is first
    assert included("#define N 2") is not first
    assert included("#define N 1\n#define a b") is not first
    assert included("#define N 1") is first


def test_an_edit_leaves_other_items_and_bodies_as_they_were():
    workspace = Workspace()
    before, after = (workspace.unit(f"void f() {{ {code} }}\nvoid g() {{ b; }}") for code in ("", "a;"))
    (old,), (new,) = before.items[1].declarations, after.items[1].declarations
    assert new is old
    assert after.body(new.body) is before.body(old.body)


def test_notes_in_a_reused_include_lead_to_todays_definition():
    workspace = Workspace(outer='#include "inner"', inner="int a = N;")
    for line in (1, 4, 2):
        unit = workspace.unit("\n" * (line - 1) + '#define N 77\n#include "outer"')
        start = text_of(unit).index("77")
        (note,) = unit.locate(start, start + 2)[1]
        assert (note.span.line, note.span.text) == (line, "77")


def test_an_include_may_stand_inside_a_declaration():
    source = 'namespace n {\n#include "a"\n}\nint t[] = {\n#include "b"\n};\n#include "c"\nvoid f() {}'
    unit = parse(source, {"a": "int a;", "b": "1, 2", "c": "[noinline]"}).unit
    assert shapes(unit) == shapes(parse("namespace n { int a; } int t[] = {1, 2}; [noinline] void f() {}").unit)


LINES = [
    *["#define A 1", "#define A B", "#define B 2", "#undef A", "#define F(x) x + A", "#pragma once"],
    *["#if A > 1\nint large;\n#endif", "#ifndef B\n#define B 3\n#endif"],
    *["typedef int T;", "int T;", "int v = (T)-F(A);", "int f() { return (T)-B; }", "int c = __COUNTER__;"],
    *["namespace n {", "}", "#error stop"],
]


def observe(parsed):
    unit = parsed.unit
    places = [unit.locate(base + node.start, base + node.end) for node, base in walk(unit)]
    return text_of(unit), shapes(unit), places, parsed.diagnostics, parsed.dependencies


@pytest.mark.parametrize("seed", range(4))
def test_reuse_never_changes_a_result(seed):
    rng = random.Random(seed)

    def text(level):
        includes = [f'#include "h{inner}"' for inner in range(level + 1, 5)]
        return "\n".join(rng.choices(LINES + includes * 3, k=rng.randrange(1, 7)))

    workspace = Workspace(**{f"h{level}": text(level) for level in range(1, 4)})
    for _ in range(150):
        if rng.random() < 0.1:
            level = rng.randrange(1, 5)
            workspace.write(**{f"h{level}": text(level)})
        file = SourceFile("main", text(0))
        reused, fresh = (each.parse(file, Options(), always=True) for each in (workspace.frontend, Frontend(workspace)))
        assert observe(reused) == observe(fresh)


def test_a_cache_drops_what_is_not_used():
    cache = Cache(10)
    cache.put("used", 1, 1)
    for key in range(100):
        cache.put(key, key, 1)
        assert cache.get("used") == 1
    assert [cache.get(key) for key in (0, 75, 99)] == [None, None, 99]
