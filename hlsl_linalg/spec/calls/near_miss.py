"""Explains a call that fits no overload: the nearest one's complaint, sharpened by trying calls that are like it."""

from difflib import get_close_matches

from hlsl_linalg.source.wording import either
from hlsl_linalg.spec import types
from hlsl_linalg.spec.access import LINEAR_LAYOUTS
from hlsl_linalg.spec.calls.deduction import Attempt
from hlsl_linalg.spec.calls.mismatches import call_form, form_help
from hlsl_linalg.spec.components import ARITHMETIC_TYPES, PACKED_TYPES, strip_vector
from hlsl_linalg.spec.constraints.base import ENABLE_16BIT
from hlsl_linalg.spec.dialect import Dialect
from hlsl_linalg.spec.model import Operation
from hlsl_linalg.spec.resolution import Miss, Piece, Request, Rewrite
from hlsl_linalg.spec.types import Array, Matrix, Type, Value, Vector


def explain(dialect: Dialect, request: Request, attempts: list[Attempt]) -> Miss:
    if not attempts:
        return _absent(dialect, request)
    nearest = min(attempts, key=lambda attempt: attempt.distance)
    miss = nearest.problems[0].miss
    if miss.rule == "groupshared-type":
        miss = _with_array_types(dialect, request, miss)
    else:
        other_scope = _as_wide_load(dialect, request, nearest.operation) or _as_thread_load(dialect, request)
        miss = other_scope or _as_swapped(dialect, request) or miss
    return _with_other_revisions(dialect, request, miss)


def ambiguity(request: Request, fitting: list[Attempt]) -> Miss:
    if types.HEAP_RESOURCE in request.arguments:
        message = f"`{request.name}` cannot tell whether the heap's element is a read-only or a writable buffer"
        help = "assign it to a `ByteAddressBuffer` or `RWByteAddressBuffer` variable first"
        return Miss("ambiguous-call", message, help, request.arguments.index(types.HEAP_RESOURCE))
    message = f"the call fits {len(fitting)} overloads of `{request.name}`, as the component named is the factors' own"
    rewrite = Rewrite("Drop the template argument", (), _all_arguments(request))
    return Miss("ambiguous-call", message, "drop the template argument: the result stays the same", None, 0, rewrite)


def _all_arguments(request: Request) -> tuple[Piece, ...]:
    return tuple(("argument", index) for index in range(len(request.arguments)))


def _absent(dialect: Dialect, request: Request) -> Miss:
    name, owner = request.name, request.owner
    if owner is not None and name in dialect.member_names:
        message = f"a Thread matrix has no `{name}`: that needs Wave or ThreadGroup scope"
        help = "a Thread matrix can only be loaded and multiply vectors, or come from `OuterProduct` and be accumulated"
        return Miss("matrix-scope", message, help)
    if owner is not None and name in dialect.function_names:
        return Miss("unknown-name", f"`{name}` is not a member of `Matrix`", f"call the function `dx::linalg::{name}`")
    known = {known.lower(): known for known in (dialect.function_names if owner is None else dialect.member_names)}
    help = "".join(f"did you mean `{known[close]}`?" for close in get_close_matches(name.lower(), sorted(known), 1))
    return Miss("unknown-name", f"`{'dx::linalg' if owner is None else 'Matrix'}` has no member `{name}`", help)


def _with_array_types(dialect: Dialect, request: Request, miss: Miss) -> Miss:
    array = request.arguments[0]
    assert isinstance(array, Array) and request.owner is not None
    if request.template_arguments and dialect.fitting(request._replace(template_arguments=())):
        message = f"a target component applies only to an array of `uint8_t4_packed`, not of `{array.element}`"
        return Miss("template-arguments", message, "drop the template argument", None, 0)
    if isinstance(array.element, Array):
        return miss._replace(help="declare the array with one dimension")
    if dialect.scalars.is_disabled(request.owner.component) or strip_vector(array.element) is types.WIDE_HALF:
        return miss._replace(help=ENABLE_16BIT)

    def fits(element: Type) -> bool:
        return bool(dialect.fitting(request._replace(arguments=(types.array_of(element, 0), *request.arguments[1:]))))

    if isinstance(array.element, Vector) and fits(array.element.element):
        return miss._replace(help=f"declare it as an array of plain `{array.element.element}`")
    own = dialect.scalars.element_type(request.owner.component)
    candidates = (own, *(s for s in (*ARITHMETIC_TYPES, *PACKED_TYPES) if dialect.native_16bit or s.bits != 16))
    names = dict.fromkeys(f"`{scalar}`" for scalar in candidates if fits(scalar))
    return miss._replace(help=f"declare its elements as {either(names)}") if names else miss


def _as_swapped(dialect: Dialect, request: Request) -> Miss | None:
    if len(request.arguments) != 2 or not dialect.fitting(request._replace(arguments=request.arguments[::-1])):
        return None
    first, second = request.arguments
    if not isinstance(second, Matrix):
        return None
    if isinstance(first, Matrix):
        message = f"the factors are the wrong way round: `{request.name}` takes the A matrix first"
        return Miss("matrix-use", message, "swap the arguments", 0)
    return Miss("argument-type", f"`{request.name}` takes the matrix first, then the vector", "swap the arguments", 0)


