"""From scored pairs to chains, in any language."""
