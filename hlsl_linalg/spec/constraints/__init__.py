"""Conditions on an overload's template parameters."""
