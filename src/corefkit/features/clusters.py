"""Features of the clusters that the antecedent and the anaphor are in so far.

Where no system has built any, each mention is a cluster of its own.
"""

from enum import IntEnum

import numpy as np
import pandas as pd

from corefkit.features.helpers import yes_no_unknown
from corefkit.features.pairs import Pairs
from corefkit.features.registry import feature
from corefkit.features.soon import alias
from corefkit.features.wording import cosines
from corefkit.keys import pair_keys, split_keys, unordered_pair_keys
from corefkit.mentions import Animacy, Form, Kind, Mentions, Number, Role, Word
from corefkit.mentions.categories import Attribution, among

_LARGE = 30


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
        own = _own_counts(mentions)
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
        times_used = _count_of(cluster_words, pair_keys(clusters[:, None], words[rows]))
        return ((words[rows] > 0) & (times_used == 0)).sum(axis=1)

    def relation_count(self, pairs: Pairs, others: np.ndarray) -> np.ndarray:
        """How often, up to 10, `others` points from a mention of one cluster into the other."""
        rows = np.flatnonzero(others >= 0)
        known = unordered_pair_keys(self.of_row[rows], self.of_row[others[rows]])
        wanted = unordered_pair_keys(self.of_row[pairs.i.row], self.of_row[pairs.j.row])
        return np.minimum(_count_of(known, wanted), 10)

    def _first(self, chosen: np.ndarray) -> np.ndarray:
        first, rows = np.full(len(chosen), -1), np.flatnonzero(chosen)
        clusters, earliest = np.unique(self.of_row[rows], return_index=True)
        first[clusters] = rows[earliest]
        return first


@feature(group="cluster")
def cluster_size(pairs: Pairs) -> np.ndarray:
    """How many mentions the antecedent's cluster has, up to 30."""
    return np.minimum(pairs.once(_counts)[0][:, Count.SIZE], _LARGE)


@feature(group="cluster")
def own_cluster_size(pairs: Pairs) -> np.ndarray:
    """How many mentions the anaphor's cluster has, up to 30."""
    return np.minimum(pairs.once(_counts)[1][:, Count.SIZE], _LARGE)


@feature(group="cluster")
def cluster_names(pairs: Pairs) -> np.ndarray:
    """The share of names in the antecedent's cluster."""
    return _share(pairs.once(_counts)[0], Count.NAMES)


@feature(group="cluster")
def own_cluster_names(pairs: Pairs) -> np.ndarray:
    """The share of names in the anaphor's cluster."""
    return _share(pairs.once(_counts)[1], Count.NAMES)


@feature(group="cluster")
def cluster_nominals(pairs: Pairs) -> np.ndarray:
    """The share of nominals in the antecedent's cluster."""
    return _share(pairs.once(_counts)[0], Count.NOMINALS)


@feature(group="cluster")
def own_cluster_nominals(pairs: Pairs) -> np.ndarray:
    """The share of nominals in the anaphor's cluster."""
    return _share(pairs.once(_counts)[1], Count.NOMINALS)


@feature(group="cluster")
def cluster_subjects(pairs: Pairs) -> np.ndarray:
    """The share of subjects in the antecedent's cluster."""
    return _share(pairs.once(_counts)[0], Count.SUBJECTS)


@feature(group="cluster")
def cluster_pronoun_match(pairs: Pairs) -> np.ndarray:
    """The cosine of the two clusters' counts of each pronoun, or -1 if one has none."""
    i, j = (counts[:, 1 : len(Word)] for counts in pairs.once(_counts))
    lengths = np.linalg.norm(i, axis=1) * np.linalg.norm(j, axis=1)
    return np.where(lengths > 0, (i * j).sum(axis=1) / (lengths + 1e-9), -1)


@feature(group="cluster")
def cluster_gender(pairs: Pairs) -> np.ndarray:
    """From -1 to 1, how well the two clusters agree in gender."""
    return _agreement(pairs, Count.FEMININE, Count.MASCULINE)


