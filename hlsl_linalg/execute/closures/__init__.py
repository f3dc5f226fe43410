"""Compiles the typed program, once, to closures that each take a `Machine`."""
