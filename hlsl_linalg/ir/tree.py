"""The typed program: small, explicit, and free of templates, overloads and names.

`start` and `end` are offsets in the unit; `Unit.locate` turns them into places. Conversions are explicit, and scalar
constants are folded. Any expression may have an `ErrorType`.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import field
from typing import Final, Literal, NamedTuple

from hlsl_linalg.ir.builtin import DEVICE_SCOPE, GROUP_SHARED_MEMORY, GROUP_SYNC, UAV_MEMORY, Barrier, Builtin
from hlsl_linalg.ir.layout import Layout
from hlsl_linalg.source.diagnostics import Diagnostic, Note
from hlsl_linalg.source.structs import struct
from hlsl_linalg.spec.resolution import Match
from hlsl_linalg.spec.types import Matrix, Resource, Type

Storage = Literal["local", "in", "out", "inout", "static", "groupshared", "uniform"]
"""`uniform` is a constant buffer's member, a resource or another global that the host sets."""

DEFAULT_GROUPSHARED_LIMIT: Final = 32 * 1024
NOT_CHECKED: Final = "linalg code that depends on this is not checked: "
"""What stands before the reason for an `ErrorType` that is not certain."""


class ErrorType(Type):
    """What could not be typed. It converts to and from everything, and is never the reason for a further error."""

    def __init__(self, explain: Callable[[], Diagnostic] | None = None, is_certain: bool = False) -> None:
        super().__init__("<unknown>")
        self.is_user_defined = True
        self.explain = explain
        """What to say if it comes to touch linalg code; None once that has been said."""
        self.is_certain = is_certain
        """A mistake in the shader, rather than a gap in our understanding."""


class Register(NamedTuple):
    kind: str
    """`b`, `t`, `u` or `s`."""
    number: int
    space: int


@struct
class Variable:
    """A variable or parameter; its extent is its name. A `groupshared` parameter refers to its argument."""

    start: int
    end: int
    name: str
    type: Type
    storage: Storage
    is_const: bool = False
    semantic: str = ""
    initializer: Expression | None = None
    """Of a `static` or a `uniform`. Without one a `static` starts as zero, or unassigned if a Matrix."""
    constant: Constant | None = None
    """The value of a `const` scalar that is known while compiling. Reads of it are folded."""
    row_major: bool = False
    """The order in memory of the `NumericMatrix` that it is, or is an array of."""
    register: Register | None = None
    """Known once `Program.globals` has been called."""
    normalized: str = ""
    """`unorm` or `snorm`, if a typed resource's element is declared so."""
    is_coherent: bool = False
    """It is declared `globallycoherent`."""


@struct
class ConstantBuffer:
    """A `cbuffer` or `tbuffer`."""

    name: str
    members: tuple[Variable, ...]
    layout: Layout
    """Its fields are those of the members."""
    register: Register | None


@struct
class Expression:
    start: int
    end: int
    type: Type


@struct
class Constant(Expression):
    """A scalar or an enumerator, already wrapped to its type; a `bool` is 0 or 1."""

    value: int | float
    origin: Variable | None = None
    """The named constant that was read."""


@struct
class Read(Expression):
    """A variable, as a value or as the root of a place that is assigned."""

    variable: Variable


@struct
class Member(Expression):
    """A field of a `Record`. A member of a `ConstantBuffer<T>` is one too: the variable has the type `T`."""

    base: Expression
    index: int


@struct
class Swizzle(Expression):
    """Components of a scalar, a vector or, counted row by row, a `NumericMatrix`."""

    base: Expression
    lanes: tuple[int, ...]


@struct
class Index(Expression):
    """An element of an array, vector, `NumericMatrix`, buffer, texture or descriptor heap."""

    base: Expression
    index: Expression


@struct
class Unary(Expression):
    operator: str
    """`-`, `~` or `!`."""
    operand: Expression


@struct
class Binary(Expression):
    """Arithmetic or a comparison, component by component. Both operands have one type."""

    operator: str
    left: Expression
    right: Expression


