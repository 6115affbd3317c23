"""Internal: a record as a page."""
