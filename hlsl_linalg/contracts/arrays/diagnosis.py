"""Tells what is wrong with a result as a colleague would: where, by which line, and what it looks like."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import numpy as np

from hlsl_linalg.contracts.arrays.comparison import differs, magnitude
from hlsl_linalg.contracts.arrays.elements import Array, is_integer, widened
from hlsl_linalg.contracts.arrays.regions import element_name, first_of, picture, region
from hlsl_linalg.execute.host.inputs import COUNTER
from hlsl_linalg.execute.kernel import Outcome
from hlsl_linalg.source.diagnostics import Diagnostic, Note
from hlsl_linalg.source.files import Span

_ENOUGH: Final = 4
"""Fewer elements than this fit a pattern by chance."""
_NEARLY: Final = 5
_DIGITS: Final = 6


class Result(NamedTuple):
    """A buffer after a run."""

    name: str
    values: Array
    writers: Array
    """For each element, an index into `spans`, or -1 if some of it was never written."""
    spans: Sequence[Span]

    @classmethod
    def of(cls, name: str, outcome: Outcome, like: Array) -> "Result":
        """With the type and shape of `like`."""
        whole, _, index = name.rstrip("]").partition("[")
        after = outcome.buffers[whole][int(index)] if index else outcome.buffers.get(name, 0)
        if name.endswith(COUNTER):
            return cls(name, np.full(like.shape, after, like.dtype), np.full(like.shape, -1), ())
        values = np.ascontiguousarray(after).reshape(-1).view(np.uint8).view(like.dtype)
        found = outcome.writers(name)
        by_byte = found.by_byte.reshape(*like.shape, like.itemsize)
        writers = by_byte[..., 0]
        for byte in range(1, like.itemsize):
            writers = np.minimum(writers, by_byte[..., byte])
        return cls(name, values.reshape(like.shape), writers, found.spans)

    def writer(self, index: tuple[int, ...]) -> Span | None:
        return self.spans[self.writers[index]] if self.writers[index] >= 0 else None


def wrong_result(
    result: Result, expected: Array, wrong: Array, tolerance: float, claim: Note, otherwise: Span, dispatch: Note
) -> Diagnostic:
    """`claim` says where the expectation comes from.

    If no line is to blame, the finding stands at `otherwise`, and the dispatch may have been too small.
    """
    first = first_of(wrong)
    element = element_name(result.name, first)
    subject, _ = region(result.name, wrong)
    values = _contrast(result.values[first], expected[first])
    if wrong.sum() == 1:
        message = f"{subject} {values}"
    else:
        message = f"{subject} wrong{_count(result.name, wrong)}: {element} is {values}"
    writer = result.writer(first)
    label = f"this wrote {element} last" if writer else f"nothing wrote {element}"
    resemblance = _resemblance(result, expected, wrong, tolerance)
    notes = (*[Note(resemblance)] * bool(resemblance), *[claim] * (bool(writer) or claim.span != otherwise))
    notes += (dispatch,) * (not writer)
    drawing = picture(result.name, wrong, "wrong")
    return Diagnostic("wrong-result", "error", message, writer or otherwise, notes, label, picture=drawing)


def unwritten_output(result: Result, missing: Array, declaration: Span, dispatch: Note) -> Diagnostic:
    """The store nearest to the first missing element is the one that most likely stops short."""
    message = f"{region(result.name, missing)[0]} never written"
    written = np.flatnonzero(result.writers >= 0)
    span, label = declaration, "nothing writes it"
    notes: tuple[Note, ...] = (dispatch,)
    if written.size:
        nearest = written[max(int(np.searchsorted(written, missing.argmax())) - 1, 0)]
        span = result.spans[result.writers.flat[nearest]]
        label = f"this writes around it, but {int(missing.sum()):,} of {missing.size:,} elements are left out"
        notes += (Note(f"`{result.name}` is declared here", declaration),)
    drawing = picture(result.name, missing, "never written")
    return Diagnostic("unwritten-output", "error", message, span, notes, label, picture=drawing)


def stray_write(result: Result, changed: Array, reason: str, declaration: Span) -> Diagnostic:
    writer = result.writer(first_of(changed))
    message = f"{region(result.name, changed)[0]} changed{_count(result.name, changed)}, {reason}"
    notes = (Note("the contract says so here", declaration),) * bool(writer)
    drawing = picture(result.name, changed, "changed")
    return Diagnostic("wrong-result", "error", message, writer or declaration, notes, picture=drawing)


def _count(name: str, marked: Array) -> str:
    part = "" if marked.all() else f"{int(marked.sum()):,} of "
    return f" ({part}{marked.size:,} elements)" if region(name, marked)[1] else ""


def _contrast(actual: Array, expected: Array) -> str:
    """With enough digits to tell them apart."""
    digits = next((each for each in range(_DIGITS, 17) if number(actual, each) != number(expected, each)), 17)
    return f"{number(actual, digits)}, not {number(expected, digits)}"


def number(value: Array, digits: int = _DIGITS) -> str:
    wide = widened(np.asarray(value)).item()
    return f"{wide:.{digits}g}" if isinstance(wide, float) else str(int(wide))


def _resemblance(result: Result, expected: Array, wrong: Array, tolerance: float) -> str:
    """A pattern in the wrong values that points to their cause."""
    got, wanted = widened(result.values)[wrong].astype(np.float64), expected[wrong].astype(np.float64)
    slack = tolerance * magnitude(expected)
    if is_integer(result.values.dtype):
        limits = np.iinfo(result.values.dtype)
        if ((wanted < limits.min) | (wanted > limits.max)).all():
            return "the expected values do not fit the buffer's type; if they are meant to wrap or saturate, say so"
    if not np.isfinite(wanted).all():
        return "the expected value is not finite: perhaps the data needs a narrower range"
    if expected.size < _ENOUGH or not np.isfinite(got).all():
        return ""
    error = float(np.abs(got - wanted).max())
    rounding = ""
    if error <= _NEARLY * slack:
        share = f"the largest error is {error / magnitude(expected):.2g} of the largest value"
        rounding = f"{share}, which may be only rounding; `within` allows more"
    if len(got) < _ENOUGH:
        return rounding
    if not got.any():
        return "the wrong values are all 0"
    factor = float(got @ wanted) / max(float(wanted @ wanted), 1e-300)
    if np.abs(got - factor * wanted).max() <= slack * abs(factor) and abs(factor - 1) > _NEARLY * tolerance:
        return f"they are {factor:.3g} times the expected values"
    is_square = expected.ndim >= 2 and expected.shape[-1] == expected.shape[-2]
    if is_square and not differs(result.values, expected.swapaxes(-1, -2), slack).any():
        return "the result is the transpose of the expected one"
    if not rounding and np.abs(np.sort(got) - np.sort(wanted)).max() <= slack / _NEARLY:
        return "the right values are there, but in the wrong places"
    return rounding
