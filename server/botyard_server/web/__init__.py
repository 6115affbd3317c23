"""The site. It is a client of the public API, so it cannot see a secret."""
