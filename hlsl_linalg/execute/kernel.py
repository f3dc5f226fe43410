"""The executor's face: an entry point that is compiled once, and dispatched any number of times."""

from collections.abc import Mapping
from contextlib import suppress
from math import prod
from numbers import Integral
from typing import Any, Final, NamedTuple

import numpy as np

from hlsl_linalg.execute import limits as most
from hlsl_linalg.execute.checks.watcher import Watcher
from hlsl_linalg.execute.closures.compiler import Compiler
from hlsl_linalg.execute.closures.entry import entry_point
from hlsl_linalg.execute.convention import Array
from hlsl_linalg.execute.host.bindings import Bindings
from hlsl_linalg.execute.host.constants import wrong
from hlsl_linalg.execute.host.inputs import inputs_of, uniforms_of
from hlsl_linalg.execute.limits import Limits, Progress
from hlsl_linalg.execute.machine import Box, Launch, Machine, Triple
from hlsl_linalg.execute.refusal import RefusalError
from hlsl_linalg.execute.scheduling import Schedule, StepLimitError, Turns, WaitingError, is_on_a_resource
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import size_of
from hlsl_linalg.ir.walk import reachable_expressions
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import Span
from hlsl_linalg.source.wording import either
from hlsl_linalg.spec import types
from hlsl_linalg.spec.threads import MAX_GROUP_SIZE, USUAL_WAVE_SIZE, WAVE_SIZES
from hlsl_linalg.spec.types import Matrix, Record, Type
from hlsl_linalg.syntax.unit import Unit

_BOX_THREADS: Final = 1 << 16
"""Enough to hide the interpreter's overhead. More would only leave the processor's caches."""
_BOX_BYTES: Final = 1 << 28
_BYTES_PER_SHARED_BYTE: Final = 12
"""With its taint, and the records of who touched it."""


class Writers(NamedTuple):
    by_byte: Array
    """Which of the spans last wrote each byte, or -1 if none did."""
    spans: list[Span]


class Outcome:
    def __init__(self, unit: Unit, launch: Launch, watcher: Watcher, is_complete: bool) -> None:
        watcher.races.finish()
        watcher.formats.finish(launch.bindings.by_name.values())
        self.buffers = launch.bindings.results()
        self.diagnostics: list[Diagnostic] = watcher.findings.located(unit)
        self.groups = launch.groups
        self.is_complete = is_complete
        """False if the run was stopped at its limit of steps."""
        self.depends_on_mapping = launch.depends_on_mapping
        """Whether another seed could give another result."""
        self.depends_on_wave_size = launch.depends_on_wave_size
        self.steps = launch.steps
        """The loop iterations that the interpreter went through: a measure of cost that repeats."""
        self._unit = unit
        self._resources = launch.bindings.by_name
        self._races = watcher.races

    def writers(self, name: str) -> Writers:
        """By the bytes of the array that was given."""
        resource = self._resources[name]
        by_byte, nodes = self._races.writers(resource.contents) if resource.contents else (None, [])
        return Writers(resource.by_given_byte(by_byte), [self._unit.locate(node.start, node.end)[0] for node in nodes])


