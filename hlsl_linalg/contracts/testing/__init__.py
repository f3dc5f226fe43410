"""Looks for constants with which a kernel breaks its contract."""
