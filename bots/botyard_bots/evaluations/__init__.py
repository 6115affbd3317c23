"""What the built-in bots know of each game, one module a game. Any other game is judged by its scores."""
