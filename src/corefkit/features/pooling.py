"""What is known of the clusters built so far, pooled over their mentions."""

from enum import IntEnum

import numpy as np

from corefkit.features.pairs import Pairs
from corefkit.keys import pair_keys, split_keys, unordered_pair_keys
from corefkit.mentions import Animacy, Kind, Mentions, Number, Role, Word


class Count(IntEnum):
    """What is counted over a cluster. The columns before these count each `Word`."""

    SIZE = len(Word)
    NAMES = len(Word) + 1
    NOMINALS = len(Word) + 2
    SUBJECTS = len(Word) + 3
    FEMININE = len(Word) + 4
    MASCULINE = len(Word) + 5
    SINGULAR = len(Word) + 6
    PLURAL = len(Word) + 7
    ANIMATE = len(Word) + 8
    INANIMATE = len(Word) + 9


class Clusters:
    """The mention table's `cluster` column, indexed. A cluster is known by its first row."""

    def __init__(self, mentions: Mentions) -> None:
        self.mentions, self.of_row = mentions, mentions.cluster.astype(np.int64)
        own = _counts(mentions)
        self.counts = np.zeros_like(own)
        np.add.at(self.counts, self.of_row, own)
        self._members = np.sort(pair_keys(self.of_row, mentions.position))
        self.first_name = self._first(mentions.name_parts[:, 0] > 0)
        """Each cluster's first mention with a name, or -1."""
        self.first_phrase = self._first(~mentions.is_pronoun)
        """Each cluster's first mention that is no pronoun, or -1."""

    def insertion_point(self, clusters: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Where each row falls among all mentions, when sorted by cluster and then by row."""
        return np.searchsorted(self._members, pair_keys(clusters, rows))

    def latest(self, pairs: Pairs) -> np.ndarray:
        """The last mention before the anaphor in the antecedent's cluster."""
        before = self.insertion_point(self.of_row[pairs.i.row], pairs.j.row) - 1
        return split_keys(self._members[before])[1]

    def missing_words(self, clusters: np.ndarray, rows: np.ndarray, column: str) -> np.ndarray:
        """How many of each row's words, in a column of word numbers, a cluster has not had."""
        words = np.column_stack([getattr(self.mentions, column)])
        cluster_words = pair_keys(self.of_row[:, None], words)[words > 0]
        times_used = count_of(cluster_words, pair_keys(clusters[:, None], words[rows]))
        return ((words[rows] > 0) & (times_used == 0)).sum(axis=1)

    def relation_count(self, pairs: Pairs, others: np.ndarray) -> np.ndarray:
        """How often, up to 10, `others` points from a mention of one cluster into the other."""
        rows = np.flatnonzero(others >= 0)
        known = unordered_pair_keys(self.of_row[rows], self.of_row[others[rows]])
        wanted = unordered_pair_keys(self.of_row[pairs.i.row], self.of_row[pairs.j.row])
        return np.minimum(count_of(known, wanted), 10)

    def _first(self, chosen: np.ndarray) -> np.ndarray:
        first, rows = np.full(len(chosen), -1), np.flatnonzero(chosen)
        clusters, earliest = np.unique(self.of_row[rows], return_index=True)
        first[clusters] = rows[earliest]
        return first


def count_of(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    ordered = np.sort(known)
    return np.searchsorted(ordered, wanted, "right") - np.searchsorted(ordered, wanted)


def _counts(mentions: Mentions) -> np.ndarray:
    femininity = np.clip(mentions.femininity / 4, -1, 1)
    counted = [
        *(mentions.pronoun == word for word in Word),
        np.ones(len(mentions)),
        mentions.is_name,
        mentions.kind == Kind.NOMINAL,
        mentions.role == Role.SUBJECT,
        np.maximum(femininity, 0),
        np.maximum(-femininity, 0),
        mentions.number == Number.SINGULAR,
        mentions.number == Number.PLURAL,
        mentions.animacy == Animacy.ANIMATE,
        mentions.animacy == Animacy.INANIMATE,
    ]
    return np.column_stack(counted).astype(np.float32)
