"""Span ranking with no parser: passages -> readers -> network -> system."""
