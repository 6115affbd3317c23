"""One module for each built-in game, named after it. A trained policy depends on every number here."""
