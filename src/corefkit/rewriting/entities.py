"""An entity: a chain with the names that the text gives it."""

from dataclasses import dataclass
from typing import Any

from corefkit.document import Mention


@dataclass
class Entity:
    """One chain of a result."""

    name: str | None
    """What a reader would call it. None if the chain holds only pronouns."""
    aliases: list[str]
    """Its other proper names and then its descriptions, the commonest of each first."""
    mentions: list[Mention]
    pronouns: list[str]
    """Its personal pronouns in lower case, the commonest first."""

    def to_dict(self) -> dict[str, Any]:
        """Lists, strings and numbers only. A mention is `[start_char, end_char]`."""
        return {
            "name": self.name,
            "aliases": self.aliases,
            "count": len(self.mentions),
            "pronouns": self.pronouns,
            "mentions": [[one.start_char, one.end_char] for one in self.mentions],
        }

    def __repr__(self) -> str:
        facts = f"aliases={self.aliases}, pronouns={self.pronouns}, {len(self.mentions)} mentions"
        return f"Entity({self.name!r}, {facts})"
