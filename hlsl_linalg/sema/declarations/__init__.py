"""Functions, structs and variables, each resolved when it is first asked for."""
