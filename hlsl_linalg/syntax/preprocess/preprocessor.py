"""Runs a shader's files through the preprocessor, reusing an included file's output wherever it would be the same."""

from __future__ import annotations

from typing import Final

from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.source.options import Options
from hlsl_linalg.syntax.cache import Cache
from hlsl_linalg.syntax.faults import Fault, past_limit
from hlsl_linalg.syntax.limits import FILE_CHARACTERS, INCLUDE_DEPTH, INCLUSIONS
from hlsl_linalg.syntax.preprocess.environment import Environment
from hlsl_linalg.syntax.preprocess.expansion import Expander
from hlsl_linalg.syntax.preprocess.file_reader import FileReader, Refusal, Session
from hlsl_linalg.syntax.preprocess.fragments import Fragment, Included
from hlsl_linalg.syntax.preprocess.includes import Folders, IncludeSearch, folder_of, joined
from hlsl_linalg.syntax.preprocess.lines import Lines
from hlsl_linalg.syntax.preprocess.predefined import INCLUDE_LEVEL, include_level, predefined

_VARIANTS_KEPT: Final = 16


class Preprocessor:
    """With `keeps_text` False it only follows directives, to learn which files a shader includes."""

    def __init__(self, keeps_text: bool) -> None:
        self.keeps_text = keeps_text
        self.fragments: Cache[SourceFile, list[Fragment]] = Cache(8_000_000)
        self._lines: Cache[SourceFile, Lines] = Cache(4_000_000)

    def run(self, file: SourceFile, options: Options, search: IncludeSearch) -> Fragment:
        """Raises `Refusal` for a binary file, and at a limit."""
        try:
            environment = Environment(predefined(options))
        except Fault as fault:
            raise Refusal(Diagnostic(fault.rule, "error", fault.message, Span(file, 0, 0))) from None
        return _Shader(self, environment, search).read(file, folder_of(file), False)

    def lines(self, file: SourceFile, is_included: bool = False) -> Lines:
        lines = self._lines.get(file)
        if lines is None:
            _require_text(file)
            lines = Lines(file)
            # A shader is read again only for its next variant, so it need not stay as long as a header.
            self._lines.put(file, lines, (len(file.text) + 500) * (1 if is_included else 16))
        return lines


class _Shader(Session):
    def __init__(self, preprocessor: Preprocessor, environment: Environment, search: IncludeSearch) -> None:
        super().__init__(environment, Expander(environment), search, preprocessor.keeps_text)
        self._preprocessor = preprocessor
        self._open: list[SourceFile] = []
        self._inclusions = 0

    def read(self, file: SourceFile, folders: Folders, is_included: bool) -> Fragment:
        self._open.append(file)
        fragment = FileReader(self, self._preprocessor.lines(file, is_included), folders).read()
        self._open.pop()
        return fragment

    def include(self, file: SourceFile, outer: Folders, start: int, end: int) -> Included:
        if len(self._open) > INCLUDE_DEPTH:
            if file in self._open:
                raise past_limit(
                    "this file ends up including itself without end: it needs an include guard", start, end
                )
            raise past_limit(f"includes are nested more than {INCLUDE_DEPTH} deep", start, end)
        self.environment.macros[INCLUDE_LEVEL] = include_level(len(self._open))
        included = self._reuse(file, outer)
        if included is None:
            self.environment.enter()
            fragment = self.read(file, joined(folder_of(file), outer), True)
            fragment.effects = self.environment.leave()
            self._keep(file, fragment)
            included = Included(fragment, {})
        else:
            self._inclusions += included.fragment.inclusions
        self.environment.macros[INCLUDE_LEVEL] = include_level(len(self._open) - 1)
        self._inclusions += 1
        if self._inclusions > INCLUSIONS:
            raise past_limit(f"this shader includes files more than {INCLUSIONS:,} times", start, end)
        return included

    def _reuse(self, file: SourceFile, outer: Folders) -> Included | None:
        for fragment in self._preprocessor.fragments.get(file) or ():
            replaced = self.environment.match(fragment.effects)
            if replaced is not None and self._finds_the_same(fragment, outer):
                self.environment.replay(fragment.effects)
                return Included(fragment, replaced)
        return None

    def _finds_the_same(self, fragment: Fragment, outer: Folders) -> bool:
        for (header, inner), found in fragment.lookups.items():
            if self.search.find(header, joined(inner, outer)) != found:
                return False
        return True

    def _keep(self, file: SourceFile, fragment: Fragment) -> None:
        cache = self._preprocessor.fragments
        variants = [fragment, *(cache.get(file) or ())][:_VARIANTS_KEPT]
        weight = sum([500 + kept.length + 20 * len(kept.effects.absent) for kept in variants])
        cache.put(file, variants, len(file.text) + weight)


def _require_text(file: SourceFile) -> None:
    start = Span(file, 0, 0)
    if "\0" in file.text:
        message = "this is not a text file: it holds NUL characters"
        advice = "if it is a shader in UTF-16, save it as UTF-8 or with a byte-order mark"
        raise Refusal(Diagnostic("syntax", "error", message, start, help=advice))
    if len(file.text) > FILE_CHARACTERS:
        message = f"this file has more than {FILE_CHARACTERS:,} characters"
        raise Refusal(Diagnostic("limit-exceeded", "error", message, start))
