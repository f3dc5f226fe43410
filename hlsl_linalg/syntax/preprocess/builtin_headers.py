"""DXC's own headers are never read. This is what they would do to a shader's macros, and its macros to them."""

from typing import Final

from hlsl_linalg.syntax.faults import Fault
from hlsl_linalg.syntax.lexing import is_word
from hlsl_linalg.syntax.preprocess.environment import Environment
from hlsl_linalg.syntax.preprocess.expansion import Expander, Reader
from hlsl_linalg.syntax.preprocess.includes import LINALG_HEADER
from hlsl_linalg.syntax.preprocess.macros import Macro, Token, tokenise

_SIZE_TYPE: Final = Macro("SIZE_TYPE", "int")
_DECLARED_WORDS: Final = frozenset(
    (
        "M N K T A B DT Use Scope Layout Align Stride Offset Size Index Type Value Data Bias Length Transpose Result "
        "Accumulate Wave Thread RowMajor ColMajor F16 F32 F64 I8 I16 I32 I64 U8 U16 U32 U64"
    ).split()
)
"""Names that every revision's header declares, and that people also choose for macros."""
_KEYWORDS: Final = ("bool", "int", "float", "double", "void", "unsigned", "true", "false")
"""`half` and `float4` are not among them: to the compiler they are names, which a declaration may hide."""
_DECLARES_API: Final = "__SHADER_TARGET_MAJOR * 100 + __SHADER_TARGET_MINOR >= 610 && __HLSL_VERSION >= 2021"


def include_builtin(
    header: str, environment: Environment, expander: Expander, reader: Reader, start: int, end: int
) -> None:
    """Raises a fault, from `start` to `end`, if a macro turns one of the header's names into what is no name."""
    if header in (LINALG_HEADER, "type_traits"):
        environment.assign(_SIZE_TYPE.name, _SIZE_TYPE)
    if header != LINALG_HEADER:
        return
    environment.note_read(_DECLARED_WORDS)
    for word in sorted(environment.macros.keys() & _DECLARED_WORDS):
        tokens = expander.operand([Token(word, start, end, False, None)], reader)
        if len(tokens) == 1 and is_word(tokens[0].text) and tokens[0].text not in _KEYWORDS:
            continue
        from hlsl_linalg.syntax.preprocess.conditions import Condition

        if Condition(expander.operand(tokenise(_DECLARES_API, 0), reader), 0, environment, lambda _: False).holds():
            message = f"the macro `{word}` breaks `{LINALG_HEADER}`, which uses that name itself"
            raise Fault("preprocessor", message, start, end, "rename the macro, or define it after this line")
