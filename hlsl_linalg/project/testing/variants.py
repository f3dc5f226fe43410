"""Tests the contracts of one variant of a shader."""

from collections.abc import Callable
from dataclasses import replace
from typing import Final

from hlsl_linalg.analysis import Analysis
from hlsl_linalg.contracts.nodes import Contract, ContractError
from hlsl_linalg.contracts.testing.bench import BadReferenceError, Bench
from hlsl_linalg.contracts.testing.search import Search
from hlsl_linalg.contracts.testing.verdicts import Trial
from hlsl_linalg.execute.kernel import Kernel
from hlsl_linalg.execute.limits import Limits
from hlsl_linalg.execute.refusal import RefusalError
from hlsl_linalg.ir.errors import first_error
from hlsl_linalg.project.configuration.settings import Testing
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.running.contracts import Tally, share_of
from hlsl_linalg.project.running.variants import Variant
from hlsl_linalg.project.testing.commands import TEST_STEPS, run_command
from hlsl_linalg.source.diagnostics import Diagnostic, Filter
from hlsl_linalg.source.wording import either

_SAME_CAUSE: Final = {"implementation-dependent": "wave-size-dependent"}
ABOUT_RESULTS: Final = ("wrong-result", "unwritten-output")


class VariantTester:
    def __init__(self, analysis: Analysis, variant: Variant, testing: Testing, tally: Tally, is_hidden: Filter) -> None:
        """`is_hidden` tells what is suppressed or turned off."""
        self._analysis = analysis
        self._variant = variant
        self._testing = testing
        self._tally = tally
        self._is_hidden = is_hidden
        self._static = [each for each in analysis.diagnostics if each.severity != "note" and not is_hidden(each)]

    def findings(self, progress: Callable[[float], object]) -> list[Diagnostic]:
        """Those that `check` has not."""
        unit, found = self._analysis.unit, []
        contracts = [each for each in self._analysis.contracts if each.buffers and unit and unit.is_complete]
        for index, contract in enumerate(contracts):
            try:
                found += self._test(contract, share_of(progress, index, len(contracts)))
            except ContractError as error:
                found.append(error.diagnostic)
            except BadReferenceError as error:
                raise UserError(str(error)) from None
            except RefusalError as error:
                span = unit.locate(error.node.start, error.node.end)[0] if unit and error.node else contract.span
                message = f"`{contract.entry.function.name}` is not tested: {error}"
                found.append(Diagnostic("not-checked", "warning", message, span))
        return list(dict.fromkeys(found))

    def _test(self, contract: Contract, progress: Callable[[float], object]) -> list[Diagnostic]:
        analysis, testing, name = self._analysis, self._testing, contract.entry.function.name
        assert analysis.unit and analysis.program
        if error := first_error(analysis.program, contract.entry):
            # `check` leaves a mistake in ordinary HLSL to the compiler, but here it is why nothing was run.
            is_told = any([each.span == error.span for each in self._static])
            return [] if is_told else [replace(error, message=f"`{name}` is not tested: {error.message}")]
        kernel = Kernel(analysis.unit, analysis.program, contract.entry)
        _require_every_buffer(contract, kernel)
        bench = Bench(
            kernel,
            contract,
            analysis.program,
            Limits(**{"steps": TEST_STEPS, **dict(testing.limits)}),
            testing.reference,
        )
        needs_name = name != "main" or len(analysis.program.entries) > 1 or bool(analysis.options.entry)

        def command(trial: Trial) -> str:
            options = [word for each in self._variant.choices if not each.startswith("-E ") for word in ("-D", each)]
            options += ["-E", name] * needs_name + ["--seed", str(trial.seed)]
            options += ["--wave-size", str(trial.wave_size)] * (len(kernel.wave_sizes) != 1)
            return run_command(analysis.file.path, testing, options, bench.constants(trial.values))

        search = Search(
            bench, testing.effort, analysis.options.wave_sizes, self._is_hidden, self._is_known, command, progress
        )
        try:
            found = search.findings(testing.seed)
        finally:
            self._tally.runs += search.runs
        self._tally.tested.add(name)
        if not contract.expectations and not testing.reference:
            self._tally.uncompared.add(name)
        return found

    def _is_known(self, finding: Diagnostic) -> bool:
        """Whether `check` has reported the same rule, or on the same line, which is most likely the same mistake."""
        rule = _SAME_CAUSE.get(finding.rule, finding.rule)
        return any(
            [each.rule == rule or (rule not in ABOUT_RESULTS and _share_line(each, finding)) for each in self._static]
        )


def _share_line(first: Diagnostic, second: Diagnostic) -> bool:
    return first.span.file is second.span.file and first.span.line == second.span.line


def _require_every_buffer(contract: Contract, kernel: Kernel) -> None:
    used = [each for each in kernel.inputs.values() if each.is_used and each.name not in contract.buffers]
    missing = [each for each in used if each.kind in ("buffer", "texture")]
    if missing:
        names = either([f"`{each.name}`" for each in missing], "and")
        help = f"add a line such as `{'out' if missing[0].is_writable else 'in'} {missing[0].name}: f32[N]`"
        raise ContractError(f"the kernel uses {names}, which the contract does not declare", contract.span, help)
