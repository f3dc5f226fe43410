"""Runs a kernel with one choice of constants after another, until it breaks its contract or the effort is spent."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import cycle, islice
from math import prod
from random import Random
from typing import Final, TypeVar

from hlsl_linalg.contracts.arrays.evaluation import TooLargeError
from hlsl_linalg.contracts.nodes import ContractError, Values
from hlsl_linalg.contracts.testing.aims import Aim, Aims
from hlsl_linalg.contracts.testing.bench import Bench, Trial
from hlsl_linalg.contracts.testing.shrinking import shrink
from hlsl_linalg.contracts.testing.space import Space
from hlsl_linalg.source.diagnostics import Diagnostic, Filter, Note
from hlsl_linalg.source.structs import struct

Done = TypeVar("Done")

_TRIALS: Final = 12
"""For each unit of effort."""
_ELEMENTS: Final = 1 << 19
_THREADS: Final = 1 << 16
_GROWTH: Final = 16
"""A trial may exceed those limits while it is no more than so many times the smallest."""
_REPEATS: Final = 3
_USUAL_WAVE_SIZES: Final = (32, 16, 64)
_OTHER_MAPPINGS: Final = 4
_EVALUATIONS: Final = 2
"""The search may make so many times as many elements as its memory limit has bytes."""
_MOST_NAMED: Final = 12


@struct
class Verdict:
    trial: Trial
    findings: list[Diagnostic]
    """What the executor saw."""
    difference: Diagnostic | None
    depends_on_mapping: bool = False
    depends_on_wave_size: bool = False

    @property
    def causes(self) -> list[Diagnostic]:
        """A wrong result is no cause of its own where a finding explains it. An ordinary access that leaves its buffer
        has a defined effect, so that warning must not stand in for the error."""
        is_explained = not all(map(_is_harmless, self.findings))
        return self.findings + ([self.difference] if self.difference and not is_explained else [])

    def shows(self, cause: Diagnostic) -> bool:
        return any([(each.rule, each.span) == (cause.rule, cause.span) for each in self.causes])


def _is_harmless(finding: Diagnostic) -> bool:
    return finding.rule == "buffer-bounds" and finding.severity == "warning"


class Search:
    def __init__(
        self,
        bench: Bench,
        wave_sizes: tuple[int, ...],
        is_hidden: Filter,
        is_known: Filter,
        command: Callable[[Trial], str],
        progress: Callable[[float], object],
    ) -> None:
        """`wave_sizes` are those of the devices. `is_known` tells what `check` has reported."""
        self._bench = bench
        self._is_hidden = is_hidden
        self._is_known = is_known
        self._command = command
        self._progress = progress
        self._share = 0.0
        self._spent = 0
        self._space = Space(bench.contract, bench.unknowns)
        allowed = bench.kernel.wave_sizes
        sizes = [size for size in wave_sizes if size in (allowed or wave_sizes)] or allowed or _USUAL_WAVE_SIZES
        self._wave_sizes = sorted(sizes, key=lambda size: size != _USUAL_WAVE_SIZES[0])
        self.runs = 0

    def findings(self, seed: int, effort: int) -> list[Diagnostic]:
        found: list[Diagnostic] = []
        seen: set[tuple[str, object]] = set()
        for verdict in self._verdicts(seed, effort):
            fresh = [each for each in verdict.causes if (each.rule, each.span) not in seen]
            seen |= {(each.rule, each.span) for each in fresh}
            found += self._diagnosed(verdict, [each for each in fresh if not self._is_known(each)])
            if not all(map(_is_harmless, verdict.causes)):
                break
        return found

    def _verdicts(self, seed: int, effort: int) -> Iterator[Verdict]:
        random, count = Random(seed), _TRIALS * effort
        aims = Aims(self._space, self._bench.survey.tiles, set(self._bench.contract.ranges), random)
        wave_sizes = cycle(self._wave_sizes)
        tried: Counter[object] = Counter()
        for number, aim in enumerate(islice(aims, count)):
            self._share = number / count
            trial = Trial(self._affordable(aim, effort), random.randrange(1000), next(wave_sizes))
            tried[key := tuple(trial.values.values())] += 1
            if tried[key] > _REPEATS * effort or not self._has_time():
                continue
            try:
                yield (verdict := self._try(trial))
                # The first sizes show the most, so they are tried at every wave size.
                for size in self._wave_sizes[1:] if number == 0 and verdict.depends_on_wave_size else ():
                    yield self._try(trial._replace(wave_size=size))
            except TooLargeError:
                if trial.values == self._space.smallest:
                    raise

    def _has_time(self) -> bool:
        return self._spent < self._bench.limits.memory // _EVALUATIONS

    def _affordable(self, aim: Aim, effort: int) -> Values:
        """The values nearest to an aim, whose largest sizes are halved until the run is quick."""
        smallest, aimed = self._space.smallest, dict(aim.values)
        limit = max(effort, _GROWTH * self._cost(smallest))
        while values := self._space.nearest(aimed, spread=aim.spread):
            sizes = [name for name in aimed if self._space.is_size(name) and aimed[name] > max(smallest[name], 1)]
            try:
                if self._cost(values) <= limit:
                    return values
            except TooLargeError:
                pass
            if not sizes:
                break
            # Reckoned in tiles, so that each size keeps more than one for as long as it can.
            tiles = self._bench.survey.tiles
            name = max(sizes, key=lambda each: aimed[each] / max(tiles.get(each) or [1]))
            aimed[name] = min(aimed[name] * 2 // 3, aimed[name] - 1)
        return smallest

    def _cost(self, values: Values) -> float:
        """As a share of what a run may take at the least effort."""
        instance = self._with_values(values, lambda: self._bench.instance(values))
        elements = sum([each.length for each in instance.placements.values()])
        return max(elements / _ELEMENTS, prod((*instance.groups, *self._bench.kernel.group_size)) / _THREADS)

    def _try(self, trial: Trial, data_seed: int | None = None) -> Verdict:
        return self._with_values(trial.values, lambda: self._run(trial, trial.seed if data_seed is None else data_seed))

    def _run(self, trial: Trial, data_seed: int) -> Verdict:
        self._progress(self._share)
        instance = self._bench.instance(trial.values)
        try:
            data = instance.draw(data_seed)
            outcome = self._bench.run(instance, trial, data, lambda *_: self._progress(self._share))
            self.runs += 1
            differences = self._bench.differences(instance, data, data_seed, outcome)
            difference = next((each for each in differences if not self._is_hidden(each)), None)
        finally:
            self._spent += instance.spent
        # `check` judges partial waves, at the sizes that the shader asks for.
        seen = [each for each in outcome.diagnostics if each.severity != "note" and each.rule != "partial-wave"]
        findings = [each for each in seen if not self._is_hidden(each)]
        return Verdict(trial, findings, difference, outcome.depends_on_mapping, outcome.depends_on_wave_size)

    def _with_values(self, values: Values, work: Callable[[], Done]) -> Done:
        try:
            return work()
        except ContractError as error:
            error.diagnostic = replace(error.diagnostic, message=_with(values) + error.diagnostic.message)
            raise

    def _diagnosed(self, verdict: Verdict, causes: list[Diagnostic]) -> list[Diagnostic]:
        """The causes that remain at the smallest sizes which show the gravest one."""
        if not causes:
            return []
        cause = min(causes, key=_is_harmless)
        contrast = self._contrast(verdict, cause)
        small = self._shrunk(verdict, cause)
        kept = [
            each for each in small.causes if not self._is_known(each) and any([each.rule == c.rule for c in causes])
        ]
        if contrast:
            kept = [_dependent(each, contrast) for each in kept if each.rule == cause.rule][:1]
        elif small.difference and small.difference not in small.causes:
            kept[0] = replace(
                kept[0],
                notes=(*kept[0].notes, Note(f"as a result, {small.difference.message}")),
                picture=kept[0].picture or small.difference.picture,
            )
        repeat = Note(f"to repeat it: {self._command(small.trial)}")
        return [
            replace(each, message=_with(small.trial.values) + each.message, notes=(*each.notes, repeat))
            for each in kept
        ]

    def _shrunk(self, verdict: Verdict, cause: Diagnostic) -> Verdict:
        best = verdict

        def still_fails(values: Values) -> bool:
            nonlocal best
            try:
                other = self._try(verdict.trial._replace(values=values)) if self._has_time() else None
            except ContractError:
                return False
            best = other if other and other.shows(cause) else best
            return best is other

        # A run that does not end is too slow to repeat often.
        shrink(
            self._space,
            self._bench.survey.tiles,
            verdict.trial.values,
            still_fails,
            1 if cause.rule == "limit-exceeded" else None,
        )
        return best

    def _contrast(self, verdict: Verdict, cause: Diagnostic) -> str:
        """What else a driver may choose, if the same run then goes right."""
        trial = verdict.trial
        others = []
        if verdict.depends_on_wave_size and cause.rule != "limit-exceeded":
            sizes = [size for size in self._wave_sizes if size != trial.wave_size]
            others += [
                (f"with waves of {size} lanes, not {trial.wave_size}", trial._replace(wave_size=size)) for size in sizes
            ]
        if verdict.depends_on_mapping and cause is verdict.difference:
            seeds = [seed for seed in range(_OTHER_MAPPINGS) if seed != trial.seed]
            others += [("with another mapping of elements to lanes", trial._replace(seed=seed)) for seed in seeds]
        return next((words for words, other in others if not self._try(other, trial.seed).causes), "")


def _dependent(cause: Diagnostic, contrast: str) -> Diagnostic:
    help = (
        "ask for a size with `[WaveSize]`, or use `WaveGetLaneCount()`"
        if "waves" in contrast
        else "the driver chooses which lane holds which element, so ask `GetCoordinate` and `Length`"
    )
    message = f"the result is right only {contrast}: {cause.message}"
    return Diagnostic(
        "implementation-dependent", "warning", message, cause.span, cause.notes, cause.label, help, None, cause.picture
    )


def _with(values: Values) -> str:
    named = [f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}" for name, value in values.items()]
    return f"with {', '.join(named[:_MOST_NAMED])}{', ...' * (len(named) > _MOST_NAMED)}, " if named else ""
