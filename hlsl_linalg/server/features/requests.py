"""The requests about a place in a document, put to each variant of the shaders through which it is seen."""

import os
from collections.abc import Iterator

from lsprotocol import types as lsp

from hlsl_linalg.emit.dxil import as_llvm, lowered_calls
from hlsl_linalg.project.files.paths import relative
from hlsl_linalg.project.running.variants import titled
from hlsl_linalg.server.features.completion import completions
from hlsl_linalg.server.features.definition import definitions
from hlsl_linalg.server.features.hints import Hints
from hlsl_linalg.server.features.hover import hover_text
from hlsl_linalg.server.features.signatures import as_markup, signature_help
from hlsl_linalg.server.protocol.positions import Positions
from hlsl_linalg.server.queries.api_header import api_header
from hlsl_linalg.server.queries.cursor import Cursor, read_cursor, word_at
from hlsl_linalg.server.queries.meanings import Meanings
from hlsl_linalg.server.queries.overloads import questions_for
from hlsl_linalg.server.state.generated import write_generated
from hlsl_linalg.server.state.shaders import Compiled
from hlsl_linalg.server.state.workspace import Document, Workspace
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.spec.dialect import dialect_for


class Questions:
    def __init__(self, workspace: Workspace, positions: Positions) -> None:
        self._workspace = workspace
        self._positions = positions

    def variants(self, document: Document) -> list[Compiled]:
        """The first few of each shader that use linalg."""
        return [each for shader in self._workspace.shaders_of(document) for each in shader.kept]

    def hover(self, document: Document, params: lsp.HoverParams) -> lsp.Hover | None:
        word = self._word(document, params.position)
        text = hover_text(list(self._meanings(document, word)))
        return lsp.Hover(as_markup(text), self._positions.range(word)) if text else None

    def definition(self, document: Document, params: lsp.DefinitionParams) -> list[lsp.Location] | None:
        meanings = self._meanings(document, self._word(document, params.position))
        spans = {(span.file.path, span.start): span for _, each in meanings for span in definitions(each)}
        return list(map(self._positions.location, spans.values())) or None

    def completion(self, document: Document, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
        cursor, variants = self._cursor(document, params.position)
        if cursor is None or not (cursor.name.word or cursor.name.access or cursor.is_whole_argument):
            return []
        typed = lsp.Range(self._positions.position(document.file, cursor.word.start), params.position)
        return completions(cursor, lambda questions: self._workspace.prober.ask(variants, cursor, questions), typed)

    def signature_help(self, document: Document, params: lsp.SignatureHelpParams) -> lsp.SignatureHelp | None:
        cursor, variants = self._cursor(document, params.position)
        if cursor is None:
            return None
        names = _api_names(variants)
        for call in reversed([each for each in cursor.brackets if each.callee.word in names and each.mark in "(<"]):
            for answers in self._workspace.prober.ask(variants, cursor, questions_for(call)):
                if found := signature_help(call, answers):
                    return found
        return None

    def inlay_hints(self, document: Document, params: lsp.InlayHintParams) -> list[lsp.InlayHint]:
        hints = Hints(self._positions.span(document.file, params.range))
        for shader in self._workspace.shaders_of(document):
            self._workspace.each_variant(shader, hints.add)
        return hints.finish(self._positions)

    def dxil(self, document: Document) -> SourceFile:
        """What `hlsl-linalg dxil` prints, in a file."""
        listings = []

        def add(compiled: Compiled) -> None:
            analysis, variant = compiled
            calls = lowered_calls(analysis.unit, analysis.entries) if analysis.unit else []
            title = titled(relative(analysis.file.path), variant.name)
            listings.append("\n".join(as_llvm(title, calls, relative)) + "\n")

        for shader in self._workspace.shaders_of(document):
            errors = [each for each in shader.report.findings if each.severity == "error"]
            listings += [f"; {relative(shader.job.path)} has errors, so calls may be missing\n"] * bool(errors)
            self._workspace.each_variant(shader, add)
        text = "\n".join(listings)
        stem = os.path.splitext(os.path.basename(document.file.path))[0]
        return SourceFile(write_generated(f"{stem}.ll", text), text)

    def _word(self, document: Document, position: lsp.Position) -> Span:
        return word_at(document.file, self._positions.offset(document.file, position))

    def _meanings(self, document: Document, word: Span) -> Iterator[tuple[str, Meanings]]:
        """With the name of each variant."""
        for analysis, variant in self.variants(document) if word.text else ():
            yield variant.name, Meanings(analysis, word)

    def _cursor(self, document: Document, position: lsp.Position) -> tuple[Cursor | None, list[Compiled]]:
        variants, offset = self.variants(document), self._positions.offset(document.file, position)
        return read_cursor(document.file, offset, _api_names(variants)) if variants else None, variants


def _api_names(variants: list[Compiled]) -> frozenset[str]:
    dialect = dialect_for(variants[0].analysis.options.api, True)
    return frozenset(api_header(dialect.api).types) | dialect.function_names | dialect.member_names
