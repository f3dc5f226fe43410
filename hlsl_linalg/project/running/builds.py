"""The other builds of a shader: what its users may compile besides what we were told."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from hlsl_linalg.source.files import SourceFile
from hlsl_linalg.source.options import Options
from hlsl_linalg.syntax.lexing import words_in
from hlsl_linalg.syntax.preprocess.lines import Directive, Lines

_NEGATIONS = {"if": "#if !({})", "elif": "#elif !({})", "ifdef": "#ifndef {}", "ifndef": "#ifdef {}"}


class Build(NamedTuple):
    options: Options
    negated: tuple[Lines, Directive] | None = None

    def changed_files(self) -> dict[str, SourceFile]:
        """Their lines keep their numbers."""
        if self.negated is None:
            return {}
        lines, condition = self.negated
        file, span = lines.file, lines.span(condition.start, condition.end)
        line_breaks = "\n" * (file.position(span.end)[0] - span.line)
        negation = _NEGATIONS[condition.name].format(" ".join(condition.operand.split())) + line_breaks
        return {file.path: SourceFile(file.path, file.text[: span.start] + negation + file.text[span.end :])}


def other_builds(files: Sequence[SourceFile], options: Options, varied: Container[str]) -> Iterator[Build]:
    """Each differs in one way: a macro that `-D` can set has another value, or an `#if` goes the other way.

    The `varied` macros have no values but those of the variants.
    """
    uses = Counter(word for file in files for word in re.findall(r"\w+", re.sub(r"#\s*endif.*", "", file.text)))
    defaults: dict[str, str] = {}
    for lines in map(Lines, files):
        directives = [each for each in lines.pieces if isinstance(each, Directive)]
        for condition, following in pairwise(directives):
            names = [word for word in words_in(condition.operand) if word.isidentifier() and word != "defined"]
            if condition.name not in _NEGATIONS or all(name in varied for name in names):
                continue
            definition = re.match(r"(\w+)\s*(.*)", following.operand) if following.name == "define" else None
            if not definition or [definition[1]] != names:
                yield Build(options, (lines, condition))
            # One that is named nowhere else is an include guard.
            elif uses[definition[1]] > 2:
                defaults[definition[1]] = definition[2]
    for name, value in (defaults | dict(options.defines)).items():
        if name not in varied and uses[name.partition("(")[0]]:
            others = tuple(define for define in options.defines if define[0] != name)
            yield Build(replace(options, defines=(*others, (name, _other_value(value.strip())))))


def _other_value(value: str) -> str:
    """Twice a size is likely to be a size too. What is no number gets one, so that nothing that needs it compiles."""
    number = re.fullmatch(r"([1-9]\d*)([uU]?)", value)
    return f"{2 * int(number[1])}{number[2]}" if number else "1"