class Kernel:
    """The program must be free of errors, as `ir.errors.first_error` tells."""

    def __init__(self, unit: Unit, program: tree.Program, entry: tree.Entry) -> None:
        if entry.numthreads is None or not 0 < prod(entry.numthreads) <= MAX_GROUP_SIZE or min(entry.numthreads) < 1:
            raise RefusalError(f"`numthreads` must give a group 1 to {MAX_GROUP_SIZE} threads", entry.function)
        self.unit = unit
        self.entry = entry
        self.group_size = entry.numthreads
        self.wave_sizes = entry.wave_sizes
        self._program = program
        compiler = Compiler(program)
        with np.errstate(all="ignore"):
            self._code = entry_point(compiler, entry.function)
        self._variables = list(compiler.slots)
        self._temporaries = {
            node.type for node in reachable_expressions(entry.function) if isinstance(node, tree.LinalgCall)
        }
        used = [each for each, _ in compiler.globals if each.storage == "uniform"]
        shared = [each for each, _ in compiler.globals if each.storage == "groupshared"]
        self.groupshared_bytes = sum([size_of(each.type, program.native_16bit) for each in shared])
        self._uniforms = uniforms_of(program, used)
        self.inputs = inputs_of(program, used)

    def dispatch(
        self,
        groups: Any,
        bindings: Mapping[str, Any],
        *,
        wave_size: int | None = None,
        seed: int = 0,
        limits: Limits | None = None,
        progress: Progress | None = None,
    ) -> Outcome:
        limits, lanes = limits or Limits(), self._wave_size(wave_size)
        counts = self._groups(groups, limits)
        if not isinstance(seed, Integral):
            raise wrong("seed", "an integer", seed)
        needed = self._bytes_per_group(lanes)
        if needed > limits.memory:
            message = f"one group may need {needed:,} bytes, but the memory limit is {limits.memory:,}"
            raise RefusalError(message, self.entry.function)

        def fresh(progress: Progress | None) -> Schedule:
            with np.errstate(all="ignore"):
                bound = Bindings(self._program, self._uniforms, self.inputs, bindings)
            launch = Launch(counts, self.group_size, lanes, int(seed), bound, Watcher(self.entry, limits))
            return Schedule(launch, self._code, len(self._variables), limits, progress)

        def try_alone(box: Box) -> None:
            def on_pause(machine: Machine, _: object) -> None:
                schedule.report()
                # Alone, it might wait in vain, or take all the work from a queue.
                if is_on_a_resource(machine.poll):
                    raise WaitingError

            with suppress(WaitingError):
                fresh(None).run(box, on_pause)

        schedule, stop = fresh(progress), None
        per_box = min(_BOX_THREADS // prod(self.group_size), min(_BOX_BYTES, limits.memory) // needed)
        try:
            try:
                schedule.in_lockstep(max(per_box, 1), try_alone)
            except WaitingError:
                schedule = fresh(progress)
                Turns(schedule).run()
        except StepLimitError as error:
            stop = error.draft
        watcher = schedule.launch.observer
        assert isinstance(watcher, Watcher)
        if stop:
            watcher.findings.add(stop)
        with np.errstate(all="ignore"):
            return Outcome(self.unit, schedule.launch, watcher, stop is None)

    def _wave_size(self, wanted: int | None) -> int:
        allowed = self.wave_sizes or WAVE_SIZES
        if wanted is None:
            return min(allowed, key=lambda size: abs(size.bit_length() - USUAL_WAVE_SIZE.bit_length()))
        if not isinstance(wanted, Integral) or wanted not in allowed:
            owner = "`[WaveSize]` allows" if self.wave_sizes else "a wave has"
            raise RefusalError(f"the wave size is {wanted}, but {owner} {either(map(str, allowed))} lanes")
        return int(wanted)

    def _groups(self, given: Any, limits: Limits) -> Triple:
        counts = [given] if isinstance(given, Integral) else list(given) if np.iterable(given) else []
        if not 0 < len(counts) <= 3 or not all([isinstance(each, Integral) and int(each) >= 0 for each in counts]):
            raise wrong("groups", "one to three whole numbers", given)
        x, y, z = [*map(int, counts), 1, 1][:3]
        if max(x, y, z) > most.MAX_GROUPS_ALONG:
            raise RefusalError(
                f"a dispatch has at most {most.MAX_GROUPS_ALONG} groups along an axis, not {max(x, y, z)}"
            )
        threads = x * y * z * prod(self.group_size)
        if threads > limits.threads:
            raise RefusalError(f"the dispatch has {threads:,} threads, but the limit on threads is {limits.threads:,}")
        if x * y * z > most.MAX_GROUPS:
            raise RefusalError(f"the dispatch has {x * y * z:,} groups, but at most {most.MAX_GROUPS:,} can be run")
        return x, y, z

    def _bytes_per_group(self, wave_size: int) -> int:
        """If every value differed from thread to thread."""
        threads = prod(self.group_size)

        def size(type: Type) -> int:
            if isinstance(type, Matrix):
                return 4 * type.rows * type.columns * (threads, -(-threads // wave_size), 1)[type.scope]
            if isinstance(type, types.Array):
                return size(type.element) * type.length
            return (
                sum([size(each.type) for each in type.fields]) if isinstance(type, Record) else size_of(type) * threads
            )

        own = [
            each.type
            for each in self._variables
            if each.storage not in ("uniform", "groupshared") and not _is_table(each)
        ]
        shared = _BYTES_PER_SHARED_BYTE * self.groupshared_bytes
        return threads + shared + sum(map(size, own)) + 4 * max(map(size, self._temporaries), default=0)


def _is_table(variable: tree.Variable) -> bool:
    return variable.storage == "static" and variable.is_const
