"""Why an entry point is not fully typed. `check` passes over such code where it can; executing it cannot."""

from dataclasses import replace

from hlsl_linalg.ir import tree
from hlsl_linalg.ir.walk import reachable_expressions, reachable_functions
from hlsl_linalg.source.diagnostics import Diagnostic
from hlsl_linalg.spec.types import Record, Resource, Type, innermost_element


def first_error(program: tree.Program, entry: tree.Entry) -> Diagnostic | None:
    """An error is a mistake in the shader, and a warning something that we do not understand."""
    types = {parameter.type for parameter in entry.function.parameters}
    types.update([node.type for node in reachable_expressions(entry.function)])
    types.update([mistake for function in reachable_functions(entry.function) for mistake in function.mistakes])
    found = [each.explain() for each in _error_types(list(types)) if each.explain] + program.diagnostics
    found = [each for each in found if each.severity == "error" or each.rule == "not-checked"]
    if not found:
        return None
    first = min(found, key=lambda each: (each.severity != "error", each.span.file.path, each.span.start, each.message))
    return replace(first, message=first.message.removeprefix(tree.NOT_CHECKED))


def _error_types(types: list[Type]) -> list[tree.ErrorType]:
    for type in types:
        inner = innermost_element(type)
        if inner is not type:
            types.append(inner)
        elif isinstance(type, Record):
            types += {field.type for field in type.fields}
        elif isinstance(type, Resource) and type.element:
            types.append(type.element)
    return [type for type in types if isinstance(type, tree.ErrorType)]
