"""Links, the chains that they make, and the rules that choose them from scored pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from corefkit.document import Chains, Span, sorted_chains
from corefkit.errors import CorefkitError
from corefkit.mentions import Mentions

LINKINGS = ("closest-first", "best-first", "merge-all")


class Link(NamedTuple):
    """A decision that two rows of the mention table corefer. A rule's score is 1."""

    anaphor: int
    antecedent: int
    score: float
    reason: str


@dataclass
class Resolution:
    """What a system made of one document."""

    mentions: Mentions
    links: list[Link]
    singletons: Sequence[int] = ()
    """Rows that are a chain even if nothing links them."""
    working: Any = field(default=None, repr=False)
    """Whatever else the system needs to explain its links."""

    @cached_property
    def chains(self) -> Chains:
        pairs = ((link.antecedent, link.anaphor) for link in self.links)
        return chains_of(self.mentions.spans, pairs, self.singletons)


def chains_of(
    spans: Sequence[Span], pairs: Iterable[tuple[int, int]], singletons: Iterable[int] = ()
) -> Chains:
    """The transitive closure of pairs of rows."""
    leader = {row: row for row in singletons}

    def find(row: int) -> int:
        while leader.setdefault(row, row) != row:
            leader[row] = leader[leader[row]]
            row = leader[row]
        return row

    for first, second in pairs:
        leader[find(second)] = find(first)
    chains: dict[int, list[Span]] = {}
    for row in leader:
        chains.setdefault(find(row), []).append(spans[row])
    return sorted_chains(chains.values())


def choose_links(
    antecedents: np.ndarray,
    anaphors: np.ndarray,
    scores: np.ndarray,
    threshold: float,
    linking: str = "closest-first",
) -> np.ndarray:
    """The indices of the pairs to link, of those that score at least the threshold."""
    if linking not in LINKINGS:
        raise CorefkitError(f"Unknown linking {linking!r}. Choose from {', '.join(LINKINGS)}.")
    accepted = np.flatnonzero(scores >= threshold)
    if linking == "merge-all":
        return accepted
    preference = [-antecedents[accepted]]
    if linking == "best-first":
        preference.append(-scores[accepted])
    ordered = accepted[np.lexsort((*preference, anaphors[accepted]))]
    return ordered[np.diff(anaphors[ordered], prepend=-1) != 0]
