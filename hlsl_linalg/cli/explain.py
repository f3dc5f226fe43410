"""`hlsl-linalg explain`."""

import re
import sys
from typing import Annotated

import typer

from hlsl_linalg.cli.output.console import write_lines
from hlsl_linalg.project.rule_pages import RulePage, rule_names, rule_page

_INTRODUCTION = """\
# Rules

`hlsl-linalg explain RULE` prints any of these pages. An error or a warning fails the run; a note is advice.
[Configuration](configuration.md) shows how to change a rule's level or suppress a finding.

This page is generated from `hlsl_linalg/rules/pages/` by `hlsl-linalg explain --all > docs/rules.md`.

| rule | level | reports |
|---|---|---|"""


def explain(
    rule: Annotated[str | None, typer.Argument(metavar="RULE", help="Without one, list the rules.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Print every page, as one Markdown document.")] = False,
) -> None:
    """Explain a rule: what it reports and why, with a bad and a good example."""
    pages = [rule_page(name) for name in ([rule] if rule else rule_names())]
    if every:
        lines = [_INTRODUCTION, *map(_table_row, pages), *map(_section, pages)]
    elif rule:
        lines = [pages[0].text.rstrip()]
    else:
        column = max(len(page.name) for page in pages) + 2
        lines = [f"{page.name:<{column}}{page.summary}" for page in pages]
    write_lines(lines, sys.stdout)


def _table_row(page: RulePage) -> str:
    summary = page.summary.replace("|", "\\|")
    return f"| [`{page.name}`](#{page.name}) | {page.level} | {summary} |"


def _section(page: RulePage) -> str:
    return "\n" + re.sub(r"(?m)^(#+ )", r"#\1", page.text.rstrip())