@feature(group="cluster")
def cluster_number(pairs: Pairs) -> np.ndarray:
    """From -1 to 1, how well the two clusters agree in number."""
    return _agreement(pairs, Count.SINGULAR, Count.PLURAL)


@feature(group="cluster")
def cluster_animacy(pairs: Pairs) -> np.ndarray:
    """From -1 to 1, how well the two clusters agree in animacy."""
    return _agreement(pairs, Count.ANIMATE, Count.INANIMATE)


@feature(group="cluster")
def cluster_recency(pairs: Pairs) -> np.ndarray:
    """How many mentions back the antecedent's cluster was last mentioned."""
    return pairs.j.row - pairs.mentions.once(Clusters).latest(pairs)


@feature(group="cluster")
def cluster_activity(pairs: Pairs) -> np.ndarray:
    """How many of the 20 mentions before the anaphor are in the antecedent's cluster."""
    position, rows = pairs.mentions.once(Clusters).insertion_point, pairs.j.row
    return position(pairs.i.cluster, rows) - position(pairs.i.cluster, np.maximum(rows - 20, 0))


@feature(group="cluster")
def opens_cluster(pairs: Pairs) -> np.ndarray:
    """The anaphor is the first mention of its own cluster."""
    return pairs.j.cluster == pairs.j.row


@feature(group="cluster")
def cluster_nesting(pairs: Pairs) -> np.ndarray:
    """How many mentions of one cluster lie inside a mention of the other."""
    return pairs.mentions.once(Clusters).relation_count(pairs, pairs.mentions.host)


@feature(group="cluster")
def cluster_binding(pairs: Pairs) -> np.ndarray:
    """How many mentions of one cluster are objects in a clause whose subject is in the other."""
    mentions = pairs.mentions
    free = among(mentions.form, Form.POSSESSIVE, Form.REFLEXIVE)
    subjects = np.where(free, -1, mentions.rows_of_words[mentions.clause_subject])
    return mentions.once(Clusters).relation_count(pairs, subjects)


@feature(group="cluster")
def cluster_owners(pairs: Pairs) -> pd.Categorical:
    """The two mentions' possessors are in one cluster: yes, no, or unknown if one has none."""
    return _together(pairs, pairs.i.owner, pairs.j.owner)


@feature(group="cluster")
def cluster_hosts(pairs: Pairs) -> pd.Categorical:
    """The mentions around the two are in one cluster: yes, no, or unknown if one stands alone."""
    return _together(pairs, pairs.i.host, pairs.j.host)


@feature(group="cluster")
def cluster_speaks(pairs: Pairs) -> np.ndarray:
    """How often an "I" in one cluster is said by the other, here or two turns before."""
    return _spoken(pairs, Word.I, (0, -2, 2))


@feature(group="cluster")
def cluster_hears(pairs: Pairs) -> np.ndarray:
    """How often a "you" in one cluster comes in a turn beside one of the other's."""
    return _spoken(pairs, Word.YOU, (-1, 1))


@feature(group="cluster")
def cluster_talks_to(pairs: Pairs) -> np.ndarray:
    """How often the clusters are two people: one says "you" to the other, or answers with "I"."""
    return _spoken(pairs, Word.YOU, (0,)) + _spoken(pairs, Word.I, (-1,))


@feature(group="cluster")
def cluster_new_words(pairs: Pairs) -> np.ndarray:
    """How many words of the anaphor's cluster's first phrase the other cluster lacks, or -1."""
    return _missing_words(pairs, pairs.mentions.once(Clusters).first_phrase, "content_words")


@feature(group="cluster")
def cluster_new_head(pairs: Pairs) -> np.ndarray:
    """Whether the other cluster lacks the head of the anaphor's cluster's first phrase, or -1."""
    return _missing_words(pairs, pairs.mentions.once(Clusters).first_phrase, "head_number")


@feature(group="cluster")
def cluster_new_name(pairs: Pairs) -> np.ndarray:
    """How many words of the anaphor's cluster's first name the other cluster lacks, or -1."""
    return _missing_words(pairs, pairs.mentions.once(Clusters).first_name, "name_parts")


