"""Confines and connects an organiser's bots."""
