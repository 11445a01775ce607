"""Clusters of mentions that pool what is known of their members."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from corefkit.english.sieve.phrases import Phrase, link_between
from corefkit.mentions.arcs import Arc


@dataclass(slots=True, eq=False)
class Cluster:
    members: list[Phrase]
    first: Phrase
    """Its earliest mention, not counting "I" and "you", which do not say who is meant."""
    traits: dict[str, set[Any]]
    """For each attribute, every known value that a member has."""

    def agrees(self, other: "Cluster", *attributes: str) -> bool:
        """In each attribute they share a value, or one of them has none."""
        for attribute in attributes:
            mine, theirs = self.traits[attribute], other.traits[attribute]
            if mine and theirs and mine.isdisjoint(theirs):
                return False
        return True


class Partition:
    """Every mention starts alone. `traits` gives each attribute's values for each mention."""

    def __init__(self, phrases: list[Phrase], **traits: Iterable[Iterable[object]]) -> None:
        self.links: list[Arc] = []
        self._of_row = [Cluster([phrase], phrase, {}) for phrase in phrases]
        for attribute, column in traits.items():
            for cluster, values in zip(self._of_row, column, strict=True):
                cluster.traits[attribute] = set(filter(None, values))

    def __getitem__(self, phrase: Phrase) -> Cluster:
        return self._of_row[phrase.position]

    def link(self, anaphor: Phrase, antecedent: Phrase, reason: str) -> None:
        """Merge their clusters and record why."""
        self.links.append(link_between(anaphor.position, antecedent.position, reason))
        self.merge(anaphor, antecedent)

    def merge(self, one: Phrase, other: Phrase) -> None:
        # Moving the smaller into the larger moves no mention more than log n times.
        small, large = sorted((self[one], self[other]), key=lambda cluster: len(cluster.members))
        if small is large:
            return
        large.members += small.members
        large.first = min(large.first, small.first, key=lambda one: (one.person < 3, one.position))
        for attribute, values in small.traits.items():
            large.traits[attribute] |= values
        for member in small.members:
            self._of_row[member.position] = large
