"""Columns that a ranking system's earlier stages fill in. Elsewhere they hold neutral values."""

import numpy as np

from corefkit.mentions.table import COLUMNS, Mentions

ESTIMATES = ("mention_score", "span_score", "anaphor_score", "pronoun_scores")
"""Those that the mention finder gives."""


@COLUMNS.add(np.float32)
def mention_score(mentions: Mentions) -> np.ndarray:
    """The mention model's probability that it is in a chain. 1 for a mention found by rule."""
    return np.ones(len(mentions))


@COLUMNS.add(np.float32)
def span_score(mentions: Mentions) -> np.ndarray:
    """The mention model's probability that its boundaries are right."""
    return np.ones(len(mentions))


@COLUMNS.add(np.float32)
def anaphor_score(mentions: Mentions) -> np.ndarray:
    """The mention model's score for its having an antecedent."""
    return np.zeros(len(mentions))


@COLUMNS.add(np.float32)
def pronoun_scores(mentions: Mentions) -> np.ndarray:
    """The mention model's log-odds that its chain has a "he", a "she", an "it" and a "they"."""
    return np.zeros((len(mentions), 4))


@COLUMNS.add(np.int32)
def cluster(mentions: Mentions) -> np.ndarray:
    """The first row of the cluster that the links so far have put it in."""
    return np.arange(len(mentions))
