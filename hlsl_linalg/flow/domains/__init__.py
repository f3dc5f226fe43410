"""Properties of terms, computed on demand: ranges, uniformity and origins."""
