"""What a linker is, and the simplest one, which judges each link by its score alone."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np
from scipy.special import expit

from corefkit.linking.candidates import Candidates
from corefkit.linking.resolution import choose_links
from corefkit.mentions import Mentions
from corefkit.mentions.arcs import Arc, Source


class Linker(ABC):
    """Chooses links among a document's scored candidates."""

    name: ClassVar[str]
    """The value of the `linker` setting that selects it."""

    def complete(self, mentions: Mentions) -> Mentions:
        """The finder's mentions, with any others that this linker needs."""
        return mentions

    @abstractmethod
    def link(self, candidates: Candidates, threshold: float) -> list[Arc]:
        """The links, in order. None has a score under the threshold."""

    def refusals(
        self, mentions: Mentions, links: Sequence[Arc], pairs: Sequence[tuple[int, int]]
    ) -> list[str | None]:
        """For each pair of rows, why a rule keeps them apart given these links, or else None."""
        return [None] * len(pairs)


class BestFirst(Linker):
    """Each mention takes its best candidate, or where there are clusters, each its best merge."""

    name = "best-first"

    def link(self, candidates: Candidates, threshold: float) -> list[Arc]:
        enough = f"with a score of at least {threshold:g}"
        if (merges := candidates.merges) is None:
            best = _best(candidates.antecedents, candidates.anaphors, candidates, threshold)
            return candidates.links(best, f"the best candidate, {enough} against a new entity")
        # A cluster joins one earlier cluster at most, as a mention has one antecedent at most.
        cluster = merges.mentions.cluster
        earlier, later = np.sort([cluster[merges.antecedents], cluster[merges.anaphors]], axis=0)
        best = _best(earlier, later, merges, threshold)
        merged = merges.links(best, f"the best merge for its cluster, {enough}", Source.MERGE)
        return sorted([link for link in candidates.sure_links if link.score >= threshold] + merged)


def _best(
    earlier: np.ndarray, later: np.ndarray, scored: Candidates, threshold: float
) -> np.ndarray:
    return choose_links(earlier, later, expit(scored.scores), threshold, "best-first")
