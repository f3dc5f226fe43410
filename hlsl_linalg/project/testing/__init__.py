"""What `test` adds to the checking of a file."""
