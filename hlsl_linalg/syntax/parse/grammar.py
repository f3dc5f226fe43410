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


def parse_tree(normalised: bytes, base: int = 0) -> TreeNode:
    """The tree of text that has no error. `base` is added to the place of a fault."""
    node = root = _PARSER.parse(normalised).root_node
    if not root.has_error:
        return root
    while (child := next((child for child in node.children if child.has_error), None)) is not None:
        node = child
    raise unreadable(node, base)


def unreadable(node: TreeNode, base: int) -> Fault:
    if node.is_missing:
        what = "a name" if node.is_named else f"`{node.type}`"
        return Fault("syntax", f"expected {what}", base + node.start_byte - 1, base + node.start_byte)
    return Fault("syntax", "this is not HLSL syntax", base + node.start_byte, base + node.end_byte)
