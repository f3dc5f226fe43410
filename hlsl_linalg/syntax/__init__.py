"""Text in, syntax trees out: the preprocessor, the token normaliser and tree-sitter."""
