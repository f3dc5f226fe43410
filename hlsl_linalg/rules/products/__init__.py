"""unused-matrix: multiplies whose result is lost."""
