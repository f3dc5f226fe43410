"""What terms depend on, and the numbers that they take in a view of the kernel."""
