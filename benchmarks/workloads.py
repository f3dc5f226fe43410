"""Writes the inputs of the benchmarks. All are seeded."""

import random
import re
import shutil
from collections.abc import Callable
from pathlib import Path

KERNELS = Path(__file__).parent / "kernels" / "profiled"
PROFILED = sorted(KERNELS.glob("*.hlsl"))
UNSEEN = sorted(KERNELS.with_name("unseen").glob("*.hlsl"))
"""Held out: time them, but never profile them."""
DECLARED_NAME = re.compile(r"\b(?:uint|int|float|half|bool|void|using|struct)[234]? (\w{3,})")
PERMUTATION_AXES = {
    "TILE_M": ["16", "32", "48", "64"],
    "TILE_N": ["32", "64", "96", "128"],
    "TILE_K": ["64", "128"],
    "WAVES": ["1", "2", "4", "8"],
    "RELU": ["0", "1"],
}
PRELUDE = """// flags: -T cs_6_10 -enable-16bit-types
#include <dx/linalg.h>
using namespace dx::linalg;
ByteAddressBuffer In;
RWByteAddressBuffer Out;
using Tile = Matrix<ComponentType::F32, 16, 16, MatrixUse::Accumulator, MatrixScope::Wave>;
"""


def token_count(path: Path) -> int:
    return len(re.findall(r"\w+|\S", re.sub("//.*", "", path.read_text())))


