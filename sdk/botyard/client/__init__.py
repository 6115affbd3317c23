"""Internal: the play stream, and the client for scripts. Users import from `botyard`."""
