"""Reads one file: obeys its directives, and copies its text, tokenising only the calls of macros."""

from __future__ import annotations

from typing import Final

from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.source.files import SourceFile
from hlsl_linalg.syntax.faults import Fault, past_limit
from hlsl_linalg.syntax.lexing import TOKEN, is_word, only_words
from hlsl_linalg.syntax.limits import UNIT_CHARACTERS
from hlsl_linalg.syntax.preprocess.activity import CONDITIONAL_DIRECTIVES, Conditionals, swallowed_lines
from hlsl_linalg.syntax.preprocess.builtin_headers import include_builtin
from hlsl_linalg.syntax.preprocess.environment import Environment
from hlsl_linalg.syntax.preprocess.expansion import Expander, Reader, spelling
from hlsl_linalg.syntax.preprocess.fragments import Copied, Expanded, Fragment, Included
from hlsl_linalg.syntax.preprocess.includes import (
    INCLUDE_DIRECTIVES,
    LINALG_HEADER,
    OLDER_HEADER,
    Folders,
    IncludeSearch,
    folder_of,
    header_name,
    joined,
)
from hlsl_linalg.syntax.preprocess.lines import Directive, Lines, Run
from hlsl_linalg.syntax.preprocess.macros import PACK_MATRIX, Macro, Token, read_definition, tokenise
from hlsl_linalg.syntax.preprocess.scanner import mentions_linalg

_MARK: Final = Macro("", "not defined")
_MATRIX_ORDERS: Final = [["pack_matrix", "(", order, ")"] for order in ("row_major", "column_major")]


