"""Integer constant expressions, and why an expression is not one."""

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.tree import ErrorType
from hlsl_linalg.sema.context import Context
from hlsl_linalg.sema.templates.deduction import NOT_DEDUCED, Dependent
from hlsl_linalg.syntax import nodes


def integer_constant(context: Context, expression: tree.Expression, purpose: str, node: nodes.Node) -> int | ErrorType:
    if isinstance(expression, tree.Constant) and isinstance(expression.value, int):
        return expression.value
    return not_constant(context, expression, purpose, node)


def not_constant(context: Context, expression: tree.Expression, purpose: str, node: nodes.Node) -> ErrorType:
    if isinstance(expression.type, ErrorType):
        return NOT_DEDUCED if isinstance(expression.type, Dependent) else expression.type
    message = f"{purpose} must be an integer constant, and this is not one"
    return context.mistake("not-constant", message, node, lambda: _why_not(expression))


def _why_not(expression: tree.Expression) -> str:
    if isinstance(expression, (tree.Swizzle, tree.Member, tree.Index)):
        return "a component, element or field is never such a constant: use a `static const` scalar"
    if isinstance(expression, tree.Binary):
        return _why_not(expression.right if isinstance(expression.left, tree.Constant) else expression.left)
    if isinstance(expression, tree.Convert):
        return _why_not(expression.operand)
    if isinstance(expression, tree.Intrinsic) and expression.builtin.is_constant and len(expression.arguments) == 2:
        causes = [_why_not(each) for each in expression.arguments if not isinstance(each, tree.Constant)]
        return causes[0] if causes else f"DXC evaluates `{expression.name}` here only for signed values: use `?:`"
    if isinstance(expression, (tree.Call, tree.Intrinsic)):
        return "DXC evaluates no function here but `min` and `max`: use a macro or a struct template"
    if not isinstance(expression, tree.Read):
        return ""
    variable = expression.variable
    if variable.storage == "uniform":
        return f"`{variable.name}` is set by the host: only a `static const` global is a constant"
    if variable.storage in ("in", "out", "inout"):
        return f"`{variable.name}` is a function parameter: make it a template parameter"
    if variable.is_const:
        cause = _why_not(variable.initializer) if variable.initializer else ""
        return f"`{variable.name}` is not initialised with a constant" + (f"; {cause}" if cause else "")
    return f"`{variable.name}` is not `const`"
