"""A ranker of words on an encoder with adapters, and the system around it. See `system.py`."""