class Refusal(Exception):
    """The shader cannot be read any further."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic.message)
        self.diagnostic = diagnostic


class Session:
    """What the files of one shader share."""

    def __init__(self, environment: Environment, expander: Expander, search: IncludeSearch, keeps_text: bool) -> None:
        self.environment = environment
        self.expander = expander
        self.search = search
        self.keeps_text = keeps_text

    def include(self, file: SourceFile, outer: Folders, start: int, end: int) -> Included:
        raise NotImplementedError


class FileReader(Reader):
    def __init__(self, session: Session, lines: Lines, folders: Folders) -> None:
        self._session = session
        self._environment = session.environment
        self._lines = lines
        self._folders = folders
        self._fragment = Fragment(lines)
        self._conditionals = Conditionals(self._fragment)
        self._next_piece = 0
        self._position = 0
        self._end = 0
        """The end of the run that `_position` is in."""
        self._line_shift = 0

    def read(self) -> Fragment:
        fragment = self._fragment
        while (run := self._next_run(False)) is not None:
            if self._session.keeps_text:
                self._copy(run)
        if self._lines.unclosed_comment >= 0:
            start = self._lines.unclosed_comment
            self._report(Fault("preprocessor", "this comment is never closed: expected `*/`", start, start + 2))
        elif (opening := self._conditionals.innermost()) is not None:
            self._report(opening.malformed(f"this `#{opening.name}` has no `#endif`"))
        if self._lines.swallowing:
            fragment.warnings += swallowed_lines(fragment)
        if not fragment.mentions_linalg:
            own = [part.text for part in fragment.parts if not isinstance(part, Included)]
            fragment.mentions_linalg = mentions_linalg("".join(own))
        return fragment

    def opens_arguments(self) -> bool:
        match = TOKEN.search(self._lines.text, self._position, self._end)
        return match is not None and match[0] == "("

    def next_token(self) -> Token | None:
        previous = self._position
        while (match := TOKEN.search(self._lines.text, self._position, self._end)) is None:
            self._position = self._end
            if self._next_run(True) is None:
                return None
        self._position = match.end()
        return Token(match[0], match.start(), match.end(), match.start() > previous, None)

    def line_at(self, offset: int) -> int:
        return self._lines.span(offset, offset).line + self._line_shift

    def path(self) -> str:
        return self._lines.file.path

    def pragma(self, text: str) -> None:
        # DXC ignores `push_macro` and `pop_macro`.
        words = TOKEN.findall(text)
        if words[:1] == ["once"]:
            self._environment.assign(f"once {self.path()}", _MARK)
        elif words[:4] in _MATRIX_ORDERS:
            self._assign(PACK_MATRIX, Macro(PACK_MATRIX, words[2]))
            self._fragment.packs_matrices = True

    def _assign(self, name: str, macro: Macro | None) -> None:
        self._environment.assign(name, macro)
        self._fragment.assignments.append((len(self._fragment.parts), name, macro))

    def _next_run(self, in_arguments: bool) -> Run | None:
        """Obey directives up to the next active text."""
        pieces = self._lines.pieces
        while self._next_piece < len(pieces):
            piece = pieces[self._next_piece]
            self._next_piece += 1
            if isinstance(piece, Run):
                if self._conditionals.is_active:
                    self._position, self._end = piece.start, piece.start + len(piece.text)
                    return piece
                continue
            try:
                if piece.name in CONDITIONAL_DIRECTIVES:
                    self._conditionals.follow(piece, self._holds)
                elif self._conditionals.is_active:
                    self._obey(piece, in_arguments)
            except Fault as fault:
                self._report(fault)
        return None

    def _copy(self, run: Run) -> None:
        macros, text = self._environment.macros, self._lines.text
        spaced = f" {only_words(run.text)} "
        words = spaced.split()
        self._environment.note_read(words)
        has_quotes = '"' in run.text or "'" in run.text
        found = tokenised = 0
        for word in filter(macros.__contains__, words):
            found = spaced.find(f" {word} ", found) + 1
            start = run.start + found - 1
            if start < self._position or start < tokenised:
                continue
            if has_quotes or text[start - 1] in ".+-#":
                # It may be part of a string or a number.
                line, tokenised = text.rfind("\n", self._position, start), text.find("\n", start)
                for match in TOKEN.finditer(text, max(line, self._position), tokenised):
                    if match[0] in macros and match.start() >= self._position:
                        self._expand(match[0], match.start())
            else:
                self._expand(word, start)
        if self._end > run.start + len(run.text):
            # A call's arguments went on past a directive, into a later run.
            self._copy(Run(text[self._position : self._end], self._position))
        self._copy_to(self._end)

    def _expand(self, word: str, start: int) -> None:
        self._copy_to(start)
        self._position = start + len(word)
        name = Token(word, start, self._position, False, None)
        try:
            self._add(Expanded(self._session.expander.call(name, self), start, self._position), start)
        except Fault as fault:
            self._report(fault)
            # The name stands for the call, so that what is around it does not take on another meaning.
            self._fragment.add(Expanded([name], start, name.end))
            self._fragment.has_failed_call = True

    def _copy_to(self, end: int) -> None:
        if end > self._position:
            self._fragment.add(Copied(self._lines.text[self._position : end], self._position))
            self._position = end

    def _add(self, part: Expanded | Included, start: int) -> None:
        self._fragment.add(part)
        if self._fragment.length > UNIT_CHARACTERS:
            message = f"with its includes and macros, this shader has more than {UNIT_CHARACTERS:,} characters"
            raise past_limit(message, start, start + 1)

    def _holds(self, directive: Directive) -> bool:
        if directive.name in ("ifdef", "ifndef"):
            return (self._environment.get(_macro_name(directive)) is None) == (directive.name == "ifndef")
        from hlsl_linalg.syntax.preprocess.conditions import Condition

        return Condition(self._expanded(directive), directive.end, self._environment, self._has_include).holds()

    def _expanded(self, directive: Directive) -> list[Token]:
        return self._session.expander.operand(tokenise(directive.operand, directive.operand_start), self)

    def _obey(self, directive: Directive, in_arguments: bool) -> None:
        name = directive.name
        if name == "define":
            macro = read_definition(directive.operand, self._lines, directive.operand_start)
            self._assign(macro.name, macro)
        elif name == "undef":
            self._assign(_macro_name(directive), None)
        elif name in INCLUDE_DIRECTIVES:
            if in_arguments:
                raise directive.malformed("`#include` cannot stand among the arguments of a macro")
            self._include(directive)
        elif name == "pragma":
            self.pragma(directive.operand)
        elif name == "error":
            raise directive.malformed(f"#error {' '.join(directive.operand.split())}".rstrip())
        elif name == "line" or name.isdecimal():
            number = spelling(self._expanded(directive)[:1]) if name == "line" else name
            if not number.isdecimal() or len(number) > 10:
                raise directive.malformed("`#line` needs a line number")
            self._line_shift += int(number) - 1 - self.line_at(directive.end)
        elif name != "warning" and (name or directive.operand):
            raise directive.malformed(f"`#{name or directive.operand[0]}` is not a preprocessor directive")

    def _include(self, directive: Directive) -> None:
        fragment = self._fragment
        start, end = directive.operand_start, directive.end
        header = header_name(directive.operand) or header_name(spelling(self._expanded(directive)))
        if header is None:
            if is_word(directive.operand) and self._environment.get(directive.operand) is None:
                message = f"cannot tell which file to include: the macro `{directive.operand}` is not defined"
                raise Fault("missing-include", message, start, end, "define it with -D, or in the configuration")
            raise directive.malformed('`#include` needs a "file" or a <file>')
        found = self._find(header)
        if found is None:
            message = f"cannot find the included file `{header[1:-1]}`"
            help, quoted = "name its folder with -I, or in the configuration", f'"{header[1:-1]}"'
            if self._find(quoted) is not None:
                help = f"write `#include {quoted}`: `<...>` looks only in the folders named with -I"
            raise Fault("missing-include", message, start, end, help)
        if isinstance(found, str):
            fragment.builtin_includes.append((found, self._lines.span(start, end)))
            fragment.mentions_linalg |= found in (LINALG_HEADER, OLDER_HEADER)
            include_builtin(found, self._environment, self._session.expander, self, start, end)
        elif self._environment.get(f"once {found.path}") is None:
            included = self._session.include(found, self._folders, start, end)
            self._add(included, directive.start)
            inner = included.fragment
            fragment.inclusions += inner.inclusions + 1
            fragment.mentions_linalg |= inner.mentions_linalg
            fragment.packs_matrices |= inner.packs_matrices
            fragment.has_failed_call |= inner.has_failed_call
            fragment.diagnostics += inner.diagnostics
            fragment.warnings += inner.warnings
            fragment.builtin_includes += inner.builtin_includes
            folder = folder_of(self._lines.file)
            for (name, folders), result in inner.lookups.items():
                fragment.lookups[name, joined(folders, folder)] = result

    def _has_include(self, operand: str) -> bool:
        header = header_name(operand)
        return header is not None and self._find(header) is not None

    def _find(self, header: str) -> SourceFile | str | None:
        found = self._session.search.find(header, self._folders)
        self._fragment.lookups[header, folder_of(self._lines.file)] = found
        return found

    def _report(self, fault: Fault) -> None:
        span = self._lines.span(fault.start, fault.end)
        diagnostic = Diagnostic(fault.rule, "error", fault.message, span, help=fault.help)
        if fault.is_limit:
            raise Refusal(diagnostic)
        self._fragment.diagnostics.append(diagnostic)


def _macro_name(directive: Directive) -> str:
    match = TOKEN.match(directive.operand)
    if match is None or not is_word(match[0]):
        raise directive.malformed(f"`#{directive.name}` needs the name of a macro")
    return match[0]
