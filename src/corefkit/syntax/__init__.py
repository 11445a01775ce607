"""The spaCy pass and its cache, constituency trees, and Hobbs's search."""
