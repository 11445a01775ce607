"""Features of the cluster that the antecedent is in by the time the anaphor comes.

The clusters are made of the mention table's `first_link`. Where no ranker has filled that in,
each mention is a cluster of its own.
"""

from enum import IntEnum

import numpy as np
import pandas as pd

from corefkit.features.helpers import yes_no_unknown
from corefkit.features.pairs import Pairs
from corefkit.features.registry import feature
from corefkit.features.wording import cosines
from corefkit.mentions import Animacy, Kind, Mentions, Number, Role
from corefkit.mentions.meaning import Word, phrase_vectors
from corefkit.mentions.quotes import Attribution
from corefkit.mentions.structure import rows_of_words


class Count(IntEnum):
    """What is counted over a cluster. The first columns count each `Word`."""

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
    """A mention links to one earlier mention, so a cluster is a tree, and grows only at its end."""

    def __init__(self, mentions: Mentions) -> None:
        rows = len(mentions)
        links = mentions.first_link.tolist()
        self.so_far, self.ahead = _counts(mentions), _counts(mentions)
        """Counts over a row's cluster up to that row, and over the row and all that lead to it."""
        first, latest = list(range(rows)), list(range(rows))
        full = np.where(mentions.is_pronoun, -1, np.arange(rows)).tolist()
        for row, antecedent in enumerate(links):
            if antecedent >= 0:
                first[row] = first[antecedent]
                previous, latest[first[row]] = latest[first[row]], row
                self.so_far[row] += self.so_far[previous]
                full[row] = max(full[row], full[previous])
        for row in reversed(range(rows)):
            if links[row] >= 0:
                self.ahead[links[row]] += self.ahead[row]
        self.first = np.array(first, dtype=np.int64)
        self.full = np.array(full, dtype=np.intp)
        """The latest mention up to each row in its cluster that is no pronoun, or -1."""
        self._members = np.sort((self.first << 32) + np.arange(rows))

    def place(self, pairs: Pairs, rows: np.ndarray) -> np.ndarray:
        """Where `rows` would stand in the members of each antecedent's cluster."""
        return np.searchsorted(self._members, (self.first[pairs.i.row] << 32) + rows)

    def latest(self, pairs: Pairs) -> np.ndarray:
        """The last mention before the anaphor in each antecedent's cluster."""
        return self._members[self.place(pairs, pairs.j.row) - 1] & 0xFFFFFFFF


@feature(group="cluster")
def cluster_size(pairs: Pairs) -> np.ndarray:
    """How many mentions the cluster has so far, up to 30."""
    return np.minimum(pairs.once(_so_far)[:, Count.SIZE], 30)


@feature(group="cluster")
def cluster_names(pairs: Pairs) -> np.ndarray:
    """The share of the cluster's mentions that are names."""
    return _share(pairs, Count.NAMES)


@feature(group="cluster")
def cluster_nominals(pairs: Pairs) -> np.ndarray:
    """The share of the cluster's mentions that are nominals."""
    return _share(pairs, Count.NOMINALS)


@feature(group="cluster")
def cluster_subjects(pairs: Pairs) -> np.ndarray:
    """The share of the cluster's mentions that are subjects."""
    return _share(pairs, Count.SUBJECTS)


@feature(group="cluster")
def cluster_same_pronoun(pairs: Pairs) -> np.ndarray:
    """The share of the cluster's mentions that are the anaphor's pronoun, or like it are none."""
    counts = pairs.once(_so_far)
    return counts[np.arange(len(pairs)), pairs.j.pronoun] / counts[:, Count.SIZE]


@feature(group="cluster")
def cluster_pronoun_match(pairs: Pairs) -> np.ndarray:
    """How alike the cluster's pronouns are to those that lead back to the anaphor."""
    past, ahead = pairs.once(_so_far)[:, 1 : len(Word)], pairs.once(_ahead)[:, 1 : len(Word)]
    lengths = np.linalg.norm(past, axis=1) * np.linalg.norm(ahead, axis=1)
    return np.where(lengths > 0, (past * ahead).sum(axis=1) / (lengths + 1e-9), -1)


@feature(group="cluster")
def cluster_gender(pairs: Pairs) -> np.ndarray:
    """From -1 to 1: how well the cluster's gender suits the anaphor and what leads back to it."""
    return _accord(pairs, Count.FEMININE, Count.MASCULINE)


@feature(group="cluster")
def cluster_number(pairs: Pairs) -> np.ndarray:
    """The same for number."""
    return _accord(pairs, Count.SINGULAR, Count.PLURAL)


