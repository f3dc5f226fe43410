"""Holds a header against the one that the model prints."""

from hlsl_linalg.drift.comparison import Comparison
from hlsl_linalg.drift.declarations import Declarations, read
from hlsl_linalg.emit.header import header_text
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import Loader, MemoryLoader, SourceFile, Span
from hlsl_linalg.spec.model import Revision


def modelled(revision: Revision, form: str) -> Declarations:
    file = SourceFile(f"<{revision.name} {form}>", header_text(revision, form))
    return read(file.text, file, MemoryLoader({}))


def header_drift(header: SourceFile, revision: Revision, loader: Loader) -> list[Diagnostic]:
    found = read(header.text, header, loader)
    form = "implementation" if "__builtin_LinAlg" in header.text else "annex"
    comparison = Comparison(found, modelled(revision, form), f"API {revision.name}")
    return found.problems + comparison.diagnostics(absences_at=Span(header, 0, 0))
