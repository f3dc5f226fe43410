"""Preprocessed text to syntax trees: outline, normalise, parse with tree-sitter, convert. See grammar/README.md."""
