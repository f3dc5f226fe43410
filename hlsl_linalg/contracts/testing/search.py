"""Runs a kernel with one choice of constants after another, until it breaks its contract or the effort is spent."""

from collections import Counter
from collections.abc import Callable, Iterator
from math import prod
from random import Random
from typing import Final

from hlsl_linalg.contracts.arrays.evaluation import TooLargeError
from hlsl_linalg.contracts.nodes import ContractError, Values
from hlsl_linalg.contracts.testing.aims import Aims
from hlsl_linalg.contracts.testing.bench import Bench, naming
from hlsl_linalg.contracts.testing.shrinking import MOST_RUNS, shrink
from hlsl_linalg.contracts.testing.space import Space
from hlsl_linalg.contracts.testing.verdicts import Trial, Verdict, as_dependence, is_harmless
from hlsl_linalg.source.diagnostics import Diagnostic, Filter, Note
from hlsl_linalg.spec.threads import COMMON_WAVE_SIZES, USUAL_WAVE_SIZE

_LEAST_TRIALS: Final = 14
_MOST_TRIALS: Final = 40
_STEPS: Final = 1500
_ELEMENTS: Final = 30_000_000
"""For each unit of effort. Between the least and the most trials, the search ends once it has done so much work, in
loop iterations and in the elements that the contract makes. Unlike time, that is the same on every machine."""
_REPEATS: Final = 6
_OTHER_MAPPINGS: Final = 4


class Search:
    def __init__(
        self,
        bench: Bench,
        effort: int,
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
        self._space = Space(bench.contract, bench.unknowns, effort)
        self._effort = effort
        self._wave_sizes = _wave_sizes(bench, wave_sizes)
        self._share = 0.0
        self._steps = 0
        self._elements = 0
        self.runs = 0

    def findings(self, seed: int) -> list[Diagnostic]:
        found: dict[str, Diagnostic] = {}
        for verdict in self._verdicts(Random(seed), self._effort):
            grave = [each for each in verdict.causes if not is_harmless(each)]
            if any(map(self._is_known, grave)):
                break
            fresh = [each for each in verdict.causes if each.rule not in found and not self._is_known(each)]
            if not fresh and not grave:
                continue
            passing = self._contrast(verdict) if grave else None
            small = self._shrunk(verdict, (grave or fresh)[0])
            causes = [each for each in small.causes if not self._is_known(each)]
            if passing:
                causes = [as_dependence(each, verdict.trial, passing) for each in small.causes[:1]]
                causes = [each for each in causes if not self._is_known(each) and not self._is_hidden(each)]
            elif grave:
                found.pop("implementation-dependent", None)
            found = {each.rule: each for each in small.told(causes, self._command(small.trial))} | found
            if passing and passing.wave_size != verdict.trial.wave_size:
                # It may yet fail at that wave size too, with other constants.
                self._wave_sizes = [passing.wave_size]
            elif grave:
                break
        return list(found.values())

    def _verdicts(self, random: Random, effort: int) -> Iterator[Verdict]:
        tried: Counter[object] = Counter()
        first_seed = random.randrange(900)
        aims = Aims(self._bench, self._space, random, effort)
        refusal: TooLargeError | None = None
        judged: set[object] = set()
        for number, values in enumerate(aims):
            work = self._steps / _STEPS + self._elements / _ELEMENTS
            self._share = max(min(number / _LEAST_TRIALS, work), number / _MOST_TRIALS) / effort
            if self._share >= 1 or (judged and not self._has_time()):
                break
            trial = Trial(values, first_seed + number, self._wave_sizes[number % len(self._wave_sizes)])
            tried[key := tuple(values.values())] += 1
            if tried[key] > _REPEATS * effort:
                continue
            try:
                yield (verdict := self._try(trial))
                judged.add(key)
                # The first sizes show the most, so they are tried at every wave size.
                for size in self._wave_sizes[1:] if number == 0 and verdict.depends_on_wave_size else ():
                    yield self._try(trial._replace(wave_size=size))
            except TooLargeError as error:
                if values == self._space.smallest:
                    raise
                refusal = error
                aims.stay_below(values)
            except ContractError:
                # The largest of no elements, say, is not defined.
                if all([each.length for each in self._bench.instance(values).placements.values()]):
                    raise
        # The smallest sizes alone must not pass for a test.
        if refusal and len(judged) < 2:
            raise refusal

    def _has_time(self) -> bool:
        """A contract that stays just within its limit must not be evaluated a hundred times."""
        return self._elements < self._bench.limits.memory // 8 * self._effort

    def _try(self, trial: Trial, data_seed: int | None = None) -> Verdict:
        self._progress(self._share)
        seed, instance = trial.seed if data_seed is None else data_seed, self._bench.instance(trial.values)
        try:
            with naming(trial.values):
                data = instance.draw(seed)
                outcome = self._bench.run(instance, trial, data, lambda *_: self._progress(self._share))
                self.runs, self._steps = self.runs + 1, self._steps + outcome.steps
                differences = self._bench.differences(instance, data, seed, outcome)
                difference = next((each for each in differences if not self._is_hidden(each)), None)
        finally:
            self._elements += instance.spent
        seen = [each for each in outcome.diagnostics if not self._is_hidden(each)]
        findings = [each for each in seen if each.severity != "note"]
        clues = [Note(each.message, each.span) for each in seen if each.rule == "buffer-type"]
        return Verdict(trial, findings, clues, difference, outcome.depends_on_mapping, outcome.depends_on_wave_size)

    def _shrunk(self, verdict: Verdict, cause: Diagnostic) -> Verdict:
        best = verdict

        def still_fails(values: Values) -> bool:
            nonlocal best
            try:
                other = self._try(verdict.trial._replace(values=values)) if self._has_time() else None
            except ContractError:
                return False
            if other and any([(each.rule, each.severity) == (cause.rule, cause.severity) for each in other.causes]):
                best = other
            return best is other

        runs = 1 if verdict.is_endless else MOST_RUNS
        shrink(self._space, self._bench.survey.tiles, verdict.trial.values, still_fails, runs)
        return best

    def _contrast(self, verdict: Verdict) -> Trial | None:
        """Another choice of the driver's, with which the same run goes right."""
        trial, cause = verdict.trial, verdict.causes[0]
        others = []
        if verdict.depends_on_wave_size and not verdict.is_endless:
            others += [trial._replace(wave_size=size) for size in self._wave_sizes]
        if verdict.depends_on_mapping and cause is verdict.difference:
            others += [trial._replace(seed=seed) for seed in range(_OTHER_MAPPINGS)]
        passing = (
            each for each in others if each != trial and all(map(is_harmless, self._try(each, trial.seed).causes))
        )
        return next(passing, None)


def _wave_sizes(bench: Bench, of_devices: tuple[int, ...]) -> list[int]:
    allowed = bench.kernel.wave_sizes
    sizes = [size for size in of_devices if size in (allowed or of_devices)] or list(allowed or COMMON_WAVE_SIZES)
    sizes.sort(key=lambda size: size != USUAL_WAVE_SIZE)
    if bench.survey.has_wave_matrices:
        # What a part of a wave does with them is undefined, and is for `partial-wave` to report.
        return [size for size in sizes if prod(bench.kernel.group_size) % size == 0] or sizes[:1]
    return sizes
