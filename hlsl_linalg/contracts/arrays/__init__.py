"""A contract's values as arrays: its expressions, the data in its buffers, and how a result differs."""
