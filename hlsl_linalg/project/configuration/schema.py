"""What configuration files may hold. Only their validation needs pydantic, so nothing else imports this module."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, WithJsonSchema
from pydantic_core import ErrorDetails

from hlsl_linalg.project.configuration import settings
from hlsl_linalg.project.configuration.dxc import meaningful_options
from hlsl_linalg.project.configuration.validation import keys_of, mismatch, schema_text, unknown_key
from hlsl_linalg.project.errors import UserError, choose
from hlsl_linalg.project.files.patterns import validate_pattern
from hlsl_linalg.project.rule_pages import rule
from hlsl_linalg.source.wording import suggestion
from hlsl_linalg.spec.revisions import REVISION_NAMES


def _checked_by(check: Callable[[Any], object]) -> AfterValidator:
    def validate(value: Any) -> Any:
        try:
            check(value)
        except UserError as error:
            raise ValueError(str(error)) from None
        return value

    return AfterValidator(validate)


def _path(path: str) -> None:
    """Between double quotes, `Shaders\\new` is valid, but holds a line break."""
    if any(character < " " for character in path):
        raise UserError("a backslash has made a control character here; write a path with /")


def _entry(name: str) -> None:
    if not name.replace("::", "_").isidentifier():
        raise UserError(f"`{name}` is not the name of a function")


def _device(word: str) -> None:
    if not settings.is_device_file(word):
        from hlsl_linalg.project.configuration.devices import built_in

        built_in(word)


def _flags(flags: str | list[str]) -> None:
    settings.dxc_settings(meaningful_options(flags), "")


_LEVELS = ("error", "warning", "note", "off")

Revision = Annotated[str, _checked_by(settings.revision), WithJsonSchema({"enum": list(REVISION_NAMES)})]
Level = Annotated[str, _checked_by(lambda word: choose("level", word, _LEVELS)), WithJsonSchema({"enum": [*_LEVELS]})]
Profile = Annotated[str, _checked_by(settings.profile)]
Rule = Annotated[str, _checked_by(rule)]
Macro = Annotated[str, _checked_by(settings.macro_name)]
Entry = Annotated[str, _checked_by(_entry)]
Path = Annotated[str, _checked_by(_path)]
Device = Annotated[Path, _checked_by(_device)]
Pattern = Annotated[Path, _checked_by(validate_pattern)]
Value = str | int | float | bool


class _Table(BaseModel):
    model_config = ConfigDict(
        strict=True,
        extra="forbid",
        defer_build=True,
        alias_generator=lambda name: name.replace("_", "-"),
    )


class _Layer(_Table):
    api: Revision | None = Field(None, description="The API revision.")
    profile: Profile | None = Field(None, description="The target profile, as DXC's -T.")
    entries: list[Entry] | dict[Entry, Profile] = Field(
        [], description="Entry points, each compiled on its own: a list, or a table that gives each its profile."
    )
    flags: Annotated[str | list[str], _checked_by(_flags)] = Field([], description="A DXC command line.")
    defines: dict[Macro, Value] = Field({}, description="Macros. true and false mean 1 and 0.")
    variants: dict[Macro, Annotated[list[Value], Field(min_length=1)]] = Field(
        {}, description="Macros with several values. Every combination is checked."
    )
    include_dirs: list[Path] = Field([], description="Folders searched for includes, in order.")
    virtual_roots: dict[str, Path] = Field({}, description="Include prefixes such as /Engine, each with its folder.")
    all_kernels: bool = Field(False, description="Judge compute shaders without linalg too.")
    devices: list[Device] = Field([], description="Device profiles: built-in names, or .json and .toml files.")
    select: list[Rule] | None = Field(None, description="Report only these rules. An empty list means all.")
    ignore: list[Rule] = Field([], description="Rules not to report.")
    rules: dict[Rule, Level] = Field({}, description="A new level for each of these rules.")


class Override(_Layer):
    """Settings for some files. Later overrides beat earlier ones."""

    files: Annotated[list[Pattern], Field(min_length=1)] = Field(description="Patterns, as in .gitignore.")


class ConfigurationFile(_Layer):
    """hlsl-linalg.toml, or [tool.hlsl-linalg] in pyproject.toml. Paths count from the file's folder."""

    exclude: list[Pattern] = Field([], description="Files and folders to skip, as in .gitignore.")
    overrides: list[Override] = Field([], description="Settings for some files.")


