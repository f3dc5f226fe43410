"""One module for each kind of request that an editor makes."""
