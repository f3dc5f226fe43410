"""uninitialized-groupshared."""

from typing import Final

from hlsl_linalg.flow.facts import EntryFacts
from hlsl_linalg.memory.unwritten.coverage import Gap
from hlsl_linalg.rules import pictures
from hlsl_linalg.rules.memory.wording import byte_range, extent_of, input_notes, memory_name, when, who
from hlsl_linalg.rules.reporter import Reporter

RULE: Final = "uninitialized-groupshared"


def report_gaps(reporter: Reporter, facts: EntryFacts, gaps: list[Gap]) -> None:
    for gap in gaps:
        access, run = gap.read.access, gap.read.run
        variable, name = access.variable, memory_name(reporter, facts, access)
        if reporter.has(RULE, variable):
            reporter.also(RULE, variable, f"this reads unwritten bytes of {name} too", *extent_of(access))
            continue
        missing, written = _spans(gap.missing), _spans(gap.written)
        what = f"{byte_range(*missing[0])} of {name}" if missing else f"a part of {name}"
        what += f" and {gap.missing.bit_count() - missing[0][1] + missing[0][0]} more" if len(missing) > 1 else ""
        verb = "updates" if access.kind == "atomic" else "loads" if access.call else "reads"
        reader = who(gap.read, run.size if run else 1)
        message = f"{when(gap.read)} {reader} {verb} {what}, which nothing can have written".lstrip()
        notes = [
            reporter.note(f"`{variable.name}` is declared here, and starts with garbage", variable.start, variable.end)
        ]
        writes = [each for each in facts.accesses if each.memory is variable and each.kind != "read"]
        if gap.written:
            notes += [reporter.note("this writes a part of it", *extent_of(each)) for each in writes[:2]]
        notes += input_notes(gap.read)
        rows = [("written", written), (f"{reader} {verb}", gap.read.spans())]
        picture = pictures.shared_bytes(rows, missing) if missing and written else ""
        help = "write every byte that is read, with zeros where there is no data"
        if access.call is not None:
            reporter.at_call(
                RULE, "warning", message, access.call, cause=variable, notes=notes, help=help, picture=picture
            )
        else:
            notes += reporter.caller_notes(access.callers)
            reporter.add(
                RULE, "warning", message, extent_of(access), cause=variable, notes=notes, help=help, picture=picture
            )


def _spans(bits: int) -> list[tuple[int, int]]:
    """The runs of a set of bytes."""
    edges = [at for at, digit in enumerate(reversed(f"{bits ^ bits << 1:b}")) if digit == "1"]
    return list(zip(edges[::2], edges[1::2], strict=True))