def _as_wide_load(dialect: Dialect, request: Request, operation: Operation) -> Miss | None:
    """A Thread matrix's `Load`, written like a Wave matrix's."""
    if operation.owner != "thread" or request.owner is None or request.arguments[3:4] != (types.LAYOUT_ENUM,):
        return None
    wide = types.matrix_of(request.owner.component, 16, 16, request.owner.use, types.SCOPE_WAVE)
    for attempt in dialect.fitting(request._replace(owner=wide)):
        rewrite = _rewrite(dialect, request, attempt.operation, operation, "Make the layout a template argument")
        if rewrite is not None:
            message = "a Thread matrix's `Load` takes its layout as a template argument"
            return Miss("argument-count", message, form_help(operation), 3, None, rewrite)
    return None


def _as_thread_load(dialect: Dialect, request: Request) -> Miss | None:
    """A Wave or ThreadGroup matrix's `Load`, written like a Thread matrix's."""
    owner, layout = request.owner, next(iter(request.template_arguments), None)
    if owner is None or owner.scope == types.SCOPE_THREAD:
        return None
    if not isinstance(layout, Value) or layout.type is not types.LAYOUT_ENUM:
        return None
    thread = types.matrix_of(owner.component, owner.rows, owner.columns, owner.use, types.SCOPE_THREAD)
    if not dialect.fitting(request._replace(owner=thread)):
        return None
    message = f"this is the `Load` of a Thread matrix, but the matrix has {types.SCOPES[owner.scope]} scope"
    help = "declare it with `MatrixScope::Thread`"
    if types.LAYOUTS[layout.value] in LINEAR_LAYOUTS:
        help = f"pass the layout as the fourth argument, or {help}"
    return Miss("matrix-scope", message, help)


def _rewrite(dialect: Dialect, request: Request, source: Operation, target: Operation, title: str) -> Rewrite | None:
    """Move each argument of a call of `source` to where `target` has the parameter of that name."""
    pieces: dict[str, Piece] = {
        p.name: piece for p, piece in zip(source.parameters, _all_arguments(request), strict=False)
    }
    pieces |= {
        p.name: ("template", i) for i, p in enumerate(source.template_parameters[: len(request.template_arguments)])
    }
    moved = []
    for parameters in (target.template_parameters, target.parameters):
        names = [parameter.name for parameter in parameters]
        written = [name for name in names if name in pieces]
        if written != names[: len(written)]:
            return None
        moved.append(tuple(pieces.pop(name) for name in written))
    if pieces or not _fits_rewritten(dialect, request, *moved):
        return None
    return Rewrite(title, *moved)


def _fits_rewritten(
    dialect: Dialect, request: Request, templates: tuple[Piece, ...], arguments: tuple[Piece, ...]
) -> bool:
    """A value that becomes a template argument is not known here, so a legal one stands in for it."""

    def as_template(piece: Piece) -> Type | Value:
        kind, index = piece
        if kind == "template":
            return request.template_arguments[index]
        type = request.arguments[index]
        return Value(type, 0) if type is types.LAYOUT_ENUM else Value(types.UINT, 128)

    passed = tuple(request.arguments[index] if kind == "argument" else types.UINT for kind, index in arguments)
    rewritten = Request(
        request.name,
        request.owner,
        request.has_object,
        tuple(map(as_template, templates)),
        passed,
        (False,) * len(passed),
    )
    return bool(dialect.fitting(rewritten))


def _with_other_revisions(dialect: Dialect, request: Request, miss: Miss) -> Miss:
    others = {
        other.api: fitting[0].operation
        for other in dialect.other_revisions()
        if not other.lacking_components(request) and len(fitting := other.fitting(request)) == 1 and not fitting[0].flaw
    }
    if not others:
        return miss
    revisions, theirs = either(others, "and"), next(iter(others.values()))
    ours = next((operation for operation in dialect.revision.operations if operation.key == theirs.key), None)
    if ours is None and miss.rule == "argument-type":
        message = f"{dialect.api} has no `{request.name}` for these arguments; it is in {revisions}"
        return miss._replace(rule="other-revision", message=message, help="use `MultiplyAdd` with a zero bias")
    hinted = miss._replace(help="; ".join(filter(None, (miss.help, f"the call is right in {revisions}"))))
    if ours is None or [p.name for p in ours.parameters] == [p.name for p in theirs.parameters]:
        return hinted
    if ours.parameters[0].name != theirs.parameters[0].name:
        difference = f"{ours.parameters[0].noun} comes first"
    elif any(parameter.role == "align" for parameter in ours.parameters):
        difference = "`Align` is the last argument"
    else:
        difference = "`Align` is a template argument"
    rewrite = _rewrite(dialect, request, theirs, ours, f"Rewrite the call for {dialect.api}")
    if rewrite is None:
        return hinted
    message = f"this is `{request.name}` as written for {revisions}: in {dialect.api} {difference}"
    form = call_form(ours)
    if any(parameter.role == "align" for parameter in ours.template_parameters[: len(rewrite.template_arguments)]):
        form = form.replace(">(", ", Align>(") if "<" in form else form.replace("(", "<Align>(")
    return Miss(
        "other-revision", message, f"write `{form}`, or check with `--api {next(iter(others))}`", rewrite=rewrite
    )
