"""Typing expressions: operators, calls, overloads and conversions."""
