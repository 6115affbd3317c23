"""Accounts, tournaments, and what is played next, by whom, where."""
