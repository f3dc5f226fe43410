"""The observers of a run, which turn what happens into findings."""
