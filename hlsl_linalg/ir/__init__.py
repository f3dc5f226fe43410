"""The typed program, and all that is true of it whoever reads it."""
