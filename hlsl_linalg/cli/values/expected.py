"""What `run` says of the buffers afterwards, and how it holds them to `--expect`."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from hlsl_linalg.cli.values.arrays import array_of, is_foreign, numbers_in
from hlsl_linalg.contracts.arrays.comparison import default_tolerance, wrong_elements
from hlsl_linalg.contracts.arrays.diagnosis import Result, number, wrong_result
from hlsl_linalg.contracts.arrays.elements import DTYPES, Array, is_narrow, spelled, widened
from hlsl_linalg.contracts.testing.survey import has_narrow_floats
from hlsl_linalg.execute.host.inputs import COUNTER
from hlsl_linalg.execute.kernel import Outcome
from hlsl_linalg.project.errors import UserError
from hlsl_linalg.project.execution import Dispatch
from hlsl_linalg.source.diagnostics import Diagnostic, Note


def share(word: str | None) -> float | None:
    if word is None:
        return None
    with suppress(ValueError):
        if 0 <= float(word) < 1:
            return float(word)
    raise UserError(f"`--within` takes a share from 0 up to less than 1, such as 1e-2, not `{word}`")


def _has_numbers(array: Array) -> bool:
    return array.dtype in DTYPES.values()


class Expected:
    def __init__(self, name: str, text: str, dispatch: Dispatch, tolerance: float | None) -> None:
        """Bytes that come without a type, on either side, take that of the other."""
        self._name, self._text, self._entry = name, text, dispatch.kernel.entry
        self._unit = dispatch.kernel.unit
        like, numbers = dispatch.results()[name], numbers_in(text)
        try:
            values = np.array(numbers) if numbers else array_of(name, text, dispatch.seed, dispatch.limits.memory)
        except OverflowError:
            raise UserError(f"`{text}` does not fit in 64 bits") from None
        is_bits = (
            values.dtype == np.uint8 or not _has_numbers(values) or (is_foreign(like) and values.dtype.kind == "u")
        )
        if numbers and len(numbers) == 1:
            values = np.broadcast_to(values[0], like.shape)
        elif values.nbytes == like.nbytes and is_bits and not numbers:
            like = like if _has_numbers(like) else _bytes(like)
            values = _bytes(values).view(like.dtype)
        elif values.nbytes == like.nbytes and (like.dtype == np.uint8 or not _has_numbers(like)):
            like = values
        is_shaped = min(values.squeeze().ndim, like.squeeze().ndim) > 1
        if (
            values.size != like.size
            or not (_has_numbers(values) and _has_numbers(like))
            or (is_shaped and values.squeeze().shape != like.squeeze().shape)
        ):
            raise UserError(f"`{name}` is {spelled(like)}, but what is expected of it is {spelled(values)}")
        shape = max(like.shape, values.shape, key=len)
        self._like, self._values = like.reshape(shape), widened(values).reshape(shape)
        is_coarse = is_narrow(like.dtype) or has_narrow_floats(self._entry)
        self._tolerance = default_tolerance(like, is_coarse) if tolerance is None else tolerance

    def differences(self, outcome: Outcome) -> Iterator[Diagnostic]:
        result = Result.of(self._name, outcome, self._like)
        wrong = wrong_elements(result.values, self._values, self._tolerance)
        if wrong.any():
            entry = self._unit.locate(self._entry.function.start, self._entry.function.end)[0]
            claim = Note(f"the expected values are from `--expect {self._name}={self._text}`")
            dispatch = Note(f"the dispatch is `--groups {','.join(map(str, outcome.groups))}`")
            yield wrong_result(result, self._values, wrong, self._tolerance, claim, entry, dispatch)


def _bytes(array: Array) -> Array:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def describe(name: str, outcome: Outcome, like: Array) -> Iterator[str]:
    """A line on a buffer, if the run wrote it."""
    result = Result.of(name, outcome, like)
    written = result.values[result.writers >= 0]
    if name.endswith(COUNTER) and (result.values != like).any():
        yield f"{name}: {result.values[0]}"
    if not written.size:
        return
    count = "all" if written.size == like.size else f"{written.size:,} of {like.size:,} elements"
    line = f"{name}: {spelled(like)}, {count} written"
    if _has_numbers(like):
        finite = written[np.isfinite(written)]
        line += f", from {number(finite.min())} to {number(finite.max())}" if finite.size else ""
        line += f", {written.size - finite.size:,} infinite or NaN" * (finite.size < written.size)
    yield line
