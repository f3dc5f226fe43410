"""The open documents, and the analyses that are kept for them."""
