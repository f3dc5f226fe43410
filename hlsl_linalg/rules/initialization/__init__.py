"""The rule that a matrix is assigned before it is read."""
