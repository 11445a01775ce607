"""What the classical algorithms make of a pair, as features for a learner."""

import numpy as np
import pandas as pd

from corefkit.features.helpers import categorical
from corefkit.features.pairs import Pairs
from corefkit.features.registry import feature
from corefkit.mentions import Mentions
from corefkit.mentions.categories import MAIN_SIEVE_PASSES, SIEVE_PASSES
from corefkit.topics import segment_words


@feature(group="classical")
def sieve_pass(pairs: Pairs) -> pd.Categorical:
    """The pass of the sieve after which the two are in one cluster, or none."""
    return _joining_pass(pairs, pairs.mentions.sieve_clusters, SIEVE_PASSES)


@feature(group="classical")
def quick_sieve_pass(pairs: Pairs) -> pd.Categorical:
    """The same for a sieve of the five main passes, without Hobbs's search."""
    return _joining_pass(pairs, pairs.mentions.quick_sieve_clusters, MAIN_SIEVE_PASSES)


@feature(group="classical")
def same_topic(pairs: Pairs) -> np.ndarray:
    """TextTiling finds no topic boundary between them."""
    segments = pairs.mentions.once(_topic_segments)
    return segments[pairs.i.row] == segments[pairs.j.row]


def _joining_pass(pairs: Pairs, clusters: np.ndarray, passes: tuple[str, ...]) -> pd.Categorical:
    together = clusters[pairs.i.row] == clusters[pairs.j.row]
    return categorical((together.argmax(axis=1) + 1) * together[:, -1], ("none", *passes))


def _topic_segments(mentions: Mentions) -> np.ndarray:
    boundaries = segment_words(mentions.tokens.words, mentions.tokens.sentence_starts)
    return np.searchsorted(boundaries, mentions.head, side="right")
