"""Which variables a piece of the program may assign, read from its text."""

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import Variable

Variables = dict[Variable, None]
"""A set that keeps its order, so that results do not depend on addresses."""


def operands_of(node: tree.Expression) -> tuple[tree.Expression, ...]:
    if isinstance(node, (tree.Binary, tree.Logical, tree.Comma)):
        return node.left, node.right
    if isinstance(node, (tree.Convert, tree.Unary)):
        return (node.operand,)
    if isinstance(node, (tree.Member, tree.Swizzle)):
        return (node.base,)
    if isinstance(node, tree.Index):
        return node.base, node.index
    if isinstance(node, tree.Assign):
        return node.target, node.value
    if isinstance(node, (tree.Intrinsic, tree.LinalgCall)):
        return node.arguments if node.receiver is None else (node.receiver, *node.arguments)
    if isinstance(node, tree.Call):
        return node.arguments if node.this is None else (node.this, *node.arguments)
    if isinstance(node, tree.Conditional):
        return node.condition, node.if_true, node.if_false
    if isinstance(node, tree.Construct):
        return node.parts
    return node.operands if isinstance(node, tree.Opaque) else ()


class Effects:
    def __init__(self) -> None:
        self._statements: dict[tree.Statement, Variables] = {}
        self._functions: dict[tree.Function, Variables] = {}

    def of_statement(self, statement: tree.Loop | tree.Switch) -> Variables:
        """Those declared inside are left out."""
        found = self._statements.get(statement)
        if found is None:
            found = self._statements[statement] = {}
            if isinstance(statement, tree.Switch):
                for case in statement.cases:
                    self._block(case.body, found)
            else:
                for expression in (statement.condition, statement.step):
                    if expression is not None:
                        self._expression(expression, found)
                self._block(statement.body, found)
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
            if isinstance(statement, (tree.Declare, tree.Jump)):
                if statement.value is not None:
                    self._expression(statement.value, found)
                if isinstance(statement, tree.Declare):
                    declared.append(statement.variable)
            elif isinstance(statement, tree.Evaluate):
                self._expression(statement.expression, found)
            elif isinstance(statement, tree.If):
                self._expression(statement.condition, found)
                self._block(statement.then, found)
                self._block(statement.otherwise, found)
            elif isinstance(statement, (tree.Loop, tree.Switch)):
                if isinstance(statement, tree.Switch):
                    self._expression(statement.value, found)
                found.update(self.of_statement(statement))
        for variable in declared:
            found.pop(variable, None)

    def _expression(self, root: tree.Expression, found: Variables) -> None:
        pending = [root]
        for node in pending:
            if type(node) is tree.Binary:
                pending += node.left, node.right
            elif type(node) is not tree.Read and type(node) is not tree.Constant:
                pending += operands_of(node)
                self._targets(node, found)

    def _targets(self, node: tree.Expression, found: Variables) -> None:
        if isinstance(node, tree.Assign):
            _add(node.target, found)
        elif isinstance(node, tree.Call):
            found.update(self.statics_of(node.function))
            if node.this is not None:
                _add(node.this, found)
            for parameter, argument in zip(node.function.parameters, node.arguments, strict=False):
                if parameter.storage != "in":
                    _add(argument, found)
        elif isinstance(node, tree.Intrinsic):
            for position in node.outputs:
                _add(node.arguments[position], found)
        elif isinstance(node, tree.Opaque):
            for operand in node.operands:
                _add(operand, found)


def _add(place: tree.Expression, found: Variables) -> None:
    variable = tree.root_variable(place)
    if variable is not None and variable.storage != "groupshared" and variable.storage != "uniform":
        found[variable] = None
