"""Settings, from configuration files, DXC command lines and device profiles."""
