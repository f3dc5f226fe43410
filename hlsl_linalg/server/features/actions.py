"""Code actions: each finding's fix, all fixes at once, and suppressions."""

import os
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import pairwise

from lsprotocol import types as lsp

from hlsl_linalg.project.findings import Finding
from hlsl_linalg.project.fixes import MOST_FIX_ROUNDS, Fixer, with_line_endings
from hlsl_linalg.project.rule_pages import rule_names
from hlsl_linalg.project.running.reports import Result
from hlsl_linalg.project.running.suppressions import MARK
from hlsl_linalg.server.features.diagnostics import SOURCE, Shown, as_diagnostic, shown_in
from hlsl_linalg.server.protocol.positions import Positions
from hlsl_linalg.server.state.workspace import Document, Workspace
from hlsl_linalg.source.diagnostics import Edit
from hlsl_linalg.source.files import SourceFile, Span

QUICK_FIX = lsp.CodeActionKind.QuickFix.value
FIX_ALL = f"{lsp.CodeActionKind.SourceFixAll.value}.{SOURCE}"


class Actions:
    def __init__(self, workspace: Workspace, document: Document, positions: Positions) -> None:
        self._workspace = workspace
        self._document = document
        self._positions = positions
        self._shown = shown_in(document.file, workspace.shaders_of(document))

    def quick_fixes(self, selection: Span) -> list[lsp.CodeAction]:
        """For the findings on the lines of the selection."""
        file = self._document.file
        first, last = selection.line, file.position(selection.end)[0]
        here = [each for each in self._shown if each.span.line <= last and file.position(each.span.end)[0] >= first]
        actions = []
        agreed = self._agreed([each.finding for each in here])
        for shown in here:
            if shown.finding in agreed:
                edits = [Edit(shown.shader.span(place), text) for place, text in shown.finding.edits]
                actions.append(self._quick_fix(shown, shown.finding.fix_title, edits, is_preferred=True))
        suppressions = {title: (shown, edit) for shown in here for title, edit in _suppressions(shown)}
        return actions + [self._quick_fix(shown, title, [edit]) for title, (shown, edit) in suppressions.items()]

    def fix_all(self) -> list[lsp.CodeAction]:
        """What `check --fix` would make of this document, leaving other files alone."""
        if not any(each.finding.edits for each in self._shown):
            return []
        file, files = self._document.file, self._workspace.files
        jobs, buffers = [job for job, _ in self._with_a_say({file.path})], dict(files.buffers)
        real = os.path.realpath(file.path)
        fixer = Fixer(self._workspace.reporter, lambda path: os.path.realpath(path) == real)
        try:
            for _ in range(MOST_FIX_ROUNDS):
                results = fixer.agreed([(job, self._workspace.reporter.report(job)) for job in jobs])
                if not fixer.apply((finding for _, report in results for finding in report.findings), results):
                    break
                files.forget()
        finally:
            files.buffers = buffers
            files.forget()
        if real not in fixer.changes:
            return []
        edit = self._workspace_edit(_differences(file, fixer.changes[real].new))
        return [lsp.CodeAction(f"Fix all that {SOURCE} can", kind=FIX_ALL, edit=edit)]

    def _with_a_say(self, edited: set[str]) -> list[Result]:
        """The shaders that must agree to a change of these files."""
        results = [(shader.job, shader.report) for shader in self._workspace.shaders_of(self._document)]
        for path in edited - {job.path for job, _ in results}:
            results += self._workspace.other_includers(path, results)
        return results

    def _agreed(self, findings: list[Finding]) -> set[Finding]:
        """Those that keep their fixes."""
        results = self._with_a_say({place.file for finding in findings for place, _ in finding.edits})
        agreed = Fixer(self._workspace.reporter, lambda _: True).agreed(results)
        return {finding for _, report in agreed for finding in report.findings if finding.edits}

    def _quick_fix(self, shown: Shown, title: str, edits: list[Edit], is_preferred: bool = False) -> lsp.CodeAction:
        return lsp.CodeAction(
            title[:1].upper() + title[1:],
            kind=QUICK_FIX,
            diagnostics=[as_diagnostic(shown, self._positions)],
            is_preferred=is_preferred,
            edit=self._workspace_edit(Edit(edit.span, with_line_endings(edit)) for edit in edits),
        )

    def _workspace_edit(self, edits: Iterable[Edit]) -> lsp.WorkspaceEdit:
        changes: dict[str, list[lsp.TextEdit]] = {}
        for edit in edits:
            location = self._positions.location(edit.span)
            changes.setdefault(location.uri, []).append(lsp.TextEdit(location.range, edit.text))
        return lsp.WorkspaceEdit(changes=dict(changes))


def _suppressions(shown: Shown) -> Iterator[tuple[str, Edit]]:
    finding, shader, span = shown
    places = [finding.place, *(note.place for note in finding.notes if note.place)]
    if finding.is_failure or finding.rule not in rule_names() or span not in map(shader.span, places):
        return
    file, line = span.file, span.file.line_text(span.line)
    comment = f"{MARK}: ignore[{finding.rule}]"
    if line.rstrip().endswith("\\"):
        # A line comment would swallow the continuation.
        edit = Edit(Span(file, span.start, span.start), f"/* {comment} */ ")
    else:
        end = file.line_starts[span.line - 1] + len(line)
        edit = Edit(Span(file, end, end), f" // {comment}")
    yield f"Ignore {finding.rule} on line {span.line}", edit
    yield f"Ignore {finding.rule} in this file", Edit(Span(file, 0, 0), f"// {MARK}: ignore-file[{finding.rule}]\n")


def _differences(file: SourceFile, text: str) -> list[Edit]:
    """Edits of whole lines, so that the editor keeps its cursor and marks on the others."""
    new = SourceFile(file.path, text)
    old_starts, new_starts = [*file.line_starts, len(file.text)], [*new.line_starts, len(text)]
    old_lines = [file.text[start:end] for start, end in pairwise(old_starts)]
    new_lines = [text[start:end] for start, end in pairwise(new_starts)]
    return [
        Edit(Span(file, old_starts[start], old_starts[end]), "".join(new_lines[new_start:new_end]))
        for kind, start, end, new_start, new_end in SequenceMatcher(None, old_lines, new_lines).get_opcodes()
        if kind != "equal"
    ]
