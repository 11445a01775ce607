"""From chains to entities with names, and to the edits that put those names into the text."""
