"""From a caller's text to its chains: the resolver, its results and the spaCy component."""
