"""Estimates of registers and memory traffic."""
