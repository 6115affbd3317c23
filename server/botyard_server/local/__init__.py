"""A node, a launcher and the site together: `serve`, `tournament run` and `demo`."""
