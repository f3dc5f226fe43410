"""The requests about a position in a document, put to each variant of the shaders through which it is seen."""

import os
from collections.abc import Callable
from functools import partial

from lsprotocol import types as lsp

from hlsl_linalg.emit.dxil import as_llvm, lowered_calls
from hlsl_linalg.project.files.paths import relative
from hlsl_linalg.project.running.checking import why_calls_are_missing
from hlsl_linalg.project.running.variants import titled
from hlsl_linalg.server.contracts.completion import Names, line_at, offer_of_mark, offers_in
from hlsl_linalg.server.features.completion import Offer, as_items, offers_at, offers_of_paths
from hlsl_linalg.server.features.definition import definitions
from hlsl_linalg.server.features.hints import Hints
from hlsl_linalg.server.features.hover import hover_text, readings_of, unparsed_readings
from hlsl_linalg.server.features.signatures import as_help, signatures_of
from hlsl_linalg.server.protocol.methods import TRIGGERS_IN_COMMENTS
from hlsl_linalg.server.protocol.translation import Translator
from hlsl_linalg.server.queries.aliases import matrix_aliases
from hlsl_linalg.server.queries.api_header import api_header
from hlsl_linalg.server.queries.cursor import Cursor, read_cursor, word_at
from hlsl_linalg.server.queries.meanings import Meanings
from hlsl_linalg.server.queries.overloads import questions_for
from hlsl_linalg.server.queries.probes import Prober
from hlsl_linalg.server.state.documents import Document
from hlsl_linalg.server.state.generated import write_generated
from hlsl_linalg.server.state.shaders import Compiled, Shader
from hlsl_linalg.server.state.workspace import Workspace
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.spec.dialect import dialect_for


class Questions:
    def __init__(self, workspace: Workspace, translator: Translator) -> None:
        self._workspace = workspace
        self._translator = translator

    def hover(self, document: Document, params: lsp.HoverParams) -> lsp.Hover | None:
        word, shaders = self._word(document, params.position), self._shaders(document)
        variants: list[tuple[str, list[str]]] = []
        self._each_meaning(shaders, word, lambda name, meanings: variants.append((name, readings_of(meanings))))
        text = hover_text(variants)
        if not text and word.text and (cursor := _cursor(shaders, document.file, word.start)) and cursor.is_use:
            text = hover_text([("", unparsed_readings(cursor, Prober(self._workspace, shaders, cursor)))])
        markup = self._translator.markup(text, "textDocument.hover.contentFormat")
        return lsp.Hover(markup, self._translator.range(word)) if text else None

    def definition(self, document: Document, params: lsp.DefinitionParams) -> list[lsp.Location] | None:
        spans: dict[tuple[str, int], Span] = {}

        def add(_: str, meanings: Meanings) -> None:
            for each in (meanings, *dict(meanings.samples())):
                spans.update({(span.file.path, span.start): span for span in definitions(each)})

        self._each_meaning(self._shaders(document), self._word(document, params.position), add)
        return list(map(self._translator.location, spans.values())) or None

    def completion(self, document: Document, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
        offset = self._translator.offset(document.file, params.position)
        start, offers = self._offers_in_comment(document, offset)
        if not offers and not (params.context and params.context.trigger_character in TRIGGERS_IN_COMMENTS):
            start, offers = self._offers_in_code(document, offset)
        return as_items(offers, Span(document.file, start, offset), self._translator)

    def _offers_in_comment(self, document: Document, offset: int) -> tuple[int, list[Offer]]:
        """With where the text to replace begins."""
        start, line = line_at(document.file, offset)
        if line is None:
            return offer_of_mark(document.file, offset)
        names = Names()
        for shader in self._shaders(document):
            self._workspace.each_variant(shader, names.add)
        return start, list(offers_in(line, document.file, names))

    def _offers_in_code(self, document: Document, offset: int) -> tuple[int, list[Offer]]:
        start, offers = offers_of_paths(document.file, offset)
        shaders = [] if offers else self._shaders(document)
        if cursor := _cursor(shaders, document.file, offset):
            aliases = matrix_aliases(each for shader in shaders for each in shader.inputs.values() if each)
            return cursor.word.start, offers_at(cursor, Prober(self._workspace, shaders, cursor), aliases)
        return start, offers

    def signature_help(self, document: Document, params: lsp.SignatureHelpParams) -> lsp.SignatureHelp | None:
        shaders = self._shaders(document)
        cursor = _cursor(shaders, document.file, self._translator.offset(document.file, params.position))
        if cursor is None:
            return None
        names, prober = _api_names(shaders), Prober(self._workspace, shaders, cursor)
        for call in reversed([each for each in cursor.brackets if each.callee.word in names and each.mark in "(<"]):
            for signatures in filter(None, prober.ask(questions_for(call), partial(signatures_of, call))):
                return as_help(signatures.values(), len(call.earlier), self._translator)
        return None

    def inlay_hints(self, document: Document, params: lsp.InlayHintParams) -> list[lsp.InlayHint]:
        hints = Hints(self._translator.span(document.file, params.range))
        for shader in self._shaders(document):
            self._workspace.each_variant(shader, hints.add)
        return hints.finish(self._translator)

    def dxil(self, document: Document) -> SourceFile:
        """What `hlsl-linalg dxil` prints, in a file."""
        listings = []

        def add(compiled: Compiled) -> None:
            analysis, variant = compiled
            calls = lowered_calls(analysis.unit, analysis.entries) if analysis.unit else []
            title = titled(relative(analysis.file.path), variant.name)
            listings.append("\n".join(as_llvm(title, calls, relative, why_calls_are_missing(analysis) is None)) + "\n")

        for shader in self._workspace.shaders_of(document, every=True):
            errors = [each for each in shader.report.findings if each.severity == "error"]
            listings += [f"; {relative(shader.job.path)} has errors, so calls may be missing\n"] * bool(errors)
            self._workspace.each_variant(shader, add)
        text = "\n".join(listings)
        stem = os.path.splitext(os.path.basename(document.file.path))[0]
        return SourceFile(write_generated(f"{stem}.ll", text), text)

    def _shaders(self, document: Document) -> list[Shader]:
        """Those that use linalg."""
        return [shader for shader in self._workspace.shaders_of(document) if shader.variants]

    def _word(self, document: Document, position: lsp.Position) -> Span:
        return word_at(document.file, self._translator.offset(document.file, position))

    def _each_meaning(self, shaders: list[Shader], word: Span, visit: Callable[[str, Meanings], object]) -> None:
        """With the name of each variant."""
        for shader in shaders if word.text else ():
            self._workspace.each_variant(shader, lambda each: visit(each.variant.name, Meanings(each.analysis, word)))


def _cursor(shaders: list[Shader], file: SourceFile, offset: int) -> Cursor | None:
    return read_cursor(file, offset, _api_names(shaders)) if shaders else None


def _api_names(shaders: list[Shader]) -> frozenset[str]:
    dialect = dialect_for(shaders[0].variants[0].options.api, True)
    return frozenset(api_header(dialect.api).types) | dialect.function_names | dialect.member_names
