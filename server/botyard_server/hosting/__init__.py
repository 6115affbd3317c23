"""Runs referees: group commit and takeover."""
