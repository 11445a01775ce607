"""What the word ranker makes of a document."""

from typing import NamedTuple

import numpy as np

REACH = 800
"""How many words back an antecedent may be. The features of the trees find those further away."""
SPAN = 60
"""How many words of a mention may stand on either side of its anchor."""
HOPELESS = -6.0
"""A word with lower log-odds of being a mention seeks no antecedent."""
CANDIDATES = 20
"""How many antecedents of a word get the fine score."""
LEAST_COARSE = -7.0
"""In prediction, a candidate with lower log-odds by the cheap score gets no fine one."""
DISTANCES = 24
ATTENDED = 4
"""The fine score sees the attention of this many of the encoder's top layers."""

_LINKS_KEPT = 8
_EDGES_KEPT = 4


class WordScores(NamedTuple):
    """What the network makes of a document. Each array has one row a word."""

    mention: np.ndarray
    """The log-odds that the word anchors a mention."""
    back: np.ndarray
    """How many words back its likeliest antecedents are, best first, or 0 for none."""
    links: np.ndarray
    """Their log-odds against "new entity"."""
    extents: np.ndarray
    """Of shape (words, 2, options): how many words its mention may have before it, and after it."""
    extent_scores: np.ndarray
    """Their log-probabilities."""

    @classmethod
    def blank(cls, words: int) -> "WordScores":
        return cls(
            np.full(words, HOPELESS, np.float16),
            np.zeros((words, _LINKS_KEPT), np.int16),
            np.full((words, _LINKS_KEPT), HOPELESS, np.float16),
            np.zeros((words, 2, _EDGES_KEPT), np.int8),
            np.full((words, 2, _EDGES_KEPT), HOPELESS, np.float16),
        )


def distance_buckets() -> np.ndarray:
    """Each distance up to `REACH` on a logarithmic scale, with about a third more in each step."""
    return (3.4 * np.log(np.arange(REACH + 1).clip(min=1))).astype(int)
