"""Links between rows of the mention table, and the chains that they make."""

from collections.abc import Iterable, Sequence
from enum import StrEnum, auto
from typing import NamedTuple

from scipy.cluster.hierarchy import DisjointSet

from corefkit.document import Chains, Span, sorted_chains


class Source(StrEnum):
    """What made a link, and so what its score means."""

    RULE = auto()
    """A rule. The score says how far the rule is trusted, and is 1 in a system of rules alone."""
    PAIR = auto()
    """A model's probability for this very pair of mentions."""
    MERGE = auto()
    """A model's probability that the two mentions' clusters are one entity."""
    VOTE = auto()
    """The share that the entity got of the votes of a whole chain's candidates."""
    CALLER = auto()
    """The caller's own list of entities."""


class Arc(NamedTuple):
    """A decision that two rows of the mention table corefer."""

    anaphor: int
    antecedent: int
    score: float
    reason: str
    source: Source = Source.RULE


def link_between(one: int, other: int, score: float, reason: str) -> Arc:
    """A rule's link from the later of two rows to the earlier."""
    return Arc(max(one, other), min(one, other), score, reason)


def chains_of(
    spans: Sequence[Span], pairs: Iterable[tuple[int, int]], singletons: Iterable[int] = ()
) -> Chains:
    """The transitive closure of pairs of rows."""
    entities = DisjointSet(singletons)
    for first, second in pairs:
        entities.add(first)
        entities.add(second)
        entities.merge(first, second)
    return sorted_chains([spans[row] for row in rows] for rows in entities.subsets())
