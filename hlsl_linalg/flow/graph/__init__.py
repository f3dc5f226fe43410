"""The graph of terms that stands for a program's values, and the ways to rewrite it."""
