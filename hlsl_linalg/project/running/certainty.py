"""Whether a fix is right for every build of its shader, and not just for the compilation that asked for it."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from itertools import chain, islice

from hlsl_linalg.analysis import Analysis, Checker
from hlsl_linalg.project.running.builds import Build, other_builds
from hlsl_linalg.project.running.variants import Merged, Variant
from hlsl_linalg.source.diagnostics import Diagnostic, Filter, Fix, Note
from hlsl_linalg.source.files import Loader, SourceFile
from hlsl_linalg.source.options import Options

Position = tuple[str, int]
"""A path and an offset."""

_MOST_OTHER_BUILDS = 32


def compiled(
    checker: Checker, file: SourceFile, builds: Iterable[Options], positions: Iterable[Position]
) -> set[Position]:
    """Those of the positions that the preprocessor lets through in any of the builds."""
    wanted = set(positions)
    unseen = set(wanted)
    for options in builds:
        if not unseen:
            break
        parsed = checker.frontend.parse(file, options, always=True)
        if parsed.unit is None:
            return wanted
        files = {each.path: each for each in (file, *parsed.includes)}
        unseen -= {(path, at) for path, at in unseen if path in files and parsed.unit.offsets(files[path], at)}
    return wanted - unseen


class _Overlay:
    """Another build's files, over those that all share."""

    def __init__(self, loader: Loader) -> None:
        self.files: dict[str, SourceFile] = {}
        self._loader = loader

    def load(self, path: str) -> SourceFile | None:
        file = self._loader.load(path)
        return file and self.files.get(file.path, file)


class FixJudge:
    def __init__(self, checker: Checker, loader: Loader) -> None:
        self._checker = checker
        self._overlay = _Overlay(loader)
        self._of_other_builds = Checker(self._overlay)

    def uncertain(
        self,
        files: Sequence[SourceFile],
        variants: Sequence[Variant],
        findings: Iterable[Merged],
        varied: Container[str],
    ) -> set[Fix]:
        """The fixes whose text some build compiles without asking for the same. `files` begin with the shader."""
        uncertain: set[Fix] = set()
        by_options: dict[Options, set[Fix]] = {}
        for merged in findings:
            if (fix := merged.first.fix) is None:
                continue
            differs = any(other.fix is None or other.fix.edits != fix.edits for other in merged.said.values())
            silent = (variant.options for index, variant in enumerate(variants) if index not in merged.said)
            if differs or compiled(self._checker, files[0], silent, _positions(fix, {})):
                uncertain.add(fix)
            # Moving arguments about is right whatever their values are.
            elif merged.first.rule != "other-revision":
                by_options.setdefault(variants[next(iter(merged.said))].options, set()).add(fix)
        for options, fixes in by_options.items():
            builds = list(islice(other_builds(files, options, varied), _MOST_OTHER_BUILDS + 1))
            if len(builds) > _MOST_OTHER_BUILDS:
                uncertain |= fixes
            for build in builds:
                if undisputed := fixes - uncertain:
                    uncertain |= self._disputed(files[0], build, undisputed)
        return uncertain

    def _disputed(self, shader: SourceFile, build: Build, fixes: set[Fix]) -> set[Fix]:
        changed = self._overlay.files = build.changed_files()
        shader = changed.get(shader.path, shader)
        diagnostics = self._of_other_builds.analyse(shader, build.options).diagnostics
        asked = {_change(each.fix) for each in diagnostics if each.fix}
        unasked = {fix: _positions(fix, changed) for fix in fixes if _change(fix) not in asked}
        seen = compiled(self._of_other_builds, shader, [build.options], chain(*unasked.values()))
        return {fix for fix, positions in unasked.items() if not seen.isdisjoint(positions)}


def keeping_meaning(
    checker: Checker, analysis: Analysis, diagnostics: list[Diagnostic], is_settled: Filter
) -> list[Diagnostic]:
    """Another revision's spellings are the only sign that other calls change their meaning, so they are kept."""
    rewrites = {each for each in diagnostics if each.fix and each.rule == "other-revision"}
    if not rewrites:
        return diagnostics
    from hlsl_linalg.migration import changes_on_rewriting

    changes = [each for each in changes_on_rewriting(checker, analysis) if not is_settled(each)]
    notes = tuple(Note(f"this call changes its meaning: {each.message}; {each.help}", each.span) for each in changes)
    remark = "; first correct the calls that change their meaning, then run `--fix --ignore changed-meaning`"
    return [
        replace(without_fix(each, remark), notes=each.notes + notes) if changes and each in rewrites else each
        for each in diagnostics
    ]


def without_fix(diagnostic: Diagnostic, remark: str = "") -> Diagnostic:
    assert diagnostic.fix
    return replace(diagnostic, fix=None, help=(diagnostic.help or diagnostic.fix.title) + remark)


def _change(fix: Fix) -> object:
    return tuple((edit.span.file.path, edit.span.line, edit.span.column, edit.text) for edit in fix.edits)


def _positions(fix: Fix, changed: dict[str, SourceFile]) -> list[Position]:
    """Where its edits begin, once these files have taken the place of their originals."""
    spans = [edit.span for edit in fix.edits]
    return [
        (span.file.path, changed.get(span.file.path, span.file).line_starts[span.line - 1] + span.column - 1)
        for span in spans
    ]
