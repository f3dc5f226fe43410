"""What the commands write: to the terminal, to pipes and to files."""
