"""How much input is accepted. Past a limit the answer is a located `limit-exceeded` diagnostic."""

from typing import Final

FILE_CHARACTERS: Final = 8_000_000
UNIT_CHARACTERS: Final = 16_000_000
"""Of a shader with everything that it includes, after macro expansion."""
INCLUDE_DEPTH: Final = 200
INCLUSIONS: Final = 50_000
CALL_TOKENS: Final = 250_000
"""Tokens read and made in expanding one macro call, with the calls inside it."""
EXPANSION_TOKENS: Final = 1_000_000
"""The same for a whole shader."""
DECLARATION_TOKENS: Final = 1_000_000
"""In one declaration or one function body."""
NESTING: Final = 1_000
"""Brackets, braces, template arguments or macro arguments inside each other. DXC stops at 256."""
TREE_DEPTH: Final = 12_000
"""Levels of a syntax tree: each term of a sum and each branch of an `else if` chain is one."""
TOO_LONG_A_CHAIN: Final = "a value depends on too long a chain of others, so this shader is not checked"
"""For a `RecursionError` in any pass after the parser."""
