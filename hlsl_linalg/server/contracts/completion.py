"""Completion in `// hlsl-linalg:` comments."""

import re
from collections.abc import Iterable, Iterator

from hlsl_linalg.contracts.marks import KEYWORDS, MARK
from hlsl_linalg.contracts.nodes import ELEMENT_TYPES
from hlsl_linalg.contracts.reading.expressions import OPTIMAL_LAYOUTS
from hlsl_linalg.contracts.reading.functions import FUNCTIONS
from hlsl_linalg.contracts.reading.lines import Line, lines_in
from hlsl_linalg.project.rule_pages import rule_names
from hlsl_linalg.server.features.completion import Kind, Offer
from hlsl_linalg.server.queries.cursor import line_before
from hlsl_linalg.server.state.shaders import Compiled
from hlsl_linalg.source.files import SourceFile, Span
from hlsl_linalg.spec.types import Record, Resource, Type, innermost_element

_CURSOR = "_"
_COMMENT = re.compile(r"//[^\r\n]*")
_DECLARATION = " ${1:NAME}: ${2|" + ",".join(ELEMENT_TYPES) + "|}[${3:SHAPE}]"
_LINES = {
    "in": ("What an input buffer holds", _DECLARATION),
    "out": ("What an output buffer holds", _DECLARATION),
    "inout": ("What a buffer holds that is read and written", _DECLARATION),
    "assume": ("What the host guarantees of the constants", " ${1:CONDITION}"),
    "vary": ("The values of a constant to test", " ${1:NAME} from ${2:1} to ${3:64}"),
    "groups": ("The dispatch", " ${1:X}"),
    "let": ("A name for other lines", " ${1:NAME} = ${2:EXPRESSION}"),
    "expect": ("The result", " ${1:NAME} == ${2:EXPRESSION}"),
    "ignore": ("Suppress a rule here", "[${1:rule}]"),
    "ignore-file": ("Suppress a rule in this file", "[${1:rule}]"),
}
_DIRECTIONS = KEYWORDS[:3]
_CLAUSES = dict.fromkeys(_DIRECTIONS, ("from", "as", "strides")) | {"vary": ("from",), "expect": ("within",)}


class Names:
    """What a contract can name in a shader, gathered over its variants."""

    def __init__(self) -> None:
        self.globals: dict[str, Type] = {}
        self.macros: dict[str, None] = {}

    def add(self, compiled: Compiled) -> None:
        analysis = compiled.analysis
        variables = analysis.program.globals() if analysis.program else {}
        self.globals |= {
            name: each.type for name, each in variables.items() if each.storage == "uniform" or each.is_const
        }
        self.macros |= dict.fromkeys(name for name, _ in analysis.options.defines)
        self.macros |= dict.fromkeys(re.findall(r"#[ \t]*define[ \t]+(\w+)[ \t]+\S", analysis.file.text))


def offer_of_mark(file: SourceFile, offset: int) -> tuple[int, list[Offer]]:
    """For a comment that has begun to spell it; and where the text to replace begins."""
    typed = re.search(r"//\s*(hl[\w-]*)$", line_before(file, offset))
    if typed and MARK.startswith(typed[1]):
        return offset - len(typed[1]), [Offer(f"{MARK}: ", Kind.Keyword, "A line of a contract, or a suppression")]
    return offset, []


def line_at(file: SourceFile, offset: int) -> tuple[int, Line | None]:
    """Where the word being typed begins, and the marked line up to there, with a stand-in for the word."""
    before = line_before(file, offset)
    if "//" not in before:
        return offset, None
    is_hyphenated = re.search(rf"{MARK}\s*:\s*(?:[\w-]*|ignore.*)$", before)
    start = offset - len(re.findall(r"[\w-]*$" if is_hyphenated else r"\w*$", before)[0])
    line = _marked_lines(SourceFile(file.path, file.text[:start] + _CURSOR))[-1:]
    return start, line[0] if line and line[0].span.end > start else None


def _marked_lines(file: SourceFile) -> list[Line]:
    return list(lines_in([Span(file, *each.span()) for each in _COMMENT.finditer(file.text)]))