@feature(group="cluster")
def cluster_animacy(pairs: Pairs) -> np.ndarray:
    """The same for animacy."""
    return _accord(pairs, Count.ANIMATE, Count.INANIMATE)


@feature(group="cluster")
def cluster_sentence_distance(pairs: Pairs) -> np.ndarray:
    """How many sentences back the cluster was last mentioned."""
    return pairs.j.sentence - pairs.mentions.sentence[pairs.once(_latest)]


@feature(group="cluster")
def cluster_mention_distance(pairs: Pairs) -> np.ndarray:
    """How many mentions back the cluster was last mentioned."""
    return pairs.j.row - pairs.once(_latest)


@feature(group="cluster")
def cluster_activity(pairs: Pairs) -> np.ndarray:
    """How many of the last 20 mentions are the cluster's."""
    clusters, rows = pairs.mentions.once(Clusters), pairs.j.row
    return clusters.place(pairs, rows) - clusters.place(pairs, np.maximum(rows - 20, 0))


@feature(group="cluster")
def cluster_binding(pairs: Pairs) -> np.ndarray:
    """The cluster's last mention holds the anaphor (2), or is an argument of the same word (1)."""
    mentions, latest = pairs.mentions, pairs.once(_latest)
    holds = mentions.end[latest] >= pairs.j.end
    return np.where(holds, 2, mentions.governor[latest] == pairs.j.governor)


@feature(group="cluster")
def cluster_owners(pairs: Pairs) -> pd.Categorical:
    """The two mentions' possessors are in one cluster: yes, no, or unknown if one has none."""
    return _together(pairs, pairs.i.owner, pairs.j.owner)


@feature(group="cluster")
def cluster_hosts(pairs: Pairs) -> pd.Categorical:
    """The mentions around the two are in one cluster: yes, no, or unknown if one stands alone."""
    return _together(pairs, pairs.i.host, pairs.j.host)


@feature(group="cluster")
def cluster_is_subject(pairs: Pairs) -> pd.Categorical:
    """The cluster holds the subject of the anaphor's clause: yes, no or unknown."""
    subject = pairs.mentions.once(rows_of_words)[pairs.j.clause_subject]
    return _together(pairs, pairs.i.row, np.where(subject == pairs.j.row, -1, subject))


@feature(group="cluster")
def cluster_is_speaker(pairs: Pairs) -> pd.Categorical:
    """The cluster holds whoever says the anaphor: yes, no or unknown."""
    return _together(pairs, pairs.i.row, pairs.mentions.once(_parties)[pairs.j.row, 0])


@feature(group="cluster")
def cluster_spoke_last(pairs: Pairs) -> pd.Categorical:
    """The cluster holds the speaker of the turn before the anaphor's: yes, no or unknown."""
    return _together(pairs, pairs.i.row, pairs.mentions.once(_parties)[pairs.j.row, 1])


@feature(group="cluster")
def cluster_spoke_before(pairs: Pairs) -> pd.Categorical:
    """The cluster holds the speaker of the turn before last: yes, no or unknown."""
    return _together(pairs, pairs.i.row, pairs.mentions.once(_parties)[pairs.j.row, 2])


@feature(group="cluster")
def cluster_speaks_next(pairs: Pairs) -> pd.Categorical:
    """The cluster holds the speaker of the turn after the anaphor's: yes, no or unknown."""
    return _together(pairs, pairs.i.row, pairs.mentions.once(_parties)[pairs.j.row, 3])


@feature(group="cluster")
def cluster_new_words(pairs: Pairs) -> np.ndarray:
    """How many of the anaphor's content words the cluster has not had."""
    return _unseen(pairs, "content_words").sum(axis=1)


@feature(group="cluster")
def cluster_new_head(pairs: Pairs) -> np.ndarray:
    """The cluster has not had the anaphor's head."""
    return _unseen(pairs, "head_number")[:, 0]


@feature(group="cluster")
def cluster_new_name(pairs: Pairs) -> np.ndarray:
    """How many words of the anaphor's name are new to a cluster that has names, or else -1."""
    named = pairs.j.is_name & (pairs.once(_so_far)[:, Count.NAMES] > 0)
    return np.where(named, _unseen(pairs, "name_parts").sum(axis=1), -1)


@feature(group="cluster")
def cluster_similarity(pairs: Pairs) -> np.ndarray:
    """The cosine of the anaphor and the cluster's last mention that is no pronoun, or -1."""
    full = pairs.mentions.once(Clusters).full[pairs.once(_latest)]
    return np.where(full < 0, -1, cosines(pairs.mentions.once(phrase_vectors), full, pairs.j.row))


