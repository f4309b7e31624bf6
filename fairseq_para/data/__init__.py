"""Dictionaries and datasets that lose no word."""
