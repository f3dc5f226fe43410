"""Reads the contracts of a shader, line by line."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Final

from hlsl_linalg.contracts.marks import KEYWORDS
from hlsl_linalg.contracts.nodes import ELEMENT_TYPES, Buffer, Contract, ContractError, Expectation, Node, nodes_in
from hlsl_linalg.contracts.reading.expressions import OPTIMAL_LAYOUTS, parse, word_among
from hlsl_linalg.contracts.reading.facts import state_facts
from hlsl_linalg.contracts.reading.lines import MOST_CHARACTERS, Line, Text, by_entry, is_name, lines_in
from hlsl_linalg.contracts.reading.names import EchoError, Let, Scope
from hlsl_linalg.contracts.reading.shader import Shader
from hlsl_linalg.ir.tree import Constant, Entry, Program
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import Span
from hlsl_linalg.source.wording import counted, nearest, suggestion
from hlsl_linalg.spec.types import Resource, Scalar, innermost_element
from hlsl_linalg.syntax.unit import Unit

_MOST_IN_ALL: Final = 40_000
_MOST_AXES: Final = 16
_DIRECTIONS: Final = ("in", "out", "inout")
_DECLARATION: Final = re.compile(r"(\w+)\s*:\s*(\w+)\s*\[(.*)\]")
_BEFORE_KEYWORD: Final = re.compile(rf"//[\s/!]*(\w[^:]{{5,15}}:)\s*(?:{'|'.join(KEYWORDS)})\s")
_FORMS: Final = {
    **{word: f"{word} NAME: TYPE[SHAPE]" for word in _DIRECTIONS},
    "assume": "assume CONDITION",
    "vary": "vary NAME from A to B",
    "groups": "groups X, Y, Z",
    "let": "let NAME = EXPRESSION",
    "expect": "expect NAME == EXPRESSION",
}


def read_contracts(
    unit: Unit, program: Program, comments: Iterable[list[Span]]
) -> tuple[list[Contract], list[Diagnostic]]:
    """The contracts without a mistake, and the mistakes of the others. `comments` has those of each file.

    What a contract tells `check` is put on its entry point.
    """
    contracts, mistakes = [], []
    for of_file in comments:
        mistakes += [each.diagnostic for each in _misspelt_marks(of_file)]
        for found in by_entry([line for line in lines_in(of_file) if _is_ours(line)], unit, program.entries):
            if isinstance(found, ContractError):
                mistakes.append(found.diagnostic)
                continue
            reader = _Reader(unit, program, *found)
            mistakes += [each.diagnostic for each in reader.mistakes]
            if not reader.mistakes:
                state_facts(reader.contract)
                contracts.append(reader.contract)
    return contracts, mistakes


def _misspelt_marks(comments: list[Span]) -> Iterator[ContractError]:
    """Taken for prose, such a line would leave a result unchecked."""
    for comment in comments:
        found = _BEFORE_KEYWORD.match(comment.file.text, comment.start, comment.end)
        if found and not re.fullmatch(r"hlsl-linalg\s*:", found[1]) and nearest(found[1], ["hlsl-linalg:"], 0.8):
            message = f"a line of a contract starts with `hlsl-linalg:`, not `{found[1]}`"
            yield ContractError(message, Span(comment.file, *found.span(1)))


def _is_ours(line: Line) -> bool:
    """A misspelt line is reported. Others are suppressions, or prose."""
    word = line.keyword.text
    is_declaration = bool(_DECLARATION.match(line.rest.text))
    return word in KEYWORDS or is_declaration or nearest(word, KEYWORDS, 0.7) is not None


class _Reader:
    def __init__(self, unit: Unit, program: Program, entry: Entry, lines: list[Line]) -> None:
        self.contract = Contract(entry, lines[0].span)
        self.mistakes: list[ContractError] = []
        self._program = program
        self._shader = Shader(unit, program, entry)
        self._scope = Scope(self._shader, program)
        self._used: list[Node] = []
        if entry.stage != "compute":
            message = f"`{entry.function.name}` is not a compute entry point, so it cannot have a contract"
            self.mistakes.append(ContractError(message, lines[0].span))
        elif sum([line.length for line in lines]) > _MOST_IN_ALL:
            self.mistakes.append(
                ContractError(f"this contract has more than {_MOST_IN_ALL:,} characters", lines[0].span)
            )
        else:
            self._read(lines)

    def _read(self, lines: list[Line]) -> None:
        """Names are declared first, since the lines may come in any order."""
        self._each(lines, self._declare)
        if self.mistakes:
            return
        self._each([line for line in lines if line.keyword.text == "assume"], self._assume)
        if self.contract.exclusion:
            # The other lines need not make sense with these macros.
            return
        readers = {"vary": self._vary, "groups": self._groups, "let": self._let}
        self._each([line for line in lines if line.keyword.text in _DIRECTIONS], self._buffer)
        self._each([line for line in lines if line.keyword.text in readers], lambda x: readers[x.keyword.text](x))
        self._each([line for line in lines if line.keyword.text == "expect"], self._expect)
        self.mistakes += [let.mistake for lets in self._scope.lets.values() for let in lets if let.mistake]
        named = [
            node.value for node in nodes_in(sorted(self._used, key=lambda x: x.span.start)) if node.op == "unknown"
        ]
        self.contract.unknowns = {name: self._shader.types.get(name) for name in named}

    def _each(self, lines: list[Line], read: Callable[[Line], None]) -> None:
        for line in lines:
            try:
                read(line)
            except ContractError as mistake:
                self.mistakes.append(mistake)
            except EchoError:
                pass

    def _declare(self, line: Line) -> None:
        keyword, scope = word_among(line.keyword.span, "a line of a contract", KEYWORDS), self._scope
        if line.length > MOST_CHARACTERS:
            message = f"this line has more than {MOST_CHARACTERS:,} characters"
            raise ContractError(message, line.keyword.span, "name its parts with `let`")
        if keyword == "let":
            (_, name), *definitions = line.rest.split("=")
            if not is_name(name.text) or len(definitions) > 1:
                raise _malformed(line)
            if not definitions and (name.text in scope.lets or self._shader.typed(name.text)):
                raise ContractError(f"`{name.text}` already has a meaning, so it needs no `let`", name.span)
            scope.lets.setdefault(name.text, []).append(Let(name, definitions[0][1] if definitions else None))
        elif keyword in _DIRECTIONS:
            name = _declaration(line)[0]
            self._check_resource(name.span, keyword)
            if name.text in scope.directions:
                raise ContractError(f"`{name.text}` is declared twice", name.span, "`inout` is both `in` and `out`")
            scope.directions[name.text] = keyword

    def _check_resource(self, name: Span, direction: str) -> None:
        variables = self._program.globals()
        types = {word: innermost_element(variable.type) for word, variable in variables.items()}
        resources = {word: type for word, type in types.items() if isinstance(type, Resource)}
        if name.text in variables and name.text not in resources:
            raise ContractError(f"`{name.text}` is not a buffer", name, "a constant needs no line: just name it")
        if name.text not in resources:
            raise ContractError(f"the shader has no buffer `{name.text}`{suggestion(name.text, resources)}", name)
        type = resources[name.text]
        if type is not variables[name.text].type:
            raise ContractError(f"`{name.text}` is an array of resources, which a contract cannot declare", name)
        if type.family in ("sampler", "other"):
            raise ContractError(f"`{name.text}` is a `{type.name}`, which holds no array", name)
        if direction != "in" and not type.is_writable:
            raise ContractError(f"`{name.text}` is a `{type.name}`, which cannot be written", name, "declare it `in`")

    def _value(self, text: Text) -> Node:
        self._used.append(node := parse(text, self._scope))
        return node

    def _constant(self, text: Text) -> Node:
        node = self._value(text)
        if node.buffers:
            raise ContractError(f"only constants can stand here, and `{min(node.buffers)}` is a buffer", node.span)
        return node

    def _sizes(self, text: Text, what: str, most: int, least: int = 1) -> tuple[Node, ...]:
        whole = self._constant(text)
        sizes = whole.bare().args if whole.bare().op == "tuple" else (whole,)
        if not 1 <= len(sizes) <= most:
            raise ContractError(f"this takes from 1 to {most} numbers", whole.span)
        for size in sizes:
            if size.bare().op in ("/", "tuple") or (size.op == "literal" and not isinstance(size.value, int)):
                help = "`//` and `cdiv` divide integers" if "/" in size.text else ""
                raise ContractError(f"{what} must be an integer", size.span, help)
            if size.is_number and size.value < least:
                raise ContractError(f"{what} must be at least {least}, not {size.value}", size.span)
        return sizes

    def _buffer(self, line: Line) -> None:
        name, element, shape = _declaration(line)
        if name.text in self._scope.lets:
            raise ContractError(f"`{name.text}` names both a buffer and a `let`", name.span)
        type, sizes = word_among(element.span, "a type", ELEMENT_TYPES), self._sizes(shape, "a size", _MOST_AXES)
        buffer = Buffer(name.text, line.keyword.text, type, sizes, line.span)
        clauses = _clauses(line, "from", "to", "as", "strides", "=")
        if "from" in clauses or "to" in clauses:
            buffer.bounds = self._range(line, clauses)
        if "as" in clauses:
            buffer.layout = word_among(clauses["as"].span, "an optimal layout", OPTIMAL_LAYOUTS)
            if len(sizes) < 2 or "strides" in clauses:
                raise ContractError("`as` takes a matrix, or a batch of them, without `strides`", clauses["as"].span)
        if "strides" in clauses:
            buffer.strides = self._sizes(clauses["strides"], "a stride", _MOST_AXES, least=0)
            if len(buffer.strides) != len(sizes):
                message = f"`{name.text}` needs {counted(len(sizes), 'stride')}, one for each size in its shape"
                raise ContractError(message, clauses["strides"].span)
        if "=" in clauses:
            if buffer.direction == "out":
                raise ContractError("an `out` buffer holds nothing before the run", line.span, "declare it `inout`")
            buffer.contents = self._value(clauses["="])
        self.contract.buffers[name.text] = buffer

    def _range(self, line: Line, clauses: dict[str, Text]) -> tuple[Node, Node]:
        if "from" not in clauses or "to" not in clauses:
            raise ContractError("a range needs both ends", line.span, "write `from A to B`")
        low, high = self._constant(clauses["from"]), self._constant(clauses["to"])
        if low.is_number and high.is_number and low.value > high.value:
            raise ContractError(f"nothing lies from {low.value} to {high.value}", line.span)
        return low, high

    def _assume(self, line: Line) -> None:
        conditions = [self._constant(line.rest)]
        if conditions[0].bare().op == "tuple":
            raise ContractError("`assume` takes one condition", conditions[0].span, "join several with `and`")
        seen = set()
        while conditions:
            condition = conditions.pop()
            if condition.bare().op == "and" and condition.bare() not in seen:
                seen.add(condition.bare())
                conditions += condition.bare().args[::-1]
            elif not condition.is_number:
                self.contract.assumptions.append(condition)
            elif not condition.value:
                self.contract.exclusion = self.contract.exclusion or self._exclusion(condition)

    def _exclusion(self, condition: Node) -> Diagnostic:
        typed = {word: self._shader.typed(word) for word in re.findall(r"\b[^\W\d]\w*", condition.text)}
        values = ", ".join([f"{word}={found.value}" for word, found in typed.items() if isinstance(found, Constant)])
        message = f"the assumption `{condition.text}` is false{f' with {values}' if values else ''}"
        return ContractError(message, condition.span, "no variant is left to check").diagnostic

    def _vary(self, line: Line) -> None:
        clauses = _clauses(line, "from", "to")
        unknown = self._constant(clauses[""])
        if unknown.op != "unknown":
            help = f"for a macro, pass `--variant {unknown.text}=A,B`" if unknown.is_number else ""
            raise ContractError("`vary` takes one uniform, or a size from a `let NAME` line", unknown.span, help)
        if unknown.value in self.contract.ranges:
            raise ContractError(f"`{unknown.text}` already has a `vary` line", unknown.span)
        self.contract.ranges[unknown.value] = self._range(line, clauses)

    def _groups(self, line: Line) -> None:
        if self.contract.groups:
            raise ContractError("the contract already has a `groups` line", line.span)
        self.contract.groups = self._sizes(line.rest, "a number of groups", 3)

    def _let(self, line: Line) -> None:
        name = line.rest.split("=")[0][1]
        let = next(each for each in self._scope.lets[name.text] if each.name == name)
        value, shadowed = self._scope.resolve(let, name.span), self._program.globals().get(name.text)
        if value.is_number and shadowed and shadowed.storage == "uniform" and isinstance(shadowed.type, Scalar):
            message = f"`{name.text}` is a uniform, and `let` does not set what the shader reads"
            raise ContractError(message, name.span, f"write `vary {name.text} from {value.value} to {value.value}`")

    def _expect(self, line: Line) -> None:
        clauses = _clauses(line, "within")
        (_, left), *others = clauses[""].split("==")
        if not others:
            raise _malformed(line)
        target = self._value(left)
        whole, index = target.bare().args if target.bare().op == "index" else (target, None)
        if whole.op != "buffer":
            raise ContractError("the left side of `expect` is a buffer, or one slice of it", target.span)
        if self._scope.directions[whole.value] == "in":
            raise ContractError(f"`{whole.value}` is declared `in`, so it has no result", whole.span)
        value = self._value(clauses[""].cut(others[0][0].span.end - clauses[""].start))
        if index is None and value.bare().op == "buffer" and value.bare().value == whole.value:
            help = f"`{whole.value}` is the result; write `old({whole.value})` for an `inout` buffer before the run"
            raise ContractError("this is always true", line.span, help)
        tolerance = self._constant(clauses["within"]) if "within" in clauses else None
        if whole.value in self.contract.buffers:
            buffer = self.contract.buffers[whole.value]
            self.contract.expectations.append(Expectation(buffer, index, value, tolerance, target.span))


def _malformed(line: Line) -> ContractError:
    help = f"the form is `{_FORMS[line.keyword.text]}`, and a remark after it starts with `#`"
    return ContractError(f"this `{line.keyword.text}` line does not parse", line.span, help)


def _declaration(line: Line) -> list[Text]:
    """The name, type and shape."""
    head = line.rest.split("from", "to", "as", "strides", "=")[0][1]
    found = _DECLARATION.fullmatch(head.text)
    if found is None:
        raise _malformed(line)
    return [head.cut(*found.span(group)) for group in (1, 2, 3)]


def _clauses(line: Line, *words: str) -> dict[str, Text]:
    """What follows each word; under "", what stands before them."""
    clauses = {}
    for word, text in line.rest.split(*words):
        if word.text in clauses:
            raise ContractError(f"`{word.text}` stands twice in this line", word.span)
        clauses[word.text] = text
    return clauses
