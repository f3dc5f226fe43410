"""The way in: a shader's file to its parsed unit, by the least work that settles whether it uses linalg."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import Loader, SourceFile, Span
from hlsl_linalg.source.options import Options
from hlsl_linalg.syntax.preprocess.activity import active_comments, left_out
from hlsl_linalg.syntax.preprocess.file_reader import Refusal
from hlsl_linalg.syntax.preprocess.fragments import Fragment
from hlsl_linalg.syntax.preprocess.includes import IncludeSearch
from hlsl_linalg.syntax.preprocess.preprocessor import Preprocessor
from hlsl_linalg.syntax.preprocess.scanner import Scanner, Verdict, mentions_linalg

if TYPE_CHECKING:
    from hlsl_linalg.syntax.parse.parser import Parser
    from hlsl_linalg.syntax.unit import Unit


class Parsed:
    def __init__(
        self,
        unit: Unit | None,
        diagnostics: list[Diagnostic],
        dependencies: dict[str, SourceFile | None],
        fragment: Fragment | None = None,
    ) -> None:
        self.unit = unit
        """None when the shader does not use linalg, or cannot be read at all."""
        self.diagnostics = diagnostics
        """The preprocessor's. Where no file mentions linalg, only those that tell of text that could not be read."""
        self.dependencies = dependencies
        """Every path that was tried for an include, with what was found there."""
        self.includes = list(dict.fromkeys(filter(None, dependencies.values())))
        """Those that it compiles. Later, `dependencies` may gain some that an `#if` leaves out."""
        self._fragment = fragment

    def comments(self, file: SourceFile) -> list[Span]:
        """The comments that stand in the active text of one of the shader's files."""
        return active_comments(self._fragment, file)


class Frontend:
    """Keep one for many shaders: it remembers the files and the text that it has seen."""

    def __init__(self, loader: Loader) -> None:
        # The parser and every later pass recurse over trees, whose depth the parser limits.
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 100_000))
        self._loader = loader
        self._directives = Preprocessor(keeps_text=False)
        self._preprocessor = Preprocessor(keeps_text=True)
        self._scanner = Scanner(self._preprocessor.lines)
        self._parser: Parser | None = None

    def parse(
        self, file: SourceFile, options: Options, *, always: bool = False, builtin_headers: bool = True
    ) -> Parsed:
        """With `always`, a shader without linalg has a unit too. Without `builtin_headers`, DXC's are plain files."""
        search = IncludeSearch(self._loader, options, builtin_headers)
        always |= options.all_kernels and options.stage in (None, "cs", "lib")
        try:
            if not always:
                doubts = self._rule_out(file, options, search)
                if doubts is not None:
                    return Parsed(None, doubts, search.tried)
                # The scan also follows inactive includes, which this compilation neither depends on nor checks.
                search.tried.clear()
            fragment = self._preprocessor.run(file, options, search)
        except Refusal as refusal:
            return Parsed(None, [refusal.diagnostic], search.tried)
        parsed = Parsed(None, _without_cascade(fragment.diagnostics + fragment.warnings), search.tried, fragment)
        if not fragment.mentions_linalg and not fragment.diagnostics:
            leads_to_linalg = self._scanner.leads_to_linalg
            parsed.diagnostics += left_out(fragment, lambda text, owner: leads_to_linalg(text, owner, search))
        if not always and not fragment.mentions_linalg:
            return parsed
        if self._parser is None:
            # Imported here so that a tree without linalg never pays for tree-sitter.
            from hlsl_linalg.syntax.parse.parser import Parser

            self._parser = Parser()
        parsed.unit = self._parser.unit(fragment, options)
        return parsed

    def _rule_out(self, file: SourceFile, options: Options, search: IncludeSearch) -> list[Diagnostic] | None:
        """The diagnostics of a shader that cannot be using linalg; None if it might be."""
        if any(mentions_linalg(f"{name} {value}") for name, value in options.defines):
            return None
        verdict = self._scanner.verdict(file, search)
        if verdict is not Verdict.UNDECIDED:
            return [] if verdict is Verdict.NONE else None
        fragment = self._directives.run(file, options, search)
        files = [found for found in search.tried.values() if found is not None]
        if fragment.mentions_linalg or any(map(self._scanner.mentions, files)):
            return None
        return _without_cascade([found for found in fragment.diagnostics if found.rule == "missing-include"])


def _without_cascade(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Each missing file once, and after the first nothing else, since the macros that it defines are missing too."""
    kept: dict[object, Diagnostic] = {}
    is_missing_text = False
    for diagnostic in diagnostics:
        if diagnostic.rule == "missing-include":
            is_missing_text = True
            kept.setdefault(diagnostic.message, diagnostic)
        elif not is_missing_text:
            kept.setdefault(diagnostic, diagnostic)
    return list(kept.values())
