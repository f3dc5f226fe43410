"""Syntax trees in, a typed program out, with templates instantiated and linalg calls resolved.

In HLSL a name leads to a declaration, that to types and template instances, those to constant expressions, and those to
calls, overloads and, through an `auto` result, statements. The modules for these import each other whole, as in
`from hlsl_linalg.sema.lookup import names`, and use nothing of each other while they load. No other joins them.
"""
