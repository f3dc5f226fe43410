"""Between our spans and Markdown, and lsprotocol's types in the forms that this client takes."""

from lsprotocol import types as lsp

from hlsl_linalg.server.protocol.client import Client
from hlsl_linalg.server.protocol.markdown import as_plain_text
from hlsl_linalg.source.files import SourceFile, Span


class Translator:
    def __init__(self, client: Client) -> None:
        self.client = client
        self._positions = client.positions

    def offset(self, file: SourceFile, position: lsp.Position) -> int:
        return self._positions.offset(file, position.line, position.character)

    def span(self, file: SourceFile, range: lsp.Range) -> Span:
        return Span(file, *sorted((self.offset(file, range.start), self.offset(file, range.end))))

    def position(self, file: SourceFile, offset: int) -> lsp.Position:
        return lsp.Position(**self._positions.position(file, offset))

    def range(self, span: Span) -> lsp.Range:
        return lsp.Range(self.position(span.file, span.start), self.position(span.file, span.end))

    def location(self, span: Span) -> lsp.Location:
        return lsp.Location(self._positions.uri(span.file.path), self.range(span))

    def markup(self, markdown: str, formats: str) -> lsp.MarkupContent:
        """`formats` is the capability that lists those of this feature, the preferred first."""
        if next(iter(self.client.declares(formats) or ()), None) == lsp.MarkupKind.Markdown:
            return lsp.MarkupContent(lsp.MarkupKind.Markdown, markdown)
        return lsp.MarkupContent(lsp.MarkupKind.PlainText, as_plain_text(markdown))

    def documentation(self, markdown: str, formats: str) -> lsp.MarkupContent | str | None:
        markup = self.markup(markdown, formats)
        return None if not markdown else markup if markup.kind == lsp.MarkupKind.Markdown else markup.value
