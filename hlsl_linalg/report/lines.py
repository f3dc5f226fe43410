"""The formats that other programs read line by line: `concise`, `msvc` and `github`."""

import os
from collections.abc import Iterator

from hlsl_linalg.project.files.paths import below
from hlsl_linalg.project.findings import Place
from hlsl_linalg.report.checkout import checkout_of
from hlsl_linalg.report.run import Run
from hlsl_linalg.report.terminal import Terminal


def concise(run: Run, terminal: Terminal) -> Iterator[str]:
    for finding in run.findings:
        where = terminal.paint("strong", terminal.printable(run.where(finding.place)))
        heading = terminal.paint(finding.severity, f"{finding.severity}[{finding.rule}]")
        yield f"{where}: {heading}: {terminal.printable(finding.message)}"


def msvc(run: Run, terminal: Terminal) -> Iterator[str]:
    """Paths are absolute, as Visual Studio would look for others from the project's folder."""

    def line(place: Place, kind: str, message: str) -> str:
        return terminal.printable(f"{place.file}({place.line},{place.column}): {kind}: {message}")

    for finding in run.findings:
        yield line(finding.place, f"{finding.severity} {finding.rule}", finding.message)
        for note in finding.notes:
            yield line(note.place or finding.place, "note", note.message)
        if finding.way_out:
            yield line(finding.place, "note", finding.way_out)


def github(run: Run, terminal: Terminal) -> Iterator[str]:
    """Workflow commands, which GitHub Actions shows as annotations on a pull request."""
    root = checkout_of(run)
    for finding in run.findings:
        place = finding.place
        properties: dict[str, object] = {
            "title": f"hlsl-linalg ({finding.rule})",
            "file": below(place.file, root).replace(os.sep, "/"),
            "line": place.line,
            "endLine": place.end_line,
        }
        # GitHub refuses columns on an annotation of several lines.
        if place.line == place.end_line:
            properties |= {"col": place.column, "endColumn": place.end_column}
        # The log shows the message alone, so that names the place too.
        lines = [f"{run.where(place)}: {finding.message}"]
        lines += [f"{run.where(note.place) if note.place else 'note'}: {note.message}" for note in finding.notes]
        lines += [f"help: {finding.way_out}"] if finding.way_out else []
        command = "notice" if finding.severity == "note" else finding.severity
        listed = ",".join(f"{key}={terminal.printable(_property(str(value)))}" for key, value in properties.items())
        yield f"::{command} {listed}::{'%0A'.join(_data(terminal.printable(line)) for line in lines)}"


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
