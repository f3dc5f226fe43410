"""Finds the variable that a `for` loop counts with, before its body is gone through.

The simplifier would find it afterwards, as it does the less obvious ones, but must then remake every term that uses it.
"""

from hlsl_linalg.flow.interpreter.effects import Effects
from hlsl_linalg.ir import tree
from hlsl_linalg.ir.walk import parts_of
from hlsl_linalg.spec.types import BOOL, Scalar


def induction_of(loop: tree.Loop, effects: Effects) -> tuple[tree.Variable, int] | None:
    """A local integer that only the step assigns, and the constant that this adds."""
    step = loop.step
    if type(step) is not tree.Assign or type(step.target) is not tree.Read or type(step.value) is not tree.Constant:
        return None
    variable, amount, scalar = step.target.variable, step.value.value, step.value.type
    if type(scalar) is not Scalar or scalar is not variable.type or scalar is BOOL or not isinstance(amount, int):
        return None
    if step.operator not in ("+", "-") or variable.storage != "local" or variable in effects.apart_from_step(loop):
        return None
    # After a jump the step may never run, and then the variable is best known as its initial value.
    return None if _has_jump(loop.body) else (variable, amount if step.operator == "+" else scalar.wrap(-amount))


def _has_jump(block: tree.Block) -> bool:
    """A loop with a step is taken to come to its end, so it is not searched."""
    for statement in block:
        if type(statement) is tree.Declare or type(statement) is tree.Evaluate:
            continue
        if type(statement) is tree.Jump:
            return True
        is_counted = type(statement) is tree.Loop and statement.step is not None
        if not is_counted and any([_has_jump(each) for each in parts_of(statement)[1]]):
            return True
    return False