@struct
class Logical(Expression):
    """`&&` or `||` of two `bool`s; the right one runs only when needed."""

    operator: str
    left: Expression
    right: Expression


@struct
class Conditional(Expression):
    condition: Expression
    if_true: Expression
    if_false: Expression


@struct
class Comma(Expression):
    left: Expression
    right: Expression


@struct
class Assign(Expression):
    """`=`, a compound assignment, `++` or `--`.

    With an operator, the target's value is converted to the type of `value`, combined with it, and converted back.
    """

    target: Expression
    operator: str
    """Empty for `=`; otherwise as in `Binary`."""
    value: Expression
    yields_old: bool = False


@struct
class Convert(Expression):
    """To `type`. A lone scalar fills every component, and a smaller `NumericMatrix` takes a larger one's upper left.

    Anything else is flattened, cut short and converted.
    """

    operand: Expression


@struct
class Construct(Expression):
    """A constructor or initialiser list: the parts are flattened, and converted to the components of `type`."""

    parts: tuple[Expression, ...]


@struct
class Call(Expression):
    """A call of the user's function, default arguments included.

    The argument of an `out`, `inout` or `groupshared` parameter is a place, unconverted. So is `this`, whose type may
    derive from the method's and have further fields.
    """

    function: Function
    this: Expression | None
    arguments: tuple[Expression, ...]


@struct
class Intrinsic(Expression):
    """A built-in function, or a method of the resource `receiver`."""

    builtin: Builtin
    receiver: Expression | None
    arguments: tuple[Expression, ...]
    outputs: tuple[int, ...] = ()
    """The arguments that it assigns. Like an atomic's destination, which is not among them, they are unconverted."""
    row_major: bool = False
    """The order in memory of the `NumericMatrix` that a raw buffer loads or stores."""

    @property
    def name(self) -> str:
        return self.builtin.name

    def barrier(self, values: Sequence[object] = ()) -> Barrier | None:
        """`values` are those of the arguments, if more is known of them. An unknown flag counts as set."""
        if not self.builtin.is_barrier:
            return None
        values = values or [each.value if isinstance(each, Constant) else None for each in self.arguments]
        memory, semantics = self.builtin.barrier_flags or [each if isinstance(each, int) else -1 for each in values]
        if self.arguments and isinstance(self.arguments[0].type, Resource):
            memory = UAV_MEMORY
        return Barrier(
            bool(memory & GROUP_SHARED_MEMORY),
            bool(memory & UAV_MEMORY),
            bool(semantics & GROUP_SYNC),
            bool(semantics & DEVICE_SCOPE),
        )


@struct
class LinalgCall(Expression):
    match: Match
    receiver: Expression | None
    arguments: tuple[Expression, ...]
    name_start: int
    """The extent of the operation's name with its template arguments."""
    name_end: int
    template_extents: tuple[tuple[int, int], ...]


@struct
class Opaque(Expression):
    """What could not be typed, or was an error. It may have assigned its operands; its value is never to blame."""

    operands: tuple[Expression, ...] = ()


def root_variable(place: Expression) -> Variable | None:
    """The variable that an expression is, or is a part of."""
    while type(place) is Member or type(place) is Index or type(place) is Swizzle:
        place = place.base
    return place.variable if type(place) is Read else None


def is_groupshared(place: Expression) -> bool:
    variable = root_variable(place)
    return variable is not None and variable.storage == "groupshared"


@struct
class Statement:
    start: int
    end: int


@struct
class Declare(Statement):
    variable: Variable
    value: Expression | None


@struct
class Evaluate(Statement):
    """An expression whose value is dropped. An explicit `(void)` shows as a `Convert`."""

    expression: Expression


Block = tuple[Statement, ...]
"""Nested braces are flattened, since variables are objects."""


@struct
class If(Statement):
    condition: Expression
    then: Block
    otherwise: Block


@struct
class Loop(Statement):
    """A `for` loop's initialisers stand before it."""

    condition: Expression | None
    step: Expression | None
    body: Block
    tests_first: bool
    unrolled: bool
    stays_rolled: bool
    """It is marked `[loop]`."""


