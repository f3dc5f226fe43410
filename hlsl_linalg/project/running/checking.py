"""One file and its settings give the final diagnostics. The command, the library and the server all come here."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import field, replace
from typing import TYPE_CHECKING, cast

from hlsl_linalg.analysis import Analysis, Checker
from hlsl_linalg.project import collector
from hlsl_linalg.project.configuration.revision import RevisionFinder
from hlsl_linalg.project.configuration.settings import DEVICE_RULES, GAVE_UP, Settings
from hlsl_linalg.project.files.disk import is_header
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
from hlsl_linalg.source.diagnostics import Diagnostic, Severity
from hlsl_linalg.source.files import Loader, SourceFile, Span
from hlsl_linalg.source.structs import struct

if TYPE_CHECKING:
    from hlsl_linalg.requirements.devices.device import Device

Visitor = Callable[[Analysis, Variant], object]
Position = tuple[str, int]
"""A path and an offset."""


@struct
class Checked:
    api: str
    dependencies: dict[str, SourceFile | None]
    """Every path that was tried, with what was found. The result holds until one of them changes."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    """Merged over the variants, with levels and suppressions applied, in order of place."""
    variants: dict[Diagnostic, tuple[str, ...]] = field(default_factory=dict)
    """The names of the variants in which each holds, when there are several."""
    uses_linalg: bool = False
    has_entries: bool = False
    needed_suppressions: list[Span] = field(default_factory=list)
    idle_suppressions: list[Diagnostic] = field(default_factory=list)
    """Those in includes that this shader did not need. Another may, so they are not among the diagnostics."""


class FileChecker:
    """Keep one for many files, so that what they include is parsed once. It reads only through its loader."""

    def __init__(self, loader: Loader) -> None:
        self._loader = loader
        self._checker = Checker(loader)
        self.frontend = self._checker.frontend
        self._revisions = RevisionFinder(loader)
        self._has_garbage = False

    def check(self, file: SourceFile, settings: Settings, visit: Visitor | None = None) -> Checked:
        """`visit` is shown each variant's analysis, which is not kept."""
        revision = self._revisions.find(file, settings)
        checked = Checked(revision.api, revision.dependencies)
        if variant_count(settings) > MAX_VARIANTS:
            checked.diagnostics = _at_levels([_too_many_variants(file, settings)], settings)
            return checked
        devices = self._devices(settings, checked)
        if devices:
            settings = settings._replace(levels=(("d3d-alignment", "warning"), *settings.levels))
        variants = variants_of(settings, checked.api, tuple(sorted({n for each in devices for n in each.wave_sizes})))
        suppressions = Suppressions()
        found = []
        gave_up = False
        for variant in variants:
            if self._has_garbage:
                collector.collect_last_analysis()
            analysis = self._checker.analyse(file, variant.options, is_suppressed=suppressions.cover)
            checked.dependencies |= analysis.dependencies
            checked.uses_linalg |= analysis.unit is not None
            checked.has_entries |= bool(analysis.entries)
            gave_up |= any(diagnostic.rule in GAVE_UP for diagnostic in analysis.diagnostics)
            suppressions.read([file, *filter(None, analysis.dependencies.values())])
            diagnostics = analysis.diagnostics + _migration(analysis, settings) + _on_devices(analysis, devices)
            found.append(_at_levels(suppressions.apply(diagnostics), settings))
            if visit:
                visit(analysis, variant)
            self._has_garbage = analysis.unit is not None
            del analysis
        for merged in merge(found):
            self._add(merged, file, variants, checked)
        doubts = revision.doubts if checked.uses_linalg else []
        checked.diagnostics += _at_levels(suppressions.apply(doubts + suppressions.invalid), settings)
        if not gave_up:
            self._add_unused(suppressions, file, settings, variants, checked)
        checked.needed_suppressions = [suppression.name for suppression in suppressions.needed]
        checked.diagnostics.sort(key=lambda each: (each.span.file.path, each.span.start, each.rule))
        return checked

    def _devices(self, settings: Settings, checked: Checked) -> list[Device]:
        if not settings.devices:
            return []
        from hlsl_linalg.project.configuration.devices import load_devices

        devices, files = load_devices(settings.devices, self._loader)
        checked.dependencies |= files
        return devices

    def compiled(self, file: SourceFile, variants: Iterable[Variant], positions: Iterable[Position]) -> set[Position]:
        """Those of the positions that the preprocessor lets through in any of the variants."""
        wanted = set(positions)
        unseen = set(wanted)
        for variant in variants:
            if not unseen:
                break
            parsed = self.frontend.parse(file, variant.options, always=True)
            if parsed.unit is None:
                return wanted
            files = [file, *filter(None, parsed.dependencies.values())]
            offsets = parsed.unit.offsets
            unseen -= {(path, at) for path, at in unseen for each in files if each.path == path and offsets(each, at)}
        return wanted - unseen

    def _add(self, merged: Merged, file: SourceFile, variants: Sequence[Variant], checked: Checked) -> None:
        diagnostic = naming_variants(merged, variants)
        if fix := diagnostic.fix:
            # Every variant that compiles the text to be changed must ask for the same change.
            differs = any(other.fix is None or other.fix.edits != fix.edits for other in merged.said.values())
            silent = (variant for index, variant in enumerate(variants) if index not in merged.said)
            if differs or self.compiled(file, silent, [(edit.span.file.path, edit.span.start) for edit in fix.edits]):
                diagnostic = replace(diagnostic, fix=None, help=diagnostic.help or fix.title)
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
        idle = [each for each in suppressions.idle() if _can_fire(each.rule, settings)]
        compiled = self.compiled(file, variants, (each.first_code for each in idle))
        unused: Iterator[Diagnostic] = (each.unused() for each in idle if each.first_code in compiled)
        # The flow rules start from entry points, so a library of functions cannot say what it needs.
        is_whole = checked.has_entries or not (checked.uses_linalg or is_header(file.path))
        for diagnostic in _at_levels(suppressions.apply(unused), settings):
            if diagnostic.span.file is not file:
                checked.idle_suppressions.append(diagnostic)
            elif is_whole:
                checked.diagnostics.append(diagnostic)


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


def _too_many_variants(file: SourceFile, settings: Settings) -> Diagnostic:
    message = f"this file has {variant_count(settings):,} variants, but the limit is {MAX_VARIANTS:,}"
    way_out = "give each file only the macros that it reads, with `[[overrides]]`"
    return Diagnostic("too-many-variants", "error", message, Span(file, 0, 0), help=way_out)


def _at_levels(diagnostics: Iterable[Diagnostic], settings: Settings) -> list[Diagnostic]:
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
