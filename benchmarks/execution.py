"""Times `hlsl_linalg.run` on one core, beside Oclgrind and lavapipe when asked to, and prints Markdown tables.

Each figure is CPU time in a fresh process. Ours starts once the library has run another shader, and so includes
reading, typing and compiling this one, but no imports.
"""

import argparse
import multiprocessing
import os
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import timing
from workloads import KERNELS

HERE = Path(__file__).parent
EXAMPLES = HERE.parent / "examples"
TWINS = HERE / "execution_twins"
ONE_THREAD = ("OPENBLAS_NUM_THREADS", "LP_NUM_THREADS", "OCLGRIND_NUM_THREADS")


class Work(NamedTuple):
    shader: Path
    groups: tuple[int, ...]
    bindings: dict[str, Any]
    multiplies: int
    """The measure of the work."""


def halves(*shape: int, scale: float = 1) -> np.ndarray:
    return (np.random.default_rng(shape).uniform(-scale, scale, shape)).astype(np.float16)


def gemm(size: int) -> Work:
    left = halves(size, size)
    bindings = {"Size": size, "A": left, "B": left[::-1].copy(), "C": np.zeros((size, size), np.float32)}
    return Work(TWINS / "gemm.hlsl", (-(-size // 64),) * 2, bindings, size**3)


def attention(length: int, heads: int = 4) -> Work:
    bindings = dict.fromkeys(("Queries", "Keys", "Values", "Results"), halves(heads, length, 64))
    bindings |= {"SequenceLength": length, "ScoreScale": 0.125}
    shader = EXAMPLES / "kernels" / "flash_attention.hlsl"
    return Work(shader, (length // 64, heads), bindings, heads * length * (length + 64) * 64)


def convolution(side: int) -> Work:
    image = halves(side, side, 64)
    bindings = {"ImageSize": (side, side), "Dilation": 1, "LayerIndex": 0, "Input": image, "Output": image}
    bindings |= {"Filters": halves(9, 64, 64, scale=0.1), "Biases": np.ones(64, np.float32)}
    return Work(KERNELS / "conv3x3_implicit_gemm.hlsl", (side // 64, side), bindings, side**2 * 9 * 64 * 64)


def training(samples: int) -> Work:
    bindings = {"SampleCount": samples, "LossScale": 128, "GradientLines": 16, "Parameters": halves(2048, scale=0.3)}
    bindings |= {"Inputs": halves(samples, 16), "Targets": halves(samples, 8), "LossTotal": np.zeros(1, np.uint32)}
    bindings |= {"WeightGradients": np.zeros(24 * 1024, np.float16), "BiasGradients": np.zeros(768, np.float16)}
    return Work(KERNELS / "mlp_backward.hlsl", (-(-samples // 96),), bindings, samples * 4864)


SIZES: dict[Callable[[int], Work], tuple[int, ...]] = {
    gemm: (256, 1000, 1024),
    attention: (128, 512, 2048),
    convolution: (64, 128, 512),
    training: (1000, 10_000, 100_000),
}


def require_product(work: Work, result: np.ndarray) -> None:
    wanted = work.bindings["A"].astype(np.float32) @ work.bindings["B"].astype(np.float32)
    np.testing.assert_allclose(result.reshape(wanted.shape), wanted, atol=1e-3)


def ours(make: Callable[[int], Work], size: int) -> tuple[float, float, int]:
    """The seconds, the peak MiB and the multiplies."""
    import hlsl_linalg

    tile = {"TilesN": 1, "TilesK": 1, "A": halves(16, 64), "B": halves(64, 64), "C": np.zeros(1024, np.float32)}
    hlsl_linalg.run(EXAMPLES / "gemm.hlsl", groups=1, bindings=tile)
    work, start = make(size), time.process_time()
    done = hlsl_linalg.run(work.shader, groups=work.groups, bindings=work.bindings, flags=timing.flags_of(work.shader))
    cost = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, work.multiplies
    assert all(each.severity == "note" for each in done.findings), done.findings
    if make is gemm:
        require_product(work, done.buffers["C"])
    return cost


def oclgrind(command: str, size: int) -> float:
    """The whole process, which compiles the kernel too."""
    groups = -(-size // 64)
    lines = [TWINS / "gemm.cl", "gemm", f"{groups * 128} {groups} 1", "128 1 1", f"<size=4 uint> {size}"]
    lines += [f"<size={2 * size**2} ushort fill=15360>"] * 2 + [f"<size={4 * size**2} float fill=0>"]
    with tempfile.TemporaryDirectory() as folder:
        simulation = Path(folder) / "gemm.sim"
        simulation.write_text("".join(f"{line}\n" for line in lines))
        return timing.run([command, "--data-races", str(simulation)]).seconds


def lavapipe(size: int) -> tuple[float, float]:
    """Compiling with a first dispatch of one group, and then the whole dispatch."""
    import slangpy

    work, device = gemm(size), slangpy.Device(type=slangpy.DeviceType.vulkan)
    assert "llvmpipe" in device.info.adapter_name, device.info.adapter_name
    usage = slangpy.BufferUsage.shader_resource | slangpy.BufferUsage.unordered_access
    buffers = {name: device.create_buffer(usage=usage, data=work.bindings[name].view(np.uint8)) for name in "ABC"}
    start = time.process_time()
    kernel = device.create_compute_kernel(device.load_program(str(TWINS / "gemm.slang"), ["main"]))
    kernel.dispatch([128, 1, 1], vars=buffers, Size=size)
    device.wait()
    compiled = time.process_time()
    kernel.dispatch([128 * work.groups[0], work.groups[1], 1], vars=buffers, Size=size)
    device.wait()
    finished = time.process_time()
    require_product(work, buffers["C"].to_numpy().view(np.float32))
    return compiled - start, finished - compiled


def repeated(repeats: int, function: Callable[..., Any], *arguments: Any) -> list[Any]:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        return [pool.apply(function, arguments) for _ in range(repeats)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--oclgrind", metavar="COMMAND", help="an `oclgrind-kernel` to compare with")
    parser.add_argument("--lavapipe", metavar="ICD", help="lavapipe's Vulkan manifest; slangpy must be installed")
    parser.add_argument("--only", choices=[each.__name__ for each in SIZES])
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.only not in (None, "gemm") and (arguments.oclgrind or arguments.lavapipe):
        parser.error("the peers run only the GEMM")
    os.environ.update(dict.fromkeys(ONE_THREAD, "1"))

    seconds = {}
    print("| kernel | size | seconds | ns for each multiply | MiB |\n|---|---:|---:|---:|---:|")
    for make, sizes in SIZES.items():
        for size in sizes if arguments.only in (None, make.__name__) else ():
            times, peaks, multiplies = zip(*repeated(arguments.repeats, ours, make, size), strict=True)
            seconds[make, size] = median = statistics.median(times)
            rate, memory = 1e9 * median / multiplies[0], max(peaks)
            print(f"| {make.__name__} | {size} | {median:.3f} | {rate:.2f} | {memory:.0f} |", flush=True)
    if arguments.oclgrind:
        theirs = oclgrind(arguments.oclgrind, 256)
        print(f"\nOclgrind at 256: {theirs:.1f} s, {theirs / seconds[gemm, 256]:.0f} times ours.")
    if arguments.lavapipe:
        os.environ |= {"VK_DRIVER_FILES": arguments.lavapipe, "MESA_SHADER_CACHE_DISABLE": "true"}
        for size in SIZES[gemm]:
            compiling, running = map(statistics.median, zip(*repeated(arguments.repeats, lavapipe, size), strict=True))
            ratio = seconds[gemm, size] / running
            print(f"\nLavapipe at {size}: {compiling:.2f} s to compile, {running:.3f} s to run; ours {ratio:.2f}x.")


if __name__ == "__main__":
    main()
