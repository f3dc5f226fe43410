"""Everything that decides how a file is checked, and how layers of it combine."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

from hlsl_linalg.project.configuration.dxc import RARER
from hlsl_linalg.project.errors import UserError, choose
from hlsl_linalg.project.files.paths import canonical_path
from hlsl_linalg.source.wording import suggestion
from hlsl_linalg.spec.revisions import REVISION_NAMES

# DXC numbers the language after 2021 as 2029.
HLSL_VERSIONS = {"2016": 2016, "2017": 2017, "2018": 2018, "2021": 2021, "202x": 2029}
GAVE_UP = ("syntax", "not-checked", "missing-include", "limit-exceeded", "too-many-variants")
"""Rules that say that other rules had no chance."""
_ALWAYS_SELECTED = (
    *GAVE_UP,
    "preprocessor",
    "comment-continues",
    "inactive-linalg",
    "header-unavailable",
    "unknown-name",
    "not-constant",
    "recursion",
    "invalid-contract",
)
"""These too say that code is missing from what the other rules see."""
DEVICE_RULES = (
    "unsupported-type",
    "unsupported-shape",
    "unsupported-wave-size",
    "unsupported-group-size",
    "unsupported-transpose",
    "emulated-layout",
)
"""Rules that fire only when a device is given."""
_SPIRV_VERSIONS = {
    "vulkan1.0": (1, 0),
    "vulkan1.1": (1, 3),
    "vulkan1.1spirv1.4": (1, 4),
    "vulkan1.2": (1, 5),
    "vulkan1.3": (1, 6),
    "universal1.5": (1, 5),
}
_OLDEST_MINOR = {"cs": 0, "ps": 0, "vs": 0, "gs": 0, "hs": 0, "ds": 0, "ms": 5, "as": 5, "lib": 1}


class Testing(NamedTuple):
    """How `test` goes about its runs."""

    seed: int = 0
    effort: int = 1
    limits: tuple[tuple[str, int], ...] = ()
    """Those of the executor's that are changed."""
    folder: str = ""
    """Where the command that repeats a failure is to be given."""
    arguments: tuple[str, ...] = ()
    """The options which that command needs besides."""
    reference: Callable[[dict[str, Any]], Mapping[str, Any]] | None = None


class Settings(NamedTuple):
    """One layer of settings, or several combined. What is None or empty is left to the layer below."""

    api: str | None = None
    profile: str | None = None
    entries: tuple[tuple[str, str | None], ...] = ()
    """Entry points, each compiled on its own, with its profile where that is not the file's."""
    defines: tuple[tuple[str, str], ...] = ()
    variants: tuple[tuple[str, tuple[str, ...]], ...] = ()
    include_dirs: tuple[str, ...] = ()
    virtual_roots: tuple[tuple[str, str], ...] = ()
    hlsl_version: int | None = None
    enable_16bit_types: bool | None = None
    dxc_options: tuple[tuple[str, str], ...] = ()
    """The rarer ones that change what is compiled, in order, each with its value if it takes one."""
    all_kernels: bool | None = None
    main_only: bool = False
    """Whether a profile without `-E` keeps to what DXC would compile. The command decides that."""
    devices: tuple[str, ...] = ()
    """Names of built-in device profiles, and absolute paths of others."""
    select: tuple[str, ...] | None = None
    levels: tuple[tuple[str, str], ...] = ()
    """Rules whose level is changed: to a severity, or to `off`."""
    migrate_to: str | None = None
    testing: Testing | None = None

    def reports(self, rule: str) -> bool:
        return (rule, "off") not in self.levels and (not self.select or rule in self.select or rule in _ALWAYS_SELECTED)

    def over(self, below: "Settings") -> "Settings":
        """These settings, with `below` filling in what they leave open."""
        macros = dict(self.defines).keys() | dict(self.variants).keys()
        entries = tuple((name, None if self.profile else profile) for name, profile in below.entries)
        levels = [(rule, level) for rule, level in below.levels if level != "off" or rule not in (self.select or ())]
        return Settings(
            api=self.api or below.api,
            profile=self.profile or below.profile,
            entries=tuple((name, profile or dict(entries).get(name)) for name, profile in self.entries) or entries,
            defines=(*(define for define in below.defines if define[0] not in macros), *self.defines),
            variants=(*(axis for axis in below.variants if axis[0] not in macros), *self.variants),
            include_dirs=tuple(dict.fromkeys(self.include_dirs + below.include_dirs)),
            virtual_roots=tuple(dict(below.virtual_roots + self.virtual_roots).items()),
            hlsl_version=self.hlsl_version or below.hlsl_version,
            enable_16bit_types=below.enable_16bit_types if self.enable_16bit_types is None else self.enable_16bit_types,
            dxc_options=below.dxc_options + self.dxc_options,
            all_kernels=below.all_kernels if self.all_kernels is None else self.all_kernels,
            main_only=self.main_only or below.main_only,
            devices=self.devices or below.devices,
            select=below.select if self.select is None else self.select,
            levels=tuple(dict([*levels, *self.levels]).items()),
            migrate_to=self.migrate_to or below.migrate_to,
            testing=self.testing or below.testing,
        )


