"""What the host gives a shader, and gets back."""
