"""Finds the types of what has been typed so far, by analysing the text with questions put before the statement.

Each question is an alias, which may stand wherever a statement or a declaration may.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from hlsl_linalg.ir.tree import ErrorType, Program
from hlsl_linalg.sema.program import build_program
from hlsl_linalg.server.queries.cursor import Cursor, Name
from hlsl_linalg.server.queries.templates import Key, Text, generalised, sampled_programs
from hlsl_linalg.server.state.shaders import Shader
from hlsl_linalg.server.state.workspace import Workspace
from hlsl_linalg.source.files import SourceFile
from hlsl_linalg.source.options import Options
from hlsl_linalg.spec.dialect import Dialect, dialect_for
from hlsl_linalg.spec.types import LAYOUT_ENUM, Type
from hlsl_linalg.syntax.unit import Unit

_PROBE = "__linalg_probe"


class Answers(NamedTuple):
    """For one variant, and one instance of the template around the cursor."""

    dialect: Dialect
    types: list[Type | None]
    """One for each question."""
    last_names: list[str]
    """For each question, the last name that lookup found. It shows a template, or an alias of an unknown type."""
    qualifier: str
    """What must stand before a name of the API here."""


def owner_of(name: Name) -> str:
    """The question for what stands before `.` or `::`."""
    return type_of(name.owner) if name.access == "." else name.owner


def type_of(expression: str) -> str:
    return f"__decltype({expression})" if expression else ""


class Prober:
    def __init__(self, workspace: Workspace, shaders: Sequence[Shader], cursor: Cursor) -> None:
        self._workspace = workspace
        self._shaders = shaders
        self._file, self._at = cursor.word.file, cursor.statement

    def ask(
        self, questions: Sequence[str], read: Callable[[Answers], Mapping[Key, Text]]
    ) -> Iterator[Mapping[Key, Text]]:
        """What `read` makes of the answers, in each variant and instance that compiles the statement.

        Each question spells a type, or is empty.
        """
        # The last one tells whether the API's names are in scope.
        asked = [*questions, LAYOUT_ENUM.name]
        probes = "".join(f"using {_PROBE}{index} = {text}; " for index, text in enumerate(asked) if text)
        patched = SourceFile(self._file.path, self._file.text[: self._at] + probes + self._file.text[self._at :])
        for shader in self._shaders:
            for _, options in shader.variants:
                unit = self._parse(shader.job.path, options, patched)
                offsets = unit.offsets(patched, self._at) if unit else []
                if unit is None or not offsets:
                    continue
                instances = partial(_instances, options, len(questions), (patched, self._at + len(probes) - len("; ")))
                if found := instances(build_program(unit, options, references=True)):
                    yield from map(read, found)
                    continue
                samples = sampled_programs(unit, options, offsets[0])
                if results := [(read(each), names) for program, names in samples for each in instances(program)]:
                    yield generalised(results)
                else:
                    dialect = dialect_for(options.api, options.native_16bit)
                    yield read(Answers(dialect, [None] * len(questions), [""] * len(questions), ""))

    def _parse(self, path: str, options: Options, patched: SourceFile) -> Unit | None:
        files = self._workspace.files
        files.buffers[patched.path] = patched
        try:
            return self._workspace.reporter.checker.frontend.parse(files.open(path), options).unit
        finally:
            files.buffers[patched.path] = self._file


def _instances(options: Options, count: int, last_end: tuple[SourceFile, int], program: Program) -> list[Answers]:
    """`last_end` is that of the question which follows the other `count`."""
    is_hidden = any(
        each.rule == "unknown-name" and (each.span.file, each.span.end) == last_end for each in program.diagnostics
    )
    dialect, found = dialect_for(options.api, options.native_16bit), []
    types: list[Type | None] = [None] * (count + 1)
    names, last_name = [""] * (count + 1), ""
    for reference in program.references:
        if reference.name.startswith(_PROBE):
            index = int(reference.name.removeprefix(_PROBE))
            types[index], names[index] = None if isinstance(reference.type, ErrorType) else reference.type, last_name
            found += [Answers(dialect, types[:-1], names[:-1], "dx::linalg::" * is_hidden)] * (index == count)
        last_name = reference.name if reference.kind == "type" else ""
    return found
