"""One document's candidate pairs, with their features, scores and labels."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import expit

from corefkit.document import Chains, Span
from corefkit.keys import find_keys, pair_keys
from corefkit.learners.columns import Columns, concatenate, take
from corefkit.mentions import Mentions
from corefkit.mentions.arcs import Arc, Source


def _nothing() -> np.ndarray:
    return np.empty(0, dtype=bool)


@dataclass(eq=False, repr=False)
class Candidates:
    """Each array has one entry a pair, or none until it is known. Pairs are ordered by anaphor."""

    spans: list[Span]
    antecedents: np.ndarray
    """Rows of `spans`, as `anaphors` are."""
    anaphors: np.ndarray
    columns: Columns = field(default_factory=dict)
    scores: np.ndarray = field(default_factory=_nothing)
    """Each pair's log-odds. A ranker's are against "new entity"."""
    table: Mentions | None = None
    """The mention table of `spans`. It needs a parse and keeps it in memory, so not all have it."""

    # Only a model of clusters fills these in.
    sure_links: list[Arc] = field(default_factory=list)
    """Its first links, whose clusters are the mentions' `cluster` column."""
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
        cls, mentions: Mentions, blocks: Iterable[tuple[np.ndarray, np.ndarray, Columns]]
    ) -> "Candidates":
        """Join one or more blocks of antecedents, anaphors and their features."""
        antecedents, anaphors, tables = zip(*blocks, strict=True)
        columns = tables[0] if len(tables) == 1 else concatenate(tables)
        rows = np.concatenate(antecedents), np.concatenate(anaphors)
        return cls(mentions.spans, *rows, columns, table=mentions)

    def __len__(self) -> int:
        return len(self.anaphors)

    @property
    def mentions(self) -> Mentions:
        if self.table is None:
            raise ValueError("These candidates were made without a mention table.")
        return self.table

    def rows_of(self, antecedents: np.ndarray, anaphors: np.ndarray) -> np.ndarray:
        """Where each of these pairs is among the candidates, or -1."""
        own = pair_keys(self.anaphors, self.antecedents)
        order = np.argsort(own)
        return np.append(order, -1)[find_keys(own[order], pair_keys(anaphors, antecedents))]

    def subset(self, rows: np.ndarray) -> "Candidates":
        def of(values: np.ndarray) -> np.ndarray:
            return values[rows] if len(values) else values

        return replace(
            self,
            antecedents=self.antecedents[rows],
            anaphors=self.anaphors[rows],
            columns=take(self.columns, rows),
            scores=of(self.scores),
            labels=of(self.labels),
            annotated=of(self.annotated),
        )

    def only_annotated(self) -> "Candidates":
        return self if self.annotated.all() else self.subset(self.annotated)

    def links(self, rows: np.ndarray, reason: str, source: Source = Source.PAIR) -> list[Arc]:
        """These rows' pairs as links."""
        j, i = self.anaphors[rows].tolist(), self.antecedents[rows].tolist()
        probabilities = expit(self.scores[rows]).tolist()
        return [Arc(*link, reason, source) for link in zip(j, i, probabilities, strict=True)]
