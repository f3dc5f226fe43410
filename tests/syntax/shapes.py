"""Parses small shaders, and prints their trees in the notation of grammar/README.md."""

from dataclasses import fields

from hlsl_linalg.source.files import MemoryLoader
from hlsl_linalg.source.options import Options
from hlsl_linalg.syntax import nodes
from hlsl_linalg.syntax.frontend import Frontend
from hlsl_linalg.syntax.limits import UNIT_CHARACTERS


def parse(source, files=None, *, always=True, **options):
    loader = MemoryLoader({"main.hlsl": source, **(files or {})})
    return Frontend(loader).parse(loader.load("main.hlsl"), Options(**options), always=always)


def text_of(unit):
    """The preprocessed text, in which absolute offsets count."""
    return unit.text_between(0, UNIT_CHARACTERS)


def walk(unit):
    """Every node of a unit, bodies included, with the offset that it counts from."""
    stack = [(item, 0) for item in reversed(unit.items)]
    while stack:
        node, base = stack.pop()
        if isinstance(node, nodes.Item):
            stack.append((node.declarations, base + node.offset))
        elif isinstance(node, tuple):
            stack += [(child, base) for child in reversed(node)]
        elif isinstance(node, nodes.Body):
            stack.append((unit.body(node), base + node.start))
        elif isinstance(node, nodes.Node):
            yield node, base
            stack += [(getattr(node, field.name), base) for field in reversed(fields(node)[2:])]


def broken(unit):
    """Each syntax error, as its span and its node."""
    return [
        (unit.locate(base + node.start, base + node.end)[0], node)
        for node, base in walk(unit)
        if isinstance(node, nodes.Broken)
    ]


def shapes(unit):
    """A line for each declaration."""
    return [shape(unit, declaration) for item in unit.items for declaration in item.declarations]


def observe(unit):
    """All that two ways of parsing must agree on."""
    return shapes(unit), [(base + node.start, base + node.end) for node, base in walk(unit)]


def shape(unit, node):
    def show(child):
        return shape(unit, child)

    match node:
        case str():
            return node
        case tuple():
            return f"[{' '.join(map(show, node))}]"
        case frozenset():
            return show(tuple(sorted(node)))
        case None:
            return "_"
        case nodes.Item():
            return " ".join(map(show, node.declarations))
        case nodes.Body():
            return show(unit.body(node))
        case nodes.Identifier() | nodes.Literal():
            return node.text
        case nodes.NamePart():
            return (node.text or "_") + ("" if node.arguments is None else f"<{', '.join(map(show, node.arguments))}>")
        case nodes.Name():
            return "::" * node.rooted + "::".join(map(show, node.parts))
        case nodes.Binary() | nodes.Assignment():
            return f"({' '.join(show(getattr(node, field.name)) for field in fields(node)[2:])})"
        case nodes.Unary():
            return f"({'post' * node.postfix}{node.operator} {show(node.operand)})"
        case nodes.ExpressionStatement():
            return show(node.expression)
        case nodes.Block():
            return f"{{{'; '.join(map(show, node.statements))}}}"
        case nodes.Broken():
            return f"(Broken {node.message})"
    parts = [type(node).__name__]
    for field in fields(node)[2:]:
        value = getattr(node, field.name)
        if value is True:
            parts.append(field.name)
        elif value and field.name != "outline":
            parts.append(f"{field.name}=" * (field.name in LABELLED) + show(value))
    return f"({' '.join(parts)})"


LABELLED = {"qualifier", "dimensions", "semantic", "bit_width", "templates", "default", "bases", "step", "underlying"}
LABELLED |= {"register", "packoffset"}
