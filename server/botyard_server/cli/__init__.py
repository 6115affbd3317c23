"""The root command and the organisers' commands."""
