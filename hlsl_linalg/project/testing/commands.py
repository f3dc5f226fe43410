"""Writes the `run` command that repeats a failure, for POSIX shells and PowerShell alike."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from hlsl_linalg.project.configuration.settings import HLSL_VERSIONS, Settings, Testing
from hlsl_linalg.project.files.paths import below, current_folder

TEST_STEPS = 100_000
"""Its sizes are small, so `test` need not wait as long as `run` for a loop to end."""


def for_testing(flags: Settings, testing: Testing, configuration_file: str | None = None) -> Settings:
    """The settings of a command line, for `test`. What a configuration file adds, `run` will find there too."""
    folder = current_folder()
    version = next((word for word, number in HLSL_VERSIONS.items() if number == flags.hlsl_version), None)
    single = {"--config": configuration_file and _path(configuration_file, folder), "--api": flags.api}
    single |= {"-T": flags.profile, "-HV": version}
    words = [word for name, value in single.items() if value for word in (name, value)]
    words += ["-enable-16bit-types"] * bool(flags.enable_16bit_types)
    words += [word for define in flags.defines for word in ("-D", "=".join(define))]
    words += [word for each in flags.include_dirs for word in ("-I", _path(each, folder))]
    for name, value in flags.dxc_options:
        words += [name + value] if name.endswith("=") or not value else [name, value]
    words += [word for name, limit in testing.limits for word in _limit(name, limit)]
    return flags._replace(testing=testing._replace(folder=folder, arguments=tuple(words)))


def _limit(name: str, limit: int) -> tuple[str, str]:
    return f"--max-{name}", str(limit >> 20 if name == "memory" else limit)


def _path(path: str, folder: str) -> str:
    # Both shells take forward slashes, and neither then needs quotes.
    shown = below(path, folder).replace(os.sep, "/") if folder else path
    return f"./{shown}" if shown.startswith(("-", "@")) else shown


def run_command(path: str, testing: Testing, options: Iterable[str], constants: Mapping[str, Any]) -> str:
    settings = [word for name in constants for each in _assignments(name, constants[name]) for word in ("--set", each)]
    words = ["hlsl-linalg", "run", _path(path, testing.folder), *testing.arguments, *settings, *options]
    return " ".join(map(quoted, words))


def _assignments(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping):
        for member, part in value.items():
            yield from _assignments(f"{name}.{member}", part)
    elif isinstance(value, list) and not isinstance(value[0], int | float):
        for index, part in enumerate(value):
            yield from _assignments(f"{name}[{index}]", part)
    elif value is not None:
        yield f"{name}={','.join(map(str, value)) if isinstance(value, list) else value}"


def quoted(word: str) -> str:
    """Double quotes suit `cmd` as well, where they will do."""
    # PowerShell splits a word that starts with a dash at a period or a colon.
    if re.fullmatch(r"[A-Za-z0-9_./][A-Za-z0-9_./=:+-]*|-[A-Za-z0-9_-]+", word):
        return word
    if not re.search('["$`\\\\!\u201c-\u201e]', word):
        return f'"{word}"'
    if not re.search("['\u2018-\u201b]", word):
        return f"'{word}'"
    # No spelling suits both. Character by character, this one runs nothing in either.
    return "".join(
        ['"\'"' if each == "'" else f'"{each}"' if "\u2018" <= each <= "\u201b" else f"'{each}'" for each in word]
    )
