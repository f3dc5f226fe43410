"""The typed program as text, for developers and tests: one statement to a line, with every conversion shown."""

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.walk import operands_of, reachable_expressions, reachable_functions
from hlsl_linalg.spec.types import Record


def print_program(program: tree.Program) -> str:
    """The entry points, and the globals and functions that they reach."""
    roots = [entry.function for entry in program.entries] or program.functions
    read = [node.variable for root in roots for node in reachable_expressions(root) if isinstance(node, tree.Read)]
    shared = [variable for variable in dict.fromkeys(read) if variable.storage in ("uniform", "static", "groupshared")]
    lines = [_declaration(variable, variable.initializer) for variable in sorted(shared, key=lambda each: each.start)]
    entries = {entry.function: entry for entry in program.entries}
    for function in dict.fromkeys([each for root in roots for each in reachable_functions(root)]):
        lines.append("")
        if entry := entries.get(function):
            lines.append(f"[{entry.stage or 'export'}{f', threads {entry.numthreads}' if entry.numthreads else ''}]")
        parameters = [_declaration(each, None) for each in (function.this, *function.parameters) if each]
        lines.append(f"{function.result} {function.name}({', '.join(parameters)})")
        _add_block(function.body() or (), "  ", lines)
    return "\n".join(lines).lstrip("\n") + "\n"


def _declaration(variable: tree.Variable, value: tree.Expression | None) -> str:
    text = f"{variable.storage} {variable.type} {variable.name}" + (variable.semantic and f" : {variable.semantic}")
    return f"{text} = {print_expression(value)}" if value else text


def _add_block(block: tree.Block, indent: str, lines: list[str]) -> None:
    for statement in block:
        for head, body in _sections(statement):
            lines.append(indent + head)
            _add_block(body, indent + "  ", lines)


def _sections(statement: tree.Statement) -> list[tuple[str, tree.Block]]:
    """Each line that a statement has of its own, with the block under it."""
    if isinstance(statement, tree.Declare):
        return [(_declaration(statement.variable, statement.value), ())]
    if isinstance(statement, tree.Evaluate):
        return [(print_expression(statement.expression), ())]
    if isinstance(statement, tree.Jump):
        return [(_led(statement.keyword, statement.value), ())]
    if isinstance(statement, tree.If):
        otherwise = [("else", statement.otherwise)] if statement.otherwise else []
        return [(_led("if", statement.condition), statement.then), *otherwise]
    if isinstance(statement, tree.Loop):
        head = _led("while" if statement.tests_first else "do while", statement.condition)
        return [(head + (f" {_led('step', statement.step)}" if statement.step else ""), statement.body)]
    assert isinstance(statement, tree.Switch)
    cases = [(_led("case", case.value) if case.value else "default", case.body) for case in statement.cases]
    return [(_led("switch", statement.value), ()), *cases]


def _led(word: str, node: tree.Expression | None) -> str:
    return f"{word} {print_expression(node)}" if node else word


def print_expression(node: tree.Expression) -> str:
    parts = [print_expression(operand) for operand in operands_of(node)]
    if isinstance(node, tree.Constant):
        return f"{node.value}:{node.type}"
    if isinstance(node, tree.Read):
        return node.variable.name
    if isinstance(node, tree.Member):
        return f"{parts[0]}.{node.base.type.fields[node.index].name if isinstance(node.base.type, Record) else '?'}"
    if isinstance(node, tree.Swizzle):
        return f"{parts[0]}.{{{', '.join(map(str, node.lanes))}}}"
    if isinstance(node, tree.Index):
        return f"{parts[0]}[{parts[1]}]"
    if isinstance(node, tree.Unary):
        return node.operator + parts[0]
    if isinstance(node, (tree.Binary, tree.Logical)):
        return f"({parts[0]} {node.operator} {parts[1]})"
    if isinstance(node, tree.Conditional):
        return "({} ? {} : {})".format(*parts)
    if isinstance(node, tree.Assign):
        return f"({parts[0]} {node.operator}= {parts[1]}{', old value' if node.yields_old else ''})"
    if isinstance(node, tree.Call):
        name, receiver = node.function.name, node.this
    elif isinstance(node, (tree.Intrinsic, tree.LinalgCall)):
        name, receiver = node.name if isinstance(node, tree.Intrinsic) else node.match.name, node.receiver
    else:
        name, receiver = type(node).__name__.lower(), None
    owner = f"{parts.pop(0)}." if receiver else ""
    return f"{owner}{name}({', '.join(parts)}):{node.type}"
