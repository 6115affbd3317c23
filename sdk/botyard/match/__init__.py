"""Internal: the referee, clocks and records. Users import from `botyard`."""
