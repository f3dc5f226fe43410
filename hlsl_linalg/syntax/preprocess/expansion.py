"""Expands macro calls, by the rules of C as Clang applies them."""

from typing import Final

from hlsl_linalg.source.wording import counted
from hlsl_linalg.syntax.faults import Fault, nested_too_deeply, past_limit
from hlsl_linalg.syntax.lexing import TOKEN, is_closed
from hlsl_linalg.syntax.limits import CALL_TOKENS, EXPANSION_TOKENS, NESTING
from hlsl_linalg.syntax.preprocess.environment import Environment
from hlsl_linalg.syntax.preprocess.macros import COMPUTED, LEGACY_EXPANSION, Macro, MacroCall, Token

_COUNTER: Final = "next __COUNTER__"


class Reader:
    """The file being read, as far as an expansion needs it."""

    def opens_arguments(self) -> bool:
        """Whether its next token is `(`."""
        raise NotImplementedError

    def next_token(self) -> Token | None:
        raise NotImplementedError

    def line_at(self, offset: int) -> int:
        raise NotImplementedError

    def path(self) -> str:
        raise NotImplementedError

    def pragma(self, text: str) -> None:
        raise NotImplementedError


class _Input:
    """Tokens yet to be read, last first. A macro among them marks the end of its expansion."""

    def __init__(self, tokens: list[Token], active: set[str], rest: Reader | None) -> None:
        self.stack: list[Token | Macro] = list(reversed(tokens))
        self._active = active
        self._rest = rest

    def opens_arguments(self) -> bool:
        for entry in reversed(self.stack):
            if isinstance(entry, Token):
                return entry.text == "("
        return self._rest is not None and self._rest.opens_arguments()

    def next_token(self) -> Token | None:
        while self.stack:
            entry = self.stack.pop()
            if isinstance(entry, Token):
                return _painted(entry) if entry.text in self._active else entry
            self._active.discard(entry.name)
        return None if self._rest is None else self._rest.next_token()


