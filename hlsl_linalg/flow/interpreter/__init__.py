"""One pass over an entry point that builds the graph of terms."""
