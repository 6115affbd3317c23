"""Locust scenarios that play real matches against a server. See docs/load-testing.md."""
