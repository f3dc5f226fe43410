"""Normalises statements. One with a mistake in it becomes a placeholder `;`, and its neighbours are left whole."""

from hlsl_linalg.syntax.faults import Fault, past_limit
from hlsl_linalg.syntax.limits import TREE_DEPTH
from hlsl_linalg.syntax.nodes import Attribute, Broken
from hlsl_linalg.syntax.parse.declaration_normaliser import DeclarationNormaliser
from hlsl_linalg.syntax.parse.draft import Draft, Missing
from hlsl_linalg.syntax.parse.keywords import DECLARATION_KEYWORDS, SIZED
from hlsl_linalg.syntax.parse.names import TYPE, VALUE, Names
from hlsl_linalg.syntax.parse.recovery import cut_short, statement_end


class StatementNormaliser(DeclarationNormaliser):
    def __init__(self, draft: Draft, names: Names, body_ends: dict[int, int], rejected: list[Fault]) -> None:
        """`rejected` is what the grammar found wrong in earlier attempts, though the normaliser had let it pass."""
        super().__init__(draft, names, body_ends)
        self._rejected = list(rejected)
        self._unfinished: Broken | None = None
        """The last broken statement, if it was cut off before any `;`."""
        self._resumed_at = -1
        self._was_cut = False

    def item(self) -> None:
        index = 0
        while index < self.draft.count:
            index = self._contained(index)

    def body(self) -> None:
        self.is_local = True
        self._block(0)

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
            after = self._statement(index, attributes) if is_local else self._member(index, attributes)
            if self._rejected:
                self._raise_rejected(first, after)
            return after
        except Fault as fault:
            if fault.is_limit:
                raise
            del names.scopes[scopes:]
            names.owners, self.depth, self.is_local = owners, depth, is_local
            return self._break(first, fault)

    def _raise_rejected(self, first: int, after: int) -> None:
        for fault in self._rejected:
            if self.draft.starts[first] <= fault.start < self.draft.ends[after - 1]:
                self._rejected.remove(fault)
                raise fault

    def _break(self, first: int, fault: Fault) -> int:
        draft = self.draft
        noticed = fault.index if isinstance(fault, Missing) else draft.index_at(fault.start)
        after = statement_end(draft, first, max(noticed, first))
        words = frozenset([token for token in self.tokens[first:after] if token.isidentifier()])
        is_cut = after < noticed or (after == noticed and not isinstance(fault, Missing))
        shown = cut_short(draft, first, after) if is_cut else fault
        draft.replace(first, after, b";")
        broken = self._unfinished if first == self._resumed_at else None
        if broken is None:
            broken = draft.broken[draft.starts[first]] = Broken(shown.start, shown.end, shown.message, words)
        else:
            # The next line did not parse either, so it was part of the same statement.
            draft.blank(first, after)
            broken.words |= words
            if self._was_cut:
                broken.start, broken.end, broken.message = shown.start, shown.end, shown.message
        self._was_cut = is_cut
        self._unfinished = None if self.tokens[after - 1] in (";", "}") else broken
        self._resumed_at = after
        return after

    def _member(self, index: int, attributes: tuple[Attribute, ...]) -> int:
        if self.tokens[index + 1] == ":" and self.tokens[index] in ("public", "private", "protected"):
            self.draft.blank(index, index + 2)
            return index + 2
        if self.tokens[index] == ";":
            return index + 1
        return self.declaration(index, attributes)

    def _statement(self, index: int, attributes: tuple[Attribute, ...]) -> int:
        tokens = self.tokens
        draft = self.draft
        token = tokens[index]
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
            return draft.require(index + 1 if token == "default" else self.expression(index + 1, False), ":")
        if token == "else":
            raise draft.fault(index, "this `else` has no `if`")
        return self._simple(index, ";")

    def _simple(self, first: int, closer: str) -> int:
        """A declaration or an expression, with the `;` or `)` after it."""
        tokens = self.tokens
        token = tokens[first]
        if token == ";" == closer:
            return first + 1
        if token in DECLARATION_KEYWORDS or self.is_modifier(first):
            return self.declaration(first) if closer == ";" else self.typed_name(first, closer)
        index = first
        if self.starts_name(first) and token not in ("sizeof", "true", "false"):
            index = self.name(first, True)
            if tokens[index].isidentifier() or self._declares_in_parentheses(first, index, closer):
                if not self._is_lone_value(first, index):
                    return self.declarators(first, index, [], VALUE, closer)
            elif token in SIZED and tokens[index] != "(":
                raise self.draft.expected(index, "a name")
            self.disguise_value(first, index)
        return self.draft.require(self.expression(index, True, index > first), closer)

    def _declares_in_parentheses(self, first: int, index: int, closer: str) -> bool:
        tokens = self.tokens
        return (
            tokens[index] == "("
            and tokens[index + 2] == ")"
            and (tokens[index + 3] == "=" or (tokens[index + 3] in (";", ",") and closer == ";"))
            and tokens[index + 1].isidentifier()
            and self.kind(self.node(first, index)) == TYPE
        )

    def _is_lone_value(self, first: int, after: int) -> bool:
        """A variable's name that ends its line is the start of a half-typed statement, not a type."""
        return self.draft.starts_line(after) and self.kind(self.node(first, after)) == VALUE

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
            raise past_limit(message, self.draft.starts[index], self.draft.ends[index])
        self.names.scopes.pop()
        return index

    def _is_else_if(self, index: int) -> bool:
        return self.tokens[index + 1] == "[" and self.tokens[index + 3] == "]" and self.tokens[index + 4] == "if"

    def _loop_or_switch(self, first: int) -> int:
        tokens = self.tokens
        draft = self.draft
        index = draft.require(first + 1, "(")
        if tokens[first] != "for":
            return self._branch(self._simple(index, ")"))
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
        after = self._contained(first)
        self.names.scopes.pop()
        self.depth -= 1
        return after
