"""The rules on the offset, stride and layout of a linalg call."""
