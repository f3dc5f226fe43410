"""Who touches which bytes, and in what order: races and unwritten memory are questions over that."""
