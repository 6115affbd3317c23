"""Internal: local matches and their statistics."""
