"""Clusters of mentions that pool what is known of their members."""

from collections.abc import Iterable
from dataclasses import dataclass

from corefkit.systems.links import Link
from corefkit.systems.classical.rules import Phrase


@dataclass(slots=True, eq=False)
class Entity:
    members: list[Phrase]
    first: Phrase
    traits: dict[str, set[object]]
    """For each attribute, every known value that a member has."""

    def agrees(self, other: "Entity", *attributes: str) -> bool:
        """In each attribute they share a value, or one of them has none."""
        for attribute in attributes:
            mine, theirs = self.traits[attribute], other.traits[attribute]
            if mine and theirs and mine.isdisjoint(theirs):
                return False
        return True


class Entities:
    """Every mention starts alone. `traits` gives each attribute's values for each mention."""

    def __init__(self, phrases: list[Phrase], **traits: Iterable[Iterable[object]]) -> None:
        self.links: list[Link] = []
        self._of_row = [Entity([phrase], phrase, {}) for phrase in phrases]
        for attribute, column in traits.items():
            for entity, values in zip(self._of_row, column, strict=True):
                entity.traits[attribute] = set(filter(None, values))

    def __getitem__(self, phrase: Phrase) -> Entity:
        return self._of_row[phrase.position]

    def link(self, anaphor: Phrase, antecedent: Phrase, reason: str, score: float = 1.0) -> None:
        """Merge their entities and record why. Whichever stands later is the link's anaphor."""
        earlier, later = sorted((antecedent.position, anaphor.position))
        self.links.append(Link(later, earlier, score, reason))
        self.merge(anaphor, antecedent)

    def merge(self, one: Phrase, other: Phrase) -> None:
        # Moving the smaller into the larger moves no mention more than log n times.
        small, large = sorted((self[one], self[other]), key=lambda entity: len(entity.members))
        if small is large:
            return
        large.members += small.members
        large.first = min(large.first, small.first, key=lambda phrase: phrase.position)
        for attribute, values in small.traits.items():
            large.traits[attribute] |= values
        for member in small.members:
            self._of_row[member.position] = large


def agreement_traits(phrases: list[Phrase]) -> dict[str, Iterable[Iterable[object]]]:
    attributes = ("number", "gender", "animacy", "semantic_class")
    return {name: [[getattr(phrase, name)] for phrase in phrases] for name in attributes}
