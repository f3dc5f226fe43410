"""DXC's command line: which options it has, and how their values are attached."""

import os
import re
from collections.abc import Iterable, Mapping

from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import read_file
from hlsl_linalg.source.wording import suggestion

RARER = {
    "-exports": 1,
    "-export-shaders-only": 0,
    "-default-linkage": 1,
    "-spirv": 0,
    "-fspv-target-env=": 1,
    "-Zpr": 0,
    "-Zpc": 0,
    "-flegacy-macro-expansion": 0,
}
MEANINGFUL = {"-T": 1, "-E": 1, "-D": 1, "-I": 1, "-HV": 1, "-enable-16bit-types": 0, "-Gec": 0} | RARER
"""The options that change what a shader means, each with the number of values that it takes."""

_SWITCHES = """
    O0 O1 O2 O3 Od Odump H M MD P Po Vi Vd WX Zi Zs Zss Zsb Gfa Gfp Ges Gis Cc Ni No Lx v verbose
    nologo no-warnings recompile dumpbin link metal ast-dump ast-dump-implicit fcgl preserve-intermediate-values
    flegacy-resource-reservation no-legacy-cbuf-layout not_use_legacy_cbuf_load
    pack-prefix-stable pack_prefix_stable pack-optimized pack_optimized ignore-line-directives
    print-before-all print-after-all ignore-opt-semdefs force-zero-store-lifetimes enable-lifetime-markers
    disable-lifetime-markers enable-payload-qualifiers disable-payload-qualifiers disable-exception-handling
    skip-serialization Qunused-arguments Qstrip_reflect Qstrip_debug Qembed_debug Qstrip_priv Qsource_in_debug_module
    Qpdb_in_private Qstrip_rootsignature Qkeep_reflect_in_dxil Qstrip_reflect_from_dxil extractrootsignature
    res-may-alias res_may_alias all-resources-bound all_resources_bound -all-warnings fdiagnostics-color
    fdiagnostics-show-option fno-diagnostics-show-option ffinite-math-only fno-finite-math-only fdisable-loc-tracking
    fnew-inlining-behavior ftime-report ftime-trace fvk-invert-y fvk-use-dx-position-w fvk-use-gl-layout
    fvk-use-dx-layout fvk-use-scalar-layout fvk-support-nonzero-base-instance fvk-support-nonzero-base-vertex
    fvk-auto-shift-bindings fspv-use-legacy-buffer-matrix-order fspv-reflect fspv-flatten-resource-arrays
    fspv-reduce-load-size fspv-fix-func-call-arguments fspv-enable-maximal-reconvergence fspv-use-vulkan-memory-model
    fspv-use-unknown-image-format fspv-print-all fspv-use-emulated-heap fspv-use-descriptor-heap
    fspv-preserve-bindings fspv-preserve-interface
"""
_JOINED_OR_APART = """
    HV T E D I MF Fo Fc Fh Fe Fd Fi Vn denorm import-binding-table setrootsignature verifyrootsignature
    force-rootsig-ver force_rootsig_ver setprivate getprivate
"""
_JOINED = """
    W verify Oconfig= fdiagnostics-format= ferror-limit= ftime-trace= ftime-trace-granularity= fvk-stage-io-order=
    fspv-debug= fspv-extension= fspv-target-env= fspv-entrypoint-name=
"""
_APART = """
    Fre Frs Fsh binding-table-define memdep-block-scan-limit opt-disable opt-enable external external-fn
    rootsig-define auto-binding-space precise-output encoding validator-version print-before
    print-after ignore-semdef override-semdef fspv-max-id
"""
_TWO_VALUES = """
    opt-select fvk-b-shift fvk-t-shift fvk-s-shift fvk-u-shift fvk-bind-globals fvk-bind-resource-heap
    fvk-bind-sampler-heap fvk-bind-counter-heap
"""
_FOUR_VALUES = "fvk-bind-register vkbr"

_VALUE_COUNTS = MEANINGFUL | {
    f"-{name}": count
    for names, count in ((_SWITCHES, 0), (_JOINED_OR_APART, 1), (_APART, 1), (_TWO_VALUES, 2), (_FOUR_VALUES, 4))
    for name in names.split()
}
_PREFIXES = [f"-{name}" for name in (_JOINED_OR_APART + _JOINED).split()]