class Expander:
    """Expands the macros of one shader, and counts the work against the limits."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._active: set[str] = set()
        self._spent = 0
        self._allowed = 0

    def call(self, name: Token, reader: Reader) -> list[Token]:
        """What a macro name in a file's text becomes. Its arguments are taken from the reader."""
        self._active = set()
        self._allowed = min(self._spent + CALL_TOKENS, EXPANSION_TOKENS)
        return self._expand(_Input([name], self._active, reader), reader, 0, False)

    def operand(self, tokens: list[Token], reader: Reader) -> list[Token]:
        """The operand of a directive, which may stand among the arguments of a call."""
        active, allowed = self._active, self._allowed
        self._active = set()
        self._allowed = min(self._spent + CALL_TOKENS, EXPANSION_TOKENS)
        try:
            return self._expand(_Input(tokens, self._active, None), reader, 0, True)
        finally:
            self._active, self._allowed = active, allowed

    def _expand(self, source: _Input, reader: Reader, depth: int, in_directive: bool) -> list[Token]:
        output: list[Token] = []
        stack = source.stack
        spaced = False
        while stack:
            token = stack.pop()
            if not isinstance(token, Token):
                self._active.discard(token.name)
                continue
            if spaced and not token.spaced:
                token = token.respaced(True)
            spaced = False
            macro = None if token.painted else self._environment.get(token.text)
            if in_directive and token.text == "defined":
                output.append(token)
                _copy_operand(source, output)
            elif macro is None:
                output.append(token)
            elif macro.name in self._active:
                output.append(_painted(token))
            elif macro.lines is None and macro.name in COMPUTED:
                output += self._compute(macro, token, source, reader)
            elif macro.parameters is not None and not source.opens_arguments():
                output.append(token)
            else:
                arguments, last = ([], token) if macro.parameters is None else self._arguments(macro, token, source)
                call = MacroCall(macro, token, last)
                if depth > NESTING:
                    raise nested_too_deeply("macro calls", call.start, call.end)
                result = self._substitute(call, arguments, reader, depth, in_directive)
                if result:
                    result[0] = result[0] if result[0].spaced == token.spaced else result[0].respaced(token.spaced)
                else:
                    spaced = token.spaced
                self._active.add(macro.name)
                stack.append(macro)
                stack += reversed(result)
        return output

    def _arguments(self, macro: Macro, name: Token, source: _Input) -> tuple[list[list[Token]], Token]:
        """The arguments and the closing parenthesis. A variadic tail that is left out has no entry."""
        wanted = len(macro.parameters or ())
        arguments: list[list[Token]] = [[]]
        source.next_token()
        depth = 0
        while True:
            token = source.next_token()
            if token is None:
                raise Fault("preprocessor", f"expected `)` to close this call of the macro `{macro.name}`", *name.site)
            self._spend(1, name)
            if depth == 0 and token.text == ")":
                break
            if depth == 0 and token.text == "," and not (macro.is_variadic and len(arguments) == wanted):
                arguments.append([])
                continue
            if token.text == "(":
                depth += 1
            elif token.text == ")":
                depth -= 1
            arguments[-1].append(token)
        if wanted == 0 and arguments == [[]]:
            return [], token
        least = wanted - macro.is_variadic
        if not least <= len(arguments) <= wanted:
            takes = f"{'at least ' * macro.is_variadic}{counted(least, 'argument')}"
            call = MacroCall(macro, name, token)
            message = f"the macro `{macro.name}` takes {takes}, but is given {len(arguments)}"
            raise Fault("preprocessor", message, call.start, call.end)
        return arguments, token

    def _substitute(
        self, call: MacroCall, arguments: list[list[Token]], reader: Reader, depth: int, in_directive: bool
    ) -> list[Token]:
        macro = call.macro
        body = macro.body
        parameters = macro.parameters or ()
        expanded: dict[int, list[Token]] = {}
        result: list[Token] = []
        self._spend(len(body) + len(macro.text) // 64 + 1, call.anchor)
        pasting = left_is_empty = spaced = False
        index = 0
        while index < len(body):
            token = body[index]
            index += 1
            if not pasting and token.text not in parameters and token.text[0] != "#":
                result.append(Token(token.text, token.start, token.end, spaced or token.spaced, call))
                left_is_empty = spaced = False
                continue
            if token.text == "##":
                pasting = True
                continue
            spaced = spaced or (token.spaced and not pasting)
            stringify = token.text == "#" and macro.parameters is not None
            if stringify:
                token = body[index]
                index += 1
            if token.text in parameters:
                number = parameters.index(token.text)
                piece = arguments[number] if number < len(arguments) else []
                if stringify:
                    piece = [Token(_stringified(piece), token.start, token.end, spaced, call)]
                    self._spend(len(piece[0].text) // 8, call.anchor)
                elif (
                    pasting
                    and macro.is_variadic
                    and token.text == parameters[-1]
                    and not left_is_empty
                    and result[-1].text == ","
                ):
                    # `, ## __VA_ARGS__` drops the comma when nothing follows it.
                    pasting = False
                    if not piece:
                        result.pop()
                elif (not pasting and (index == len(body) or body[index].text != "##")) or self._environment.get(
                    LEGACY_EXPANSION
                ):
                    if number not in expanded:
                        source = _Input(piece, self._active, None)
                        expanded[number] = self._expand(source, reader, depth + 1, in_directive)
                    piece = expanded[number]
                self._spend(sum([1 + len(part.text) // 32 for part in piece]), call.anchor)
            else:
                piece = [Token(token.text, token.start, token.end, spaced, call)]
            if piece:
                if pasting and not left_is_empty:
                    result[-1] = self._pasted(result[-1], piece[0], token, call)
                else:
                    result.append(piece[0] if piece[0].spaced == spaced else piece[0].respaced(spaced))
                result += piece[1:]
                spaced = False
            left_is_empty = not piece and (left_is_empty or not pasting)
            pasting = False
        return result

    def _pasted(self, left: Token, right: Token, place: Token, call: MacroCall) -> Token:
        text = left.text + right.text
        self._spend(len(text) // 8, call.anchor)
        if len(TOKEN.findall(text)) > 1:
            message = f"`##` in `{call.macro.name}` joins `{left.text}` and `{right.text}`, which make no single token"
            raise Fault("preprocessor", message, call.start, call.end)
        return Token(text, place.start, place.end, left.spaced, call)

    def _compute(self, macro: Macro, name: Token, source: _Input, reader: Reader) -> list[Token]:
        if macro.name == "_Pragma":
            operand: list[Token] = []
            _copy_operand(source, operand)
            tokens = self.operand(operand, reader)
            if len(tokens) != 3 or tokens[1].text[0] != '"' or not is_closed(tokens[1].text):
                raise Fault("preprocessor", "`_Pragma` takes one string in parentheses", *name.site)
            reader.pragma(tokens[1].text[1:-1].replace('\\"', '"'))
            return []
        if macro.name == "__LINE__":
            text = str(reader.line_at(name.site[1] - 1))
        elif macro.name == "__FILE__":
            text = _quoted(reader.path())
        else:
            counter = self._environment.get(_COUNTER)
            text = "0" if counter is None else counter.text
            self._environment.assign(_COUNTER, Macro(_COUNTER, str(int(text) + 1)))
        return [Token(text, name.start, name.end, name.spaced, name.call)]

    def _spend(self, tokens: int, cause: Token) -> None:
        self._spent += tokens
        if self._spent > self._allowed:
            if self._allowed == EXPANSION_TOKENS:
                message = f"the macros of this shader take more than {EXPANSION_TOKENS:,} tokens to expand"
            else:
                message = f"this macro call takes more than {CALL_TOKENS:,} tokens to expand"
            raise past_limit(message, *cause.site)


def _copy_operand(source: _Input, output: list[Token]) -> None:
    """Move one token, or a group in parentheses, without expanding it."""
    depth = 0
    while (token := source.next_token()) is not None:
        output.append(token)
        depth += (token.text == "(") - (token.text == ")")
        if depth <= 0:
            return


def _painted(token: Token) -> Token:
    token = token.respaced(token.spaced)
    token.painted = True
    return token


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def _stringified(tokens: list[Token]) -> str:
    texts = [
        " " * token.spaced + (_quoted(token.text)[1:-1] if token.text[0] in "\"'" else token.text) for token in tokens
    ]
    return '"' + "".join(texts).lstrip(" ") + '"'


def spelling(tokens: list[Token]) -> str:
    return "".join([" " * token.spaced + token.text for token in tokens]).lstrip(" ")
