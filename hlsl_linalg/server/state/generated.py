"""Files that the server writes for the editor to open, in the user's cache folder."""

import os
from hashlib import sha256
from pathlib import Path

from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.saving import write_file
from hlsl_linalg.project.running.cache import user_cache_folder

_KEPT_FILES = 32


def generated_folder() -> str:
    return os.path.join(user_cache_folder(), "editor", "")


def write_generated(name: str, text: str) -> str:
    """Give the path of a file with this text. New text gets a new path, as an editor may not read an old one again."""
    data = text.encode(errors="replace")
    stem, suffix = os.path.splitext(name)
    folder = Path(generated_folder())
    path = folder / f"{stem[:100]}.{sha256(data).hexdigest()[:8]}{suffix}"
    try:
        for each in (folder.parent, folder):
            each.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists() or path.read_bytes() != data:
            for old in sorted(folder.iterdir(), key=os.path.getmtime)[: -_KEPT_FILES + 1]:
                old.unlink(missing_ok=True)
            write_file(str(path), data)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}; HLSL_LINALG_CACHE_DIR names another folder") from None
    return str(path)