@feature(group="cluster")
def cluster_first_score(pairs: Pairs) -> np.ndarray:
    """The mention model's score for the cluster's first mention having an antecedent."""
    return pairs.mentions.anaphor_score[pairs.mentions.once(Clusters).first[pairs.i.row]]


@feature(group="cluster")
def followers(pairs: Pairs) -> np.ndarray:
    """How many later mentions lead back to the anaphor, up to 30."""
    return np.minimum(pairs.once(_ahead)[:, Count.SIZE] - 1, 30)


@feature(group="cluster")
def following_names(pairs: Pairs) -> np.ndarray:
    """The share of names in the anaphor and what leads back to it."""
    counts = pairs.once(_ahead)
    return counts[:, Count.NAMES] / counts[:, Count.SIZE]


def _counts(mentions: Mentions) -> np.ndarray:
    sure = np.clip(mentions.femininity / 4, -1, 1)
    counted = [
        *(mentions.pronoun == word for word in Word),
        np.ones(len(mentions)),
        mentions.is_name,
        mentions.kind == Kind.NOMINAL,
        mentions.role == Role.SUBJECT,
        np.maximum(sure, 0),
        np.maximum(-sure, 0),
        mentions.number == Number.SINGULAR,
        mentions.number == Number.PLURAL,
        mentions.animacy == Animacy.ANIMATE,
        mentions.animacy == Animacy.INANIMATE,
    ]
    return np.column_stack(counted).astype(np.float32)


def _latest(pairs: Pairs) -> np.ndarray:
    return pairs.mentions.once(Clusters).latest(pairs)


def _so_far(pairs: Pairs) -> np.ndarray:
    return pairs.mentions.once(Clusters).so_far[pairs.once(_latest)]


def _ahead(pairs: Pairs) -> np.ndarray:
    return pairs.mentions.once(Clusters).ahead[pairs.j.row]


def _share(pairs: Pairs, count: Count) -> np.ndarray:
    return pairs.once(_so_far)[:, count] / pairs.once(_so_far)[:, Count.SIZE]


def _accord(pairs: Pairs, one: Count, other: Count) -> np.ndarray:
    def lean(counts: np.ndarray) -> np.ndarray:
        return (counts[:, one] - counts[:, other]) / (counts[:, one] + counts[:, other] + 0.5)

    return lean(pairs.once(_so_far)) * lean(pairs.once(_ahead))


def _together(pairs: Pairs, rows: np.ndarray, others: np.ndarray) -> pd.Categorical:
    first = pairs.mentions.once(Clusters).first
    return yes_no_unknown(first[rows] == first[others], (rows >= 0) & (others >= 0))


def _parties(mentions: Mentions) -> np.ndarray:
    """Rows for who speaks in each mention's turn, the last, the one before and the next, or -1.

    A speaker is known by the "she" of a "she said", or else by the turn's first "I".
    """
    quoted = mentions.quote_turn > 0
    parties = np.full((len(mentions), 4), -1)
    stated = mentions.attribution == Attribution.STATED
    named = np.where(stated, mentions.once(rows_of_words)[mentions.quoted_speaker], -1)
    for chosen, turns in ((~quoted, mentions.speaker_turn), (quoted, mentions.quote_turn)):
        speakers = np.full(turns.max(initial=0) + 3, -1)
        selves = np.flatnonzero(chosen & (mentions.pronoun == Word.I))[::-1]
        speakers[turns[selves]] = selves
        speakers[turns[chosen & (named >= 0)]] = named[chosen & (named >= 0)]
        parties[chosen] = speakers[turns[chosen, None] + [0, -1, -2, 1]]
    return np.where(parties == mentions.position[:, None], -1, parties)


def _first_uses(mentions: Mentions) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each column of word numbers: its sorted (cluster, word) keys, and their first rows."""
    first, uses = mentions.once(Clusters).first, {}
    for name in ("content_words", "head_number", "name_parts"):
        words = np.column_stack([getattr(mentions, name)])
        keys, at = np.unique((first[:, None] << 32) + words, return_index=True)
        uses[name] = np.append(keys, -1), np.append(at // words.shape[1], 0)
    return uses


def _unseen(pairs: Pairs, column: str) -> np.ndarray:
    keys, first_rows = pairs.mentions.once(_first_uses)[column]
    words = np.column_stack([getattr(pairs.j, column)])
    wanted = (pairs.mentions.once(Clusters).first[pairs.i.row, None] << 32) + words
    at = np.searchsorted(keys[:-1], wanted)
    return (words != 0) & ~((keys[at] == wanted) & (first_rows[at] < pairs.j.row[:, None]))
