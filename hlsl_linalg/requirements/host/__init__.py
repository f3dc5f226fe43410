"""What the host must provide: buffer sizes, alignments and constants."""