def dxc_settings(options: list[list[str]], folder: str) -> Settings:
    """The settings that DXC options make, given each as its name and value. Paths count from `folder`."""
    given: dict[str, list[str]] = {}
    for name, *values in options:
        given.setdefault(name, []).extend(values)
    if "-Gec" in given and given.setdefault("-HV", ["2016"])[-1] != "2016":
        raise UserError(f"`-Gec` means HLSL 2016, so it cannot go with `-HV {given['-HV'][-1]}`")
    rarer = tuple((name, "".join(value)) for name, *value in options if name in RARER)
    option_fields(rarer)
    return Settings(
        dxc_options=rarer,
        profile=profile(given["-T"][-1]) if "-T" in given else None,
        entries=((given["-E"][-1], None),) if "-E" in given else (),
        defines=tuple(dict(map(define, given.get("-D", ()))).items()),
        include_dirs=tuple(absolute(path, folder) for path in given.get("-I", ())),
        hlsl_version=hlsl_version(given["-HV"][-1]) if "-HV" in given else None,
        enable_16bit_types="-enable-16bit-types" in given or None,
    )


def option_fields(dxc_options: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """The fields of `Options` that DXC's rarer options set."""
    dxc_options = list(dxc_options)
    last = dict(dxc_options)
    exports = [each for name, value in dxc_options if name == "-exports" for each in value.split(";")]
    linkage = last.get("-default-linkage", "").lower()
    target = choose("SPIR-V target", last.get("-fspv-target-env=", "vulkan1.0"), _SPIRV_VERSIONS)
    return {
        "exports": tuple(each.rpartition("=")[2] for each in exports if each),
        "export_shaders_only": "-export-shaders-only" in last,
        "default_linkage": choose("linkage", linkage, ("internal", "external")) if linkage else None,
        "spirv": _SPIRV_VERSIONS[target] if "-spirv" in last else None,
        "row_major": [name for name, _ in dxc_options if name in ("-Zpr", "-Zpc")][-1:] == ["-Zpr"],
        "legacy_macro_expansion": "-flegacy-macro-expansion" in last,
    }


def absolute(path: str, folder: str) -> str:
    return canonical_path(os.path.join(folder, path.replace("\\", "/")))


def is_device_file(word: str) -> bool:
    return word.lower().endswith((".json", ".toml"))


def device(word: str, folder: str) -> str:
    return absolute(word, folder) if is_device_file(word) else word


def devices(words: Iterable[str | os.PathLike[str]] | None) -> tuple[str, ...]:
    """Devices as a command line or a program names them."""
    return tuple(device(os.fspath(word), os.getcwd()) for word in words or ())


def revision(word: str) -> str:
    return choose("API revision", word, REVISION_NAMES)


def hlsl_version(word: str) -> int:
    return HLSL_VERSIONS[choose("HLSL version", word, HLSL_VERSIONS)]


def profile(word: str) -> str:
    current = [f"{stage}_6_{minor}" for stage, oldest in _OLDEST_MINOR.items() for minor in range(oldest, 12)]
    # DXC raises the profiles of its predecessor to Shader Model 6.0.
    older = [f"{stage}_{model}" for stage in list(_OLDEST_MINOR)[:6] for model in ("4_0", "4_1", "5_0", "5_1")]
    if word not in (*current, *older, "lib_6_x"):
        newest = [f"{stage}_6_10" for stage in _OLDEST_MINOR]
        raise UserError(f"unknown profile `{word}`{suggestion(word, newest) or '; a profile looks like `cs_6_10`'}")
    return word


def macro_name(word: str) -> str:
    if not re.fullmatch(r"[^\W\d]\w*(\([\w\s,.]*\))?", word):
        raise UserError(f"`{word}` is not a macro name")
    return word


def define(word: str) -> tuple[str, str]:
    """`NAME=VALUE`, or `NAME`, which means 1."""
    name, equals, value = word.partition("=")
    return macro_name(name.strip()), value if equals else "1"


def axes(words: Iterable[str]) -> tuple[tuple[str, tuple[str, ...]], ...]:
    """A macro that is named twice gets the values of both."""
    found: dict[str, tuple[str, ...]] = {}
    for name, values in map(axis, words):
        found[name] = tuple(dict.fromkeys(found.get(name, ()) + values))
    return tuple(found.items())


def axis(word: str) -> tuple[str, tuple[str, ...]]:
    """`NAME=A,B`. A comma inside brackets belongs to its value, as in `T=vector<half,4>,float`."""
    name, equals, listed = word.partition("=")
    if not equals or not listed:
        raise UserError(f"the variant `{word}` has no values; write it like `{name or 'TILE'}=16,32`")
    pieces, values = listed.split(","), []
    while pieces:
        # What never closes was no bracket, as in `A<B`.
        count = next((n for n in range(1, len(pieces) + 1) if _is_closed(",".join(pieces[:n]))), 1)
        values.append(",".join(pieces[:count]).strip())
        del pieces[:count]
    return macro_name(name.strip()), tuple(dict.fromkeys(values))


def _is_closed(value: str) -> bool:
    value = value.replace("<<", "")
    return sum(map(value.count, "(<{[")) <= sum(map(value.count, ")>}]"))
