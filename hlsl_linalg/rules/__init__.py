"""Judges linalg calls by their facts."""
