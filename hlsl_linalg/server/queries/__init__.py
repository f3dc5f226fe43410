"""What stands at the cursor, and what it means."""
