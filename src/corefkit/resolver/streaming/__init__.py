"""Predicting on files of any size: read, resolve, write, and pick up again after a kill."""
