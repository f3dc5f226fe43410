"""The revisions of the API. Importing this module does not import pydantic; `revision_named` does."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Final

if TYPE_CHECKING:
    from hlsl_linalg.spec.model import Revision

REVISION_NAMES: Final = ("2026-09", "2026-08", "preview-2605")
"""Newest first."""
DEFAULT_REVISION: Final = "2026-09"


def revision_named(name: str) -> Revision:
    if name not in REVISION_NAMES:
        raise ValueError(f"unknown API revision '{name}': choose from {', '.join(REVISION_NAMES)}")
    revision: Revision = import_module(f"{__name__}.api_{name.replace('-', '_')}").REVISION
    return revision