class ShaderToolsFile(BaseModel):
    """The part of HLSL Tools' shadertoolsconfig.json that concerns us."""

    model_config = ConfigDict(strict=True, defer_build=True)

    root: bool | None = None
    defines: dict[Macro, Value | None] | None = Field(None, alias="hlsl.preprocessorDefinitions")
    include_dirs: list[Path] | None = Field(None, alias="hlsl.additionalIncludeDirectories")
    virtual_roots: dict[str, Path] | None = Field(None, alias="hlsl.virtualDirectoryMappings")


_EXPECTED = {
    "string_type": "a string in quotes",
    "list_type": "a list",
    "dict_type": "a table",
    "model_type": "a table",
    "int_type": "a number",
    "float_type": "a number",
    "bool_type": "true or false",
}


def json_schema() -> str:
    return schema_text(ConfigurationFile, "hlsl-linalg")


def mistakes(kind: Literal["own", "shader tools"], table: object) -> list[tuple[str, str]]:
    """Each key that is wrong, with what is wrong."""
    try:
        (ConfigurationFile if kind == "own" else ShaderToolsFile).model_validate(table)
    except ValidationError as invalid:
        by_key: dict[str, list[ErrorDetails]] = {}
        for error in invalid.errors():
            by_key.setdefault(_key(error, table), []).append(error)
        # A union fails once for each member. The member that got furthest is the one that was meant.
        return [
            (key, _explain(errors))
            for key, errors in by_key.items()
            if errors[0]["type"] not in _EXPECTED
            or not any(other.startswith((f"{key}.", f"{key}[")) for other in by_key)
        ]
    return _misspelt_keys(table) if kind == "shader tools" else []


def _misspelt_keys(table: Any) -> list[tuple[str, str]]:
    """Other tools may add keys to shadertoolsconfig.json, so only one very like ours is a mistake."""
    keys = keys_of(ShaderToolsFile)
    hints = {key: suggestion(key, keys, likeness=0.9) for key in table if key not in keys}
    return [(key, f"unknown key{hint}") for key, hint in hints.items() if hint]


def _key(error: ErrorDetails, value: Any) -> str:
    """The error's place as the user wrote it, without the names of pydantic's union members."""
    key = ""
    for step in error["loc"]:
        if isinstance(step, int):
            key, value = f"{key}[{step}]", value[step]
        elif isinstance(value, dict) and (step in value or error["type"] == "missing"):
            key, value = f"{key}.{step}", value.get(step)
    return key.removeprefix(".")


def _explain(errors: list[ErrorDetails]) -> str:
    error = errors[0]
    steps = error["loc"]
    # In TOML, a key that follows a table's heading falls into that table.
    name = steps[-1] if error["type"] == "extra_forbidden" else error["input"] if "[key]" in steps else None
    if name in keys_of(ConfigurationFile):
        return "belongs at the top of the file, above the first [table]"
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    if error["type"] == "extra_forbidden":
        return unknown_key(name, keys_of(Override if len(steps) > 1 else ConfigurationFile))
    if error["type"] in ("missing", "too_short"):
        return "needs at least one value"
    expected = " or ".join(dict.fromkeys(_EXPECTED.get(each["type"], each["msg"]) for each in errors))
    if steps == ("overrides",):
        return "needs double brackets: `[[overrides]]`"
    return mismatch(expected, error["input"])


if __name__ == "__main__":
    print(json_schema())
