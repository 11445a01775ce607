"""Small networks over a frozen encoder, as parts of the ranking pipeline. See `system.py`."""
