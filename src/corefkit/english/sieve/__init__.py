"""The sieve's passes and state, which both features and systems use."""
