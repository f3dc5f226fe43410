"""A static checker for HLSL's `dx::linalg` API."""
