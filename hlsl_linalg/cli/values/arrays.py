"""The values on `run`'s command line: numbers, files of data, and random data."""

import io
import os
import re
from math import prod

import numpy as np

from hlsl_linalg.contracts.arrays.elements import DTYPES, Array, drawn, usable_bounds
from hlsl_linalg.project.errors import UserError, choose
from hlsl_linalg.project.files.saving import write_file

_RANDOM = re.compile(r"(\w+)\[([\w\s,*]*)\](?:\s+from\s+(\S+)\s+to\s+(\S+))?", re.ASCII)
_WORDS = {"true": 1, "false": 0}


def numbers_in(text: str) -> list[int | float] | None:
    """`1`, `1,2.5` or `[1, 2]`; None for anything else."""
    numbers: list[int | float] = []
    for word in re.sub(r"[\[\]()]", "", text).split(","):
        word = word.strip()
        try:
            is_integer = re.fullmatch(r"[+-]?(0[xX][0-9a-fA-F]+|\d+)", word)
            numbers.append(
                int(word, 16 if "x" in word.lower() else 10)
                if is_integer
                else _WORDS[word]
                if word in _WORDS
                else float(word)
            )
        except ValueError:
            return None
    return numbers


def array_of(name: str, text: str, seed: int, memory: int) -> Array:
    """A type and shape for random data, a `.npy` file, or a file of raw bytes."""
    found = _RANDOM.fullmatch(text.strip())
    if found is None or os.path.exists(text):
        return _read(text, memory)
    dtype, shape, bounds = DTYPES[choose("type", found[1], DTYPES)], numbers_in(found[2]), None
    if not shape or len(shape) > 32 or not all([isinstance(size, int) for size in shape]):
        raise UserError(f"`{text}` needs a shape in whole numbers, as in `f16[64,32]`")
    if prod([max(size, 1) for size in shape]) * 8 > memory:
        raise UserError(f"`{text}` is too large for the limit on memory, which `--max-memory` raises")
    if found[3]:
        ends = numbers_in(f"{found[3]},{found[4]}") or []
        bounds = usable_bounds(dtype, *ends) if len(ends) == 2 else None
        if bounds is None:
            raise UserError(f"`{found[1]}` cannot hold the values from {found[3]} to {found[4]}")
    return drawn(dtype, tuple(map(int, shape)), seed, name, bounds)


def _read(path: str, memory: int) -> Array:
    if not os.path.isfile(path):
        forms = (
            "a value is a number, a list, a .npy file, a file of raw bytes, or a type and shape such as `f16[64,32]`"
        )
        raise UserError(f"there is no file `{path}`; {forms}")
    if path.lower().endswith((".npz", ".csv")):
        raise UserError(f"cannot read {path}: save the array with `numpy.save`, as a .npy file")
    try:
        if os.path.getsize(path) > memory:
            raise UserError(f"{path} is too large for the limit on memory, which `--max-memory` raises")
        with open(path, "rb") as stream:
            if not path.lower().endswith(".npy"):
                return np.frombuffer(stream.read(), np.uint8)
            array = np.lib.format.read_array(stream, allow_pickle=False)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except Exception as error:
        # A damaged header fails in many ways.
        reason = "it holds pickled objects, which are never loaded" if "allow_pickle" in str(error) else error
        raise UserError(f"cannot read {path} as one NumPy array: {reason}") from None
    return np.asarray(array.astype(array.dtype.newbyteorder("=")))


def save(path: str, array: Array) -> None:
    if not path.lower().endswith(".npy"):
        write_file(path, array.tobytes())
        return
    stream = io.BytesIO()
    np.save(stream, array.view(f"u{array.itemsize}") if is_foreign(array) else array, allow_pickle=False)
    write_file(path, stream.getvalue())


def is_foreign(array: Array) -> bool:
    """Whether `.npy` files lack its type, and hold its bits instead."""
    return array.dtype in (DTYPES["bf16"], DTYPES["e4m3"], DTYPES["e5m2"])
