"""The functions that a contract may call, and how arguments bind to their parameters."""

from typing import Final

from hlsl_linalg.contracts.nodes import ContractError, Node, literal
from hlsl_linalg.contracts.scalars import applied
from hlsl_linalg.source.files import Span

_REQUIRED: Final = object()


def _takes(required: str, **optional: object) -> dict[str, object]:
    return dict.fromkeys(required.split(), _REQUIRED) | optional


_PARAMETERS: Final = {
    **dict.fromkeys("abs exp log sqrt tanh sin cos".split(), _takes("x")),
    **dict.fromkeys("cdiv maximum minimum".split(), _takes("x1 x2")),
    **dict.fromkeys("sum amax mean min max".split(), _takes("a", axis=None, keepdims=False)),
    **dict.fromkeys("concatenate stack".split(), _takes("arrays", axis=0)),
    "where": _takes("condition x y"),
    "clip": _takes("a", a_min=None, a_max=None),
    "softmax": _takes("x", axis=-1),
    "reshape": _takes("a shape"),
    "transpose": _takes("a", axes=None),
    "repeat": _takes("a repeats", axis=None),
    "pad": _takes("array pad_width", mode="constant", constant_values=0),
    "arange": _takes("start", stop=None, step=1),
    "astype": _takes("x type"),
    "view": _takes("buffer type"),
    "to_layout": _takes("matrix layout"),
    "old": _takes("buffer"),
}
_ALIASES: Final = {("clip", "min"): "a_min", ("clip", "max"): "a_max", ("reshape", "newshape"): "shape"}
FUNCTIONS: Final = (*_PARAMETERS, "einsum")


def call(name: str, span: Span, positional: list[Node], keywords: dict[str, Node]) -> Node:
    """A node with an operand for each parameter."""
    if name in ("min", "max") and len(positional) > 1 and not keywords:
        result, *others = positional
        for other in others:
            result = applied(f"{name}imum", span, result, other)
        return result
    keywords = {_ALIASES.get((name, word), word): value for word, value in keywords.items()}
    if name == "einsum":
        keywords.pop("optimize", None)
        if keywords or len(positional) < 2 or not isinstance(positional[0].value, str) or positional[0].op != "literal":
            raise ContractError('`einsum` takes a string and arrays, as in `einsum("ik,kj->ij", A, B)`', span)
        return Node(name, span, tuple(positional))
    parameters = _PARAMETERS[name]
    given = dict(zip(parameters, positional, strict=False))
    fits = len(positional) <= len(parameters) and keywords.keys() <= parameters.keys() - given.keys()
    given |= keywords
    if not fits or any([default is _REQUIRED and each not in given for each, default in parameters.items()]):
        form = [each if default is _REQUIRED else f"{each}={default!r}" for each, default in parameters.items()]
        raise ContractError(f"these arguments do not fit `{name}({', '.join(form)})`", span)
    return applied(name, span, *[given.get(each) or literal(default, span) for each, default in parameters.items()])
