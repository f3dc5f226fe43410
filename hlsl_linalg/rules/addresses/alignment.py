"""offset-alignment, stride-alignment, align-promise, d3d-alignment and index-alignment."""

from math import gcd, lcm

from hlsl_linalg.flow.facts import CallFacts
from hlsl_linalg.flow.footprint import Lines
from hlsl_linalg.flow.graph.terms import HAS_OPAQUE, HAS_SYMBOL, Term
from hlsl_linalg.flow.values import UNSPELLED, Analyses, spell
from hlsl_linalg.rules.addresses.remainders import Remainder, find_remainder, is_free
from hlsl_linalg.rules.reporter import Reporter, argument_of
from hlsl_linalg.source.diagnostics import Severity
from hlsl_linalg.source.wording import counted
from hlsl_linalg.spec.resolution import Access, Role


def in_units(multiple: int, access: Access) -> int:
    """What an argument must be a multiple of, for its bytes to be one of `multiple`."""
    return multiple // gcd(multiple, access.unit_bytes)


def minimum_of(access: Access, role: Role) -> int:
    """What HLSL demands that the offset or the stride be a multiple of, in bytes."""
    return access.offset_multiple if role == "offset" else access.stride_multiple


def unproved_roles(analyses: Analyses, facts: CallFacts, access: Access) -> list[Role]:
    """Of the offset and the stride, those whose congruences do not meet all that is demanded or promised of them."""
    offsets, strides = access.direct3d_multiples or (1, 1)
    demands: dict[Role, int] = {
        "offset": lcm(offsets, access.offset_multiple, promised_align(facts) or 1),
        "stride": lcm(strides, access.stride_multiple),
    }
    found = []
    for role, multiple in demands.items():
        value = facts.arguments.get(role, 0)
        if isinstance(value, Term):
            # The factors of a sum mostly settle it, without the ranges of its atoms.
            form = analyses.forms.of(analyses.simplify(value))
            if gcd(1 << value.type.bits, form.constant, *form.atoms.values()) * access.unit_bytes % multiple == 0:
                continue
            value = analyses.ranges.of_raw(value).multiple
        if value * access.unit_bytes % multiple:
            found.append(role)
    return found


def amount(count: int, access: Access) -> str:
    size = counted(count * access.unit_bytes, "byte")
    return size if access.unit_bytes == 1 else f"{counted(count, 'element')} ({size})"


def _remainder(analyses: Analyses, facts: CallFacts, access: Access, role: Role, multiple: int) -> Remainder | None:
    return find_remainder(analyses, facts, facts.arguments[role], in_units(multiple, access))


def _state(analyses: Analyses, found: Remainder, access: Access, role: Role, multiple: int) -> str:
    """Such as "on the second iteration (k = 1) the offset is 32 bytes"."""
    from hlsl_linalg.prove.words import describe, described

    if found.earlier is not None:
        earlier, later = describe(found.earlier), describe(found.run)
        distance = amount(abs(found.gap), access) if found.gap else "a distance"
        runs = f"{earlier} and {later}" if earlier and later and earlier != later else "of two runs of this call"
        return f"the {role}s {runs} lie {distance} apart"
    if not isinstance(found.value, Term):
        return described(found.run, f"the {role} is {amount(int(found.value), access)}")
    values, text = found.values or analyses.ranges.of(found.value), spell(analyses, found.value)
    step = gcd(values.step * access.unit_bytes, multiple)
    subject = f"the {role}" if UNSPELLED in text else f"the {role}, `{text}`,"
    past = values.low * access.unit_bytes % step
    return described(found.run, f"{subject} is always {past} bytes past a multiple of {step}")


def _report(
    reporter: Reporter,
    rule: str,
    severity: Severity,
    message: str,
    facts: CallFacts,
    role: Role,
    found: Remainder,
    help: str,
) -> None:
    from hlsl_linalg.rules.witnesses import path_notes

    notes = path_notes(reporter, found.run)
    reporter.at_call(rule, severity, message, facts, argument_of(facts.call, role), notes=notes, help=help)


def check_offset(reporter: Reporter, analyses: Analyses, facts: CallFacts, access: Access) -> bool:
    """Whether it is as aligned as HLSL demands and the call promises, as far as anything shows."""
    if not check_minimum(reporter, analyses, facts, access, "offset"):
        return False
    _check_index(reporter, analyses, facts, access)
    return _check_promise(reporter, analyses, facts, access)


