"""TOML and JSON files as tables. Most runs read neither, so each parser is imported when it is needed."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.paths import relative
from hlsl_linalg.source.files import SourceFile

Table = dict[str, Any]

_JSON_STRING = r'("(?:[^"\\\n]|\\.)*")'


def toml_table(file: SourceFile) -> Table:
    import tomllib

    try:
        return tomllib.loads(file.text)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{relative(file.path)}: not valid TOML: {error}{_hint(error, file.text)}") from None


def _hint(error: Exception, text: str) -> str:
    """The cause of a TOML error, where it is hard to see."""
    number = re.search(r"at line (\d+)", str(error))
    line = text.split("\n")[int(number[1]) - 1] if number else ""
    if re.search("[\u00a0\u2018\u2019\u201c\u201d]", line):
        return "; the line holds a no-break space or a curly quote"
    if re.match(r"\s*api\s*=\s*\w", line):
        return "; write the revision in quotes"
    return "; write a path with / or in 'single quotes'" if "\\" in line else ""


def json_table(file: SourceFile) -> Table:
    return _json(file.path, file.text, _without_repeats)


def commented_json_table(file: SourceFile) -> Table:
    """JSON as Visual Studio reads it, with comments and trailing commas."""
    text = file.text
    for extra in (r"//[^\r\n]*|/\*.*?\*/", r",(?=\s*[]}])"):
        text = re.sub(f"(?s){_JSON_STRING}|{extra}", lambda match: match[1] or re.sub(r"\S", " ", match[0]), text)
    return _json(file.path, text if text.strip() else "{}", dict)


def _json(path: str, text: str, make_table: Callable[[list[tuple[str, Any]]], Table]) -> Table:
    import json

    try:
        table: Table = json.loads(text, object_pairs_hook=make_table)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{relative(path)}: not valid JSON: {error}") from None
    return table


def _without_repeats(pairs: list[tuple[str, Any]]) -> Table:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise ValueError(f"the key `{key}` stands twice in one object")
    return dict(pairs)
