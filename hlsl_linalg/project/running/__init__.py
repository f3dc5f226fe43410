"""Checking one shader in all its variants, and many shaders in a batch."""
