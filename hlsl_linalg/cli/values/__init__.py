"""Reads the values that `run` and `test` are given."""
