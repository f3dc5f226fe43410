"""Resolves a call against the model's overloads, and explains a miss."""
