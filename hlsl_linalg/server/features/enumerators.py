"""What each enumerator of the API means."""

from hlsl_linalg.server.protocol.markdown import block, paragraphs
from hlsl_linalg.server.queries.api_header import api_header
from hlsl_linalg.server.queries.cursor import Name
from hlsl_linalg.spec.calls.binding import ENUMERATIONS
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.types import COMPONENT_ENUM

HOLDERS = {enumeration.name: holder for holder, enumeration in ENUMERATIONS.items()}
"""The struct that holds each enumeration."""

_OPTIMAL = "The driver's own layout for {}, into which the host converts the matrix"
_MEANINGS = {
    "A": "The left factor of a product: M rows and K columns",
    "B": "The right factor of a product: K rows and N columns",
    "Accumulator": "The result of a product, or a sum of products: M rows and N columns",
    "Thread": "Each thread holds a whole matrix of its own",
    "Wave": "The lanes of a wave hold the matrix together, so all of them must make each call",
    "ThreadGroup": "The threads of a group hold the matrix together, so all of them must make each call",
    "RowMajor": "Each row is contiguous, and the stride leads from one row to the next",
    "ColMajor": "Each column is contiguous, and the stride leads from one column to the next",
    "MulOptimal": _OPTIMAL.format("multiplying by a vector"),
    "MulOptimalTranspose": "The transpose of a matrix that is stored as MulOptimal",
    "OuterProductOptimal": "The driver's own layout for accumulating outer products",
    "OuterProductOptimalTranspose": "The transpose of a matrix that is stored as OuterProductOptimal",
}


def holder_named(word: str) -> str:
    """The struct of enumerators that this word, or its enumeration, is; else empty."""
    return word if word in ENUMERATIONS else HOLDERS.get(word, "")


def holder_before(name: Name) -> str:
    return holder_named(name.owner.split("::")[-1].strip()) if name.access == "::" else ""


def meaning_of(holder: str, word: str, dialect: Dialect) -> str:
    if ENUMERATIONS[holder] is COMPONENT_ENUM:
        code, scalars = COMPONENT_ENUM.values[word], dialect.scalars
        held = scalars.native[code].name if code in scalars.native else f"{scalars.per_scalar(code)} in a uint"
        return f"{scalars.components[code].bits} bits, {held}"
    limits = dialect.revision.k_limits.get(word)
    return _MEANINGS[word] + (f". K is from {limits[0]} to {limits[1]}" if limits else "")


def enumerator_text(holder: str, word: str, dialect: Dialect) -> str:
    """For a hover; empty if there is no such enumerator."""
    value = dialect.enumerators(ENUMERATIONS[holder]).get(word) if holder else None
    if value is None:
        return ""
    summary = api_header(dialect.api).types[holder].summary
    return paragraphs(block([f"{holder}::{word} = {value}"]), f"{meaning_of(holder, word, dialect)}.", summary)
