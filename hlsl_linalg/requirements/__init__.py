"""What a shader asks of a device and of its host, and what it costs. Takes an analysis; reads and writes nothing."""
