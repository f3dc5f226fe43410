"""How an operation touches memory, and what the values of its layout and stride arguments must be."""

from typing import Final, Literal

from hlsl_linalg.source.wording import either
from hlsl_linalg.spec.resolution import Match, Miss, Role
from hlsl_linalg.spec.terms import Model
from hlsl_linalg.spec.types import LAYOUTS, SCOPES

LINEAR_LAYOUTS: Final = LAYOUTS[:2]


class MemoryAccess(Model):
    """The rules for valid DXIL impose all of this; no declaration can."""

    kind: Literal["load", "store", "accumulate"]
    unit: Literal["byte", "matrix component", "array element"]
    """What the offset and the stride count. Counting array elements goes with converting to their type."""
    offset_multiple: int
    """In bytes."""
    stride_multiple: int
    """In bytes."""
    layouts: tuple[str, ...]
    """The legal layouts. Those other than RowMajor and ColMajor need 0 as their stride."""
    constant_layout: bool
    constant_stride: bool = True
    """Whether that 0 must be known while compiling."""
    direct3d_multiples: tuple[int, int] | None = None
    """The offset and stride multiples that Direct3D demands, where they exceed HLSL's."""

    def judge(self, match: Match, values: dict[Role, int | None]) -> Miss | None:
        known: dict[Role, int | None] = {**values, **match.fixed}
        if "layout" not in known or match.owner is None:
            return None
        layout, position = known["layout"], _position(match, "layout")
        if layout is None:
            if not self.constant_layout:
                return None
            message = f"the layout of this `{match.name}` must be known while compiling, but is a run-time value"
            return Miss("runtime-layout", message, "branch on it, and call with a constant in each branch", position)
        name = LAYOUTS[layout] if 0 <= layout < len(LAYOUTS) else f"the layout {layout}"
        if name not in self.layouts:
            message = f"a {SCOPES[match.owner.scope]} matrix's `{match.name}` takes {either(self.layouts)}, not {name}"
            return Miss(
                "illegal-layout", message, "only Thread matrices have the optimal layouts" * (name in LAYOUTS), position
            )
        stride = known.get("stride", 0)
        if name not in LINEAR_LAYOUTS and stride != 0 and (stride is not None or self.constant_stride):
            message = f"with {name} the stride must be the constant 0, but is {stride or 'a run-time value'}"
            help = "write 0: the driver chooses the layout" + "; the call is right in preview-2605" * (stride is None)
            return Miss("optimal-stride", message, help, _position(match, "stride"))
        return None

    def describe(self) -> list[str]:
        """As clauses of the reference."""
        has_stride = LINEAR_LAYOUTS[0] in self.layouts
        clauses = [f"{'the offset and stride count' if has_stride else 'the offset counts'} {self.unit}s"]
        if self.unit == "array element":
            clauses.append("values are converted to and from the array's type")
        if self.offset_multiple > 1:
            stride = f", the stride of {self.stride_multiple}" * has_stride
            clauses.append(f"the offset is a multiple of {self.offset_multiple} bytes{stride}")
        if self.direct3d_multiples:
            clauses.append("Direct3D demands multiples of {} and {}".format(*self.direct3d_multiples))
        if self.layouts == LAYOUTS:
            clauses.append("the stride is 0 with an optimal layout")
        elif has_stride:
            clauses.append(f"the layout is {either(self.layouts)}")
            clauses += ["the layout is a constant"] * self.constant_layout
        return clauses


def _position(match: Match, role: Role) -> int | None:
    return match.roles.index(role) if role in match.roles else None
