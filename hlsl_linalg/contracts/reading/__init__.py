"""Reads contracts from comments. `check` runs this too, so nothing here imports NumPy."""
