"""Holds other people's texts of the API, headers and proposals, against the model."""
