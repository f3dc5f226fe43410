"""Syntax trees in, a typed program out, with templates instantiated and linalg calls resolved.

Names, types, templates and expressions are defined by each other. So their modules import each other whole, as in
`from hlsl_linalg.sema import names`, and use nothing of each other while they load.
"""
