"""A first contract for an entry point, from what the analysis knows. Its shapes are for the author to put right."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from typing import Final

from hlsl_linalg.contracts.nodes import ELEMENT_TYPES
from hlsl_linalg.contracts.testing.survey import Survey
from hlsl_linalg.flow.facts import CallFacts, EntryFacts, MemoryAccess
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import leaves, size_of
from hlsl_linalg.ir.walk import reachable_expressions
from hlsl_linalg.requirements.host.buffers import Buffer, buffers_of
from hlsl_linalg.requirements.host.demands import demands_of
from hlsl_linalg.spec.types import COMPONENT_NAMES, Resource, Scalar, Type, VectorRef, innermost_element

_COMPONENTS: Final = {"BFloat16": "bf16", "F8_E4M3FN": "e4m3", "F8_E5M2": "e5m2"}


def draft_contract(facts: EntryFacts, program: tree.Program) -> list[str]:
    survey = Survey(facts.entry, program)
    used = {node.variable for node in reachable_expressions(facts.entry.function) if isinstance(node, tree.Read)}
    known = {each.name: each for each in buffers_of(facts, program.native_16bit)}
    sizes, buffers, results = [], [], []
    for name, variable in survey.uniforms.items():
        type = innermost_element(variable.type)
        if variable in used and isinstance(type, Resource) and type.family not in ("sampler", "other"):
            direction, element = _direction(type, known.get(name)), _element(type, known.get(name))
            shape = _shape(name, type, element, known.get(name), survey)
            least = f"  # {_least(known[name], type, element)}" if name in known and known[name].size_formulas else ""
            sizes += [f"let {each}{least}" for each in shape if each.startswith(f"{name}_") and each not in survey.read]
            buffers.append(f"{direction} {name}: {element}[{', '.join(shape)}]")
            results += [name] * (direction != "in")
    counts = _groups(survey)
    sizes += [f"let {each}" for each in counts if each.isidentifier()]
    lines = [*sizes, *buffers, *_assumptions(facts, survey), f"groups {', '.join(counts or ['1'])}"]
    return [
        *["// Each `let` is a size that the source does not show: put the real one in its place."] * bool(sizes),
        *[f"// hlsl-linalg: {line}" for line in lines],
        *[f"// Then say what it computes, in one more such line: expect {name} == ..." for name in results[:1]],
    ]


def _direction(type: Resource, buffer: Buffer | None) -> str:
    kinds = {_kind(site) for site in buffer.sites} if buffer else set()
    if not type.is_writable or kinds == {"read"}:
        return "in"
    return "out" if kinds == {"write"} else "inout"


def _kind(site: CallFacts | MemoryAccess) -> str:
    if isinstance(site, MemoryAccess):
        return site.kind
    access = site.call.match.access
    return {"store": "write", "accumulate": "atomic"}.get(access.kind, "read") if access else "read"


def _element(type: Resource, buffer: Buffer | None) -> str:
    found = Counter([_scalar(type.element)] if type.element else map(_accessed, buffer.sites if buffer else ()))
    return found.most_common(1)[0][0] if found else "u32"


def _accessed(site: CallFacts | MemoryAccess) -> str:
    if isinstance(site, MemoryAccess):
        node = site.node
        return _scalar(
            node.arguments[-1].type if isinstance(node, tree.Intrinsic) and site.kind == "write" else node.type
        )
    match = site.call.match
    holder = (
        match.access.matrix if match.access else next(each for each in match.parameters if isinstance(each, VectorRef))
    )
    if holder is None:
        return _scalar(site.call.arguments[-1].type)
    name = COMPONENT_NAMES[holder.component]
    return _COMPONENTS.get(name, name.lower())


def _scalar(type: Type) -> str:
    kinds = {f"{each.kind[0].replace('b', 'u')}{each.bits}" for each in leaves(type) if isinstance(each, Scalar)}
    return kinds.pop() if len(kinds) == 1 else "u32"


def _width(type: Resource, element: str) -> int:
    return max(size_of(type.element) // _bytes(element), 1) if type.element else 1


def _unit(buffer: Buffer, type: Resource, element: str) -> int:
    """What divides a buffer's size to give the first axis of its shape."""
    return _bytes(element) * _width(type, element) if buffer.unit == "bytes" else 1


def _shape(name: str, type: Resource, element: str, buffer: Buffer | None, survey: Survey) -> list[str]:
    width = _width(type, element)
    axes = ["size"] if type.family != "typed" or type.rank == 1 else ["slices", "height", "width"][-type.rank :]
    outer = [f"{name}_{axis}" for axis in axes]
    if buffer and len(axes) == 1:
        unit = _unit(buffer, type, element)
        whole = _over_all_groups(buffer.size_formulas[0], survey) if len(buffer.size_formulas) == 1 else ""
        if buffer.least_size:
            outer = [str(buffer.least_size // unit)]
        elif whole:
            quotient = _divided(ast.parse(whole, mode="eval").body, unit)
            outer = [ast.unparse(quotient) if quotient else f"({whole}) // {unit}"]
    return outer + [str(width)] * (width > 1)


def _divided(node: ast.expr, divisor: int) -> ast.expr | None:
    """None unless each term has a factor that the divisor goes into."""
    match node:
        case _ if divisor == 1:
            return node
        case ast.Constant(value=int() as value) if value % divisor == 0:
            return ast.Constant(value // divisor)
        case ast.BinOp(left, ast.Mult(), right) if factor := _divided(right, divisor):
            return left if ast.unparse(factor) == "1" else ast.BinOp(left, ast.Mult(), factor)
        case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
            first, second = _divided(left, divisor), _divided(right, divisor)
            return first and second and ast.BinOp(first, op, second)
    return None


def _least(buffer: Buffer, type: Resource, element: str) -> str:
    unit = _unit(buffer, type, element)
    counts = [f"({each}) // {unit}" if unit > 1 else each for each in buffer.size_formulas]
    return f"at least {' and '.join(counts)} elements"


def _bytes(element: str) -> int:
    return int(re.sub(r"\D", "", ELEMENT_TYPES[element].partition("_")[0])) // 8


class _Unclamped(ast.NodeTransformer):
    """In the last group, a guard against a size is what limits a position."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        sizes = [each for each in node.args if "SV_" not in ast.unparse(each)]
        return sizes[0] if ast.unparse(node.func) == "min" and len(sizes) == 1 else node


def _over_all_groups(formula: str, survey: Survey) -> str:
    """A size in terms of uniforms alone, or nothing."""
    try:
        text = ast.unparse(_Unclamped().visit(ast.parse(formula.replace("/", "//"), mode="eval")))
    except SyntaxError:
        return ""
    return text if set(re.findall(r"[^\W\d][\w.]*", text)) <= {*survey.read, "min", "max"} else ""


def _assumptions(facts: EntryFacts, survey: Survey) -> Iterator[str]:
    for demand in demands_of(facts)[0]:
        if demand.value in survey.read:
            parts = [f"{demand.value} % {demand.multiple} == 0"] * (demand.multiple > 1)
            parts += [f"{demand.value} >= {demand.least}"] * (demand.least > demand.multiple)
            yield from [f"assume {' and '.join(parts)}"] * bool(parts)


def _groups(survey: Survey) -> list[str]:
    """Enough along each axis to cover the size with which the kernel compares its position."""
    counts = []
    for axis in "xyz":
        size, step = survey.extents.get(axis, ("", 0))
        counts.append(f"cdiv({size}, {step})" if size else f"groups_{axis}" if axis in survey.axes else "1")
    while counts and counts[-1] == "1":
        counts.pop()
    return counts
