"""The compilations of one file, and their diagnostics merged so that each is told once."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from math import prod
from typing import NamedTuple

from hlsl_linalg.project.configuration.settings import Settings, option_fields
from hlsl_linalg.source.diagnostics import Diagnostic, Note
from hlsl_linalg.source.files import Span
from hlsl_linalg.source.options import Options
from hlsl_linalg.source.structs import struct

MAX_VARIANTS = 4096
_NAMED = 4


class Variant(NamedTuple):
    choices: tuple[str, ...]
    """One choice on each axis, such as `TILE=16`. Several entry points make an axis too."""
    options: Options

    @property
    def name(self) -> str:
        return " ".join(self.choices)


def titled(name: str, variant: str) -> str:
    """A shader's name, with that of its variant if it has several."""
    return f"{name} ({variant})" if variant else name


def variant_count(settings: Settings) -> int:
    return prod(len(values) for _, values in settings.variants) * max(1, len(settings.entries))


def variants_of(settings: Settings, api: str, wave_sizes: tuple[int, ...] = ()) -> list[Variant]:
    base = Options(
        api=api,
        include_dirs=settings.include_dirs,
        virtual_roots=settings.virtual_roots,
        hlsl_version=settings.hlsl_version or 2021,
        enable_16bit_types=bool(settings.enable_16bit_types),
        wave_sizes=wave_sizes,
        all_kernels=bool(settings.all_kernels),
        other_entries=not (settings.main_only or settings.entries),
        **option_fields(settings.dxc_options),
    )
    choices = [[(name, value) for value in values] for name, values in settings.variants]
    fixed = tuple(define for define in settings.defines if define[0] not in dict(settings.variants))
    variants = []
    for entry, profile in settings.entries or [(None, None)]:
        entry_choice = [f"-E {entry}"] if len(settings.entries) > 1 else []
        for defines in product(*choices):
            options = replace(base, profile=profile or settings.profile, entry=entry, defines=fixed + defines)
            variants.append(Variant((*entry_choice, *map("=".join, defines)), options))
    return variants


@struct
class Merged:
    """One finding, with what each variant that has it said, by the variant's index."""

    first: Diagnostic
    said: dict[int, Diagnostic]

    def accepts(self, index: int, diagnostic: Diagnostic) -> bool:
        """Figures in a message vary with the variant, so the same trail of notes also makes the same finding."""
        return index not in self.said and (
            diagnostic.message == self.first.message or _trail(diagnostic) == _trail(self.first)
        )


def _trail(diagnostic: Diagnostic) -> list[Span | None]:
    return [note.span for note in diagnostic.notes]


def merge(diagnostics_by_variant: Sequence[Sequence[Diagnostic]]) -> list[Merged]:
    by_place: dict[tuple[str, str, str, int], list[Merged]] = {}
    for index, diagnostics in enumerate(diagnostics_by_variant):
        for diagnostic in diagnostics:
            key = diagnostic.rule, diagnostic.severity, diagnostic.span.file.path, diagnostic.span.start
            here = by_place.setdefault(key, [])
            if known := next((merged for merged in here if merged.accepts(index, diagnostic)), None):
                known.said[index] = diagnostic
            else:
                here.append(Merged(diagnostic, {index: diagnostic}))
    return [merged for here in by_place.values() for merged in here]


def naming_variants(merged: Merged, variants: Sequence[Variant]) -> Diagnostic:
    """The finding, with the variants in which it holds at the end of its message."""
    diagnostic = merged.first
    if len(variants) == 1:
        return diagnostic
    holding = [variants[index] for index in merged.said]
    notes = diagnostic.notes
    if any(other.message != diagnostic.message for other in merged.said.values()):
        notes += (Note(f"the message is that of {holding[0].name}; other variants differ in detail"),)
    return replace(diagnostic, message=f"{diagnostic.message} ({_describe(holding, variants)})", notes=notes)


def _describe(holding: Sequence[Variant], variants: Sequence[Variant]) -> str:
    if len(holding) == len(variants):
        return f"in all {len(variants)} variants"
    seen, possible = _choices_by_axis(holding), _choices_by_axis(variants)
    if len(holding) == prod(map(len, seen)):
        return "with " + ", and ".join(" or ".join(some) for some in seen if some not in possible)
    more = f"; and {len(holding) - _NAMED} more" if len(holding) > _NAMED else ""
    return "with " + "; ".join(variant.name for variant in holding[:_NAMED]) + more


def _choices_by_axis(variants: Sequence[Variant]) -> list[dict[str, None]]:
    return [dict.fromkeys(choices) for choices in zip(*(variant.choices for variant in variants), strict=True)]
