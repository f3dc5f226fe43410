"""The `full` format: each finding with its source lines, notes and way out."""

from collections.abc import Iterator

from hlsl_linalg.project.findings import Finding, Place
from hlsl_linalg.report.run import Run
from hlsl_linalg.report.terminal import Terminal, width

_LINE_LENGTH = 140
_LEAD = 60


def render(run: Run, terminal: Terminal) -> Iterator[str]:
    for finding in run.findings:
        yield from _Block(finding, run, terminal).lines()
        yield ""


class _Block:
    def __init__(self, finding: Finding, run: Run, terminal: Terminal) -> None:
        self._finding = finding
        self._run = run
        self._paint = terminal.paint
        self._printable = terminal.printable
        places = [finding.place, *(note.place for note in finding.notes if note.place)]
        self._indent = " " * max(len(str(place.line)) for place in places)

    def lines(self) -> Iterator[str]:
        finding = self._finding
        heading = self._paint(finding.severity, f"{finding.severity}[{finding.rule}]")
        yield heading + self._paint("strong", f": {self._printable(finding.message)}")
        yield from self._source(finding.place, finding.severity, "^", finding.label)
        if finding.picture:
            for line in ["", *finding.picture.splitlines(), ""]:
                yield self._margin("", self._printable(line))
        for note in finding.notes:
            yield self._aside("note", note.message)
            if note.place:
                yield from self._source(note.place, "note", "-", "")
        if includers := self._run.includers(finding):
            more = f" and {len(includers) - 1} more" if len(includers) > 1 else ""
            yield self._aside("note", f"found in checking {includers[0]}{more}")
        if finding.way_out:
            yield self._aside("help", finding.way_out)

    def _aside(self, kind: str, text: str) -> str:
        return f"{self._indent}{self._paint(kind, kind)}: {self._printable(text)}"

    def _margin(self, number: str, text: str) -> str:
        return f"{self._paint('margin', f'{number:>{len(self._indent)}} |')} {text}".rstrip()

    def _source(self, place: Place, style: str, mark: str, label: str) -> Iterator[str]:
        yield f"{self._indent}{self._paint('margin', '-->')} {self._printable(self._run.where(place))}"
        if not place.excerpt.strip():
            return
        before, marked, after = map(self._printable, _pieces(place))
        underline = f"{mark * max(1, width(marked))} {self._printable(label)}".rstrip()
        yield self._margin("", "")
        yield self._margin(str(place.line), before + marked + after)
        yield self._margin("", " " * width(before) + self._paint(style, underline))


def _pieces(place: Place) -> tuple[str, str, str]:
    """The line before, within and after the place. A long line is cut down to what lies around its start."""
    text = place.excerpt.rstrip()
    start = place.column - place.excerpt_column
    end = place.end_column - place.excerpt_column if place.end_line == place.line else len(text)
    first = max(0, start - _LEAD) if len(text) > _LINE_LENGTH else 0
    last = first + _LINE_LENGTH
    return (
        ("..." if first else "") + place.excerpt[first:start],
        text[start : min(end, last)],
        text[end:last] + ("..." if last < len(text) else ""),
    )
