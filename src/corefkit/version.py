"""Version numbers, in a module of their own so that the build can read them."""

__version__ = "0.3.0"

ANALYSIS_VERSION = 1
"""Raised whenever a change to parsing, mentions or attributes alters what a stored model sees."""
