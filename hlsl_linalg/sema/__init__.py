"""Syntax trees in, a typed program out, with templates instantiated and linalg calls resolved."""
