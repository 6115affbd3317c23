"""Internal: the authors' commands."""
