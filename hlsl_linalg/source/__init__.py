"""Files, options and diagnostics: what every other layer speaks in."""
