"""Converts tree-sitter's nodes to ours."""
