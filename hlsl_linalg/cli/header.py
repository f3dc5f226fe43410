"""`hlsl-linalg header`."""

import sys
from typing import Annotated

import typer

from hlsl_linalg.cli.output.console import terminal_of, write_lines
from hlsl_linalg.cli.output.findings import show
from hlsl_linalg.drift.identify import identify
from hlsl_linalg.emit.header import FORMS, header_text
from hlsl_linalg.project.configuration.settings import revision
from hlsl_linalg.project.errors import UserError, choose
from hlsl_linalg.project.files.disk import DiskLoader, read_file
from hlsl_linalg.project.files.saving import replace_file, write_file
from hlsl_linalg.source.wording import counted
from hlsl_linalg.spec.revisions import DEFAULT_REVISION, REVISION_NAMES, revision_named

_API_HELP = f"{', '.join(REVISION_NAMES)}. [default: that of the file, else {DEFAULT_REVISION}]"


def header(
    api: Annotated[str | None, typer.Option(metavar="REVISION", help=_API_HELP)] = None,
    form: Annotated[str | None, typer.Option(metavar="KIND", help=f"{', '.join(FORMS)}. [default: annex]")] = None,
    output: Annotated[str | None, typer.Option("-o", "--output", metavar="FILE", help="Write to this file.")] = None,
    check: Annotated[
        str | None, typer.Option(metavar="FILE", help="Hold a header or a Markdown proposal against the model.")
    ] = None,
    update: Annotated[str | None, typer.Option(metavar="FILE.md", help="Rewrite a proposal's annex block.")] = None,
) -> None:
    """Write the annex or the implementation header from the model, or hold an existing one against it."""
    api = api and revision(api)
    if [check is not None, update is not None, form is not None or output is not None].count(True) > 1:
        raise UserError("choose one job: --check, --update, or printing with --form and -o")
    if check is not None:
        raise typer.Exit(_check(check, api))
    if update is not None:
        _update(update, api)
        return
    text = header_text(revision_named(api or DEFAULT_REVISION), choose("form", form or "annex", FORMS))
    if output is None:
        write_lines(text.splitlines(), sys.stdout)
    else:
        write_file(output, text.encode())


def _check(name: str, api: str | None) -> int:
    # Imported here, as printing a header needs no parser.
    from hlsl_linalg.drift.headers import header_drift
    from hlsl_linalg.drift.proposals import Proposal

    file = read_file(name)
    proposal = Proposal(file, DiskLoader()) if name.lower().endswith((".md", ".markdown")) else None
    block = proposal.header if proposal else None
    identity = identify(file.text) if proposal is None else identify(proposal.text_of(block)) if block else None
    if identity is None:
        raise UserError(f"{name} does not declare `dx::linalg::Matrix`{' in any code block' * bool(proposal)}")
    model = revision_named(api or identity.api)
    found = proposal.drift(block, model) if proposal and block else header_drift(file, model, DiskLoader())
    drift = sum(each.severity != "note" for each in found)
    nearness = "" if api or identity.exact else ", the nearest"
    show(
        found,
        f"Checked {name} against API {model.name}{nearness}: {counted(drift, 'finding') if drift else 'no drift'}.",
    )
    return int(drift > 0)


def _update(name: str, api: str | None) -> None:
    from hlsl_linalg.drift.proposals import Proposal, UnsafeUpdate

    file = read_file(name)
    proposal = Proposal(file, DiskLoader())
    if proposal.annex is None:
        raise UserError(
            f"{name} has no annex: a code block, empty or with the header, under an Appendix or Annex heading"
        )
    identity = identify(proposal.text_of(proposal.annex))
    model = revision_named(api or (identity.api if identity else DEFAULT_REVISION))
    try:
        text = proposal.with_annex(proposal.annex, model)
    except UnsafeUpdate as error:
        raise UserError(f"the annex of {name} is left as it is: {error}") from None
    if text != file.text:
        replace_file(file.path, text, file.text)
    lines = [f"The annex of {name} is {'already' if text == file.text else 'now'} that of API {model.name}."]
    if removed := proposal.lines_missing_from(proposal.annex, text):
        lines += [f"Removed {counted(len(removed), 'line')}, which the model's annex lacks:"]
        lines += [f"{line:>6} | {file.line_text(line)}" for line in removed]
    write_lines(map(terminal_of(sys.stdout).printable, lines), sys.stdout)
