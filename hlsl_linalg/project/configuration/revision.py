"""Which revision of the API a shader is written for, when no setting says."""

import os
from typing import NamedTuple
from weakref import WeakKeyDictionary

from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import Loader, SourceFile, Span
from hlsl_linalg.spec.revisions import DEFAULT_REVISION


class Choice(NamedTuple):
    api: str
    dependencies: dict[str, SourceFile | None]
    doubts: list[Diagnostic]


class RevisionFinder:
    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._identities: WeakKeyDictionary[SourceFile, tuple[str | None, bool]] = WeakKeyDictionary()

    def find(self, shader: SourceFile, settings: Settings) -> Choice:
        """The setting, else that of the first `dx/linalg.h` on the include path, else the default."""
        if settings.api:
            return Choice(settings.api, {}, [])
        tried: dict[str, SourceFile | None] = {}
        for folder in (*settings.include_dirs, os.path.dirname(shader.path)):
            path = os.path.join(folder, "dx", "linalg.h")
            header = tried[path] = self._loader.load(path)
            if header:
                api, exact = self._identify(header)
                return Choice(api or DEFAULT_REVISION, tried, [] if exact else [_unknown_header(header, api)])
        return Choice(DEFAULT_REVISION, tried, [])

    def _identify(self, header: SourceFile) -> tuple[str | None, bool]:
        if header not in self._identities:
            from hlsl_linalg.drift.identify import identify

            identity = identify(header.text)
            self._identities[header] = (identity.api, identity.exact) if identity else (None, False)
        return self._identities[header]


def _unknown_header(header: SourceFile, nearest: str | None) -> Diagnostic:
    instead = f"the nearest, {nearest}" if nearest else f"the default, {DEFAULT_REVISION}"
    message = f"this header is of no known revision of the API, so shaders are checked against {instead}"
    way_out = "choose one with `--api`; `hlsl-linalg header --check` lists the differences"
    return Diagnostic("unknown-revision", "note", message, Span(header, 0, 0), help=way_out)
