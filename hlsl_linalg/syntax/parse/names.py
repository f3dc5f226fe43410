"""Which names are types, values or functions: as much of name lookup as parsing needs.

A name is entered twice: as `owner::name`, under the namespace or struct directly around it, and without an owner,
`.name` for a value. The latter answers where only real lookup could follow, as through `using`, an alias or a base.
"""

from collections.abc import Mapping
from typing import Final

UNKNOWN: Final = 0
VALUE: Final = 1
TYPE: Final = 2
CALLABLE: Final = 3
"""A function or a variable template: a `<` after it opens arguments, but it is no type."""

_SCALARS: Final = frozenset(
    """bool dword half double int uint float min10float min12float min16float min10int min12int min16int min10uint
    min12uint min16uint""".split()
    + [f"{kind}{bits}_t" for kind in ("int", "uint", "float") for bits in (8, 16, 32, 64)]
)
_SHAPES: Final = frozenset(["", *"1234", *[f"{rows}x{columns}" for rows in "1234" for columns in "1234"]])
_TYPES: Final = """
    void vector matrix string int8_t4_packed uint8_t4_packed Buffer RWBuffer StructuredBuffer RWStructuredBuffer
    ConstantBuffer TextureBuffer ByteAddressBuffer RWByteAddressBuffer Texture1D Texture2D Texture3D TextureCube
    RWTexture1D RWTexture2D RWTexture3D RayQuery SamplerState SamplerComparisonState
"""
_API_TYPES: Final = """
    Matrix VectorRef InterpretedVector ComponentEnum MatrixUseEnum MatrixScopeEnum MatrixLayoutEnum ComponentTypeTraits
    TypeTraits enable_if is_same is_arithmetic is_signed is_vector is_arithmetic_vector strip_vector_type
"""
_API_FUNCTIONS: Final = """
    Load Store Cast Splat Accumulate InterlockedAccumulate MultiplyAccumulate Multiply MultiplyAdd OuterProduct Convert
    MakeInterpretedVector
"""
_TRAIT_RESULTS: Final = ("type", "Type")
_BUILTIN: Final = dict.fromkeys(_TYPES.split(), TYPE)
_API: Final = dict.fromkeys(_API_TYPES.split(), TYPE) | dict.fromkeys(_API_FUNCTIONS.split(), CALLABLE)

IS_202X: Final = "HLSL 202x"
"""An entry that is no name. It stands in the table so that trees which depend on it are reused only with it."""

Table = dict[str, int]
Locals = tuple[tuple[str, int], ...]
Owners = tuple[str, ...]
"""The namespaces and structs around some text, outermost first."""


def is_api_name(name: str) -> bool:
    return name in _API


class Ledger:
    """The entries of the table that some text consulted and added. Its tree holds wherever the former are the same."""

    __slots__ = ("consulted", "declared")

    def __init__(self) -> None:
        self.consulted: Table = {}
        self.declared: Table = {}

    def holds_in(self, table: Table) -> bool:
        return not self.consulted or all([table.get(key, UNKNOWN) == kind for key, kind in self.consulted.items()])

    def extend(self, later: "Ledger") -> None:
        for key, kind in later.consulted.items():
            if key not in self.declared:
                self.consulted[key] = kind
        self.declared.update(later.declared)


class Names:
    """The names in scope while one item or body is normalised. The table itself is only read."""

    def __init__(self, table: Mapping[str, int], owners: Owners, local: Table) -> None:
        self.ledger = Ledger()
        self.owners = owners
        self.scopes = [local]
        """Parameters and locals, outermost first."""
        self._table = table

    def declare_member(self, name: str, kind: int) -> None:
        declared = self.ledger.declared
        declared[f"{self.owners[-1] if self.owners else ''}::{name}"] = kind
        declared["." + name if kind == VALUE else name] = kind

    def locals_among(self, words: frozenset[str]) -> Locals:
        found: list[tuple[str, int]] = []
        for scope in self.scopes:
            for name in sorted(scope.keys() & words) if scope else ():
                found.append((name, scope[name]))
        return tuple(found)

    def kind(self, name: str, qualifier: str | None) -> int:
        """`qualifier` is the word before `::`; empty for the global namespace; and `.` for a member of a value."""
        if qualifier is None:
            return self._unqualified(name)
        if qualifier == ".":
            return CALLABLE if _API.get(name) == CALLABLE else self._anywhere(name)
        if kind := self.entry(f"{qualifier}::{name}") or _API.get(name, UNKNOWN):
            return kind
        return TYPE if name in _TRAIT_RESULTS else self._anywhere(name)

    def _unqualified(self, name: str) -> int:
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        for owner in reversed(self.owners):
            if kind := self.entry(f"{owner}::{name}"):
                return kind
        if kind := self.entry("::" + name) or _BUILTIN.get(name, UNKNOWN) or _API.get(name, UNKNOWN):
            return kind
        scalar = name.rstrip("1234x")
        return TYPE if scalar in _SCALARS and name[len(scalar) :] in _SHAPES else self._anywhere(name)

    def _anywhere(self, name: str) -> int:
        """Unknown when it names a value in one place and something else in another."""
        value, other = self.entry("." + name), self.entry(name)
        return UNKNOWN if value and other else value or other

    def entry(self, key: str) -> int:
        kind = self.ledger.declared.get(key)
        if kind is None:
            kind = self.ledger.consulted[key] = self._table.get(key, UNKNOWN)
        return kind
