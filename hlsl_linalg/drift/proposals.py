"""A Markdown proposal: its annex is held against the model, its snippets against the annex, its examples to `check`."""

import re
from dataclasses import replace
from textwrap import indent
from typing import Final

from hlsl_linalg.analysis import Checker
from hlsl_linalg.drift.comparison import Comparison
from hlsl_linalg.drift.declarations import Declarations, read
from hlsl_linalg.drift.excerpts import CodeBlock, code_blocks, excerpt, in_document
from hlsl_linalg.drift.headers import modelled
from hlsl_linalg.drift.identify import identify
from hlsl_linalg.emit.header import header_text
from hlsl_linalg.source.diagnostics import Diagnostic, Note
from hlsl_linalg.source.files import Loader, SourceFile, Span
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec.model import Revision

_LANGUAGES: Final = ("c", "c++", "cpp", "cxx", "hlsl", "")


class UnsafeUpdate(Exception):
    """The message says why an annex cannot be replaced."""


class Proposal:
    def __init__(self, file: SourceFile, loader: Loader) -> None:
        self._file = file
        self._loader = loader
        self._blocks = [block for block in code_blocks(file) if block.language in _LANGUAGES]
        complete = [block for block in self._blocks if identify(self.text_of(block))]
        empty = [block for block in self._blocks if not self.text_of(block).strip()]
        in_appendix = (block for block in complete + empty if re.search(r"(?i)appendix|annex", block.heading))
        self.annex = next(in_appendix, None)
        """The header under a heading that says Appendix or Annex, or an empty block there."""
        self.header = self.annex or (complete[-1] if complete else None)
        """In a proposal without an annex, the last block that declares `Matrix` takes its place."""

    def text_of(self, block: CodeBlock) -> str:
        return excerpt(self._file, [block.lines])

    def _start_of(self, block: CodeBlock) -> Span:
        start = self._file.line_starts[block.lines.start - 1]
        return Span(self._file, start, start)

    def drift(self, header: CodeBlock, revision: Revision) -> list[Diagnostic]:
        annex = read(self.text_of(header), self._file, self._loader)
        expected = modelled(revision, "annex")
        comparison = Comparison(annex, expected, f"API {revision.name}")
        found = comparison.diagnostics(absences_at=self._start_of(header), all_types=header is self.annex)
        # Where the model already knows that spec and compiler part ways, that is worth a note.
        known = Comparison(annex, modelled(revision, "implementation"), "DXC's header").constraint_notes()
        found += annex.problems + [note for note in known if all(note.span != each.span for each in found)]
        # A proposal without an annex spreads the helpers and enumerations over its snippets.
        reference = annex
        if header is not self.annex:
            reference = replace(annex, types=expected.types | annex.types, enumerations=expected.enumerations)
        found += self._other_blocks(header, reference, revision)
        if annex.examples:
            found += self._check([range(annex.last_line + 1, header.lines.stop)], revision)
        return found

    def _other_blocks(self, header: CodeBlock, reference: Declarations, revision: Revision) -> list[Diagnostic]:
        found, examples = [], []
        for block in self._blocks:
            text = self.text_of(block)
            if block is header or not _is_api(text, reference):
                continue
            snippet = read(text, self._file, self._loader, reference.matrix_parameters)
            if snippet.examples or re.search(r"using\s+namespace\s+dx::linalg", text):
                examples.append(block.lines)
            elif snippet.overloads or snippet.types or snippet.enumerations or "template" in text:
                absences_at = self._start_of(block) if "Matrix" in snippet.types else None
                authority = "the annex" if self.annex else "the overview"
                found += Comparison(snippet, reference, authority).diagnostics(absences_at=absences_at, all_types=False)
                found += snippet.problems
        return found + self._check(examples, revision)

    def _check(self, stretches: list[range], revision: Revision) -> list[Diagnostic]:
        """Examples build on each other, so they make one shader. Each needs an entry point for the flow rules."""
        if not stretches:
            return []
        text = excerpt(self._file, stretches)
        last_line = text.count("\n")
        functions = read(text, self._file, self._loader).examples
        names = dict.fromkeys(f.name.text for f in functions if not (f.parameters or f.attributes or f.templates))
        entries = "".join(f"[numthreads(32, 1, 1)] void __run_{name}() {{ {name}(); }}\n" for name in names)
        # The first line is free, as a fence stands before any code.
        include = "" if re.search(r"#\s*include\s*.dx/linalg\.h", text) else "#include <dx/linalg.h>"
        shader = SourceFile(self._file.path, include + text + entries)

        def kept(note: Note) -> bool:
            return note.span is None or note.span.file is not shader or note.span.line <= last_line

        return [
            replace(
                each,
                span=in_document(each.span, self._file),
                notes=tuple(Note(n.message, n.span and in_document(n.span, self._file)) for n in each.notes if kept(n)),
                fix=None,
            )
            for each in Checker(self._loader).analyse(shader, Options(api=revision.name)).diagnostics
        ]

    def with_annex(self, annex: CodeBlock, revision: Revision) -> str:
        """The proposal with the model's annex. Examples that follow the declarations in that block stay.

        Raises `UnsafeUpdate` if more than the header would be lost, or if part of it would be left.
        """
        file, text = self._file, self.text_of(annex)
        declared = read(text, file, self._loader)
        last_line = declared.last_line or annex.lines.stop - 1
        if not _is_balanced(excerpt(file, [range(annex.lines.start, last_line + 1)])) or not _is_balanced(text):
            raise UnsafeUpdate("its braces or `#if`s do not pair up, so the end of the header is unclear")
        if lost := [span.line for span in declared.shader_code if span.line <= last_line]:
            raise UnsafeUpdate(f"the code at line {lost[0]} would be lost; move it below the end of `namespace dx`")
        start, end = file.line_starts[annex.lines.start - 1], file.line_starts[last_line]
        newline = "\r\n" if file.text[:start].endswith("\r\n") else "\n"
        # In a list item, a line that is indented less than its fence would end the block.
        fence = file.line_text(annex.lines.start - 1)
        header = indent(header_text(revision, "annex"), fence.removesuffix(fence.lstrip()))
        return file.text[:start] + header.replace("\n", newline) + file.text[end:]

    def lines_missing_from(self, annex: CodeBlock, updated: str) -> list[int]:
        """The annex's lines whose text is not in that of the updated proposal, however that is spaced and broken."""
        proposal = Proposal(SourceFile(self._file.path, updated), self._loader)
        kept = "".join(proposal.text_of(proposal.annex).split()) if proposal.annex else ""
        return [line for line in annex.lines if "".join(self._file.line_text(line).split()) not in kept]


def _is_balanced(text: str) -> bool:
    code = re.sub(r"//.*|/\*(?s:.*?)\*/", "", text)
    conditionals = re.findall(r"(?m)^[ \t]*#[ \t]*(if|endif)", code)
    return code.count("{") == code.count("}") and conditionals.count("if") == conditionals.count("endif")


def _is_api(text: str, annex: Declarations) -> bool:
    """Proposals also hold host code and plain text."""
    words = ["linalg", "Matrix::", "__detail", *(each.name for each in annex.overloads if not each.owner)]
    return any(re.search(rf"\b{word}\b", text) for word in words)
