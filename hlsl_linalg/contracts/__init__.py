"""Contracts: what a kernel says that it computes, and the search for sizes at which it does not."""
