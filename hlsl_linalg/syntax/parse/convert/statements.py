"""Converts tree-sitter's statements to ours."""

from hlsl_linalg.syntax.lexing import words_in
from hlsl_linalg.syntax.nodes import (
    Block,
    Broken,
    Case,
    Expression,
    ExpressionStatement,
    Identifier,
    If,
    Jump,
    Loop,
    Statement,
    Switch,
    Variable,
)
from hlsl_linalg.syntax.parse.convert.declarations import DeclarationReader
from hlsl_linalg.syntax.parse.grammar import TreeNode, unreadable


class StatementReader(DeclarationReader):
    def block(self, node: TreeNode, depth: int) -> Block:
        return Block(node.start_byte, node.end_byte, self._statements(node.named_children, depth + 1))

    def _statements(self, nodes: list[TreeNode], depth: int) -> tuple[Statement, ...]:
        found: list[Statement] = []
        for node in nodes:
            self._statement(node, depth, found)
        return tuple(found)

    def _statement(self, node: TreeNode, depth: int, found: list[Statement]) -> None:
        kind = node.type
        if kind == "declaration":
            self.declarators(node, (), found)
            return
        start, end = node.start_byte, node.end_byte
        if kind == "expression_statement" and end > start + 1:
            found.append(ExpressionStatement(start, end, self.expression(node.children[0], depth)))
        elif kind == "compound_statement":
            found.append(self.block(node, depth))
        elif kind == "if_statement":
            children = node.children
            declarations, condition = self._condition(children[1], depth)
            otherwise = self._one(children[3].children[1], depth + 1) if len(children) > 3 else None
            found.append(If(start, end, declarations, condition, self._one(children[2], depth + 1), otherwise))
        elif kind in ("return_statement", "break_statement", "continue_statement", "discard_statement"):
            children = node.children
            value = self.expression(children[1], depth) if len(children) > 2 else None
            found.append(Jump(start, end, children[0].type, value))
        elif kind in ("for_statement", "while_statement", "do_statement"):
            found.append(self._loop(node, depth + 1))
        elif kind == "switch_statement":
            found.append(self._switch(node, depth + 1))
        elif kind == "case_statement":
            self.draft.has_oddities = True
            message = "a label that does not stand directly in a `switch` is not analysed"
            found.append(
                Broken(start, node.children[0].end_byte, message, words_in(self.text[start:end]), "not-checked")
            )
        else:
            self.declaration(node, (), found)

    def _one(self, node: TreeNode, depth: int) -> Statement:
        found = self._statements([node], depth)
        return found[0] if len(found) == 1 else Block(node.start_byte, node.end_byte, found)

    def _condition(self, clause: TreeNode, depth: int) -> tuple[tuple[Statement, ...], Expression]:
        inner = clause.children[1]
        if inner.type != "declaration":
            return (), self.expression(inner, depth)
        declarations = self.declarations([inner])
        variable = declarations[-1]
        if not isinstance(variable, Variable):
            raise unreadable(inner)
        return declarations, Identifier(variable.name.start, variable.name.end, variable.name.text)

    def _loop(self, node: TreeNode, depth: int) -> Loop:
        start, end = node.start_byte, node.end_byte
        attributes = self.draft.attributes.get(start, ())
        children = node.named_children
        if node.type == "do_statement":
            condition = self.expression(children[1], depth)
            return Loop(start, end, (), condition, None, self._one(children[0], depth), False, attributes)
        body = self._one(children[-1], depth)
        if node.type == "while_statement":
            declarations, condition = self._condition(children[0], depth)
            if declarations:
                # `while (int n = f())` declares anew in each round.
                leave = Jump(start, start, "break", None)
                guarded = If(start, end, declarations, condition, body, leave)
                return Loop(start, end, (), None, None, guarded, True, attributes)
            return Loop(start, end, (), condition, None, body, True, attributes)
        first = node.child_by_field_name("initializer")
        initializers: tuple[Statement, ...] = ()
        if first is not None and first.type == "declaration":
            initializers = self.declarations([first])
        elif first is not None:
            initializers = (ExpressionStatement(first.start_byte, first.end_byte, self.expression(first, depth)),)
        test, step = self._field(node, "condition", depth), self._field(node, "update", depth)
        return Loop(start, end, initializers, test, step, body, True, attributes)

    def _field(self, node: TreeNode, name: str, depth: int) -> Expression | None:
        child = node.child_by_field_name(name)
        return None if child is None else self.expression(child, depth)

    def _switch(self, node: TreeNode, depth: int) -> Statement:
        start, end = node.start_byte, node.end_byte
        clause, body = node.named_children
        declarations, value = self._condition(clause, depth)
        labelled: list[tuple[TreeNode, list[TreeNode]]] = []
        unlabelled: list[TreeNode] = []
        waiting = body.named_children[::-1]
        while waiting:
            child = waiting.pop()
            if child.type == "case_statement":
                labelled.append((child, []))
                waiting += child.named_children[child.children[0].type == "case" :][::-1]
            elif child.type == "compound_statement" and "case_statement" in [inner.type for inner in child.children]:
                waiting += child.named_children[::-1]
            else:
                (labelled[-1][1] if labelled else unlabelled).append(child)
        cases = [
            Case(label.start_byte, label.end_byte, self._field(label, "value", depth), self._statements(nodes, depth))
            for label, nodes in labelled
        ]
        # What stands before the first label never runs, but may declare.
        declarations += tuple([s for s in self._statements(unlabelled, depth) if isinstance(s, (Variable, Broken))])
        switch = Switch(start, end, value, tuple(cases))
        return Block(start, end, (*declarations, switch)) if declarations else switch
