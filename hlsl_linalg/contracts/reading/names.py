"""What a name means on a line of a contract: a `let`, a declared buffer, or something of the shader's."""

import math
import re
from typing import Final

from hlsl_linalg.contracts.nodes import ContractError, Node, literal
from hlsl_linalg.contracts.reading.expressions import parse
from hlsl_linalg.contracts.reading.lines import Text
from hlsl_linalg.contracts.reading.shader import Shader, placed
from hlsl_linalg.ir import tree
from hlsl_linalg.source.files import Span
from hlsl_linalg.source.wording import suggestion
from hlsl_linalg.spec.types import Resource

_CONSTANTS: Final = {"inf": math.inf, "pi": math.pi}


class EchoError(Exception):
    """A line uses a `let` whose mistake is reported at the `let`."""


class Let:
    def __init__(self, name: Text, definition: Text | None) -> None:
        self.name = name
        self.definition = definition
        """None for a size that the shader is not told."""
        self.node: Node | None = None
        self.mistake: ContractError | None = None
        self.is_open = False


class Scope:
    def __init__(self, shader: Shader, program: tree.Program) -> None:
        self._shader = shader
        self._program = program
        self.lets: dict[str, list[Let]] = {}
        self.directions: dict[str, str] = {}
        """Of the declared buffers."""

    def value_of(self, name: Span) -> Node:
        word = name.text
        # A name may be defined again: the nearest definition above counts, or else the first below.
        lets = [let for let in self.lets.get(word, ()) if not _stands_in(name, let.definition)]
        if lets:
            above = [let for let in lets if let.name.start <= name.start]
            if above or not self.lets[word][0].is_open:
                return placed(self.resolve(above[-1] if above else lets[0], name), name)
        if word in self.directions:
            return Node("buffer", name, value=word)
        found = self._shader.typed(word)
        if found is None:
            if word in _CONSTANTS:
                return literal(_CONSTANTS[word], name)
            raise self._unknown(name)
        if isinstance(found.type, Resource):
            raise ContractError(
                f"the contract does not declare `{word}`", name, f"add a line such as `in {word}: f32[N]`"
            )
        return self._shader.lower(found, name)

    def resolve(self, let: Let, use: Span) -> Node:
        if let.is_open:
            raise ContractError(f"`{use.text}` is defined in terms of itself", use)
        if let.node is None and let.mistake is None:
            let.is_open = True
            try:
                value = parse(let.definition, self) if let.definition else Node("unknown", use, value=use.text)
                let.node = Node("let", use, (value,)) if value.args else value
            except ContractError as mistake:
                let.mistake = mistake
            finally:
                let.is_open = False
        if let.node is None:
            raise EchoError
        return let.node

    def scoped(self, name: Span) -> Node | None:
        """Python has no `::`, so `space.NAME` is a member of a namespace, struct or enumeration."""
        root = name.text.partition(".")[0]
        if not re.fullmatch(r"[\w.]+", name.text) or root in (*self.lets, *self.directions) or self._shader.typed(root):
            return None
        found = self._shader.typed(name.text.replace(".", "::"))
        return self._shader.lower(found, name) if found else None

    def macro_call(self, name: str, whole: Span) -> Node | None:
        """Its arguments are HLSL."""
        if not self._shader.is_macro(whole.text, name):
            return None
        found = self._shader.typed(whole.text)
        if found is None:
            raise ContractError(
                "this call of a macro gives no value", whole, "its arguments must be the shader's names"
            )
        return self._shader.lower(found, whole)

    def before_run(self, buffer: Node, span: Span) -> Node:
        if buffer.op != "buffer" or self.directions[buffer.value] == "out":
            help = "slice it afterwards, as in `old(G)[:4]`" if buffer.op == "index" else ""
            raise ContractError("`old` takes the name of an `inout` buffer", buffer.span, help)
        return Node("old", span, (buffer,))

    def _unknown(self, name: Span) -> ContractError:
        word = name.text
        if word in self.lets:
            return ContractError(f"`{word}` is defined in terms of itself", name)
        if self._shader.is_macro(word, word):
            return ContractError(f"the macro `{word}` does not stand for a value", name)
        variables = self._program.globals()
        macros = re.findall(r"#[ \t]*define[ \t]+(\w+)", name.file.text)
        fields = [f"{each}.{field.name}" for each in variables for field in getattr(variables[each].type, "fields", ())]
        members = [each for each in fields if each.endswith(f".{word}")]
        hint = f"; did you mean `{members[0]}`?" if members else ""
        hint = hint or suggestion(word, [*self.lets, *self.directions, *variables, *macros]).replace("::", ".")
        help = f"if it is a size that the shader is not told, add the line `let {word}`"
        if name.file.text[max(name.start - 8, 0) : name.start].rstrip().endswith("//") and not hint:
            help += "; if it is a remark, start it with `#`"
        return ContractError(f"the shader has no `{word}`{hint}", name, help)


def _stands_in(name: Span, text: Text | None) -> bool:
    return text is not None and text.start <= name.start < text.span.end