@feature(group="cluster")
def cluster_alias(pairs: Pairs) -> pd.Categorical:
    """The clusters' first names are aliases: yes, no, or unknown if one has none."""
    names = pairs.mentions.once(Clusters).first_name
    i, j = names[pairs.i.cluster], names[pairs.j.cluster]
    return yes_no_unknown(alias(Pairs(pairs.mentions, i, j)), (i >= 0) & (j >= 0))


@feature(group="cluster")
def cluster_similarity(pairs: Pairs) -> np.ndarray:
    """The cosine of the clusters' first phrases, or -1 if one has only pronouns."""
    phrases = pairs.mentions.once(Clusters).first_phrase
    i, j = phrases[pairs.i.cluster], phrases[pairs.j.cluster]
    return np.where((i < 0) | (j < 0), -1, cosines(pairs.mentions.phrase_vector, i, j))


def _counts(pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
    counts = pairs.mentions.once(Clusters).counts
    return counts[pairs.i.cluster], counts[pairs.j.cluster]


def _share(counts: np.ndarray, count: Count) -> np.ndarray:
    return counts[:, count] / counts[:, Count.SIZE]


def _agreement(pairs: Pairs, one: Count, other: Count) -> np.ndarray:
    i, j = (
        (counts[:, one] - counts[:, other]) / (counts[:, one] + counts[:, other] + 0.5)
        for counts in pairs.once(_counts)
    )
    return i * j


def _together(pairs: Pairs, rows: np.ndarray, others: np.ndarray) -> pd.Categorical:
    cluster = pairs.mentions.cluster
    return yes_no_unknown(cluster[rows] == cluster[others], (rows >= 0) & (others >= 0))


def _missing_words(pairs: Pairs, representatives: np.ndarray, column: str) -> np.ndarray:
    i, j = pairs.i.cluster, pairs.j.cluster
    missing = pairs.mentions.once(Clusters).missing_words(i, representatives[j], column)
    return np.where((representatives[i] < 0) | (representatives[j] < 0), -1, missing)


def _spoken(pairs: Pairs, word: Word, turns: tuple[int, ...]) -> np.ndarray:
    mentions = pairs.mentions
    count, speakers = mentions.once(Clusters).relation_count, mentions.once(_speakers)
    is_word = mentions.pronoun == word
    return np.sum([count(pairs, np.where(is_word, speakers[turn], -1)) for turn in turns], axis=0)


def _speakers(mentions: Mentions) -> dict[int, np.ndarray]:
    """For offsets from -2 to 2, the row of who speaks that many turns after each mention, or -1.

    A speaker is known by the "she" of a "she said", or else by the turn's first "I".
    """
    quoted = mentions.quote_turn > 0
    found = {offset: np.full(len(mentions), -1) for offset in range(-2, 3)}
    stated = mentions.attribution == Attribution.STATED
    named = np.where(stated, mentions.rows_of_words[mentions.quoted_speaker], -1)
    for chosen, own in ((~quoted, mentions.speaker_turn), (quoted, mentions.quote_turn)):
        # The turns of a batch's joined texts must lie more than two apart.
        turns = own + 3 * mentions.tokens.codes.text_start[mentions.head]
        # Two spare entries at the end stand for turns before the first and after the last.
        speakers = np.full(turns.max(initial=0) + 3, -1)
        selves = np.flatnonzero(chosen & (mentions.pronoun == Word.I))[::-1]
        speakers[turns[selves]] = selves  # They are reversed, so a turn's first "I" is kept.
        speakers[turns[chosen & (named >= 0)]] = named[chosen & (named >= 0)]
        for offset, rows in found.items():
            rows[chosen] = speakers[turns[chosen] + offset]
    return found


def _count_of(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    ordered = np.sort(known)
    return np.searchsorted(ordered, wanted, "right") - np.searchsorted(ordered, wanted)


def _own_counts(mentions: Mentions) -> np.ndarray:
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