@struct
class Case:
    """Control falls from one case into the next."""

    value: Expression | None
    """None for `default`."""
    body: Block


@struct
class Switch(Statement):
    value: Expression
    cases: tuple[Case, ...]


@struct
class Jump(Statement):
    keyword: str
    """`break`, `continue`, `discard` or `return`."""
    value: Expression | None


@struct
class Function:
    """A function, method or instance of a template; its extent is its name."""

    start: int
    end: int
    name: str
    result: Type
    parameters: tuple[Variable, ...]
    this: Variable | None
    type_body: Callable[[], Block | None]
    uses_linalg: bool
    """False only if neither it nor anything that it calls makes a linalg call."""
    is_pure: bool
    """True only if its results follow from its arguments, constants and resources, and it has no effect on
    groupshared memory, statics or other threads. Both flags are known without typing the body."""
    is_instance: bool = False
    """Its text is a template's, or a template's member's, and may have other instances."""
    is_noinline: bool = False
    is_damaged: bool = False
    """Set while typing when a statement did not parse: the values and paths in the body prove nothing."""
    mistakes: tuple[ErrorType, ...] = ()
    """Found while typing: what the compiler rejects, though it leaves every type known."""
    is_typed: bool = False
    typed_body: Block | None = None

    def body(self) -> Block | None:
        """The statements, typed on first use. None if the function is only declared."""
        if not self.is_typed:
            self.is_typed = True
            self.typed_body = self.type_body()
        return self.typed_body


@struct
class Entry:
    """An entry point, or a function that a library exports."""

    function: Function
    stage: str | None
    """`compute`, `pixel`, `raygeneration` and so on; None for an exported function, or where nothing tells."""
    is_export: bool = False
    numthreads: tuple[int, int, int] | None = None
    numthreads_extent: tuple[int, int] = (0, 0)
    wave_sizes: tuple[int, ...] = ()
    """Each size that `[WaveSize]` allows; empty without one."""
    wave_size_extent: tuple[int, int] = (0, 0)
    groupshared_limit: int | None = DEFAULT_GROUPSHARED_LIMIT
    """In bytes; None if its `[GroupSharedLimit]` is no constant."""
    assumptions: tuple[Expression, ...] = ()
    """What its contract says is true on entry."""
    groups: tuple[Expression | None, ...] | None = None
    """The numbers of groups that its contract gives, each None if the shader cannot know it."""
    type_expression: Callable[[str], Expression | None] | None = None
    """Types some text as if it stood at the entry point."""


@struct
class Reference:
    """A name in the source and what it means, for editors. A declaration refers to itself."""

    start: int
    end: int
    kind: Literal["type", "variable", "constant", "function", "member"]
    name: str
    type: Type
    """For a `member`, the type in which it was looked up, whether or not it was found."""
    value: int | float | None
    definition: tuple[int, int] | None
    """None for what is built in."""


@struct
class Program:
    entries: list[Entry] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    """Every function that uses linalg, whether or not an entry reaches it."""
    linalg_calls: list[LinalgCall] = field(default_factory=list)
    matrix_origins: dict[Matrix, Callable[[], tuple[Note, ...]]] = field(default_factory=dict)
    """Gives notes that lead to where each Matrix type was first spelled."""
    diagnostics: list[Diagnostic] = field(default_factory=list)
    """It may grow while bodies are typed on demand."""
    undeclared: list[ErrorType] = field(default_factory=list)
    """The type of each use of a name that nothing declares."""
    references: list[Reference] = field(default_factory=list)
    """Filled only on request."""
    native_16bit: bool = True
    row_major: bool = False
    """The order of a `NumericMatrix` that is the element of a structured buffer."""
    globals: Callable[[], dict[str, Variable]] = dict
    """Gives the variables outside functions and structs by their qualified names, and types them if need be."""
    constant_buffers: Callable[[], list[ConstantBuffer]] = list