def distinct_kernels(folder: Path, count: int, originals: list[Path] = UNSEEN) -> list[Path]:
    """Copies of the kernels with their names and spacing changed, so that no two share a declaration or a body."""
    shutil.copytree(KERNELS / "include", folder / "include", dirs_exist_ok=True)
    shared = {"main", *re.findall(r"\w+", "".join(path.read_text() for path in (folder / "include").iterdir()))}
    paths = []
    for index in range(count):
        original = originals[index % len(originals)]
        text = original.read_text()
        text = text.replace(";", " " * (index // len(originals)) + ";")
        names = set(DECLARED_NAME.findall(text)) - shared - set(re.findall(r"::(\w+)|$", text))
        names -= {"Load", "Store", "Get", "Set", "Length", "Data", "Offset", "Size", "namespace"}
        paths.append(folder / f"{original.stem}_{index}.hlsl")
        paths[-1].write_text(re.sub(rf"\b(?:{'|'.join(sorted(names))})\b", rf"\g<0>_{index}", text))
    return paths


def engine_headers(folder: Path, count: int) -> list[str]:
    """Headers of about 500 lines each, in the manner of an engine's shader library."""
    generator = random.Random(1)
    (folder / "engine").mkdir(parents=True, exist_ok=True)
    for header in range(count):
        parts = [f"#ifndef ENGINE_{header}\n#define ENGINE_{header}\n"]
        if header:
            parts.append(f'#include "part{generator.randrange(header)}.hlsli"\n')
        parts += [_engine_section(f"{header}_{section}", generator) for section in range(14)]
        (folder / "engine" / f"part{header}.hlsli").write_text("".join(parts) + "#endif\n")
    return [f'#include "engine/part{header}.hlsli"\n' for header in range(count)]


def _engine_section(tag: str, generator: random.Random) -> str:
    function = generator.choice(["saturate", "normalize", "abs", "frac", "sqrt"])
    radius = generator.randrange(2, 99)
    return f"""
#ifndef QUALITY_{tag}
#define QUALITY_{tag} {generator.randrange(4)}
#endif
#define SCALE_{tag}(x) ((x) * {generator.random():.3f}f)

/** The inputs of one shading step. */
struct Surface{tag}
{{
    float3 position;
    float3 normal;
    float2 uv;
    uint flags;
}};

static const float Bias{tag} = {generator.random():.3f}f;

// Falls off with the distance from the light.
float Attenuate{tag}(float3 light, float radius)
{{
    const float ratio = dot(light, light) / (radius * radius);
    return saturate(1.0f - ratio * ratio) / (ratio + Bias{tag});
}}

float3 Shade{tag}(Surface{tag} surface, float3 light, uint taps)
{{
    float3 total = 0;
    [loop] for (uint i = 0; i < taps; ++i)
    {{
#if QUALITY_{tag} > 1
        total += {function}(surface.normal * i) * Attenuate{tag}(light - surface.position, {radius});
#else
        total += SCALE_{tag}(surface.normal);
#endif
    }}
    return (surface.flags & {1 << generator.randrange(8)}u) ? total : total.zyx;
}}
"""


def engine_kernel(folder: Path) -> Path:
    """A kernel behind 20,000 lines of includes."""
    first, _, rest = (KERNELS / "gemm_split_k.hlsl").read_text().partition("\n")
    path = folder / "engine_kernel.hlsl"
    path.write_text(first + "\n" + "".join(engine_headers(folder, 39)) + rest)
    return path


def engine_tree(folder: Path, count: int) -> list[Path]:
    """Pixel shaders without linalg, each of which includes about half of the engine."""
    generator, includes = random.Random(2), engine_headers(folder, 39)
    paths = [folder / f"pass{index}.hlsl" for index in range(count)]
    for index, path in enumerate(paths):
        chosen = generator.sample(range(len(includes)), 12)
        steps = "".join(
            f"    colour += Shade{each}_{index % 14}((Surface{each}_{index % 14})uv.x, colour, 4);\n" for each in chosen
        )
        head = "// flags: -T ps_6_10\n" + "".join(includes[each] for each in chosen)
        main = f"float4 main(float2 uv : TEXCOORD) : SV_Target\n{{\n    float3 colour = {index};\n{steps}"
        path.write_text(f"{head}\n{main}    return float4(colour, 1);\n}}\n")
    return paths


def _shader(declarations: str, body: str, threads: int = 32) -> str:
    ids = "uint3 group : SV_GroupID, uint tid : SV_GroupIndex"
    return f"{PRELUDE}{declarations}\n[numthreads({threads}, 1, 1)] void main({ids}) {{\n{body}}}\n"


def _store(offset: str) -> str:
    return f"Tile::Splat(0).Store(Out, {offset}, 64, MatrixLayout::RowMajor);\n"


def _repeat(count: int, line: str) -> str:
    return "".join(line.replace("@", str(index + 1)).replace("$", str(index)) for index in range(count))


def _many_includes(folder: Path, count: int) -> str:
    for index in range(1, count + 1):
        (folder / f"small{index}.hlsli").write_text(f"#pragma once\nstatic const uint N{index} = {index} * 128;\n")
    return _shader(_repeat(count, '#include "small@.hlsli"\n'), _store(f"N{count}"))


def _double_buffered(_: Path, count: int) -> str:
    """Half of the accesses fill one stage of a ring, while the others read what other threads put into the last."""
    slots = count // 2
    fill = "Ring[STAGE][$ * 64 + tid] = In.Load<half>((k * 64 + tid + $) * 2);\n"
    body = (
        f"float sum = 0;\nuint k = 0;\n{_repeat(slots, fill.replace('STAGE', '0'))}"
        f"for (; k < In.Load(0); ++k) {{\nGroupMemoryBarrierWithGroupSync();\n"
        + _repeat(slots, fill.replace("STAGE", "(k + 1) & 1") + "sum += Ring[k & 1][$ * 64 + 63 - tid];\n")
        + "}\nTile::Splat(sum).Store(Out, (group.x * 2 + GetGroupWaveIndex()) * 1024, 64, MatrixLayout::RowMajor);\n"
    )
    return _shader(f"groupshared half Ring[2][{slots * 64}];\n[WaveSize(32)]", body, 64)


def _guarded_assignments(_: Path, count: int) -> str:
    assignments = _repeat(count, "if (In.Load(@ * 4) > @) tile = Tile::Splat(@);\n")
    return _shader("", f"Tile tile = Tile::Splat(0);\n{assignments}tile.Store(Out, 0, 64, MatrixLayout::RowMajor);\n")


def _branched_variables(_: Path, count: int) -> str:
    declarations = _repeat(count, "uint v@ = 0;\n")
    branches = _repeat(count, "if (In.Load(@ * 4) > @) v@ = 1;\n")
    return _shader("", f"{declarations}{branches}uint sum = 0;\n{_repeat(count, 'sum += v@;')}\n{_store('sum * 128')}")


def _summed(declaration: str, use: str, first: str = "") -> Callable[[Path, int], str]:
    """As many declarations as uses, which add up to an offset."""

    def write(_: Path, count: int) -> str:
        uses = _repeat(count, f"sum += {use};\n")
        return _shader(first + _repeat(count, f"{declaration}\n"), f"uint sum = 0;\n{uses}{_store('sum * 128')}")

    return write


def _forward_declarations(_: Path, count: int) -> str:
    calls = _repeat(count, "void F@(uint g);\nvoid F$(uint g) { F@(g + 1); }\n")
    return _shader(f"{calls}void F{count}(uint g) {{ {_store('g * 128')} }}\n", "F0(group.x);\n")


def live_matrices(count: int) -> str:
    stores = _repeat(count, "t@.Store(Out, @ * 1024, 64, MatrixLayout::RowMajor);\n")
    return _shader("", _repeat(count, "Tile t@ = Tile::Splat(@);\n") + stores)


GROWTH: dict[str, tuple[int, Callable[[Path, int], str]]] = {
    "lines": (
        1000,
        lambda _, n: _shader("", "uint v0 = group.x;\n" + _repeat(n, "uint v@ = v$ + @;\n") + _store(f"v{n} * 128")),
    ),
    "functions": (
        300,
        lambda _, n: _shader(
            _repeat(n, f"void F@(uint g) {{ {_store('g * 128 * @')} }}\n"), _repeat(n, "F@(group.x);\n")
        ),
    ),
    "linalg calls": (600, lambda _, n: _shader("", _repeat(n // 2, _store("(group.x + @) * 128")))),
    "macros": (
        1000,
        lambda _, n: _shader(
            _repeat(n, "#define M@(x) ((x) + @)\n"), "uint v = 0;\n" + _repeat(n, "v = M@(v);\n") + _store("v * 128")
        ),
    ),
    "branches": (1000, lambda _, n: _shader("", _repeat(n, "if (group.y == @) return;\n") + _store("group.x * 128"))),
    "double-buffered accesses": (20, _double_buffered),
    "guarded assignments": (50, _guarded_assignments),
    "guarded stores": (
        50,
        lambda _, n: _shader("", _repeat(n, f"if (In.Load(@ * 4) > @) {_store('group.x * 1024')}")),
    ),
    "variables, and branches that assign them": (200, _branched_variables),
    "overloads, and their uses": (200, _summed("struct S@ { uint x; }; uint F(S@ s) { return @; }", "F((S@)0)")),
    "specialisations, and their uses": (
        200,
        _summed("template <> struct S<@> { static const uint x = @; };", "S<@>::x", "template <int N> struct S {};\n"),
    ),
    "`using namespace`": (200, _summed("namespace N@ { static const uint c@ = @; } using namespace N@;", "c@")),
    "misspelt names": (200, _summed("static const uint length@ = @;", "lenght@")),
    "suppressions": (
        200,
        lambda _, n: _shader("", _repeat(n, "// hlsl-linalg: ignore[offset-alignment]\n" + _store("@ * 1024 + 1"))),
    ),
    "forward declarations": (100, _forward_declarations),
    "inheritance depth": (25, _summed("struct S@ : S$ { uint x@; };", "((S@)0).x0", "struct S0 { uint x0; };\n")),
    "includes": (300, _many_includes),
    "nested loops": (
        4,
        lambda _, n: _shader(
            "", _repeat(n, "for (uint i@ = 0; i@ < group.y; ++i@)\n") + _store("(" + _repeat(n, "i@ + ") + "1) * 128")
        ),
    ),
    "call depth": (
        10,
        lambda _, n: _shader(
            f"void F0(uint g) {{ {_store('g * 128')} }}\n" + _repeat(n, "void F@(uint g) { F$(g + 1); }\n"),
            f"F{n}(group.x);\n",
        ),
    ),
}
"""For each way in which a shader can grow: a size, and a function that writes a shader of any size."""
