"""offset-alignment and stride-alignment, where each of two values could be right, but not with the same unknowns."""

from hlsl_linalg.flow.facts import CallFacts
from hlsl_linalg.flow.footprint import lines_of
from hlsl_linalg.flow.graph.terms import HAS_PHI, HAS_SYMBOL, PathCondition, Term
from hlsl_linalg.flow.values import UNSPELLED, Analyses, spell
from hlsl_linalg.prove.questions import prover_of
from hlsl_linalg.rules.addresses.alignment import in_units, minimum_of
from hlsl_linalg.rules.addresses.remainders import is_no_multiple, unknowns_of
from hlsl_linalg.rules.reporter import Reporter, argument_of
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.resolution import Access, Role


@struct
class _Demand:
    facts: CallFacts
    role: Role
    value: Term
    multiple: int
    """In the units of the value."""
    bytes: int


def check_shared_unknowns(
    reporter: Reporter, analyses: Analyses, arguments: list[tuple[CallFacts, Access, Role]]
) -> None:
    demands = [demand for each in arguments if (demand := _demand(reporter, analyses, *each))]
    # Where zeros serve two demands, so does one value of each unknown.
    unusual = {each for each in demands if analyses.zeroed.of(each.value).multiple % each.multiple}
    if not unusual:
        return
    earlier: dict[Term, dict[tuple[object, object], _Demand]] = {}
    for demand in demands:
        unknowns, residue = unknowns_of(analyses, demand.value), _residue(analyses, demand)
        others = {key: each for unknown in unknowns for key, each in earlier.get(unknown, {}).items()}
        rivals = [each for key, each in others.items() if key[0] != residue and unusual & {each, demand}]
        rivals = [each for each in rivals if _may_both_run(analyses, each.facts.path, demand.facts.path)]
        if not any(_clash(reporter, analyses, rival, demand) for rival in rivals):
            for unknown in unknowns:
                earlier.setdefault(unknown, {}).setdefault((residue, demand.facts.path), demand)


def _demand(reporter: Reporter, analyses: Analyses, facts: CallFacts, access: Access, role: Role) -> _Demand | None:
    value = analyses.simplify(facts.arguments[role])
    if not isinstance(value, Term) or not value.flags & (HAS_SYMBOL | HAS_PHI):
        return None
    size = minimum_of(access, role)
    multiple, counts = in_units(size, access), role == "offset" or lines_of(access, facts.constants.get("layout"))
    is_open = counts and analyses.ranges.of(value).multiple % multiple
    if not is_open or reporter.has(f"{role}-alignment", facts.call.name_start):
        return None
    return _Demand(facts, role, value, multiple, size)


def _residue(analyses: Analyses, demand: _Demand) -> object:
    """Equal for two demands that the same values meet."""
    form, multiple = analyses.forms.of(demand.value), demand.multiple
    atoms = frozenset([(atom, factor % multiple) for atom, factor in form.atoms.items() if factor % multiple])
    return atoms, form.constant % multiple, multiple


def _may_both_run(analyses: Analyses, first: PathCondition, second: PathCondition) -> bool:
    return first.loop is not None or bool(analyses.ranges_at(second).of_raw(first.condition).high)


def _clash(reporter: Reporter, analyses: Analyses, first: _Demand, second: _Demand) -> bool:
    from hlsl_linalg.prove.words import described

    prover, builder = prover_of(analyses), analyses.builder
    for one in prover.instances(first.facts.path, reads_anew=True):
        other = prover.instance(second.facts.path, one.size, reads_anew=True)
        fault = builder.either(
            is_no_multiple(analyses, first.multiple, one.value(first.value)),
            is_no_multiple(analyses, second.multiple, other.value(second.value)),
        )
        witness = prover.refute(builder.both(one.reaches, other.reaches), fault).witness
        if witness is not None:
            run = witness.replay(other, [second.value])
            subjects = (
                _subject(analyses, second, "the"),
                _subject(analyses, first, "the" if first.facts is second.facts else "an earlier"),
            )
            clause = f"{subjects[0]} must be a multiple of {second.bytes} bytes, and {subjects[1]} one of {first.bytes}"
            if first.bytes == second.bytes:
                clause = f"{subjects[0]} and {subjects[1]} must both be multiples of {first.bytes} bytes"
            node = argument_of(first.facts.call, first.role) or first.facts.call
            reporter.at_call(
                f"{second.role}-alignment",
                "error",
                described(run, f"{clause}, but no run-time values can serve both"),
                second.facts,
                argument_of(second.facts.call, second.role),
                notes=[reporter.note(f"this is that {first.role}", node.start, node.end)],
                help="lay the data out so that the two differ by a multiple of the alignment",
            )
            return True
    return False


def _subject(analyses: Analyses, demand: _Demand, article: str) -> str:
    text = spell(analyses, demand.value)
    return f"{article} {demand.role}" + ("" if UNSPELLED in text else f", `{text}`,")
