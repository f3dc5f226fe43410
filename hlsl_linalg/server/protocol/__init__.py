"""Messages, their order, and LSP's spelling of positions and markup."""
