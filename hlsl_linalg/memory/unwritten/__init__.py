"""Reads of groupshared memory that nothing has written."""
