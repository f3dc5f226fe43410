"""Finds the configuration files above a shader, and layers them under the command line's flags."""

from __future__ import annotations

import os
import re
from functools import reduce
from typing import TYPE_CHECKING, Literal, NamedTuple

from hlsl_linalg.project.configuration.dxc import meaningful_options
from hlsl_linalg.project.configuration.settings import Settings, absolute, device, dxc_settings
from hlsl_linalg.project.configuration.tables import Table, commented_json_table, toml_table
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import is_header, read_file
from hlsl_linalg.project.files.paths import current_folder, relative, repository_of
from hlsl_linalg.project.files.patterns import Patterns, as_gitignore_line
from hlsl_linalg.source.wording import suggestion

if TYPE_CHECKING:
    from hlsl_linalg.project.running.cache import Cache

OWN_FILE, PYPROJECT, SHADER_TOOLS = FILE_NAMES = "hlsl-linalg.toml", "pyproject.toml", "shadertoolsconfig.json"
SHADER_TOOLS_KEYS = {
    "defines": "hlsl.preprocessorDefinitions",
    "include-dirs": "hlsl.additionalIncludeDirectories",
    "virtual-roots": "hlsl.virtualDirectoryMappings",
}


class Layer(NamedTuple):
    origin: str
    settings: Settings
    files: Patterns | None = None
    """The files that it applies to, if not to all."""

    def applies_to(self, path: str) -> bool:
        return self.files is None or bool(self.files.verdict(path))


class _OwnFile(NamedTuple):
    layers: tuple[Layer, ...] = ()
    exclude: Patterns | None = None


class Configuration:
    """Reads each file once; call `reload` when one named in `FILE_NAMES` changes. Mistakes raise `UserError`."""

    def __init__(self, flags: Settings, file: str | None = None, cache: Cache | None = None) -> None:
        """`file` replaces the search for our own files. `cache` remembers which files are valid."""
        self._flags = flags
        self._file = file
        self._cache = cache
        self._own_files: dict[str, _OwnFile] = {}
        self._shader_tools: dict[str, tuple[Layer, ...]] = {}

    def reload(self) -> None:
        self._own_files.clear()
        self._shader_tools.clear()

    def layers_for(self, path: str) -> list[Layer]:
        """Weakest first, with the overrides that do not apply to the file at this absolute path."""
        folder = os.path.dirname(path)
        return [*self._shader_tools_layers(folder), *self._own_file(folder).layers, Layer("command line", self._flags)]

    def settings_for(self, path: str) -> Settings:
        layers = [layer.settings for layer in self.layers_for(path) if layer.applies_to(path)]
        settings = reduce(lambda below, layer: layer.over(below), layers, Settings())
        if is_header(path) and not self._flags.entries:
            # A profile would ask for an entry point, and a header need not have one.
            return settings._replace(profile=None, entries=())
        return settings

    def excludes_in(self, folder: str) -> Patterns | None:
        return self._own_file(folder).exclude

    def project_of(self, folder: str) -> str:
        """The top of the tree whose shaders may include a file in this folder."""
        exclude = self.excludes_in(folder)
        tops = repository_of(folder), exclude and exclude.folder, current_folder()
        return next((top for top in tops if top and os.path.join(folder, "").startswith(os.path.join(top, ""))), folder)

    def _own_file(self, folder: str) -> _OwnFile:
        """The nearest one. Those above it are not read."""
        key = self._file or folder
        if key not in self._own_files:
            paths = [os.path.join(folder, name) for name in (OWN_FILE, PYPROJECT)]
            candidates = [self._file] if self._file else filter(os.path.isfile, paths)
            found = next(filter(None, map(self._read_own, candidates)), None)
            if self._file and not found:
                raise UserError(f"{relative(self._file)}: there is no [tool.hlsl-linalg] table")
            parent = os.path.dirname(folder)
            self._own_files[key] = found or (self._own_file(parent) if parent != folder else _OwnFile())
        return self._own_files[key]

    def _read_own(self, path: str) -> _OwnFile | None:
        table = _own_table(path)
        if table is None:
            return None
        self._validate("own", path, table)
        folder, name = os.path.dirname(path), relative(path)
        layers = [Layer(name, _settings(table, folder))]
        for index, override in enumerate(table.get("overrides", ())):
            files = Patterns(path, map(as_gitignore_line, override["files"]))
            layers.append(Layer(f"{name}, overrides[{index}]", _settings(override, folder), files))
        return _OwnFile(tuple(layers), Patterns(path, map(as_gitignore_line, table.get("exclude", ()))))

    def _shader_tools_layers(self, folder: str) -> tuple[Layer, ...]:
        """Those of this folder and its parents, up to one that calls itself the root."""
        if folder not in self._shader_tools:
            path, parent = os.path.join(folder, SHADER_TOOLS), os.path.dirname(folder)
            table: Table = {}
            layers: tuple[Layer, ...] = ()
            if os.path.isfile(path):
                table = commented_json_table(read_file(path))
                self._validate("shader tools", path, table)
                ours = {key: table[theirs] for key, theirs in SHADER_TOOLS_KEYS.items() if table.get(theirs)}
                layers = (Layer(relative(path), _settings(ours, folder)),)
            above = self._shader_tools_layers(parent) if parent != folder and not table.get("root") else ()
            self._shader_tools[folder] = above + layers
        return self._shader_tools[folder]

    def _validate(self, kind: Literal["own", "shader tools"], path: str, table: Table) -> None:
        fact = f"valid {kind} {table!r}"
        if self._cache and self._cache.recall(fact):
            return
        from hlsl_linalg.project.configuration.schema import mistakes

        prefix = "tool.hlsl-linalg." if path.endswith(PYPROJECT) else ""
        found = [(f"{prefix}{key}".rstrip("."), problem) for key, problem in mistakes(kind, table)]
        if found:
            raise UserError("\n".join(": ".join(filter(None, (relative(path), *each))) for each in found))
        if self._cache:
            self._cache.remember(fact, True)


