"""One file and its settings give the final diagnostics. The command, the library and the server all come here."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import field, replace
from typing import TYPE_CHECKING, cast

from hlsl_linalg.analysis import Analysis, Checker, add_findings
from hlsl_linalg.project import collector
from hlsl_linalg.project.configuration.settings import DEVICE_RULES, GAVE_UP, Settings
from hlsl_linalg.project.files.disk import is_header
from hlsl_linalg.project.running.certainty import FixJudge, Position, compiled, keeping_meaning, without_fix
from hlsl_linalg.project.running.contracts import Progress, Tally, exclusion, share_of
from hlsl_linalg.project.running.revision import Choice, RevisionFinder, hints_at_revision
from hlsl_linalg.project.running.suppressions import Suppressions
from hlsl_linalg.project.running.variants import (
    MAX_VARIANTS,
    Merged,
    Variant,
    merge,
    naming_variants,
    variant_count,
    variants_of,
)
from hlsl_linalg.source.diagnostics import Diagnostic, Note, Severity
from hlsl_linalg.source.files import Loader, SourceFile, Span
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.revisions import DEFAULT_REVISION

if TYPE_CHECKING:
    from hlsl_linalg.requirements.devices.device import Device

Visitor = Callable[[Analysis, Variant], object]


@struct
class Checked:
    api: str
    dependencies: dict[str, SourceFile | None] = field(default_factory=dict)
    """Every path that was tried, with what was found. The result holds until one of them changes."""
    includes: dict[str, SourceFile] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    """Merged over the variants, with levels and suppressions applied, in order of place."""
    variants: dict[Diagnostic, tuple[str, ...]] = field(default_factory=dict)
    """The names of the variants in which each holds, when there are several."""
    is_guess: bool = False
    """Whether neither a setting nor a known header gave the revision."""
    uses_linalg: bool = False
    linalg_entries: set[str] = field(default_factory=set)
    """The names of the entry points that use linalg in any variant."""
    has_entries: bool = False
    needed_suppressions: list[Span] = field(default_factory=list)
    idle_suppressions: list[Diagnostic] = field(default_factory=list)
    """Those in includes that this shader did not need. Another may, so they are not among the diagnostics."""
    tally: Tally = field(default_factory=Tally)

    def note(self, analysis: Analysis) -> None:
        self.tally.note(analysis)
        self.dependencies |= analysis.dependencies
        self.includes |= {file.path: file for file in analysis.includes}
        self.uses_linalg |= analysis.unit is not None and analysis.unit.mentions_linalg
        self.has_entries |= bool(analysis.entries)
        entries = analysis.program.entries if analysis.program else ()
        self.linalg_entries |= {each.function.name for each in entries if each.function.uses_linalg}


class FileChecker:
    """Keep one for many files, so that what they include is parsed once. It reads only through its loader."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._checker = Checker(loader)
        self.frontend = self._checker.frontend
        self.parse = self._checker.parse
        self._revisions = RevisionFinder(self._checker)
        self._fixes = FixJudge(self._checker, loader)
        self._has_garbage = False

    def check(
        self, file: SourceFile, settings: Settings, visit: Visitor | None = None, progress: Progress | None = None
    ) -> Checked:
        """`visit` is shown each variant's analysis, which is not kept."""
        # Finding the revision takes a look at every variant. Where we can begin again, that waits for a reason.
        looks_ahead = bool(settings.api or visit or settings.testing) or variant_count(settings) == 1
        return self._check(file, settings, visit, progress, looks_ahead)

    def _check(
        self, file: SourceFile, settings: Settings, visit: Visitor | None, progress: Progress | None, looks_ahead: bool
    ) -> Checked:
        checked = Checked(settings.api or DEFAULT_REVISION, is_guess=not settings.api)
        if variant_count(settings) > MAX_VARIANTS:
            checked.diagnostics = at_levels([_too_many_variants(file, settings)], settings)
            return checked
        devices = self._devices(settings, checked)
        if devices:
            settings = settings._replace(levels=(("d3d-alignment", "warning"), *settings.levels))
        wave_sizes = tuple(sorted({size for each in devices for size in each.wave_sizes}))
        self._collect_garbage()
        revision = self.revision(file, settings, wave_sizes) if looks_ahead else Choice(DEFAULT_REVISION, is_guess=True)
        checked.api, checked.is_guess = revision.api, revision.is_guess
        variants = variants_of(settings, checked.api, wave_sizes)
        suppressions = Suppressions()
        found = []
        left_out: dict[int, Diagnostic] = {}
        gave_up = False
        for index, variant in enumerate(variants):
            if index:
                self._collect_garbage()
            analysis = revision.first or self._checker.parse(file, variant.options)
            revision = revision._replace(first=None)
            if not looks_ahead and hints_at_revision(analysis):
                return self._check(file, settings, visit, progress, looks_ahead=True)
            suppressions.enter(analysis)
            add_findings(analysis, suppressions.cover)
            checked.note(analysis)
            if reason := exclusion(analysis):
                left_out[index] = reason
                continue
            gave_up |= any(diagnostic.rule in GAVE_UP for diagnostic in analysis.diagnostics)
            diagnostics = analysis.diagnostics + _migration(analysis, settings) + _on_devices(analysis, devices)
            if settings.testing and analysis.contracts:
                part = share_of(progress, index, len(variants))
                diagnostics += _tested(analysis, variant, settings, suppressions, checked.tally, part)
            diagnostics = list(suppressions.apply(diagnostics))
            if not checked.is_guess and ("changed-meaning", "off") not in settings.levels:
                diagnostics = keeping_meaning(self._checker, analysis, diagnostics, suppressions.cover)
            found.append(at_levels(diagnostics + _unselected(analysis, diagnostics, settings), settings))
            if visit:
                visit(analysis, variant)
            self._has_garbage = analysis.unit is not None
            del analysis
        variants = [variant for index, variant in enumerate(variants) if index not in left_out]
        if not variants:
            checked.diagnostics = [left_out[0]]
            return checked
        self._add(merge(found), file, settings, variants, checked)
        suppressions.enter_all()
        doubts = revision.doubts if checked.uses_linalg else ()
        checked.diagnostics += at_levels(suppressions.apply([*doubts, *suppressions.invalid]), settings)
        if not gave_up:
            self._add_unused(suppressions, file, settings, variants, checked)
        checked.needed_suppressions = [suppression.name for suppression in suppressions.needed()]
        checked.diagnostics.sort(key=lambda each: (each.span.file.path, each.span.start, each.rule))
        return checked

    def revision(self, file: SourceFile, settings: Settings, wave_sizes: tuple[int, ...] = ()) -> Choice:
        if settings.api:
            return Choice(settings.api)
        return self._revisions.find(
            file, [each.options for each in variants_of(settings, DEFAULT_REVISION, wave_sizes)]
        )

    def _collect_garbage(self) -> None:
        """Before the next analysis and not after the last, so that a lone one is never walked."""
        if self._has_garbage:
            collector.collect_last_analysis()

    def _devices(self, settings: Settings, checked: Checked) -> list[Device]:
        if not settings.devices:
            return []
        from hlsl_linalg.project.configuration.devices import load_devices

        devices, files = load_devices(settings.devices, self._loader)
        checked.dependencies |= files
        return devices

    def compiled(self, file: SourceFile, variants: Iterable[Variant], positions: Iterable[Position]) -> set[Position]:
        """Those of the positions that the preprocessor lets through in any of the variants."""
        return compiled(self._checker, file, (variant.options for variant in variants), positions)

    def _add(
        self, findings: list[Merged], file: SourceFile, settings: Settings, variants: list[Variant], checked: Checked
    ) -> None:
        files = [file, *checked.includes.values()]
        uncertain = self._fixes.uncertain(files, variants, findings, dict(settings.variants))
        for merged in findings:
            diagnostic = naming_variants(merged, variants)
            if fix := diagnostic.fix:
                if checked.is_guess and (fix.needs_revision or diagnostic.rule == "other-revision"):
                    diagnostic = without_fix(diagnostic, "; `--fix` needs the revision to be stated")
                elif fix in uncertain:
                    diagnostic = without_fix(diagnostic)
            checked.diagnostics.append(diagnostic)
            if len(variants) > 1:
                checked.variants[diagnostic] = tuple(variants[index].name for index in merged.said)

    def _add_unused(
        self,
        suppressions: Suppressions,
        file: SourceFile,
        settings: Settings,
        variants: list[Variant],
        checked: Checked,
    ) -> None:
        """A suppression is unused only if its rule had a chance: it is on, and the line was compiled."""
        idle = [each for each in suppressions.idle() if _can_fire(each.scope.rule, settings)]
        idle = [each for each in idle if not checked.tally.may_report(each.scope.rule)]
        doubtful = {(each.scope.path, each.depends_on) for each in idle if each.depends_on is not None}
        left_out = doubtful - self.compiled(file, variants, doubtful)
        unused = [each.unused() for each in idle if (each.scope.path, each.depends_on) not in left_out]
        # The flow rules start from entry points, so a library of functions cannot say what it needs.
        is_whole = checked.has_entries or not (checked.uses_linalg or is_header(file.path))
        for diagnostic in at_levels(suppressions.apply(unused), settings):
            if diagnostic.span.file is not file:
                checked.idle_suppressions.append(diagnostic)
            elif is_whole:
                checked.diagnostics.append(diagnostic)


