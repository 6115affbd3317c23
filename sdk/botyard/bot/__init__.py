"""Internal: bots, and the ways to load and run one. Users import from `botyard`."""
