"""The release number, in a module of its own so that the build can read it."""

__version__ = "0.1.0"