def why_calls_are_missing(analysis: Analysis) -> Diagnostic | None:
    """A call that could not be read or typed is not in the analysis."""
    type_errors = (
        [each for each in analysis.program.diagnostics if each.severity == "error"] if analysis.program else []
    )
    return next(
        iter([each for each in analysis.diagnostics if each.rule in (*GAVE_UP, "recursion")] + type_errors), None
    )


def _migration(analysis: Analysis, settings: Settings) -> list[Diagnostic]:
    if settings.migrate_to is None or analysis.unit is None:
        return []
    from hlsl_linalg.migration import migration_diagnostics

    return migration_diagnostics(analysis, settings.migrate_to)


def _on_devices(analysis: Analysis, devices: list[Device]) -> list[Diagnostic]:
    if not devices or not analysis.entries:
        return []
    from hlsl_linalg.requirements.devices.diagnostics import device_diagnostics

    return device_diagnostics(analysis, devices)


def _tested(
    analysis: Analysis,
    variant: Variant,
    settings: Settings,
    suppressions: Suppressions,
    tally: Tally,
    progress: Progress,
) -> list[Diagnostic]:
    from hlsl_linalg.project.testing.variants import ABOUT_RESULTS, VariantTester

    def is_hidden(diagnostic: Diagnostic) -> bool:
        # What is only a note must not end the search.
        is_advice = (diagnostic.rule, "note") in settings.levels and diagnostic.rule not in ABOUT_RESULTS
        return is_advice or suppressions.cover(diagnostic) or not settings.reports(diagnostic.rule)

    assert settings.testing
    return VariantTester(analysis, variant, settings.testing, tally, is_hidden).findings(progress)


