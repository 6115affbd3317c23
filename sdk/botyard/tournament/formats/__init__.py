"""Internal: one module for each format, and the pairing searches that they use."""
