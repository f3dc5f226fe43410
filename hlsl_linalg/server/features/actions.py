"""Code actions: each finding's fix, all fixes at once, and suppressions."""

import os
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from lsprotocol import types as lsp

from hlsl_linalg.contracts.marks import MARK
from hlsl_linalg.project.findings import Finding
from hlsl_linalg.project.fixes import MOST_FIX_ROUNDS, Fixer, with_line_endings
from hlsl_linalg.project.rule_pages import rule_names
from hlsl_linalg.project.running.reports import Result
from hlsl_linalg.server.features.diagnostics import Shown, shown_in
from hlsl_linalg.server.features.unfinished import without_unfinished
from hlsl_linalg.server.protocol.methods import APPLY_EDIT, FIX_ALL, NAME, QUICK_FIX, SHOW_DXIL
from hlsl_linalg.server.protocol.translation import Translator
from hlsl_linalg.server.state.documents import Document
from hlsl_linalg.server.state.workspace import Workspace
from hlsl_linalg.source.diagnostics import Edit
from hlsl_linalg.source.files import SourceFile, Span


def code_actions(
    workspace: Workspace, translator: Translator, document: Document, params: lsp.CodeActionParams
) -> list[lsp.CodeAction | lsp.Command]:
    def wants(kind: str) -> bool:
        if only := params.context.only:
            return any(f"{kind}.".startswith(f"{getattr(each, 'value', each)}.") for each in only)
        # An editor asks by itself at each move of the cursor, and then shows only quick fixes.
        return kind == QUICK_FIX or params.context.trigger_kind != lsp.CodeActionTriggerKind.Automatic

    offered, client = _Actions(workspace, document, translator, params.context.diagnostics), translator.client
    edits = offered.quick_fixes(translator.span(document.file, params.range)) if wants(QUICK_FIX) else []
    edits += offered.fix_all() if wants(FIX_ALL) else []
    found: list[lsp.CodeAction | lsp.Command] = []
    if client.takes_action_literals:
        found += edits
    elif client.declares("workspace.applyEdit"):
        found += [lsp.Command(each.title, APPLY_EDIT, arguments=[each.edit]) for each in edits]
    if wants(SHOW_DXIL) and any(shader.variants for shader in workspace.shaders_of(document)):
        found.append(lsp.Command("Show the expected DXIL", SHOW_DXIL, arguments=[document.uri]))
    return found


class _Actions:
    def __init__(
        self, workspace: Workspace, document: Document, translator: Translator, known: Sequence[lsp.Diagnostic]
    ) -> None:
        """`known` are the diagnostics that the editor shows at the selection."""
        self._workspace = workspace
        self._document = document
        self._translator = translator
        self._known = known
        shown = shown_in(document.file, workspace.shaders_of(document))
        self._shown = without_unfinished(document, shown, shown)

    def quick_fixes(self, selection: Span) -> list[lsp.CodeAction]:
        """For the findings on the lines of the selection."""
        file = self._document.file
        first, last = selection.line, file.position(selection.end)[0]
        here = [each for each in self._shown if each.span.line <= last and file.position(each.span.end)[0] >= first]
        actions = []
        fixable = [each.finding for each in here if each.finding.edits]
        agreed = self._agreed(fixable) if fixable else set()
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
        return [lsp.CodeAction(f"Fix all that {NAME} can", kind=FIX_ALL, edit=edit)]

    def _with_a_say(self, edited: set[str]) -> list[Result]:
        """The shaders that must agree to a change of these files."""
        results = [(shader.job, shader.report) for shader in self._workspace.shaders_of(self._document, every=True)]
        for path in edited - {job.path for job, _ in results}:
            results += self._workspace.other_includers(path, results)
        return results

    def _agreed(self, findings: list[Finding]) -> set[Finding]:
        """Those that keep their fixes."""
        results = self._with_a_say({place.file for finding in findings for place, _ in finding.edits})
        agreed = Fixer(self._workspace.reporter, lambda _: True).agreed(results)
        return {finding for _, report in agreed for finding in report.findings if finding.edits}

    def _quick_fix(self, shown: Shown, title: str, edits: list[Edit], is_preferred: bool = False) -> lsp.CodeAction:
        identity = NAME, shown.finding.rule, self._translator.range(shown.span)
        is_preferred &= bool(self._translator.client.declares("textDocument.codeAction.isPreferredSupport"))
        return lsp.CodeAction(
            title[:1].upper() + title[1:],
            kind=QUICK_FIX,
            diagnostics=[each for each in self._known if (each.source, each.code, each.range) == identity] or None,
            is_preferred=is_preferred or None,
            edit=self._workspace_edit(Edit(edit.span, with_line_endings(edit)) for edit in edits),
        )

    def _workspace_edit(self, edits: Iterable[Edit]) -> lsp.WorkspaceEdit:
        changes: dict[str, list[lsp.TextEdit]] = {}
        for edit in edits:
            location = self._translator.location(edit.span)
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
