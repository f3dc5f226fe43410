"""Answers a question about terms: proved, refuted with a witness, or undecided with a reason."""