def _own_table(path: str) -> Table | None:
    file = read_file(path)
    shared = os.path.basename(path) == PYPROJECT
    if shared and not re.search(r"(?m)^[^#\n]*hlsl.?lin", file.text):
        return None
    table = toml_table(file)
    if not shared:
        return table
    tools = table["tool"] if isinstance(table.get("tool"), dict) else {}
    ours: Table | None = tools.get("hlsl-linalg")
    for key in (*table, *(f"tool.{name}" for name in tools if name != "hlsl-linalg")):
        if "hlsl" in key and suggestion(key.removeprefix("tool."), ["hlsl-linalg"], likeness=0.9):
            raise UserError(f"{relative(path)}: {key}: unknown key; did you mean `tool.hlsl-linalg`?")
    return ours


def _settings(table: Table, folder: str) -> Settings:
    """The settings of a table that has been validated."""
    entries = table.get("entries", {})
    roots = table.get("virtual-roots", {})
    keys = Settings(
        api=table.get("api"),
        profile=table.get("profile"),
        entries=tuple((entries if isinstance(entries, dict) else dict.fromkeys(entries)).items()),
        defines=tuple((name, _macro_text(value)) for name, value in table.get("defines", {}).items()),
        variants=tuple(
            (name, tuple(dict.fromkeys(map(_macro_text, values)))) for name, values in table.get("variants", {}).items()
        ),
        include_dirs=tuple(absolute(path, folder) for path in table.get("include-dirs", ())),
        virtual_roots=tuple((root.replace("\\", "/").rstrip("/"), absolute(roots[root], folder)) for root in roots),
        all_kernels=table.get("all-kernels"),
        devices=tuple(device(word, folder) for word in table.get("devices", ())),
        select=tuple(table["select"]) if "select" in table else None,
        levels=(*table.get("rules", {}).items(), *((rule, "off") for rule in table.get("ignore", ()))),
    )
    return keys.over(dxc_settings(meaningful_options(table.get("flags", ())), folder))


def _macro_text(value: str | float | None) -> str:
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)
