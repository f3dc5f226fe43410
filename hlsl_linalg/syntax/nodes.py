"""The syntax tree that the rest of the checker reads.

Nodes are never changed after parsing, and are shared between shaders, variants and keystrokes. So `start` and `end`
are relative: to the enclosing `Item`, or inside a function body to the body's opening brace.

Types are expressions too (`Identifier`, `Name`, `ArrayOf`, `Decltype`), since only lookup tells a type from a value in
a template argument. They carry no `const`, `typename`, `template`, `unorm` or `struct`, and `unsigned int` is `uint`.
Parentheses leave no node, but belong to the extent of the expression around them.
"""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(slots=True, eq=False)
class Node:
    start: int
    end: int


class Expression(Node):
    __slots__ = ()


class Statement(Node):
    __slots__ = ()


@dataclass(slots=True, eq=False)
class Literal(Expression):
    text: str
    """A number, `true`, `false`, or a character or string with its quotes; never signed."""


@dataclass(slots=True, eq=False)
class Identifier(Expression):
    """A single word, `this` and `auto` included."""

    text: str


@dataclass(slots=True, eq=False)
class NamePart(Node):
    text: str
    """A word, or an operator's name without spaces, such as `operator[]`."""
    arguments: tuple[Expression, ...] | None


@dataclass(slots=True, eq=False)
class Name(Expression):
    """A name with `::` or template arguments."""

    parts: tuple[NamePart, ...]
    rooted: bool


@dataclass(slots=True, eq=False)
class ArrayOf(Expression):
    """A type such as `float[4][2]` in a cast, an alias or a template argument."""

    element: Expression
    dimensions: tuple[Expression | None, ...]


@dataclass(slots=True, eq=False)
class Decltype(Expression):
    operand: Expression


@dataclass(slots=True, eq=False)
class Sizeof(Expression):
    operand: Expression


@dataclass(slots=True, eq=False)
class Unary(Expression):
    operator: str
    operand: Expression
    postfix: bool


@dataclass(slots=True, eq=False)
class Binary(Expression):
    """Arithmetic, comparison, `&&`, `||` or the comma."""

    operator: str
    left: Expression
    right: Expression


@dataclass(slots=True, eq=False)
class Assignment(Expression):
    operator: str
    """`=`, `+=` and so on."""
    target: Expression
    value: Expression


@dataclass(slots=True, eq=False)
class Conditional(Expression):
    condition: Expression
    if_true: Expression
    if_false: Expression


@dataclass(slots=True, eq=False)
class Cast(Expression):
    type: Expression
    operand: Expression


@dataclass(slots=True, eq=False)
class Call(Expression):
    """A call, or a constructor such as `float2(a, b)`."""

    callee: Expression
    arguments: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class Member(Expression):
    base: Expression
    member: NamePart
    qualifier: tuple[NamePart, ...]
    """`Base` in `value.Base::member`."""


@dataclass(slots=True, eq=False)
class Subscript(Expression):
    base: Expression
    index: Expression


@dataclass(slots=True, eq=False)
class InitializerList(Expression):
    elements: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class Attribute(Node):
    """`[numthreads(8, 8, 1)]` or `[[nodiscard]]`, with the name as written."""

    name: str
    arguments: tuple[Expression, ...]


@dataclass(slots=True, eq=False)
class TemplateParameter(Node):
    name: str
    """Empty when the parameter has no name."""
    type: Expression | None
    """None for a type or a template."""
    default: Expression | None


TemplateHeads = tuple[tuple[TemplateParameter, ...], ...]
"""Each `template <...>` before a declaration, outermost first."""


@dataclass(slots=True, eq=False)
class Variable(Statement):
    """One declarator of a variable, field or parameter. Its extent begins at the type."""

    name: NamePart
    """Its text is empty for an unnamed parameter."""
    qualifier: tuple[NamePart, ...]
    """`S` in the definition `const int S::N = 4`."""
    type: Expression
    dimensions: tuple[Expression | None, ...]
    modifiers: frozenset[str]
    """`static`, `const`, `groupshared`, `in`, `out`, `inout`, `uniform` and the like."""
    initializer: Expression | None
    semantic: str
    bit_width: Expression | None
    templates: TemplateHeads


