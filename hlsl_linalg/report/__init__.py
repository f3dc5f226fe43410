"""The output formats of `check` and `requirements`."""
