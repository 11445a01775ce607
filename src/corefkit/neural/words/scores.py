"""What the word ranker makes of a document."""

from typing import NamedTuple

import numpy as np

REACH = 800
"""How many words back an antecedent may be. The features of the trees find those further away."""
SPAN = 60
"""How many words of a mention may stand on either side of its anchor."""
HOPELESS = -6.0
"""A word with lower log-odds of being a mention seeks no antecedent."""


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
