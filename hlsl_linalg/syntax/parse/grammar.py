"""Runs tree-sitter-hlsl."""

import warnings
from typing import Final

import tree_sitter
import tree_sitter_hlsl

from hlsl_linalg.syntax.faults import Fault

TreeNode = tree_sitter.Node

with warnings.catch_warnings():
    # The grammar's wheel hands over its language in a way that newer bindings deprecate.
    warnings.simplefilter("ignore", DeprecationWarning)
    _PARSER: Final = tree_sitter.Parser(tree_sitter.Language(tree_sitter_hlsl.language()))


def parse_tree(normalised: bytes | bytearray, start: int = 0) -> TreeNode:
    """The tree of text that has no error, and whose first character has the offset `start`."""
    # Its offsets are unsigned, so a negative start wraps round.
    node = root = _PARSER.parse(normalised).root_node_with_offset(start % 2**32, (0, 0))
    assert node is not None and root is not None
    if not root.has_error:
        return root
    while (child := next((child for child in node.children if child.has_error), None)) is not None:
        node = child
    raise unreadable(node)


def unreadable(node: TreeNode) -> Fault:
    if node.is_missing:
        what = "a name" if node.is_named else f"`{node.type}`"
        return Fault("syntax", f"expected {what}", node.start_byte - 1, node.start_byte)
    return Fault("syntax", "this is not HLSL syntax", node.start_byte, node.end_byte)
