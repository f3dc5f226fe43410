"""The operations of `dx::linalg`, by the DXIL operation that the model lowers each call to."""
