"""Turns the terms of one execution into closed terms, which hold only variables and unknowns, and no loops."""
