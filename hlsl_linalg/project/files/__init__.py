"""Finding, reading and saving the user's files."""
