"""What a device offers, held against what a shader needs."""
