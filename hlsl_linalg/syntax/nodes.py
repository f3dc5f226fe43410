"""The syntax tree that the rest of the checker reads.

Nodes are never changed after parsing, and are shared between shaders, variants and keystrokes. So `start` and `end`
are relative: to the enclosing `Item`, or inside a function body to the body's opening brace.

Types are expressions too (`Identifier`, `Name`, `ArrayOf`, `Qualified`, `Decltype`), since only lookup tells a type
from a value in a template argument. They carry no `typename`, `template` or `struct`, and `unsigned int` is `uint`.
Parentheses leave no node, but belong to the extent of the expression around them.
"""

from __future__ import annotations

from hlsl_linalg.source.structs import struct

TYPE_QUALIFIERS = frozenset(["const", "unorm", "snorm", "row_major", "column_major"])


@struct
class Node:
    start: int
    end: int


class Expression(Node):
    __slots__ = ()


class Statement(Node):
    __slots__ = ()


@struct
class Literal(Expression):
    text: str
    """A number, `true`, `false`, or a character or string with its quotes; never signed."""


@struct
class Identifier(Expression):
    """A single word, `this` and `auto` included."""

    text: str


@struct
class NamePart(Node):
    text: str
    """A word, or an operator's name without spaces, such as `operator[]`."""
    arguments: tuple[Expression, ...] | None


@struct
class Name(Expression):
    """A name with `::` or template arguments."""

    parts: tuple[NamePart, ...]
    rooted: bool


@struct
class ArrayOf(Expression):
    """A type such as `float[4][2]` in a cast, an alias or a template argument."""

    element: Expression
    dimensions: tuple[Expression | None, ...]


@struct
class Qualified(Expression):
    """`const T` or `unorm T` in an alias or a template argument. A variable has such words among its own modifiers."""

    type: Expression
    modifiers: frozenset[str]
    """Some of `TYPE_QUALIFIERS`."""


@struct
class Decltype(Expression):
    operand: Expression


@struct
class Sizeof(Expression):
    operand: Expression


@struct
class PackExpansion(Expression):
    """`pattern...` in a list. As the operand of `Sizeof` it is `sizeof...(pack)`."""

    pattern: Expression


@struct
class Unary(Expression):
    operator: str
    operand: Expression
    postfix: bool


@struct
class Binary(Expression):
    """Arithmetic, comparison, `&&`, `||` or the comma."""

    operator: str
    left: Expression
    right: Expression


@struct
class Assignment(Expression):
    operator: str
    """`=`, `+=` and so on."""
    target: Expression
    value: Expression


@struct
class Conditional(Expression):
    condition: Expression
    if_true: Expression
    if_false: Expression


@struct
class Cast(Expression):
    type: Expression
    operand: Expression


@struct
class Call(Expression):
    """A call, or a constructor such as `float2(a, b)`."""

    callee: Expression
    arguments: tuple[Expression, ...]


@struct
class Member(Expression):
    base: Expression
    member: NamePart
    qualifier: tuple[NamePart, ...]
    """`Base` in `value.Base::member`."""


@struct
class Subscript(Expression):
    base: Expression
    index: Expression


@struct
class InitializerList(Expression):
    elements: tuple[Expression, ...]


@struct
class Attribute(Node):
    """`[numthreads(8, 8, 1)]` or `[[nodiscard]]`, with the name as written."""

    name: str
    arguments: tuple[Expression, ...]


@struct
class TemplateParameter(Node):
    name: str
    """Empty when the parameter has no name."""
    type: Expression | None
    """None for a type or a template."""
    default: Expression | None
    is_pack: bool = False
    is_template: bool = False


TemplateHeads = tuple[tuple[TemplateParameter, ...], ...]
"""Each `template <...>` before a declaration, outermost first."""


@struct
class Variable(Statement):
    """One declarator of a variable, field or parameter. Its extent begins at the type."""

    name: NamePart
    """Its text is empty for an unnamed parameter."""
    qualifier: tuple[NamePart, ...]
    """`S` in the definition `const int S::N = 4`."""
    type: Expression
    dimensions: tuple[Expression | None, ...]
    modifiers: frozenset[str]
    """`static`, `const`, `groupshared`, `in`, `out`, `inout`, `uniform` and the like; `...` for a parameter pack."""
    initializer: Expression | None
    semantic: str
    bit_width: Expression | None
    templates: TemplateHeads
    register: tuple[str, ...] = ()
    """The words in `register(u1, space2)`."""
    packoffset: tuple[str, ...] = ()
    """The words in `packoffset(c1.y)`."""


@struct
class Body(Node):
    """A function's braces, which `Unit.body` parses when they are needed."""

    text: str
    words: frozenset[str]
    """Every identifier between the braces."""


@struct
class RewrittenBody(Body):
    """One that a later pass has made, so that there is nothing left to parse."""

    block: Block


@struct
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


@struct
class Alias(Statement):
    """`using` or one declarator of a `typedef`."""

    name: NamePart
    type: Expression
    templates: TemplateHeads


@struct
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


@struct
class Enumerator(Node):
    name: str
    value: Expression | None


@struct
class Enum(Statement):
    name: NamePart
    """Made up, as for a struct, when the enumeration has none."""
    scoped: bool
    underlying: Expression | None
    enumerators: tuple[Enumerator, ...]


@struct
class Using(Statement):
    name: Identifier | Name
    is_namespace: bool


@struct
class ConstantBuffer(Statement):
    """A `cbuffer` or `tbuffer`."""

    keyword: str
    name: NamePart
    register: tuple[str, ...]
    members: tuple[Statement, ...]


@struct
class StaticAssert(Statement):
    condition: Expression
    message: str


@struct
class Item:
    """What stands up to one `;` or `}` at namespace scope."""

    offset: int
    """Where its nodes count from, itself relative to the enclosing item, or to the unit."""
    declarations: tuple[Statement, ...]
    words: frozenset[str]
    """Every identifier in it, bodies and nested items included."""


@struct
class Namespace(Statement):
    """A namespace; or, with an empty name, a run of items that is reused as a whole, such as an included file."""

    name: str
    items: tuple[Item, ...]
    outline: object | None = None
    """Where sema keeps what it has worked out from the items alone."""


@struct
class Broken(Statement):
    """A declaration or statement that does not parse. Its extent is the place to underline."""

    message: str
    words: frozenset[str]
    """Every identifier in the text that was skipped."""
    rule: str = "syntax"
    """Or `limit-exceeded`."""


@struct
class Block(Statement):
    statements: tuple[Statement, ...]


@struct
class ExpressionStatement(Statement):
    expression: Expression


@struct
class If(Statement):
    declarations: tuple[Statement, ...]
    """The variable of `if (int n = f())`; the condition is then its name."""
    condition: Expression
    then: Statement
    otherwise: Statement | None


@struct
class Loop(Statement):
    """`for`, `while` or `do`."""

    initializers: tuple[Statement, ...]
    condition: Expression | None
    step: Expression | None
    body: Statement
    tests_first: bool
    attributes: tuple[Attribute, ...]


@struct
class Case(Node):
    value: Expression | None
    """None for `default`."""
    statements: tuple[Statement, ...]


@struct
class Switch(Statement):
    value: Expression
    cases: tuple[Case, ...]


@struct
class Jump(Statement):
    keyword: str
    """`break`, `continue`, `discard` or `return`."""
    value: Expression | None
