"""Decides cheaply, without preprocessing, that a shader cannot be using linalg."""

import re
from collections.abc import Callable
from enum import IntEnum
from typing import Final

from hlsl_linalg.source.files import SourceFile
from hlsl_linalg.syntax.cache import Cache
from hlsl_linalg.syntax.limits import FILE_CHARACTERS, INCLUDE_DEPTH
from hlsl_linalg.syntax.preprocess.includes import (
    INCLUDE_DIRECTIVES,
    LINALG_HEADER,
    OLDER_HEADER,
    Folders,
    IncludeSearch,
    folder_of,
    header_name,
    joined,
)
from hlsl_linalg.syntax.preprocess.lines import Directive, Lines

_API_WORD: Final = r"M(?<!\wM)(?:atrix(?:Use|Scope)(?:Enum)?|ultiplyAccumulate)\b"
_OLDER_BUILTIN: Final = r"__builtin_(?:MatVecMul|OuterProductAccumulate|VectorAccumulate)"
_INCLUDE: Final = r"#[ \t]*include(?:_with_pragmas)?\b[ \t]*(.*)"


class Verdict(IntEnum):
    NONE = 0
    UNDECIDED = 1
    """Nothing mentions linalg, but there is an include that only the preprocessor can follow."""
    MENTIONED = 2


def mentions_linalg(text: str) -> bool:
    """The API's own words count too, for the shader that forgot the include."""
    if "linalg" in text.lower() or re.search(_API_WORD, text):
        return True
    return OLDER_HEADER in text or ("__builtin_" in text and re.search(_OLDER_BUILTIN, text) is not None)


class _Summary:
    """What a file mentions and includes, whatever its conditions say."""

    def __init__(self, file: SourceFile, lines_of: Callable[[SourceFile], Lines]) -> None:
        text = file.text
        self.is_readable = len(text) <= FILE_CHARACTERS and "\0" not in text
        self.is_guarded = "endif" in text or "once" in text
        self.mentions = self.is_readable and mentions_linalg(text)
        self.headers = [header_name(operand) for operand in re.findall(_INCLUDE, text)]
        # Where a comment or a line ending might mislead the patterns, look properly.
        if self.is_readable and (self.mentions or None in self.headers or text.count("include") > len(self.headers)):
            lines = lines_of(file)
            self.mentions = any(map(mentions_linalg, [lines.text, *[line for _, line in lines.swallowing]]))
            self.headers = [
                header_name(piece.operand)
                for piece in lines.pieces
                if isinstance(piece, Directive) and piece.name in INCLUDE_DIRECTIVES
            ]


class Scanner:
    def __init__(self, lines_of: Callable[[SourceFile], Lines]) -> None:
        self._lines_of = lines_of
        self._summaries: Cache[SourceFile, _Summary] = Cache(16_000_000)

    def mentions(self, file: SourceFile) -> bool:
        return self._summary(file).mentions

    def verdict(self, file: SourceFile, search: IncludeSearch) -> Verdict:
        if "<dx/linalg.h>" in file.text:
            return Verdict.MENTIONED
        return self._follow(file, folder_of(file), search, {}, 0)

    def leads_to_linalg(self, text: str, file: SourceFile, search: IncludeSearch) -> bool:
        """Whether a piece of a file mentions linalg, or includes what does."""
        piece = SourceFile(file.path, text)
        return self._follow(piece, folder_of(file), search, {}, 0) is Verdict.MENTIONED

    def _follow(
        self, file: SourceFile, folders: Folders, search: IncludeSearch, is_open: dict[SourceFile, bool], depth: int
    ) -> Verdict:
        summary = self._summary(file)
        if summary.mentions:
            return Verdict.MENTIONED
        if not summary.is_readable or depth > INCLUDE_DEPTH:
            return Verdict.UNDECIDED
        is_open[file] = True
        result = Verdict.NONE
        for header in summary.headers:
            found = None if header is None else search.find(header, folders)
            if found is None:
                result = Verdict.UNDECIDED
            elif isinstance(found, str):
                if found == LINALG_HEADER:
                    return Verdict.MENTIONED
            elif found not in is_open:
                result = max(result, self._follow(found, joined(folder_of(found), folders), search, is_open, depth + 1))
                if result is Verdict.MENTIONED:
                    return Verdict.MENTIONED
            elif is_open[found] and not summary.is_guarded:
                result = Verdict.UNDECIDED
        is_open[file] = False
        return result

    def _summary(self, file: SourceFile) -> _Summary:
        summary = self._summaries.get(file)
        if summary is None:
            summary = _Summary(file, self._lines_of)
            self._summaries.put(file, summary, len(file.text) + 500)
        return summary
