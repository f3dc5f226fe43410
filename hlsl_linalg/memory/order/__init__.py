"""The order in which accesses and barriers run."""
