"""What is written from the model and from analysed shaders: DXIL, headers and usage records."""
