"""Finds the types of what has been typed so far, by analysing the text with questions put before the statement.

Each question is an alias, which may stand wherever a statement or a declaration may.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.program import build_program
from hlsl_linalg.server.queries.cursor import Cursor, Name
from hlsl_linalg.server.state.files import Files
from hlsl_linalg.server.state.shaders import Compiled
from hlsl_linalg.source.files import SourceFile
from hlsl_linalg.spec.dialect import Dialect, dialect_for
from hlsl_linalg.spec.types import LAYOUT_ENUM, Type
from hlsl_linalg.syntax.frontend import Frontend

_PROBE = "__linalg_probe"


class Answers(NamedTuple):
    """For one variant, and one instance of the template around the cursor."""

    dialect: Dialect
    types: list[Type | None]
    """One for each question."""
    qualifier: str
    """What must stand before a name of the API here."""


def owner_of(name: Name) -> str:
    """The question for what stands before `.` or `::`."""
    return type_of(name.owner) if name.access == "." else name.owner


def type_of(expression: str) -> str:
    return f"__decltype({expression})" if expression else ""


class Prober:
    """It is also the loader of its front end, to which the patched text stands for the document."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._frontend = Frontend(self)
        self._patched = SourceFile("", "")

    def load(self, path: str) -> SourceFile | None:
        file = self._files.load(path)
        return self._patched if file and file.path == self._patched.path else file

    def ask(self, variants: Sequence[Compiled], cursor: Cursor, questions: Sequence[str]) -> list[Answers]:
        """Each question spells a type, or is empty. There are no answers where the cursor is in no compiled text."""
        file, at = cursor.word.file, cursor.statement
        # The last one tells whether the API's names are in scope.
        asked = [*questions, LAYOUT_ENUM.name]
        probes = "".join(f"using {_PROBE}{index} = {text}; " for index, text in enumerate(asked) if text)
        self._patched = SourceFile(file.path, file.text[:at] + probes + file.text[at:])
        found = []
        for analysis, _ in variants:
            options = analysis.options
            unit = self._frontend.parse(self.load(analysis.file.path) or analysis.file, options).unit
            if unit is None or not unit.offsets(self._patched, at):
                continue
            program = build_program(unit, options, references=True)
            is_hidden = any(
                each.rule == "unknown-name"
                and each.span.file is self._patched
                and each.span.end == at + len(probes) - 2
                for each in program.diagnostics
            )
            types: list[Type | None] = [None] * len(asked)
            instances = []
            for reference in program.references:
                if reference.name.startswith(_PROBE):
                    index = int(reference.name.removeprefix(_PROBE))
                    types[index] = None if isinstance(reference.type, ErrorType) else reference.type
                    instances += [types[:-1]] * (index == len(questions))
            dialect = dialect_for(options.api, options.native_16bit)
            found += [Answers(dialect, each, "dx::linalg::" * is_hidden) for each in instances or [types[:-1]]]
        return found
