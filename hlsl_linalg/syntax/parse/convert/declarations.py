"""Converts tree-sitter's declarations to ours, and puts back what the normaliser took out of them."""

from typing import Final

from hlsl_linalg.syntax.lexing import words_in
from hlsl_linalg.syntax.nodes import (
    TYPE_QUALIFIERS,
    Alias,
    ArrayOf,
    ConstantBuffer,
    Enum,
    Enumerator,
    Expression,
    Function,
    Identifier,
    Item,
    Literal,
    Name,
    NamePart,
    Namespace,
    Qualified,
    Statement,
    StaticAssert,
    Struct,
    TemplateHeads,
    TemplateParameter,
    Using,
    Variable,
)
from hlsl_linalg.syntax.parse.convert.expressions import ExpressionReader
from hlsl_linalg.syntax.parse.draft import Draft
from hlsl_linalg.syntax.parse.grammar import TreeNode, parse_tree, unreadable

_NO_MODIFIERS: Final[frozenset[str]] = frozenset()
_NO_BINDINGS: Final[dict[str, tuple[str, ...]]] = {}
_TAGS: Final = ("class_specifier", "enum_specifier")


class DeclarationReader(ExpressionReader):
    def declarations(self, nodes: list[TreeNode]) -> tuple[Statement, ...]:
        found: list[Statement] = []
        for node in nodes:
            self.declaration(node, (), found)
        return tuple(found)

    def declaration(self, node: TreeNode, templates: TemplateHeads, found: list[Statement]) -> None:
        kind = node.type
        if kind == "declaration" or kind == "field_declaration":
            self.declarators(node, templates, found)
            return
        start, end = node.start_byte, node.end_byte
        if kind == "alias_declaration":
            name, target = node.named_children
            found.append(Alias(start, end, self.split_name(name)[0], self.name(target.children[0]), templates))
        elif kind == "template_declaration":
            head, inner = node.named_children
            self.declaration(inner, (*templates, self._template_head(head)), found)
        elif kind in _TAGS:
            self._tag(node, templates, found, None)
        elif kind == "type_definition":
            self._typedef(node, found)
        elif kind == "using_declaration":
            used = self.name(node.named_children[0])
            if not isinstance(used, (Identifier, Name)):
                raise unreadable(node)
            found.append(Using(start, end, used, node.children[1].type == "namespace"))
        elif kind == "static_assert_declaration":
            condition, *rest = node.named_children
            message = self.draft.folded[rest[0].start_byte] if rest else None
            text = message.text[1:-1].replace('" "', "") if isinstance(message, Literal) else ""
            found.append(StaticAssert(start, end, self.expression(condition, 0), text))
        elif kind == ";" or (kind == "expression_statement" and end == start + 1):
            found += self.draft.statements.get(start, ())
        elif kind == "compound_statement":
            found.append(self._constant_buffer(node))
        elif kind == "namespace_definition":
            name, members = node.named_children
            item = Item(0, self.declarations(members.children), words_in(self.text[start:end]))
            found.append(Namespace(start, end, self.split_name(name)[0].text, (item,)))
        elif kind != "{" and kind != "}":
            raise unreadable(node)

    def _constant_buffer(self, node: TreeNode) -> ConstantBuffer:
        if node.start_byte not in self.draft.buffer_heads:
            raise unreadable(node)
        keyword, name = self.draft.buffer_heads[node.start_byte]
        register = self.draft.bindings.get(name.start, _NO_BINDINGS).get("register", ())
        return ConstantBuffer(node.start_byte, node.end_byte, keyword, name, register, self.declarations(node.children))

    def declarators(self, node: TreeNode, templates: TemplateHeads, found: list[Statement]) -> None:
        start = node.start_byte
        children = node.children
        count = len(children)
        declared = self._type(children[0], templates, found, children[1] if count > 1 else None)
        index = 1
        while index < count and (kind := children[index].type) != ";":
            declarator, value = children[index], None
            index += 2
            if kind == "function_declarator":
                found.append(self._function(start, declared, declarator, templates))
                continue
            if kind == "init_declarator" and len(parts := declarator.children) == 3:
                declarator, _, value = parts
            elif index < count and children[index - 1].type == "=":
                value = children[index]
                index += 2
            found.append(self._variable(start, declared, declarator, value, templates))

    def _type(
        self, node: TreeNode, templates: TemplateHeads, found: list[Statement], declarator: TreeNode | None
    ) -> Expression:
        if not node.child_count:
            return self.expression(node, 0)
        if node.type not in _TAGS:
            raise unreadable(node)
        name = self._tag(node, templates, found, declarator)
        return Identifier(name.start, name.end, name.text)

    def _variable(
        self, start: int, declared: Expression, node: TreeNode | None, value: TreeNode | None, templates: TemplateHeads
    ) -> Variable:
        draft = self.draft
        end = value.end_byte if value is not None else node.end_byte if node is not None else declared.end
        node, dimensions = self._dimensions(node) if node is not None and node.child_count else (node, ())
        place = start if node is None else node.start_byte
        name, qualifier = (NamePart(end, end, "", None), ()) if node is None else self.split_name(node)
        bindings = draft.bindings.get(place, _NO_BINDINGS)
        return Variable(
            start,
            end,
            name,
            qualifier,
            declared,
            dimensions,
            draft.modifiers.get(start, _NO_MODIFIERS),
            None if value is None else self.expression(value, 0),
            draft.semantics.get(place, ""),
            draft.bit_widths.get(place),
            templates,
            bindings.get("register", ()),
            bindings.get("packoffset", ()),
        )

    def _dimensions(self, node: TreeNode | None) -> tuple[TreeNode | None, tuple[Expression | None, ...]]:
        """The name inside a declarator, if it has one, and the sizes after it."""
        dimensions: list[Expression | None] = []
        while node is not None and node.child_count:
            if not node.type.endswith("array_declarator"):
                raise unreadable(node)
            children = node.children
            dimensions.append(self.expression(children[-2], 0) if children[-2].type != "[" else None)
            node = children[0] if children[0].is_named else None
        return node, tuple(dimensions[::-1])

    def _function(self, start: int, result: Expression, node: TreeNode, templates: TemplateHeads) -> Function:
        draft = self.draft
        declarator, parameter_list = node.children
        name, qualifier = self.split_name(declarator)
        parameters = [self._parameter(child) for child in parameter_list.named_children]
        if len(parameters) == 1 and self.text[parameters[0].start : parameters[0].end] == "void":
            parameters = []
        if dimensions := draft.result_dimensions.get(declarator.start_byte):
            result = ArrayOf(result.start, result.end, result, dimensions)
        body = draft.bodies.get(declarator.start_byte)
        return Function(
            start,
            node.end_byte if body is None else body.end,
            name,
            qualifier,
            result,
            tuple(parameters),
            draft.modifiers.get(start, _NO_MODIFIERS),
            draft.attributes.get(start, ()),
            templates,
            body,
            draft.semantics.get(declarator.start_byte, ""),
        )

    def _parameter(self, node: TreeNode) -> Variable:
        children = node.children
        value = children[-1] if node.type == "optional_parameter_declaration" else None
        declarator = children[1] if len(children) > 1 and children[1].is_named else None
        return self._variable(node.start_byte, self.name(children[0]), declarator, value, ())

    def _template_head(self, node: TreeNode) -> tuple[TemplateParameter, ...]:
        parameters = []
        for child in node.named_children:
            is_template = child.type.startswith("template_template")
            children = (child.children[-1] if is_template else child).children
            has_default = len(children) > 2 and children[-2].type == "="
            default = self.name((children[-1].children or children)[-1]) if has_default else None
            name = self.split_name(children[1])[0].text if len(children) > 1 and children[1].is_named else ""
            declared = self.name(children[0]) if children[0].is_named else None
            is_pack = children[0].end_byte in self.draft.ellipses
            parameters.append(
                TemplateParameter(child.start_byte, child.end_byte, name, declared, default, is_pack, is_template)
            )
        return tuple(parameters)

    def _typedef(self, node: TreeNode, found: list[Statement]) -> None:
        first, *declarators = node.named_children
        declared = self._type(first, (), found, declarators[0])
        if qualifiers := TYPE_QUALIFIERS & self.draft.modifiers.get(first.start_byte, _NO_MODIFIERS):
            declared = Qualified(declared.start, declared.end, declared, qualifiers)
        for declarator in declarators:
            name, dimensions = self._dimensions(declarator)
            if name is None:
                raise unreadable(declarator)
            target = ArrayOf(declared.start, declarator.end_byte, declared, dimensions) if dimensions else declared
            found.append(Alias(node.start_byte, node.end_byte, self.split_name(name)[0], target, ()))

    def _tag(
        self, node: TreeNode, templates: TemplateHeads, found: list[Statement], declarator: TreeNode | None
    ) -> NamePart:
        """Add a struct or an enumeration, and return its name."""
        start, end = node.start_byte, node.end_byte
        named = node.child_by_field_name("name")
        body = node.child_by_field_name("body")
        if named is not None:
            name, qualifier = self.split_name(named)
        else:
            # The first name that it declares is its own in this scope, so the made-up name is too.
            first = [] if body is None else body.named_children[:1]
            user = declarator if declarator is not None and declarator.is_named else [*first, node][0]
            word = self.draft.tokens[self.draft.index_at(user.start_byte)]
            name, qualifier = NamePart(start, start, f"(unnamed type of {word})", None), ()
        if node.type == "enum_specifier":
            enumerators = [] if body is None else [self._enumerator(child) for child in body.named_children]
            is_scoped = node.children[1].type in ("class", "struct")
            found.append(Enum(start, end, name, is_scoped, self.draft.underlying.get(start), tuple(enumerators)))
        else:
            clauses = [child for child in node.children if child.type == "base_class_clause"]
            bases = tuple([self.name(base) for clause in clauses for base in clause.named_children])
            members = None if body is None else self.declarations(body.children)
            found.append(Struct(start, end, name, qualifier, bases, members, templates))
        found += self.draft.statements.get(end - 1, ())
        return name

    def _enumerator(self, node: TreeNode) -> Enumerator:
        name, *value = node.named_children
        text = self.split_name(name)[0].text
        return Enumerator(node.start_byte, node.end_byte, text, self.expression(value[0], 0) if value else None)


def read_declarations(draft: Draft, start: int, end: int) -> tuple[Statement, ...]:
    """Parse a stretch of normalised text on its own."""
    return DeclarationReader(draft).declarations(parse_tree(draft.normalised[start:end], start).children)
