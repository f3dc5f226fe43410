"""What the host sees of a shader: its globals and its constant buffers. Only execution asks for them."""

import re
from collections.abc import Iterator
from functools import cached_property

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.layout import ROW, cbuffer_layout
from hlsl_linalg.sema.context import Compilation
from hlsl_linalg.sema.declarations import indexing
from hlsl_linalg.sema.lookup.scopes import Scope
from hlsl_linalg.spec.types import Field, Record
from hlsl_linalg.syntax import nodes


class Globals:
    def __init__(self, compilation: Compilation, items: tuple[nodes.Item, ...]) -> None:
        self._compilation = compilation
        self._items = items

    def by_name(self) -> dict[str, tree.Variable]:
        return dict(self._by_node.values())

    def constant_buffers(self) -> list[tree.ConstantBuffer]:
        return [self._constant_buffer(node) for node in _constant_buffers_in(self._items)]

    @cached_property
    def _by_node(self) -> dict[nodes.Node, tuple[str, tree.Variable]]:
        found: dict[nodes.Node, tuple[str, tree.Variable]] = {}
        scopes = [self._compilation.globals]
        for scope in scopes:
            for word, symbols in list(scope.symbols.items()):
                for symbol in symbols:
                    if isinstance(symbol.meaning, Scope) and symbol.meaning.parent is scope:
                        scopes.append(symbol.meaning)
                    elif isinstance(symbol.node, nodes.Variable):
                        variable = indexing.resolve_symbol(self._compilation, symbol)
                        if isinstance(variable, tree.Variable):
                            variable.register = _register(symbol.node.register)
                            found[symbol.node] = f"{scope.name}::{word}".removeprefix("::"), variable
        return found

    def _constant_buffer(self, node: nodes.ConstantBuffer) -> tree.ConstantBuffer:
        members, fields = [], []
        for member in node.members:
            if isinstance(member, nodes.Variable) and member in self._by_node:
                variable = self._by_node[member][1]
                if variable.storage == "uniform":
                    members.append(variable)
                    offset = _packoffset(*member.packoffset[:2]) if member.packoffset else None
                    fields.append(Field(variable.name, variable.type, row_major=variable.row_major, packoffset=offset))
        layout = cbuffer_layout(Record(node.name.text, fields), self._compilation.native_16bit)
        return tree.ConstantBuffer(node.name.text, tuple(members), layout, _register(node.register))


def _register(words: tuple[str, ...]) -> tree.Register | None:
    numbers = {kind: int(number) for kind, number in re.findall(r"\b([btus]|space)(\d+)\b", " ".join(words).lower())}
    return next(
        (tree.Register(kind, numbers[kind], numbers.get("space", 0)) for kind in "btus" if kind in numbers), None
    )


def _packoffset(row: str, component: str = "x") -> int | None:
    return int(row[1:]) * ROW + "xyzwrgba".find(component) % 4 * 4 if row[1:].isdecimal() else None


def _constant_buffers_in(items: tuple[nodes.Item, ...]) -> Iterator[nodes.ConstantBuffer]:
    pending = [node for item in items for node in item.declarations]
    for node in pending:
        if isinstance(node, nodes.Namespace):
            pending += [inner for item in node.items for inner in item.declarations]
        elif isinstance(node, nodes.ConstantBuffer):
            pending += node.members
            yield node