def check_minimum(reporter: Reporter, analyses: Analyses, facts: CallFacts, access: Access, role: Role) -> bool:
    """Whether the offset or stride is as aligned as HLSL demands, as far as anything shows."""
    rule, multiple = f"{role}-alignment", minimum_of(access, role)
    found = _remainder(analyses, facts, access, role, multiple)
    if found is None:
        return True
    demand = "both must be multiples" if found.earlier else "must be a multiple"
    message = f"{_state(analyses, found, access, role, multiple)}, but {demand} of {multiple} bytes"
    size = amount(in_units(multiple, access), access)
    subject = "vector" if access.matrix is None else "matrix"
    help = f"lay the data out so that each {subject} starts at a multiple of {size}"
    _report(
        reporter,
        rule,
        "error",
        message,
        facts,
        role,
        found,
        help if role == "offset" else f"pad the stride to a multiple of {size}",
    )
    return False


def promised_align(facts: CallFacts) -> int:
    """0 if the call promises nothing."""
    align = facts.constants.get("align") or 0
    return align if facts.call.match.align_is_written else align & -align


def _check_promise(reporter: Reporter, analyses: Analyses, facts: CallFacts, access: Access) -> bool:
    align = promised_align(facts)
    if access.groupshared or align <= 1 or access.offset_multiple % align == 0:
        return True
    found = _remainder(analyses, facts, access, "offset", align)
    if found is None:
        return True
    source = "`Align`" if facts.call.match.align_is_written else "the default `Align`"
    message = (
        f"{_state(analyses, found, access, 'offset', align)}, but {source} promises the driver a multiple of {align}"
    )
    _report(reporter, "align-promise", "warning", message, facts, "offset", found, "lower `Align`, or align the data")
    return False


def check_direct3d(
    reporter: Reporter, analyses: Analyses, facts: CallFacts, access: Access, role: Role, lines: list[Lines]
) -> None:
    if access.direct3d_multiples is None or access.groupshared:
        return
    multiple = access.direct3d_multiples[role == "stride"]
    found = find_remainder(analyses, facts, facts.arguments[role], in_units(multiple, access), is_note=True)
    if found is None:
        return
    message = (
        f"{_state(analyses, found, access, role, multiple)}, which the draft's HLSL section allows, "
        f"but its Direct3D section disagrees and demands a multiple of {multiple}"
    )
    if role == "stride" and access.kind != "load" and len(lines) == 1 and isinstance(found.value, int):
        padded = lines[0].bytes + -lines[0].bytes % multiple
        if found.value < padded and lines[0].count > 1:
            message += f"; a {lines[0].noun}'s padding to {padded} bytes may overwrite the next"
    help = f"until the two agree, keep the {role} a multiple of {multiple} bytes"
    _report(reporter, "d3d-alignment", "note", message, facts, role, found, help)


def _check_index(reporter: Reporter, analyses: Analyses, facts: CallFacts, access: Access) -> None:
    alignment = access.offset_multiple if access.offset_multiple > 1 or access.groupshared else promised_align(facts)
    offset = analyses.simplify(facts.arguments["offset"])
    if alignment <= 1 or not isinstance(offset, Term) or not offset.flags & HAS_SYMBOL:
        return
    multiple, form = in_units(alignment, access), analyses.forms.of(offset)
    ranges = analyses.ranges_at(facts.path)
    for atom, factor in form.atoms.items():
        if factor <= multiple or factor % multiple == 0 or atom.flags & HAS_OPAQUE or not is_free(analyses, atom):
            continue
        period = multiple // gcd(multiple, factor)
        right = [index for index in range(period) if (index * factor + form.constant) % multiple == 0]
        if not right or factor * ranges.of(atom).step % multiple == 0:
            continue
        text = spell(analyses, atom)
        index = "the index" if UNSPELLED in text else f"`{text}`"
        step = amount(factor, access)
        which = f"{right[0]} more than a multiple of {period}" if right[0] else f"a multiple of {period}"
        message = f"the offset steps by {step}, so it is aligned to {alignment} only when {index} is {which}"
        help = f"pad the step to {factor + -factor % multiple}"
        reporter.at_call("index-alignment", "note", message, facts, argument_of(facts.call, "offset"), help=help)
        return
