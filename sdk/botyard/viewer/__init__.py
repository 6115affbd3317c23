"""A record as a page, and the look that the site shares with it."""
