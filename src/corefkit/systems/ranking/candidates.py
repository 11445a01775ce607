"""One document's candidate pairs, with their features, scores and labels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit

from corefkit.document import Chains, Document
from corefkit.features.pairs import Pairs, coreferent
from corefkit.features.registry import Feature, compute
from corefkit.features.soon import alias
from corefkit.keys import pair_keys
from corefkit.learners.columns import Columns, concatenate
from corefkit.mentions import Animacy, Mentions
from corefkit.mentions.arcs import Arc
from corefkit.mentions.gold import chain_numbers


def _nothing() -> np.ndarray:
    return np.empty(0, dtype=bool)


@dataclass
class Candidates:
    """Each array has one entry a pair. Pairs are ordered by anaphor, and then nearest first."""

    mentions: Mentions
    antecedents: np.ndarray
    anaphors: np.ndarray
    columns: Columns

    # The scorers fill these in.
    scores: np.ndarray = field(default_factory=_nothing)
    """Each pair's log-odds against "new entity"."""
    sure_links: list[Arc] = field(default_factory=list)
    """The cluster scorer's first links, whose clusters are the mentions' `cluster` column."""
    merges: "Candidates | None" = None
    """A pair for each two of those clusters that might be one entity, with its log-odds."""

    # Only training has these.
    labels: np.ndarray = field(default_factory=_nothing)
    """Which pairs corefer."""
    annotated: np.ndarray = field(default_factory=_nothing)
    """Which pairs the annotation decides. In a partly annotated document, not all."""
    key: Chains = field(default_factory=list)

    @classmethod
    def of(
        cls, mentions: Mentions, blocks: Iterable[Pairs], features: Sequence[Feature]
    ) -> "Candidates":
        parts = [(pairs.i.row, pairs.j.row, compute(features, pairs)) for pairs in blocks]
        antecedents, anaphors, tables = zip(*parts, strict=True)
        columns = tables[0] if len(tables) == 1 else concatenate(tables)
        return cls(mentions, np.concatenate(antecedents), np.concatenate(anaphors), columns)

    @property
    def pairs(self) -> Pairs:
        return Pairs(self.mentions, self.antecedents, self.anaphors)

    def contains(self, pairs: Pairs) -> np.ndarray:
        own = pair_keys(self.anaphors, self.antecedents)
        return np.isin(pair_keys(pairs.j.row, pairs.i.row), own)

    def subset(self, rows: np.ndarray) -> "Candidates":
        def of(values: np.ndarray) -> np.ndarray:
            return values[rows] if len(values) else values

        return replace(
            self,
            antecedents=self.antecedents[rows],
            anaphors=self.anaphors[rows],
            columns={name: values[rows] for name, values in self.columns.items()},
            scores=of(self.scores),
            labels=of(self.labels),
            annotated=of(self.annotated),
        )

    def links(self, rows: np.ndarray, reason: str) -> list[Arc]:
        """These rows' pairs as links."""
        j, i = self.anaphors[rows].tolist(), self.antecedents[rows].tolist()
        probabilities = expit(self.scores[rows]).tolist()
        return [Arc(*link, reason) for link in zip(j, i, probabilities, strict=True)]

    def only_annotated(self) -> "Candidates":
        return self if self.annotated.all() else self.subset(self.annotated)

    def labelled(self, document: Document) -> "Candidates":
        chains = chain_numbers(self.mentions, document.chains)
        if document.partial:
            chains = _with_aliases(self.mentions, chains)
        pairs = self.pairs
        labels = coreferent(pairs, chains)
        annotated = np.ones(len(labels), dtype=bool)
        if document.partial:
            # Only a pronoun's name is annotated. Other pronouns and nouns for people may corefer
            # with it too, so they are no negative examples.
            agrees = self.mentions.could_be[self.antecedents, pairs.j.agreement_class]
            unknown = agrees & ~pairs.i.is_name & (pairs.i.animacy != Animacy.INANIMATE)
            has_answer = np.isin(self.anaphors, self.anaphors[labels]) & pairs.j.is_pronoun
            annotated = has_answer & (labels | ~unknown)
        return replace(self, labels=labels, annotated=annotated, key=document.chains)


def _with_aliases(mentions: Mentions, chains: np.ndarray) -> np.ndarray:
    """Give an annotated name's chain to the other mentions of that name."""
    unannotated, spread = np.flatnonzero(mentions.is_name & (chains < 0)), chains.copy()
    for row in np.flatnonzero(mentions.is_name & (chains >= 0)):
        is_alias = alias(Pairs(mentions, np.full(len(unannotated), row), unannotated))
        spread[unannotated[is_alias]] = chains[row]
    return spread
