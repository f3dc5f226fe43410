"""Counts and pairs braces."""

from hlsl_linalg.syntax.lexing import without_quoted


def excess(text: str) -> int:
    """How many more braces the text opens than it closes."""
    code = without_quoted(text)
    return code.count("{") - code.count("}")


def pair_braces(code: str) -> tuple[dict[int, int], bool]:
    """The closing brace of each opening one, and whether every brace has a partner. Nothing in `code` is quoted."""
    pairs = {}
    opened = []
    is_balanced = True
    offset = -1
    for before in code.replace("{", "}").split("}")[:-1]:
        offset += len(before) + 1
        if code[offset] == "{":
            opened.append(offset)
        elif opened:
            pairs[opened.pop()] = offset
        else:
            is_balanced = False
    return pairs, is_balanced and not opened
