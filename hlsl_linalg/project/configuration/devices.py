"""Reads device profiles. Imported only when a device is named."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Final

from hlsl_linalg.project.configuration.settings import is_device_file
from hlsl_linalg.project.configuration.tables import json_table, toml_table
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.disk import read_file
from hlsl_linalg.project.files.paths import relative
from hlsl_linalg.requirements.devices.device import TIER1, Device
from hlsl_linalg.source.files import Loader, SourceFile
from hlsl_linalg.source.wording import suggestion

_BUILT_IN: Final = {TIER1.name: TIER1}
_MOST_MISTAKES: Final = 10


def load_devices(words: Sequence[str], loader: Loader) -> tuple[list[Device], dict[str, SourceFile]]:
    """The devices that built-in names and absolute paths stand for, and the files read. Mistakes raise `UserError`."""
    devices: dict[str, Device] = {}
    files: dict[str, SourceFile] = {}
    for word in words:
        if is_device_file(word):
            # A loader keeps quiet about why it has no file, which reading it plainly brings out.
            file = files[word] = loader.load(word) or read_file(word)
            devices[word] = _parse(word, file.text)
        else:
            devices[word] = built_in(word)
    names = Counter(device.name for device in devices.values())
    return [each if names[each.name] == 1 else replace(each, name=relative(w)) for w, each in devices.items()], files


def built_in(word: str) -> Device:
    if word not in _BUILT_IN:
        hint = suggestion(word, _BUILT_IN) or f"; name a .json or .toml profile, or {' or '.join(_BUILT_IN)}"
        raise UserError(f"unknown device `{word}`{hint}")
    return _BUILT_IN[word]


@lru_cache(64)
def _parse(path: str, text: str) -> Device:
    from pydantic import ValidationError

    from hlsl_linalg.project.configuration.device_schema import Profile, mistakes

    stem, suffix = os.path.splitext(os.path.basename(path))
    table = (toml_table if suffix.lower() == ".toml" else json_table)(SourceFile(path, text))
    try:
        return Profile.model_validate(table).device(stem)
    except ValidationError as invalid:
        found = list(mistakes(invalid))
        more = [f"and {len(found) - _MOST_MISTAKES} more mistakes"] if len(found) > _MOST_MISTAKES else []
        raise UserError("\n".join(f"{relative(path)}: {each}" for each in found[:_MOST_MISTAKES] + more)) from None
