"""What expressions evaluate to: arrays over threads, the masks that select threads, and taint."""
