"""The macros with which a shader begins: DXC's own, and those of the command line."""

from functools import cache, lru_cache
from typing import Final

from hlsl_linalg.source.options import Options
from hlsl_linalg.syntax.faults import Fault
from hlsl_linalg.syntax.preprocess.macros import COMPUTED, LEGACY_EXPANSION, QUERIES, Macro, read_definition

INCLUDE_LEVEL: Final = "__INCLUDE_LEVEL__"
_STAGES: Final = (
    ("ps", "PIXEL", 0),
    ("vs", "VERTEX", 1),
    ("gs", "GEOMETRY", 2),
    ("hs", "HULL", 3),
    ("ds", "DOMAIN", 4),
    ("cs", "COMPUTE", 5),
    ("lib", "LIBRARY", 6),
    ("ms", "MESH", 13),
    ("as", "AMPLIFICATION", 14),
)
_FIXED: Final = """
    __hlsl_dx_compiler=1 __DXC_VERSION_MAJOR=1 __DXC_VERSION_MINOR=10 __DXC_VERSION_RELEASE=2605
    __DXC_VERSION_COMMITS=37 __llvm__=1 __clang__=1 __clang_major__=3 __clang_minor__=7 __clang_patchlevel__=0
    __clang_version__="3.7.0" __GNUC__=4 __GNUC_MINOR__=2 __GNUC_PATCHLEVEL__=1 __GXX_ABI_VERSION=1002
    __VERSION__="4.2.1" __DATE__="1970-01-01" __TIME__="00:00:00" __TIMESTAMP__="1970-01-01" __BASE_FILE__=__FILE__
    __ORDER_LITTLE_ENDIAN__=1234 __ORDER_BIG_ENDIAN__=4321 __ORDER_PDP_ENDIAN__=3412 __LITTLE_ENDIAN__=1
    __BYTE_ORDER__=__ORDER_LITTLE_ENDIAN__ __FLT_RADIX__=2 __DECIMAL_DIG__=__LDBL_DECIMAL_DIG__
"""
_FLOAT_LIMITS: Final = {
    "DENORM_MIN": ("1.40129846e-45F", "4.9406564584124654e-324"),
    "MIN": ("1.17549435e-38F", "2.2250738585072014e-308"),
    "MAX": ("3.40282347e+38F", "1.7976931348623157e+308"),
    "EPSILON": ("1.19209290e-7F", "2.2204460492503131e-16"),
    "DIG": ("6", "15"),
    "DECIMAL_DIG": ("9", "17"),
    "MANT_DIG": ("24", "53"),
    "MIN_EXP": ("(-125)", "(-1021)"),
    "MAX_EXP": ("128", "1024"),
    "MIN_10_EXP": ("(-37)", "(-307)"),
    "MAX_10_EXP": ("38", "308"),
    "HAS_DENORM": ("1", "1"),
    "HAS_INFINITY": ("1", "1"),
    "HAS_QUIET_NAN": ("1", "1"),
}
"""Of `float` and of `double`."""


def predefined(options: Options) -> dict[str, Macro]:
    """DXC's own macros, and those of `-D`. Without a profile, those of a compute shader."""
    macros = dict(_built_in(options.stage or "cs", options.shader_model, options.hlsl_version, options.native_16bit))
    macros[INCLUDE_LEVEL] = include_level(0)
    if options.spirv is not None:
        values = zip(
            ("__spirv__", "__SPIRV_MAJOR_VERSION__", "__SPIRV_MINOR_VERSION__"), (1, *options.spirv), strict=True
        )
        macros |= {name: Macro(name, str(value)) for name, value in values}
    if options.legacy_macro_expansion:
        macros[LEGACY_EXPANSION] = Macro(LEGACY_EXPANSION, "")
    for name, value in options.defines:
        try:
            macro = read_definition(f"{name} {value}".rstrip(), None, 0)
        except Fault as fault:
            raise Fault(fault.rule, f"`-D {name}={value}` defines no macro: {fault.message}", 0, 0) from None
        macros[macro.name] = macro
    return macros


@cache
def include_level(level: int) -> Macro:
    return Macro(INCLUDE_LEVEL, str(level))


@lru_cache(maxsize=64)
def _built_in(stage: str, model: tuple[int, int], version: int, native_16bit: bool) -> dict[str, Macro]:
    values = dict(definition.split("=") for definition in _FIXED.split())
    for limit, (single, double) in _FLOAT_LIMITS.items():
        values |= {f"__FLT_{limit}__": single, f"__DBL_{limit}__": double}
    values["__HLSL_VERSION"] = str(version)
    values["__SHADER_TARGET_MAJOR"] = str(model[0])
    values["__SHADER_TARGET_MINOR"] = str(model[1])
    for prefix, name, number in _STAGES:
        values[f"__SHADER_STAGE_{name}"] = str(number)
        if prefix == stage:
            values["__SHADER_TARGET_STAGE"] = str(number)
    if native_16bit:
        values["__HLSL_ENABLE_16_BIT"] = "1"
    for name in COMPUTED + QUERIES:
        values[name] = name
    return {name: Macro(name, text) for name, text in values.items()}
