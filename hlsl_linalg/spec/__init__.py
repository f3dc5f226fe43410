"""The model of the `dx::linalg` API, from which checks, lowering, headers and reference are read."""
