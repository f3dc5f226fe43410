"""A static checker for HLSL's `dx::linalg` API."""

__version__ = "0.1.0"
