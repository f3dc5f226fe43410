"""Contracts in the editor: completing their lines, and testing an entry point when asked to."""
