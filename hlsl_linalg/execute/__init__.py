"""Executes a compute shader on the CPU, many threads at once, and watches what it does."""
