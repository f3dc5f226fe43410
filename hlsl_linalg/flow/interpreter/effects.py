"""Which variables a piece of the program may assign, read from its text."""

from typing import Final

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import Variable
from hlsl_linalg.ir.walk import assigned_by, expressions_in, operands_of, parts_of
from hlsl_linalg.spec.types import Resource, Scalar

Variables = dict[Variable, None]
"""A set that keeps its order, so that results do not depend on addresses."""

_LEAVES: Final = frozenset((tree.Read, tree.Constant))
_MAY_ASSIGN: Final = frozenset((tree.Assign, tree.Call, tree.Intrinsic, tree.LinalgCall, tree.Opaque))


class Effects:
    def __init__(self) -> None:
        self._statements: dict[tree.Statement, Variables] = {}
        self._iterations: dict[tree.Loop, Variables] = {}
        self._functions: dict[tree.Function, Variables] = {}
        self._reads: dict[tree.Function, bool] = {}

    def reads_memory(self, function: tree.Function) -> bool:
        """Whether it, or what it calls, has a subscript or uses a resource."""
        if function not in self._reads:
            self._reads[function] = reads = False
            for node in expressions_in(function.body() or ()):
                if type(node) is tree.Call:
                    reads |= self.reads_memory(node.function)
                elif type(node) is tree.Index or (type(node.type) is not Scalar and isinstance(node.type, Resource)):
                    reads = True
            self._reads[function] = reads
        return self._reads[function]

    def of_statement(self, statement: tree.Loop | tree.Switch) -> Variables:
        """Those declared inside are left out."""
        found = self._statements.get(statement)
        if found is None:
            found = self._statements[statement] = {}
            if type(statement) is tree.Loop:
                self._add_assigned([statement.step] if statement.step else [], found)
                found.update(self.apart_from_step(statement))
            else:
                self._add_parts(statement, found)
        return found

    def apart_from_step(self, loop: tree.Loop) -> Variables:
        found = self._iterations.get(loop)
        if found is None:
            found = self._iterations[loop] = {}
            self._add_assigned([loop.condition] if loop.condition else [], found)
            self._block(loop.body, found)
        return found

    def statics_of(self, function: tree.Function) -> Variables:
        statics = self._functions.get(function)
        if statics is None:
            statics = self._functions[function] = {}
            found: Variables = {}
            self._block(() if function.is_pure else function.body() or (), found)
            statics.update({variable: None for variable in found if variable.storage == "static"})
        return statics

    def _block(self, block: tree.Block, found: Variables) -> None:
        declared = []
        for statement in block:
            if type(statement) is tree.Declare:
                declared.append(statement.variable)
                if statement.value is not None:
                    self._add_assigned([statement.value], found)
            elif type(statement) is tree.Evaluate:
                self._add_assigned([statement.expression], found)
            elif type(statement) is tree.Loop or type(statement) is tree.Switch:
                found.update(self.of_statement(statement))
            else:
                self._add_parts(statement, found)
        for variable in declared:
            found.pop(variable, None)

    def _add_parts(self, statement: tree.Statement, found: Variables) -> None:
        expressions, blocks = parts_of(statement)
        self._add_assigned(expressions, found)
        for block in blocks:
            self._block(block, found)

    def _add_assigned(self, pending: list[tree.Expression], found: Variables) -> None:
        for node in pending:
            # Most nodes are of these few kinds, which assign nothing.
            while type(node) is tree.Binary:
                if type(node.right) not in _LEAVES:
                    pending.append(node.right)
                node = node.left
            if type(node) in _LEAVES:
                continue
            pending += operands_of(node)
            if type(node) in _MAY_ASSIGN:
                if type(node) is tree.Call:
                    found.update(self.statics_of(node.function))
                for place in assigned_by(node):
                    variable = tree.root_variable(place)
                    if variable is not None and variable.storage not in ("groupshared", "uniform"):
                        found[variable] = None
