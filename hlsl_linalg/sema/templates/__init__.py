"""Template arguments, deduction and instances."""
