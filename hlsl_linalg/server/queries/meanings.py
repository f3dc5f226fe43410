"""What one word of a document means in one variant of a shader: several things, in a template or a macro."""

from functools import cached_property

from hlsl_linalg.analysis import Analysis
from hlsl_linalg.flow.facts import CallFacts, EntryFacts
from hlsl_linalg.ir.tree import LinalgCall, Program, Reference
from hlsl_linalg.sema.program import build_program
from hlsl_linalg.server.queries.overloads import Overload, legal_overloads, matrix_in
from hlsl_linalg.server.queries.templates import Arguments, sampled_programs
from hlsl_linalg.source.files import Span
from hlsl_linalg.spec.dialect import dialect_for


class Meanings:
    def __init__(self, analysis: Analysis, word: Span, sample: Program | None = None) -> None:
        """The shader must use linalg. `sample` is a made-up instance of the template around the word."""
        assert analysis.unit is not None and analysis.program is not None
        self.word = word
        self.unit = analysis.unit
        self.dialect = dialect_for(analysis.options.api, analysis.options.native_16bit)
        self.offsets = self.unit.offsets(word.file, word.start)
        """Where it ended up in the unit."""
        calls = [] if sample else analysis.program.linalg_calls
        self.calls = [call for call in calls if call.name_start in self.offsets]
        self._analysis = analysis
        self._sample = sample

    @cached_property
    def references(self) -> list[Reference]:
        """The check does not record them, so the unit is typed once more."""
        if not self.offsets:
            return []
        program = self._sample or build_program(self.unit, self._analysis.options, references=True)
        return [each for each in program.references if each.start in self.offsets]

    def samples(self) -> list[tuple["Meanings", Arguments]]:
        """For a word in a template that nothing instantiates; else none."""
        if self.calls or self.references or not self.offsets:
            return []
        programs = sampled_programs(self.unit, self._analysis.options, self.offsets[0])
        return [(Meanings(self._analysis, self.word, program), arguments) for program, arguments in programs]

    def facts(self, call: LinalgCall) -> list[tuple[EntryFacts, CallFacts]]:
        return [(entry, each) for entry in self._analysis.entries for each in entry.calls if each.call is call]

    def macro(self) -> Span | None:
        """The start of the body of the macro that the word names."""
        notes = self.unit.locate(self.offsets[0], self.offsets[0] + 1)[1] if self.offsets else ()
        return next((note.span for note in notes if f"`{self.word.text}`" in note.message), None)

    def overloads(self) -> list[Overload]:
        """What a call that does not resolve may have meant."""
        name = self.word.text
        if not self.offsets or name not in self.dialect.function_names | self.dialect.member_names:
            return []
        owners = [matrix_in(each.type) for each in self.references if each.kind == "member"]
        is_free = not self.references and not self.word.file.text[: self.word.start].rstrip().endswith(".")
        found = (each for owner in filter(None, owners) for each in legal_overloads(self.dialect, owner))
        return [
            each for each in (legal_overloads(self.dialect, None) if is_free else found) if each.operation.name == name
        ]
