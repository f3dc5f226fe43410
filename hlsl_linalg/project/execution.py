"""From a shader and its settings to a kernel that can be dispatched, and the library's `run`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from hlsl_linalg.analysis import Analysis, add_findings, add_types
from hlsl_linalg.contracts.nodes import Contract, ContractError
from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.host.inputs import COUNTER, Guarded
from hlsl_linalg.execute.kernel import Kernel, Outcome
from hlsl_linalg.execute.limits import Limits, Progress
from hlsl_linalg.execute.linalg import layouts
from hlsl_linalg.execute.refusal import RefusalError
from hlsl_linalg.ir.errors import first_error
from hlsl_linalg.ir.tree import Entry, Program
from hlsl_linalg.project.configuration.settings import Settings
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.files.paths import relative
from hlsl_linalg.project.findings import Finding
from hlsl_linalg.project.library import Flags, Path, opened
from hlsl_linalg.project.running.checking import FileChecker, at_levels
from hlsl_linalg.project.running.suppressions import Suppressions
from hlsl_linalg.project.running.variants import Variant, variant_count, variants_of
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.source.wording import either, suggestion
from hlsl_linalg.syntax.limits import TOO_LONG_A_CHAIN
from hlsl_linalg.syntax.unit import Unit


class Run(NamedTuple):
    buffers: dict[str, Any]
    """Each writable resource afterwards, in the type and shape that it was given in, and the counters."""
    findings: list[Finding]


def _at(span: Span, message: str) -> UserError:
    return UserError(f"{relative(span.file.path)}:{span.line}:{span.column}: {message}")


@contextmanager
def refusals_as_user_errors(unit: Unit | None) -> Iterator[None]:
    try:
        yield
    except RefusalError as refusal:
        message, node = f"{refusal}{suggestion(*refusal.misspelt)}", refusal.node
        raise (_at(unit.locate(node.start, node.end)[0], message) if unit and node else UserError(message)) from None
    except ContractError as error:
        raise _at(error.diagnostic.span, f"in the contract: {error}") from None
    except RecursionError:
        raise UserError(TOO_LONG_A_CHAIN) from None
    except MemoryError:
        raise UserError("the run needs more memory than this machine has") from None


class Prepared(NamedTuple):
    """One variant of a shader, typed."""

    analysis: Analysis
    variant: Variant
    settings: Settings
    is_guess: bool
    """Whether the revision is."""

    def kernel(self, entry: Entry | None = None) -> Kernel:
        """By default, of the one compute entry point."""
        unit, program = self.analysis.unit, self.analysis.program
        for each in self.analysis.diagnostics:
            if each.severity == "error" and each.rule != "invalid-contract":
                raise _at(each.span, each.message)
        assert unit is not None and program is not None
        with refusals_as_user_errors(unit):
            entry = entry or self._only_entry(program.entries, program.diagnostics)
            if error := first_error(program, entry):
                raise _at(
                    error.span, error.message if error.severity == "error" else f"cannot execute this: {error.message}"
                )
            return Kernel(unit, program, entry)

    def _only_entry(self, entries: Sequence[Entry], diagnostics: Sequence[Diagnostic]) -> Entry:
        kernels = [each for each in entries if each.stage == "compute"]
        kernels = kernels if len(kernels) < 2 else [each for each in kernels if each.function.name == "main"] or kernels
        if len(kernels) == 1:
            return kernels[0]
        if error := next((each for each in diagnostics if each.severity == "error"), None):
            raise _at(error.span, error.message)
        path, options = relative(self.analysis.file.path), self.analysis.options
        if kernels:
            raise UserError(f"{path}: choose {either([f'`{each.function.name}`' for each in kernels])} with `-E`")
        name = options.entry or ("main" if options.stage not in (None, "lib") else "")
        raise UserError(f"{path}: there is no compute entry point{f' `{name}`' * bool(name)}; only those can be run")

    def contract(self, kernel: Kernel) -> Contract | None:
        return next((each for each in self.analysis.contracts if each.entry is kernel.entry), None)

    def size_findings(self, kernel: Kernel) -> list[Diagnostic]:
        """Which groupshared memory the compiler keeps is for the static analysis to say."""
        if kernel.groupshared_bytes <= (kernel.entry.groupshared_limit or 0):
            return []
        analysis = replace(self.analysis)
        add_findings(analysis)
        return [each for each in analysis.diagnostics if each.rule == "groupshared-size"]

    def findings(self, diagnostics: Iterable[Diagnostic]) -> list[Finding]:
        """With levels and suppressions applied, in order of place."""
        suppressions = Suppressions()
        suppressions.enter(self.analysis)
        kept = at_levels(suppressions.apply(diagnostics), self.settings)
        return [
            Finding.of(each)
            for each in sorted(kept, key=lambda each: (each.span.file.path, each.span.start, each.rule))
        ]


def prepare(checker: FileChecker, file: SourceFile, settings: Settings) -> Prepared:
    """The settings must leave one variant."""
    if variant_count(settings) > 1:
        choices = [f"`-D {name}=...`" for name, values in settings.variants if len(values) > 1]
        choices += ["`-E`"] * (len(settings.entries) > 1)
        raise UserError(f"{relative(file.path)} has several variants: choose one with {either(choices, 'and')}")
    settings = settings._replace(all_kernels=True, main_only=True)
    revision = checker.revision(file, settings)
    (variant,) = variants_of(settings, revision.api)
    analysis = revision.first or checker.parse(file, variant.options)
    if analysis.includes and not analysis.has_contract:
        # Finding the revision may have typed it without the included variables that no code names.
        analysis.program = None
    add_types(analysis, whole=True)
    if analysis.unit is None and not analysis.diagnostics:
        raise UserError(f"{relative(file.path)}: there is no compute entry point; only those can be run")
    return Prepared(analysis, variant, settings, revision.is_guess)


class Dispatch:
    """What a kernel is to be run with. Its contract fills in what the caller leaves out, and then judges the result."""

    def __init__(
        self, prepared: Prepared, kernel: Kernel, groups: Any, bindings: Mapping[str, Any], seed: int, limits: Limits
    ) -> None:
        self.kernel, self.groups, self.bindings, self.seed, self.limits = kernel, groups, bindings, seed, limits
        self.has_expectations = False
        self._prepared = prepared
        self._judge: Callable[[Outcome], list[Diagnostic]] = lambda _: []
        contract, program = prepared.contract(kernel), prepared.analysis.program
        mistakes = [each for each in prepared.analysis.diagnostics if each.rule == "invalid-contract"]
        mistakes = [contract.exclusion] if contract and contract.exclusion else [] if contract else mistakes
        if groups is None and mistakes:
            raise _at(mistakes[0].span, f"in the contract: {mistakes[0].message}")
        if groups is None and not contract:
            raise UserError(f"`{kernel.entry.function.name}` has no contract, so it needs `groups`")
        if contract and program and isinstance(bindings, Mapping) and isinstance(seed, Integral):
            sizes = {name for name, type in contract.unknowns.items() if type is None}
            if groups is None or contract.buffers.keys() - bindings.keys() or sizes & bindings.keys():
                self._complete(contract, program)

    def _complete(self, contract: Contract, program: Program) -> None:
        from hlsl_linalg.contracts.testing.bench import Bench
        from hlsl_linalg.contracts.testing.completion import completed

        with refusals_as_user_errors(self.kernel.unit):
            bench = Bench(self.kernel, contract, program, self.limits)
            groups, self.bindings, self._judge = completed(bench, self.bindings, int(self.seed))
        self.groups = groups if self.groups is None else self.groups
        self.has_expectations = bool(contract.expectations)

    def results(self) -> dict[str, Array]:
        """The writable buffers and counters as they are before the run, with each element of an array by itself."""
        found = {}
        for name, input in self.kernel.inputs.items():
            given = self.bindings.get(name)
            if input.kind == "counter" and name.removesuffix(COUNTER) in self.bindings:
                found[name] = np.array([given or 0]).astype(np.uint32)
            elif input.is_writable and isinstance(given, Mapping):
                found |= {f"{name}[{index}]": each for index, each in given.items()}
            elif input.is_writable and given is not None:
                found[name] = given.array if isinstance(given, Guarded) else given
        return found

    def run(self, wave_size: int | None, progress: Progress | None) -> tuple[Outcome, list[Diagnostic]]:
        with refusals_as_user_errors(self.kernel.unit):
            outcome = self.kernel.dispatch(
                self.groups, self.bindings, wave_size=wave_size, seed=self.seed, limits=self.limits, progress=progress
            )
        differences = [each for each in self._judge(outcome) if self._prepared.findings([each])]
        return outcome, outcome.diagnostics + differences[:1]


def run(
    path: Path,
    *,
    groups: Sequence[int] | int | None = None,
    bindings: Mapping[str, Any],
    text: str | None = None,
    flags: Flags = (),
    api: str | None = None,
    wave_size: int | None = None,
    seed: int = 0,
    limits: Limits | None = None,
    progress: Progress | None = None,
) -> Run:
    """Executes a compute shader on the CPU. The arrays among the bindings stay as they are.

    With a contract, it needs only the constants.
    """
    if not isinstance(limits, Limits | None):
        raise UserError(f"`limits` takes a `hlsl_linalg.Limits`, not {limits!r}")
    with opened(path, text, flags, api, main_only=True) as (reporter, job, file):
        prepared = prepare(reporter.checker, file, job.settings)
        kernel = prepared.kernel()
        too_large = prepared.size_findings(kernel)
    outcome, diagnostics = Dispatch(prepared, kernel, groups, bindings, seed, limits or Limits()).run(
        wave_size, progress
    )
    return Run(outcome.buffers, prepared.findings(too_large + diagnostics))


def to_layout(matrix: Any, layout: str) -> Array:
    """A flat array of the matrix's type, which `run` loads in a layout such as `MulOptimal`."""
    with refusals_as_user_errors(None):
        return layouts.to_layout(matrix, layout)


def from_layout(data: Any, shape: tuple[int, int], layout: str) -> Array:
    """The matrix that a flat array holds in such a layout."""
    with refusals_as_user_errors(None):
        return layouts.from_layout(data, shape, layout)
