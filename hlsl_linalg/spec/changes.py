"""How a call that is right in one revision fares in another."""

from hlsl_linalg.source.wording import either
from hlsl_linalg.spec.components import strip_vector
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.resolution import Match, Miss
from hlsl_linalg.spec.types import COMPONENT_NAMES, Array


def change_of(match: Match, old: Dialect, new: Dialect, *, has_run_time_layout: bool) -> Miss | None:
    if old is new:
        return None
    if lacking := new.lacking_components(match.request, match.result):
        return Miss("migration-blocker", f"{new.api} has no {either(lacking)}", "choose another component")
    moved = new.resolve(match.request)
    if has_run_time_layout and isinstance(moved, Match) and not old.judge_values(match, {"layout": None}):
        moved = new.judge_values(moved, {"layout": None}) or moved
    if isinstance(moved, Miss):
        help = f"`check --api {new.api} --fix` rewrites the call" if moved.rewrite else moved.help
        return Miss("migration-blocker", f"this call does not compile in {new.api}: {moved.message}", help)
    return _groupshared_change(match, moved, old, new) or _interpretation_change(match, moved, old, new)


def _groupshared_change(before: Match, after: Match, old: Dialect, new: Dialect) -> Miss | None:
    array, matrix = before.parameters[:1], before.owner
    if not (array and isinstance(array[0], Array) and matrix and before.access and after.access):
        return None
    rules = [match.operation.access for match in (before, after)]
    units = [rule.unit for rule in rules if rule]
    element = strip_vector(array[0].element)
    if units[0] == units[1] or element is old.scalars.native.get(matrix.component):
        return None
    component = COMPONENT_NAMES[matrix.component]
    changes, help = [], ""
    if before.access.unit_bytes != after.access.unit_bytes:
        changes.append(f"the start and stride count {units[0]}s in {old.api}, but {units[1]}s in {new.api}")
        sizes = before.access.unit_bytes, after.access.unit_bytes
        help = f"{'multiply' if sizes[0] > sizes[1] else 'divide'} both by {max(sizes) // min(sizes)}"
    if matrix.component in old.scalars.native:
        converting, copying = (old, new) if units[0] == "array element" else (new, old)
        changes.insert(
            0, f"{converting.api} converts between {component} and `{element}`, but {copying.api} copies the bits"
        )
        help = (
            f"declare the array as `{old.scalars.native[matrix.component]}`, or `Cast` the matrix to the array's type"
        )
    return Miss("changed-meaning", "; and ".join(changes), help) if changes else None


def _interpretation_change(before: Match, after: Match, old: Dialect, new: Dialect) -> Miss | None:
    was, becomes = (
        [operand.constant for call in match.calls for operand in call.operands if operand.name == "interpretation"]
        for match in (before, after)
    )
    if was == becomes:
        return None
    first, second = (COMPONENT_NAMES.get(codes[0] or 0, "no component") for codes in (was, becomes))
    message = f"the vector is read as {first} in {old.api}, but as {second} in {new.api}"
    return Miss("changed-meaning", message, "`MultiplyAdd` with a zero bias means the same in both")
