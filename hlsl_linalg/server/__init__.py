"""The language server. `loop` and `session` speak the protocol, `workspace` keeps the results, and the rest answer."""
