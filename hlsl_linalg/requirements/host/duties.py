"""What a contract asks of the host, in the contract's own words."""

from typing import NamedTuple

from hlsl_linalg.contracts.nodes import ELEMENT_TYPES, Buffer, Contract, Node, nodes_in


class Declared(NamedTuple):
    name: str
    holds: str
    """Such as `f16[M, K]`."""
    size: str
    """In bytes; empty where the driver decides it."""


class Duties(NamedTuple):
    assumptions: list[str]
    groups: list[str]
    buffers: list[Declared]
    definitions: dict[str, str]
    """Of the `let` names in the rest."""


def duties_of(contract: Contract) -> Duties:
    buffers = list(contract.buffers.values())
    sizes = [node for buffer in buffers for node in (*buffer.shape, *buffer.strides)]
    used = nodes_in([*contract.assumptions, *contract.groups, *sizes])
    return Duties(
        [each.text for each in contract.assumptions],
        [each.text for each in contract.groups],
        [_declared(buffer) for buffer in buffers],
        {each.text: each.bare().text for each in used if each.bare().text != each.text},
    )


def _declared(buffer: Buffer) -> Declared:
    holds = f"{buffer.element}[{', '.join(each.text for each in buffer.shape)}]"
    if buffer.layout:
        return Declared(buffer.name, f"{holds} as {buffer.layout}", "")
    width = int("".join(filter(str.isdigit, ELEMENT_TYPES[buffer.element].partition("_")[0]))) // 8
    factors = [_factor(each) for each in buffer.shape]
    if buffer.strides:
        steps = [f"({length} - 1) * {_factor(step)}" for length, step in zip(factors, buffer.strides, strict=True)]
        factors = [f"({' + '.join(steps)} + 1)"]
    return Declared(buffer.name, holds, " * ".join([*factors, str(width)]))


def _factor(node: Node) -> str:
    return node.text if node.text.replace(".", "").replace("_", "").isalnum() else f"({node.text})"
