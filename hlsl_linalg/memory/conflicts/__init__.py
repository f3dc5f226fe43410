"""Two accesses that nothing orders."""
