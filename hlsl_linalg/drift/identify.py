"""Tells which revision a `dx/linalg.h` is. `check` asks at every start, so this needs neither parser nor model."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from hlsl_linalg.drift.fingerprints import FINGERPRINTS


class Identity(NamedTuple):
    api: str
    """The nearest revision."""
    exact: bool
    """Whether it has just that revision's overloads, defaults and helpers. Its constraints may still differ."""


_FIRST_PREVIEW_LACKS = (
    "Convert(_)",
    "InterlockedAccumulate(vector, RWByteAddressBuffer, uint, uint)",
    "uint = 64",
    "struct TypeTraits",
)
"""What the preview gained between its releases .2 and .24."""


def _linalg_namespaces(text: str) -> Iterator[str]:
    start = depth = 0
    for brace in re.finditer(r"(\bnamespace\s+linalg\s*)?\{|\}", text):
        if depth:
            depth += -1 if brace[0] == "}" else 1
            if not depth:
                yield text[start : brace.start()]
        elif brace[1]:
            start, depth = brace.end(), 1
    if depth:
        yield text[start:]


def fingerprint(text: str) -> dict[str, int]:
    """What a header declares in `dx::linalg`, without parameter names, each with how often."""
    text = re.sub(r"//[^\r\n]*|/\*.*?(?:\*/|\Z)|^[ \t]*#(?:\\\r?\n|[^\n])*", " ", text, flags=re.DOTALL | re.MULTILINE)
    text = "".join(_linalg_namespaces(text))
    features = [f"struct {name}" for name in set(re.findall(r"\b(?:struct|class)\s+(\w+)", text))]
    features += ["BFloat16"] * ("BFloat16" in text)
    for kind, default in re.findall(r"[<,]\s*(\w+)\s+\w+\s*=\s*([0-9]+|\w+)", text):
        features.append(f"{kind} = {default if default.isdigit() else '...'}")
    for name, parameters in re.findall(r"\b([A-Z]\w+)\s*\(([^()]*)\)\s*[{;]", text):
        types = re.findall(r"(?:^|,)\s*(?:const\s+)?(\w+)", re.sub(r"<[^<>]*>|32_t", "", parameters))
        # Splat's one parameter has a type that the header names freely.
        features.append(f"{name}({', '.join(types) if len(types) != 1 else '_'})")
    return dict(sorted(Counter(features).items()))


def identify(text: str) -> Identity | None:
    """None if the text declares no `dx::linalg::Matrix`."""
    found = Counter(fingerprint(text))
    if "struct Matrix" not in found:
        return None
    releases = [(api, Counter(known)) for api, known in FINGERPRINTS.items()]
    releases.append(("preview-2605", Counter(FINGERPRINTS["preview-2605"]) - Counter(_FIRST_PREVIEW_LACKS)))
    nearest, known = min(releases, key=lambda release: ((found - release[1]) + (release[1] - found)).total())
    return Identity(nearest, found == known)
