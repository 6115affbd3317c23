"""The built-in bots, written on the public SDK alone."""
