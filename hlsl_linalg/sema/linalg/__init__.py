"""Where the shader meets the model: the API's names, and calls of them."""