@dataclass(slots=True, eq=False)
class Body(Node):
    """A function's braces, which `Unit.body` parses when they are needed."""

    text: str
    words: frozenset[str]
    """Every identifier between the braces."""


@dataclass(slots=True, eq=False)
class Function(Statement):
    name: NamePart
    """It has arguments in an explicit specialisation."""
    qualifier: tuple[NamePart, ...]
    result: Expression
    parameters: tuple[Variable, ...]
    modifiers: frozenset[str]
    """`static`, `export`, `inline` and the like."""
    attributes: tuple[Attribute, ...]
    templates: TemplateHeads
    body: Body | None
    semantic: str = ""


@dataclass(slots=True, eq=False)
class Alias(Statement):
    """`using` or one declarator of a `typedef`."""

    name: NamePart
    type: Expression
    templates: TemplateHeads


@dataclass(slots=True, eq=False)
class Struct(Statement):
    """A `struct`, `class` or `interface`.

    In `struct {...} a;` the variable follows as a declaration of its own, and refers to a made-up name.
    """

    name: NamePart
    """It has arguments in a specialisation."""
    qualifier: tuple[NamePart, ...]
    bases: tuple[Expression, ...]
    members: tuple[Statement, ...] | None
    """None in a forward declaration."""
    templates: TemplateHeads


@dataclass(slots=True, eq=False)
class Enumerator(Node):
    name: str
    value: Expression | None


@dataclass(slots=True, eq=False)
class Enum(Statement):
    name: NamePart
    """Made up, as for a struct, when the enumeration has none."""
    scoped: bool
    underlying: Expression | None
    enumerators: tuple[Enumerator, ...]


@dataclass(slots=True, eq=False)
class Using(Statement):
    name: Identifier | Name
    is_namespace: bool


@dataclass(slots=True, eq=False)
class ConstantBuffer(Statement):
    """A `cbuffer` or `tbuffer`."""

    members: tuple[Statement, ...]


@dataclass(slots=True, eq=False)
class StaticAssert(Statement):
    condition: Expression
    message: str


@dataclass(slots=True, eq=False)
class Item:
    """What stands up to one `;` or `}` at namespace scope."""

    offset: int
    """Where its nodes count from, itself relative to the enclosing item, or to the unit."""
    declarations: tuple[Statement, ...]
    words: frozenset[str]
    """Every identifier in it, bodies and nested items included."""


@dataclass(slots=True, eq=False)
class Namespace(Statement):
    """A namespace; or, with an empty name, a run of items that is reused as a whole, such as an included file."""

    name: str
    items: tuple[Item, ...]
    outline: object | None = None
    """Where sema keeps what it has worked out from the items alone."""


@dataclass(slots=True, eq=False)
class Broken(Statement):
    """A declaration or statement that does not parse. Its extent is the place to underline."""

    message: str
    words: frozenset[str]
    """Every identifier in the text that was skipped."""
    rule: str = "syntax"
    """Or `limit-exceeded`."""


@dataclass(slots=True, eq=False)
class Block(Statement):
    statements: tuple[Statement, ...]


@dataclass(slots=True, eq=False)
class ExpressionStatement(Statement):
    expression: Expression


@dataclass(slots=True, eq=False)
class If(Statement):
    declarations: tuple[Statement, ...]
    """The variable of `if (int n = f())`; the condition is then its name."""
    condition: Expression
    then: Statement
    otherwise: Statement | None


@dataclass(slots=True, eq=False)
class Loop(Statement):
    """`for`, `while` or `do`."""

    initializers: tuple[Statement, ...]
    condition: Expression | None
    step: Expression | None
    body: Statement
    tests_first: bool
    attributes: tuple[Attribute, ...]


@dataclass(slots=True, eq=False)
class Case(Node):
    value: Expression | None
    """None for `default`."""
    statements: tuple[Statement, ...]


@dataclass(slots=True, eq=False)
class Switch(Statement):
    value: Expression
    cases: tuple[Case, ...]


@dataclass(slots=True, eq=False)
class Jump(Statement):
    keyword: str
    """`break`, `continue`, `discard` or `return`."""
    value: Expression | None
