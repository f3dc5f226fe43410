"""Times the command and the library, beside DXC when given one, and prints Markdown tables."""

import argparse
import itertools
import os
import shutil
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from time import process_time
from timeit import timeit

import timing
import workloads

import hlsl_linalg

Job = tuple[Path, list[str]]
"""A shader, and flags beyond its own."""
Round = tuple[float, float]
"""Our time and DXC's."""

HERE = Path(__file__).parent
EXAMPLES = HERE.parent / "examples"
LIBRARY_BATCH = "import sys, hlsl_linalg; [hlsl_linalg.check_file(path, api='2026-08') for path in sys.argv[1:]]"


def medians(rounds: list[Round]) -> Round:
    return statistics.median(ours for ours, _ in rounds), statistics.median(theirs for _, theirs in rounds)


def check_seconds(shader: Path) -> float:
    return timeit(partial(hlsl_linalg.check_file, shader, api="2026-08"), timer=process_time, number=1)


class Benchmark:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments = arguments
        self.folder = folder
        self.check = [arguments.command, "check", "--api", "2026-08", "--jobs", "1"]
        self.uncached = [*self.check, "--no-cache"]
        self.kernels = workloads.distinct_kernels(self.subfolder("kernels"), 200)
        self.names = [str(path) for path in self.kernels]

    def subfolder(self, name: str) -> Path:
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def ours(self, command: list[str], statuses: tuple[int, ...] = (0,)) -> float:
        return timing.median_seconds(command, self.arguments.repeats, statuses)

    def compare(self, command: list[str], jobs: list[Job]) -> list[Round]:
        """Taken in turns, so that a change in the machine's speed touches both."""
        compilations = [timing.dxc_command(self.arguments, path, *more) for path, more in jobs if self.arguments.dxc]
        return [
            (timing.run(command).seconds, sum(timing.run(each).seconds for each in compilations))
            for _ in range(self.arguments.repeats)
        ]

    def row(self, work: str, seconds: float, target: str = "") -> None:
        print(f"| {work} | {seconds * 1000:,.0f} ms | | | | {target} |", flush=True)

    def row_beside_dxc(self, work: str, rounds: list[Round], target: str = "") -> None:
        ours, theirs = medians(rounds)
        if not theirs:
            return self.row(work, ours, target)
        ratios = [one / other for one, other in rounds]
        cells = f"{statistics.median(ratios):#.3g} | {min(ratios):#.3g} to {max(ratios):#.3g}"
        print(f"| {work} | {ours * 1000:,.0f} ms | {theirs * 1000:,.0f} ms | {cells} | {target} |", flush=True)

    def batch(self) -> None:
        jobs: list[Job] = [(path, []) for path in self.kernels]
        self.row_beside_dxc("200 unseen kernels", self.compare([*self.uncached, *self.names], jobs), "0.25")
        self.row_beside_dxc(
            "the same, through the library", self.compare([sys.executable, "-c", LIBRARY_BATCH, *self.names], jobs)
        )
        timing.run([*self.check, *self.names])
        self.row("the same, a second time", self.ours([*self.check, *self.names]), target="one cold kernel + 200 ms")

    def profiled(self) -> None:
        kernels = workloads.distinct_kernels(self.subfolder("profiled"), 200, workloads.PROFILED)
        times = self.compare([*self.uncached, *map(str, kernels)], [(path, []) for path in kernels])
        self.row_beside_dxc("200 profiled kernels", times)

    def outliers(self) -> None:
        """In a warm process. Each kernel's cost is the median over its copies."""
        originals = workloads.PROFILED + workloads.UNSEEN
        copies = workloads.distinct_kernels(self.subfolder("all"), len(originals) * self.arguments.repeats, originals)
        # This process must stay small: the peak memory of a command that it starts is never less than its own.
        with ProcessPoolExecutor(1) as worker:
            times = list(worker.map(check_seconds, copies))
        seconds = {path: statistics.median(times[index :: len(originals)]) for index, path in enumerate(originals)}
        per_token = {path: seconds[path] / workloads.token_count(path) for path in originals}
        worst = max(originals, key=per_token.__getitem__)
        ratio = per_token[worst] / statistics.median(per_token.values())
        self.row(f"the costliest kernel for its length, at {ratio:.1f} times the median", seconds[worst], "3 times")

    def permutations(self) -> None:
        shader, axes = HERE / "permuted_gemm.hlsl", workloads.PERMUTATION_AXES
        variants = [f"--variant={name}={','.join(values)}" for name, values in axes.items()]
        defines = itertools.product(*([f"-D{name}={value}" for value in values] for name, values in axes.items()))
        times = self.compare([*self.uncached, *variants, str(shader)], [(shader, list(each)) for each in defines])
        self.row_beside_dxc("256 permutations of one kernel", times, "0.25")

    def engine(self) -> None:
        shaders = workloads.engine_tree(self.subfolder("tree"), 300)
        times = self.compare([*self.uncached, *map(str, shaders)], [(path, []) for path in shaders])
        self.row_beside_dxc("300 engine shaders without linalg", times, "0.02")
        kernel = workloads.engine_kernel(self.subfolder("behind"))
        self.row_beside_dxc(
            "one kernel behind 20,000 lines, cold", self.compare([*self.uncached, str(kernel)], [(kernel, [])])
        )

    def cold(self) -> None:
        """The range is that over the kernels."""
        kernels = self.kernels[: len(workloads.UNSEEN)]
        rounds = [medians(self.compare([*self.uncached, str(path)], [(path, [])])) for path in kernels]
        self.row_beside_dxc("one kernel, cold", rounds, "4")
        for path in kernels:
            timing.run([*self.check, str(path)])
        rounds = [medians(self.compare([*self.check, str(path)], [(path, [])])) for path in kernels]
        self.row_beside_dxc("one unchanged kernel, from the cache", rounds, "2")

    def contracts(self) -> None:
        examples = [path for path in EXAMPLES.rglob("*.hlsl") if "hlsl-linalg: expect" in path.read_text()]
        test = [self.arguments.command, "test", "--jobs", "1", "--no-cache"]
        times = [self.ours([*test, str(path)]) for path in examples if path.stem != "edge_bug"]
        self.row("`test`, the median example with a contract", statistics.median(times), "2,000 ms")
        self.row("`test`, the slowest", max(times))

    def commands(self) -> None:
        command = self.arguments.command
        for name in ("dxil", "requirements"):
            self.row(f"`{name}`, one kernel", self.ours([command, name, "--api", "2026-08", self.names[0]]))
            self.row(f"`{name}`, 200 kernels", self.ours([command, name, "--api", "2026-08", *self.names]))
        (live := self.folder / "live.hlsl").write_text(workloads.live_matrices(4000))
        cost = timing.run([command, "requirements", "--api", "2026-08", str(live)])
        self.row(f"`requirements`, 4,000 live matrices, in {cost.mebibytes:.0f} MiB", cost.seconds)
        self.row("`header`", self.ours([command, "header"]))
        self.row(
            "`header --check`",
            self.ours([command, "header", "--check", str(HERE.parent / "header/2026-09/dx/linalg.h")]),
        )
        copies = [self.subfolder("mistakes") / f"{index}.hlsl" for index in range(200)]
        for index, copy in enumerate(copies):
            copy.write_text((EXAMPLES / "mistakes.hlsl").read_text().replace("sum", f"sum{index}"))
        seconds = timing.run([*self.uncached, "--fix", *map(str, copies)], (1,)).seconds
        self.row("`check --fix`, 200 shaders with four mistakes each", seconds)

    def memory(self) -> None:
        workloads.distinct_kernels(self.subfolder("many"), 2000)
        cost = timing.run([*self.uncached, str(self.folder / "many")])
        self.row(f"2,000 kernels, in {cost.mebibytes:.0f} MiB", cost.seconds, target="150 MiB")

    def growth(self) -> None:
        print("\n| grows in | size | 1x | 10x | memory at 1x | at 10x |\n|---|---|---|---|---|---|")
        path = self.subfolder("growth") / "shader.hlsl"
        for name, (size, write) in workloads.GROWTH.items():
            costs = []
            for count in (size, 10 * size):
                path.write_text(write(path.parent, count))
                costs.append(timing.run([*self.uncached, str(path)], (0, 1)))
            cells = [f"{cost.seconds * 1000:,.0f} ms{', errors' * cost.status}" for cost in costs]
            cells += [f"{cost.mebibytes:.0f} MiB" for cost in costs]
            print(f"| {name} | {size:,} | {' | '.join(cells)} |", flush=True)


PARTS = "batch profiled outliers permutations engine cold contracts commands memory growth".split()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS)
    parser.add_argument("--repeats", type=int, default=3, help="the median of this many runs is reported")
    parser.add_argument("--command", default=shutil.which("hlsl-linalg", path=Path(sys.executable).parent))
    timing.add_dxc_options(parser)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
        benchmark = Benchmark(arguments, Path(folder))
        print("| work | CPU time | DXC | ratio | range | target |\n|---|---|---|---|---|---|")
        for part in arguments.only or PARTS:
            getattr(benchmark, part)()


if __name__ == "__main__":
    main()
