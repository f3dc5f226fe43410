"""Normalises statements. One with a mistake in it becomes a placeholder `;`, and its neighbours are left whole."""

from typing import Final

from hlsl_linalg.syntax.faults import Fault, past_limit
from hlsl_linalg.syntax.lexing import is_word
from hlsl_linalg.syntax.limits import TREE_DEPTH
from hlsl_linalg.syntax.nodes import Attribute
from hlsl_linalg.syntax.parse.convert.declarations import read_declarations
from hlsl_linalg.syntax.parse.draft import Draft, ScopedBody
from hlsl_linalg.syntax.parse.names import TYPE, VALUE, Names
from hlsl_linalg.syntax.parse.normalise.declarations import DeclarationNormaliser
from hlsl_linalg.syntax.parse.normalise.keywords import DECLARATION_KEYWORDS, TAGS
from hlsl_linalg.syntax.parse.normalise.recovery import Recovery

_CONTROL: Final = frozenset("{ if else for while switch do return break continue discard case default".split())


class StatementNormaliser(DeclarationNormaliser):
    def __init__(self, draft: Draft, names: Names, bodies: dict[int, ScopedBody], rejected: list[Fault]) -> None:
        """`rejected` is what the grammar found wrong in earlier attempts, though the normaliser had let it pass."""
        super().__init__(draft, names, bodies)
        self._rejected = list(rejected)
        self._recovery = Recovery(draft)
        self._has_labels = False
        self._declared_at = self._branch_at = -1
        """The first tokens of the latest declaration, and of the latest branch without braces."""

    def item(self, index: int, end: int) -> int:
        """The declarations that begin before the offset `end`."""
        while self.starts[index] < end:
            index = self._contained(index)
        return index

    def body(self, depth: int) -> None:
        self.is_local, self.depth = True, depth
        self.members(0)

    def members(self, index: int) -> int:
        self.descend("braces", index)
        index = self.draft.require(index, "{")
        while self.tokens[index] not in ("}", ""):
            index = self._contained(index)
        self.depth -= 1
        return self.draft.require(index, "}")

    def _block(self, index: int) -> int:
        self.names.scopes.append({})
        index = self.members(index)
        self.names.scopes.pop()
        return index

    def _contained(self, first: int) -> int:
        names = self.names
        scopes, owners, depth, is_local = len(names.scopes), names.owners, self.depth, self.is_local
        try:
            if self.tokens[first] == ";":
                return first + 1
            index, attributes = self.attributes(first) if self.tokens[first] == "[" else (first, ())
            if is_local:
                after = self._statement(index, attributes)
            else:
                after = index + 1 if self.tokens[index] == ";" else self.declaration(index, attributes)
            if self._rejected:
                self._raise_rejected(first, after)
            return after
        except Fault as fault:
            if fault.is_limit:
                raise
            del names.scopes[scopes:]
            names.owners, self.depth, self.is_local = owners, depth, is_local
            self.angles.forget()
            return self._recovery.skip(first, fault)

    def _raise_rejected(self, first: int, after: int) -> None:
        for fault in self._rejected:
            if self.starts[first] <= fault.start < self.draft.end(after - 1):
                self._rejected.remove(fault)
                raise fault

    def _statement(self, index: int, attributes: tuple[Attribute, ...]) -> int:
        tokens = self.tokens
        draft = self.draft
        token = tokens[index]
        if token not in _CONTROL:
            after = self._simple(index, ";")
            if self._declared_at == index and (self._branch_at == index or (self._has_labels and token in TAGS)):
                # The grammar has no place for a declaration as a branch, or a type's definition after a label.
                start = self.starts[index]
                draft.statements[start] = read_declarations(draft, start, draft.end(after - 1))
                draft.replace(index, after, b";")
            return after
        if token == "{":
            return self._block(index)
        if token == "if":
            return self._if(index)
        if token in ("for", "while", "switch", "do"):
            draft.attributes[draft.starts[index]] = attributes
            self.names.scopes.append({})
            index = self._do(index) if token == "do" else self._loop_or_switch(index)
            self.names.scopes.pop()
            return index
        if token == "return":
            return draft.require(index + 1 if tokens[index + 1] == ";" else self.expression(index + 1, True), ";")
        if token in ("break", "continue", "discard"):
            return draft.require(index + 1, ";")
        if token in ("case", "default"):
            self._has_labels = True
            return draft.require(index + 1 if token == "default" else self.expression(index + 1, False), ":")
        raise draft.fault(index, "this `else` has no `if`")

    def _simple(self, first: int, closer: str) -> int:
        """A declaration or an expression, with the `;` or `)` after it."""
        tokens = self.tokens
        token = tokens[first]
        is_plain = token in self.plain
        if not is_plain:
            if token == ";" == closer:
                return first + 1
            if (
                token in DECLARATION_KEYWORDS
                or self.is_modifier(first)
                or (token == "static_assert" and tokens[first + 1] == "(")
            ):
                self._declared_at = first
                return self.declaration(first) if closer == ";" else self.typed_name(first, closer)
        index = first
        if is_plain or self.starts_name(first):
            index = self.name(first, True)
            if self._is_followed_by_declarator(first, index, closer):
                self._declared_at = first
                return self.declarators(first, index, [], VALUE, closer)
            self.disguise_value(first, index)
        return self.draft.require(self.expression(index, True, index > first), closer)

    def _is_followed_by_declarator(self, first: int, index: int, closer: str) -> bool:
        tokens = self.tokens
        if tokens[index] in self.plain or is_word(tokens[index]):
            # A variable's name that ends its line is the start of a half-typed statement, not a type.
            return not self.draft.starts_line(index) or self.kind(self.node(first, index)) != VALUE
        if tokens[index] == "[":
            return tokens[index + 1] == "["
        return (
            tokens[index] == "("
            and tokens[index + 2] == ")"
            and (tokens[index + 3] in ("=", "[") or (tokens[index + 3] in (";", ",") and closer == ";"))
            and is_word(tokens[index + 1])
            and self.kind(self.node(first, index)) == TYPE
        )

    def _if(self, index: int) -> int:
        """A chain of `else if` is followed in a loop, since generated code has long ones."""
        tokens = self.tokens
        self.names.scopes.append({})
        for _ in range(TREE_DEPTH):
            index = self._branch(self._simple(self.draft.require(index + 1, "("), ")"))
            if tokens[index] != "else":
                break
            index = self.attributes(index + 1)[0] if self._is_else_if(index) else index + 1
            if tokens[index] != "if":
                index = self._branch(index)
                break
        else:
            message = f"this chain of `else if` has more than {TREE_DEPTH:,} branches"
            raise past_limit(message, self.starts[index], self.draft.end(index))
        self.names.scopes.pop()
        return index

    def _is_else_if(self, index: int) -> bool:
        return self.tokens[index + 1] == "[" and self.tokens[index + 3] == "]" and self.tokens[index + 4] == "if"

    def _loop_or_switch(self, first: int) -> int:
        tokens = self.tokens
        draft = self.draft
        index = draft.require(first + 1, "(")
        if tokens[first] != "for":
            index = self._simple(index, ")")
            if tokens[first] == "switch" and tokens[index] != "{":
                if tokens[index] not in ("case", "default"):
                    raise draft.expected(index, "`{`")
                raise Fault(
                    "not-checked", "a `switch` without braces is not analysed", draft.starts[first], draft.end(first)
                )
            return self._branch(index)
        index = self._simple(index, ";")
        index = draft.require(index if tokens[index] == ";" else self.expression(index, True), ";")
        return self._branch(draft.require(index if tokens[index] == ")" else self.expression(index, True), ")"))

    def _do(self, first: int) -> int:
        draft = self.draft
        index = draft.require(draft.require(self._branch(first + 1), "while"), "(")
        return draft.require(draft.require(self.expression(index, True), ")"), ";")

    def _branch(self, first: int) -> int:
        """The statement that an `if` or a loop governs."""
        draft = self.draft
        if self.tokens[first] in ("}", "", "else"):
            raise draft.expected(first, "a statement")
        if self.tokens[first] == "{":
            return self._block(first)
        self.descend("statements", first)
        self.names.scopes.append({})
        self._branch_at = first
        after = self._contained(first)
        self.names.scopes.pop()
        self.depth -= 1
        return after
