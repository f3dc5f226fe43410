"""What `check` takes from a contract: its conditions and its dispatch, as expressions of the shader."""

from typing import Final

from hlsl_linalg.contracts.floors import size_conditions
from hlsl_linalg.contracts.nodes import Contract, Node, nodes_in
from hlsl_linalg.ir import tree

_MOST_NODES: Final = 200
_FORMS: Final = {
    **{op: f"({{}} {op} {{}})" for op in "+ - * % << >> & | ^ == != < <= > >=".split()},
    "let": "{}",
    "//": "({} / {})",
    "and": "({} && {})",
    "or": "({} || {})",
    "not": "(!{})",
    "negative": "(-{})",
    "if": "({} ? {} : {})",
    "cdiv": "(({0} + {1} - 1) / {1})",
    "minimum": "min({}, {})",
    "maximum": "max({}, {})",
}


def state_facts(contract: Contract) -> None:
    """Put them on the entry point. What HLSL cannot say is left out, as is what the shader is not told."""
    entry = contract.entry
    conditions = dict.fromkeys(
        [_spelled(each, contract) for each in (*contract.assumptions, *size_conditions(contract))]
    )
    typed = [_typed(f"(bool){text}", entry) for text in conditions if text]
    entry.assumptions = tuple([each for each in typed if each])
    if contract.groups:
        counts = [_spelled(each, contract) for each in contract.groups] + ["1"] * (3 - len(contract.groups))
        entry.groups = tuple([_typed(f"(uint){text}", entry) if text else None for text in counts])


def _typed(text: str, entry: tree.Entry) -> tree.Expression | None:
    found = entry.type_expression(text) if entry.type_expression else None
    return None if found is None or isinstance(found, tree.Opaque) else found


def _spelled(root: Node, contract: Contract) -> str:
    """As HLSL, or empty."""
    if root.size > _MOST_NODES or not all(map(contract.unknowns.get, root.unknowns)):
        return ""
    nodes = nodes_in([root])
    numbers = [node.value for node in nodes if node.is_number]
    if not all([node.op in _FORMS or node.op == "unknown" or node.is_number for node in nodes]):
        return ""
    if not all([abs(number) < 1 << 31 for number in numbers]):
        return ""
    # A contract's arithmetic does not wrap at zero.
    is_signed = any([node.op in ("-", "negative") for node in nodes]) or min(numbers, default=0) < 0

    def spell(node: Node) -> str:
        if node.is_number:
            return f"({node.value + 0})"
        if node.op != "unknown":
            return _FORMS[node.op].format(*[spell(each) for each in node.args])
        type = contract.unknowns[node.value]
        return f"int({node.value})" if is_signed and type and not type.is_signed else str(node.value)

    return spell(root)
