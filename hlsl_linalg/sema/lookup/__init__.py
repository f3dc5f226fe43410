"""Scopes, and what a written name or type means in them."""