def canonical(arguments: Iterable[str], own: Mapping[str, int]) -> list[list[str]]:
    """Group a command line into paths, and options with their values apart; drop those that do not matter to us.

    `own` has the caller's options, with the number of values that each takes.
    """
    groups: list[list[str]] = []
    rest = iter(arguments)
    for argument in rest:
        if argument == "--":
            return [*groups, [argument, *rest]]
        name, values = _option(argument, own)
        count = own.get(name, _VALUE_COUNTS.get(name, 0))
        while len(values) < count:
            if (value := next(rest, None)) is None:
                raise UserError(f"`{argument}` needs {'a value' if count == 1 else f'{count} values'}")
            values.append(value)
        # As a rule, a script's variable was not set.
        if not argument or ("" in values and name in own and name not in ("-I", "--ignore")):
            raise UserError(f"the value of `{name}` is empty" if name else "a path is empty")
        path = argument if not name else values[0] if name == "-I" else ""
        if os.name == "nt" and '"' in path:
            raise UserError(f"the path `{path}` holds a quote: leave out the backslash at the end of a quoted folder")
        if not name:
            groups.append([argument])
        elif name in own or name in MEANINGFUL:
            groups.append([name, *values])
    return groups


def meaningful_options(flags: str | Iterable[str]) -> list[list[str]]:
    """The options that matter in a DXC command line that names no file."""
    groups = canonical(split_words(flags) if isinstance(flags, str) else flags, {})
    for name, *_ in groups:
        if name not in MEANINGFUL:
            raise UserError(f"`{name}` is not an option of DXC's")
    return groups


def _option(argument: str, own: Mapping[str, int]) -> tuple[str, list[str]]:
    """The option's name and the value joined to it. A path has no name."""
    if argument == "-" or not argument.startswith(("-", "/")) or _is_absolute_path(argument):
        return "", []
    word = "-" + argument[1:]
    if word in own or word in _VALUE_COUNTS:
        return word, []
    name, _, value = word.partition("=")
    if name.startswith("--") and name in own:
        if not own[name]:
            raise UserError(f"`{name}` takes no value")
        return name, [value]
    for prefix in _PREFIXES:
        if word.startswith(prefix):
            return prefix, [word.removeprefix(prefix).lstrip()]
    if argument.startswith("/"):
        return "", []
    raise UserError(f"unknown option `{argument}`{suggestion(name, [*own, *_VALUE_COUNTS, *_PREFIXES], 0.8)}")


def _is_absolute_path(argument: str) -> bool:
    """DXC also writes its options with a slash, so `/DFAST` is a define and `/Data/a.hlsl` is not."""
    if not argument.startswith("/"):
        return False
    top = argument.split("/")[1]
    return os.path.isdir("/" + top) or os.path.isfile(argument) or argument.endswith((".hlsl", ".hlsli"))


def split_words(text: str) -> list[str]:
    """Split a command line at blanks outside quotes. Backslashes stay, as Windows paths need them.

    Single quotes count only around a whole word or value, since a path may have apostrophes.
    """
    text = re.sub(r"(?m)(?<!\S)[\\^`][ \t\r]*$", "", text)
    words = []
    for match in re.finditer(r"""(-[DEIT]|[^\s"'=]*=|)'([^'\n]*)'(?!\S)|(?:"[^"\n]*"|\S)+""", text):
        if match[2] is None and match[0].count('"') % 2:
            raise UserError(f"a quote is not closed in `{match[0]}`")
        words.append(match[0].replace('"', "") if match[2] is None else match[1] + match[2])
    return words


def expand_response_files(arguments: Iterable[str], reading: tuple[str, ...] = ()) -> list[str]:
    """Replace each `@file` by the arguments that it holds."""
    expanded = []
    for argument in arguments:
        if not argument.startswith("@") or os.path.exists(argument):
            expanded.append(argument)
            continue
        if argument in reading:
            raise UserError(f"the response file {argument[1:]} includes itself")
        lines = [line for line in read_file(argument[1:]).text.splitlines() if not line.lstrip().startswith("#")]
        expanded += expand_response_files(split_words("\n".join(lines)), (*reading, argument))
    return expanded
