"""The words that the normaliser treats specially."""

from typing import Final


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


CONTEXTUAL_MODIFIERS: Final = _words(
    "sample center precise globallycoherent reordercoherent indices vertices primitives payload constexpr mutable"
)
"""They modify a declaration when another word follows, and otherwise name a variable."""

MODIFIERS: Final = CONTEXTUAL_MODIFIERS | _words("""
    const static extern inline export volatile uniform shared groupshared in out inout row_major column_major snorm
    unorm linear centroid nointerpolation noperspective point line lineadj triangle triangleadj typename __inline
""")

TAGS: Final = _words("struct class interface union enum")

DECLARATION_KEYWORDS: Final = TAGS | _words("using typedef template cbuffer tbuffer _Static_assert")

SIZED: Final = _words("unsigned signed long short")

DECLTYPE: Final = _words("__decltype decltype")

STATEMENT_KEYWORDS: Final = _words("""
    if else for while do switch case default return break continue discard using typedef namespace template cbuffer
    tbuffer static groupshared goto
""")
"""Never a name, so that a half-typed statement does not swallow one."""

GRAMMAR_KEYWORDS: Final = (
    MODIFIERS
    | SIZED
    | _words("""
    bool char int float double void size_t ssize_t ptrdiff_t intptr_t uintptr_t charptr_t nullptr_t max_align_t int8_t
    int16_t int32_t int64_t uint8_t uint16_t uint32_t uint64_t char8_t char16_t char32_t char64_t true false TRUE FALSE
    NULL nullptr this auto and or xor not compl bitand bitor and_eq or_eq xor_eq not_eq final override explicit module
    import private public protected friend virtual mutable try catch throw new delete noexcept concept requires co_await
    co_return co_yield consteval constinit thread_local restrict noreturn alignas alignof offsetof register asm defined
    _alignof _Alignas _Alignof _Atomic _Generic _Nonnull _Noreturn _unaligned __unaligned __alignof __alignof__ __asm
    __asm__ __attribute __attribute__ __based __cdecl __clrcall __declspec __except __extension__ __fastcall __finally
    __forceinline __inline__ __leave __restrict __restrict__ __sptr __stdcall __thiscall __thread __try __uptr
    static_assert __vectorcall __volatile__
""")
)
"""Special to tree-sitter-hlsl, which is a C++ grammar. Where they are names to us, they are masked."""

RESERVED: Final = GRAMMAR_KEYWORDS | STATEMENT_KEYWORDS | DECLARATION_KEYWORDS | DECLTYPE | _words("sizeof operator")
"""Any other identifier is a plain word."""
