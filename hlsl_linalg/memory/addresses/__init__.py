"""Where an access lies."""
