"""What one run shows, and how that is told."""

from dataclasses import replace
from typing import Final, NamedTuple

from hlsl_linalg.contracts.nodes import Values
from hlsl_linalg.source.diagnostics import Diagnostic, Note

_MOST_NAMED: Final = 12


class Trial(NamedTuple):
    values: Values
    seed: int
    """It decides the data and the lane mapping."""
    wave_size: int


class Verdict(NamedTuple):
    trial: Trial
    findings: list[Diagnostic]
    """What the executor saw."""
    clues: list[Note]
    """What is no mistake by itself, but may explain one."""
    difference: Diagnostic | None
    depends_on_mapping: bool
    depends_on_wave_size: bool

    @property
    def causes(self) -> list[Diagnostic]:
        """The first finding of each rule, and a wrong result that none of them explains."""
        found = [*self.findings, *[self.difference] * all(map(is_harmless, self.findings))]
        gravest_first = sorted(filter(None, found), key=is_harmless)
        return list({each.rule: each for each in reversed(gravest_first)}.values())[::-1]

    @property
    def is_endless(self) -> bool:
        """Such a run is too slow to repeat often."""
        return any([each.rule == "limit-exceeded" for each in self.findings])

    def told(self, causes: list[Diagnostic], command: str) -> list[Diagnostic]:
        """With the constants, and with the command that repeats the run."""
        if self.difference and self.difference not in self.causes and causes:
            effect = Note(f"the result is wrong too: {self.difference.message}")
            picture = causes[0].picture or self.difference.picture
            causes = [replace(causes[0], notes=(*causes[0].notes, effect), picture=picture), *causes[1:]]
        last = [*self.clues, Note(f"to repeat it: {command}")]
        return [replace(with_values(each, self.trial.values), notes=(*each.notes, *last)) for each in causes]


def is_harmless(finding: Diagnostic) -> bool:
    """Whether the run goes on as it would on a GPU, so that this warning must not stand in for a wrong result."""
    return finding.rule in ("buffer-bounds", "align-promise") and finding.severity == "warning"


def with_values(diagnostic: Diagnostic, values: Values) -> Diagnostic:
    named = [f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}" for name, value in values.items()]
    listed = ", ".join(named[:_MOST_NAMED] + ["..."] * (len(named) > _MOST_NAMED))
    return replace(diagnostic, message=f"with {listed}, {diagnostic.message}") if named else diagnostic


def as_dependence(cause: Diagnostic, failing: Trial, passing: Trial) -> Diagnostic:
    """For a failure that goes away when the driver chooses otherwise."""
    if passing.wave_size != failing.wave_size:
        contrast = f"at a wave size of {passing.wave_size}, but not at {failing.wave_size}"
        help = "ask for a size with `[WaveSize]`, or use `WaveGetLaneCount()`"
    else:
        contrast = "for one lane mapping, but not for another"
        help = "the driver decides which lane holds which element, and what `AccumulatorLayout()` is"
    message = f"the kernel is right {contrast}: {cause.message}"
    return Diagnostic(
        "implementation-dependent", "warning", message, cause.span, cause.notes, cause.label, help, None, cause.picture
    )