def _unselected(analysis: Analysis, diagnostics: list[Diagnostic], settings: Settings) -> list[Diagnostic]:
    """A call whose types are wrong is lost to the rules that were selected, which must not pass for their approval."""
    if not settings.select or analysis.program is None:
        return []
    type_errors = {each for each in analysis.program.diagnostics if each.severity == "error"}
    for each in diagnostics:
        if each in type_errors and not settings.reports(each.rule) and (each.rule, "off") not in settings.levels:
            message = f"the selected rules cannot see this code, since `{each.rule}` rejects it"
            return [Diagnostic("not-checked", "note", message, each.span, (Note(each.message), *each.notes))]
    return []


def _too_many_variants(file: SourceFile, settings: Settings) -> Diagnostic:
    message = f"this file has {variant_count(settings):,} variants, but the limit is {MAX_VARIANTS:,}"
    way_out = "give each file only the macros that it reads, with `[[overrides]]`"
    return Diagnostic("too-many-variants", "error", message, Span(file, 0, 0), help=way_out)


def at_levels(diagnostics: Iterable[Diagnostic], settings: Settings) -> list[Diagnostic]:
    levels = dict(settings.levels)
    return [
        replace(each, severity=cast(Severity, levels[each.rule])) if each.rule in levels else each
        for each in diagnostics
        if settings.reports(each.rule)
    ]


def _can_fire(rule: str, settings: Settings) -> bool:
    waits_for_option = rule in ("changed-meaning", "migration-blocker") and settings.migrate_to is None
    waits_for_option |= rule in DEVICE_RULES and not settings.devices
    return settings.reports(rule) and rule != "unused-suppression" and not waits_for_option
