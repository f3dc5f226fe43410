"""discarded-result, which the text alone decides."""

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.walk import statements_in
from hlsl_linalg.rules.reporter import Reporter
from hlsl_linalg.spec.types import VOID


def check_discarded(reporter: Reporter, block: tree.Block) -> None:
    for statement in statements_in(block):
        if type(statement) is tree.Evaluate and type(statement.expression) is not tree.Assign:
            _drop(reporter, statement.expression)
        elif type(statement) is tree.Loop and statement.step is not None:
            _drop(reporter, statement.step)


def _drop(reporter: Reporter, node: tree.Expression) -> None:
    if isinstance(node, tree.Comma):
        _drop(reporter, node.left)
        _drop(reporter, node.right)
    elif isinstance(node, tree.LinalgCall) and node.match.must_use_result and node.type is not VOID:
        name = node.match.name
        target = reporter.quote(node.receiver, "its object") if node.receiver else ""
        message = f"the result of `{name}` is dropped" + (f": it does not change {target}" if target else "")
        help = "assign it to a variable"
        if name == "Multiply" and node.type.holds_matrix:
            help += ", or use `MultiplyAccumulate` to add it to an accumulator"
        extent = node.name_start, node.name_end
        reporter.add("discarded-result", "warning", message, extent, cause=node.name_start, notes=[], help=help)
