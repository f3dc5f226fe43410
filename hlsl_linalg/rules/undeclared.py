"""unknown-name, for an undeclared name that reaches a linalg call or a barrier, by data or by control flow.

The slice ignores the order of statements, so it may hold more than the call really depends on. The name is a mistake
either way.
"""

from dataclasses import replace

from hlsl_linalg.ir import tree, walk
from hlsl_linalg.source.diagnostics import Diagnostic, Note
from hlsl_linalg.syntax.unit import Unit

_Vertex = tree.Expression | tree.Variable | tree.Function | tree.Statement | tuple[tree.Function]
"""A function stands for its result, a statement for whether it runs, and `(function,)` for whether it is called."""


def check_undeclared(unit: Unit, program: tree.Program, whole_kernels: bool) -> list[Diagnostic]:
    """With `whole_kernels`, all that an entry point reaches is checked, and so depends on its names."""
    graph = _Dependences()
    for function in [*program.functions, *[entry.function for entry in program.entries]]:
        graph.add_function(function)
    roots: list[tree.Expression] = list(program.linalg_calls)
    roots += [node for entry in program.entries if entry.function.uses_linalg for node in _barriers(entry.function)]
    if whole_kernels:
        roots += [node for entry in program.entries for node in walk.reachable_expressions(entry.function)]
    undeclared, found = set(program.undeclared), dict[str, Diagnostic]()
    for vertex, root in graph.slice(roots).items():
        type = vertex.type if isinstance(vertex, tree.Expression) else None
        if isinstance(type, tree.ErrorType) and type in undeclared and type.explain is not None:
            mistake = type.explain()
            found.setdefault(mistake.message, _with_use(unit, mistake, root))
    reported = {diagnostic.message for diagnostic in program.diagnostics}
    return [mistake for message, mistake in found.items() if message not in reported]


def _barriers(entry: tree.Function) -> list[tree.Expression]:
    """An unknown statement without operands, such as `SYNC();`, may be a macro for one."""
    statements = [
        each for function in walk.reachable_functions(entry) for each in walk.statements_in(function.body() or ())
    ]
    return [
        node
        for node in [each.expression for each in statements if isinstance(each, tree.Evaluate)]
        if (isinstance(node, tree.Intrinsic) and node.builtin.is_barrier)
        or (isinstance(node, tree.Opaque) and not node.operands)
    ]


def _with_use(unit: Unit, mistake: Diagnostic, use: tree.Expression) -> Diagnostic:
    if not isinstance(use, tree.LinalgCall):
        return mistake
    note = Note("linalg code depends on it here", unit.locate(use.name_start, use.name_end)[0])
    return replace(mistake, notes=(*mistake.notes, note))


class _Dependences:
    def __init__(self) -> None:
        self._edges: dict[_Vertex, list[_Vertex]] = {}
        self._functions: set[tree.Function] = set()

    def slice(self, roots: list[tree.Expression]) -> dict[_Vertex, tree.Expression]:
        """All that the roots depend on, each with the nearest root that does."""
        found: dict[_Vertex, tree.Expression] = {root: root for root in roots}
        pending: list[_Vertex] = list(roots)
        for vertex in pending:
            if isinstance(vertex, tree.Variable) and vertex.initializer is not None:
                self._add_expression(vertex.initializer, vertex.initializer)
                self._link(vertex, vertex.initializer)
            for source in self._edges.get(vertex, ()):
                if source not in found:
                    found[source] = found[vertex]
                    pending.append(source)
        return found

    def add_function(self, function: tree.Function) -> None:
        if function not in self._functions:
            self._functions.add(function)
            self._add_block(function.body() or (), (function,), function)

    def _link(self, vertex: _Vertex | None, *sources: _Vertex) -> None:
        if vertex is not None:
            self._edges.setdefault(vertex, []).extend(sources)

    def _add_block(self, block: tree.Block, guard: _Vertex, function: tree.Function) -> list[tree.Jump]:
        """Gives the jumps that leave the block. What follows a jump runs only if the jump does not."""
        leaving: list[tree.Jump] = []
        guards = [guard]
        for statement in block:
            self._link(statement, *guards)
            expressions, blocks = walk.parts_of(statement)
            for expression in expressions:
                self._add_expression(expression, statement)
            jumps = [statement] if isinstance(statement, tree.Jump) else []
            if isinstance(statement, tree.Declare):
                self._link(statement.variable, *expressions)
            elif isinstance(statement, tree.Jump):
                self._link(function, statement, *expressions)
            elif blocks:
                jumps = self._add_branches(statement, function)
            leaving += jumps
            if jumps:
                guards = [statement, *jumps]
        return leaving

    def _add_branches(self, statement: tree.Statement, function: tree.Function) -> list[tree.Jump]:
        """For an `if`, a loop or a `switch`. Gives the jumps that leave it."""
        conditions, blocks = walk.parts_of(statement)
        inside = tree.Statement(statement.start, statement.end)
        self._link(inside, statement, *conditions)
        jumps = [jump for block in blocks for jump in self._add_block(block, inside, function)]
        if isinstance(statement, tree.Loop):
            self._link(inside, *jumps)
            return [jump for jump in jumps if jump.keyword not in ("break", "continue")]
        if isinstance(statement, tree.Switch):
            self._link(inside, *[case.value for case in statement.cases if case.value])
            return [jump for jump in jumps if jump.keyword != "break"]
        return jumps

    def _add_expression(self, root: tree.Expression, guard: _Vertex) -> None:
        # With an unknown operand, any operator is opaque. Where only its effect matters, it is an assignment.
        is_effect = isinstance(guard, tree.Evaluate) or (isinstance(guard, tree.Loop) and guard.step is root)
        for node in walk.subexpressions(root):
            operands = walk.operands_of(node)
            self._link(node, guard, *operands)
            if isinstance(node, tree.Read):
                self._link(node, node.variable)
            elif isinstance(node, tree.Call):
                self._add_call(node)
            elif isinstance(node, (tree.Conditional, tree.Logical, tree.Opaque)):
                for branch in operands[1:]:
                    self._link(branch, operands[0])
            if not isinstance(node, tree.Opaque) or (is_effect and node is root):
                for target in walk.assigned_by(node):
                    self._link(tree.root_variable(target), node)

    def _add_call(self, call: tree.Call) -> None:
        function = call.function
        self.add_function(function)
        self._link((function,), call)
        self._link(
            call, function, *[each for each in (function.this, *function.parameters) if each and each.storage != "in"]
        )
        for parameter, argument in [
            *zip(function.parameters, call.arguments, strict=False),
            (function.this, call.this),
        ]:
            if argument is not None:
                self._link(parameter, argument)
