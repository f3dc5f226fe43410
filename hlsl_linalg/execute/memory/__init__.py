"""Bytes that threads share: groupshared variables and resources, and the accesses to them."""