def _neighbours(line: Line, file: SourceFile) -> list[Line]:
    """The other lines of the same contract: no declaration ends between them."""
    code, at = _COMMENT.sub(lambda comment: " " * len(comment[0]), file.text).replace("}", ";"), line.keyword.start
    start, end = code.rfind(";", 0, at), f"{code};".find(";", at)
    return [each for each in _marked_lines(file) if start < each.keyword.start < end and each.keyword.start != at]


def offers_in(line: Line, file: SourceFile, names: Names) -> Iterable[Offer]:
    keyword, typed = line.keyword.text, line.rest.text.removesuffix(_CURSOR).rstrip()
    if keyword == _CURSOR:
        return [Offer(word, Kind.Keyword, detail, "", snippet) for word, (detail, snippet) in _LINES.items()]
    if keyword not in KEYWORDS:
        return _words(sorted(rule_names()), Kind.Value) if keyword in _LINES and re.match(r"\[[^\]]*$", typed) else []
    declaring = [each for each in _neighbours(line, file) if each.keyword.text in ("let", *_DIRECTIONS)]
    own = {name[0]: each.keyword.text for each in declaring if (name := re.match(r"\w+", each.rest.text))}
    if not typed and keyword in _DIRECTIONS:
        return [each for each in _buffers(names, keyword != "in") if each.text not in own]
    if not typed and keyword in ("let", "expect"):
        return _words([name for name, kind in own.items() if keyword == "expect" and "out" in kind], Kind.Variable)
    if (keyword in _DIRECTIONS and re.fullmatch(r"\w+\s*:", typed)) or _is_last_argument(typed, "astype", "view"):
        return [Offer(name, Kind.TypeParameter, meaning) for name, meaning in ELEMENT_TYPES.items()]
    if re.search(r"\bas$", typed) or _is_last_argument(typed, "to_layout"):
        return _words(OPTIMAL_LAYOUTS, Kind.EnumMember)
    if path := re.search(r"([\w.]*)\.$", typed):
        return _members(path[1].split("."), own, names)
    clauses = [word.text for word, _ in line.rest.split("from", "to", "as", "strides", "within")]
    if re.search(r"[\w)\]]$", typed) and not re.search(r"\b(?:from|to|strides|within|and|or|not|if|else)$", typed):
        # An operand has just ended.
        unused = [word for word in _CLAUSES.get(keyword, ()) if word not in clauses]
        return _words(["to"] if clauses[-1] == "from" else unused, Kind.Keyword) if _open_calls(typed) == [] else []
    return _operands(own, names)


def _words(words: Iterable[str], kind: Kind) -> list[Offer]:
    return [Offer(word, kind) for word in words]


def _open_calls(typed: str) -> list[str]:
    """What stands before each open bracket, innermost last."""
    calls: list[str] = []
    for name, opening, _ in re.findall(r"(\w*)([(\[])|([)\]])", typed):
        calls = [*calls, name] if opening else calls[:-1]
    return calls


def _is_last_argument(typed: str, *functions: str) -> bool:
    return typed.endswith(",") and any(name in functions for name in _open_calls(typed)[-1:])


def _buffers(names: Names, is_written: bool) -> Iterator[Offer]:
    for name, type in names.globals.items():
        resource = innermost_element(type)
        if isinstance(resource, Resource) and resource.family != "sampler" and resource.is_writable >= is_written:
            yield Offer(name, Kind.Variable, type.name)


def _members(path: list[str], own: dict[str, str], names: Names) -> list[Offer]:
    type = names.globals.get(path[0])
    if path[0] in own or not path[0]:
        return [Offer("T", Kind.Property, "The transpose")]
    for word in path[1:]:
        type = (
            next((each.type for each in type.fields if each.name == word), None) if isinstance(type, Record) else None
        )
    return [Offer(each.name, Kind.Field, each.type.name) for each in type.fields] if isinstance(type, Record) else []


def _operands(own: dict[str, str], names: Names) -> Iterator[Offer]:
    yield from (Offer(name, Kind.Variable, kind) for name, kind in own.items())
    for name, type in names.globals.items():
        if name.isidentifier() and not isinstance(innermost_element(type), Resource):
            yield Offer(name, Kind.Constant, type.name)
    yield from _words([*names.macros, "inf", "pi"], Kind.Constant)
    yield from (Offer(name, Kind.Function, snippet="($1)") for name in FUNCTIONS)
