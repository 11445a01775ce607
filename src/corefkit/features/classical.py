"""What the classical algorithms make of a pair, as features for a learner."""

import numpy as np
import pandas as pd

from corefkit.features.helpers import categorical
from corefkit.features.pairs import Pairs
from corefkit.features.registry import feature
from corefkit.mentions import Mentions


@feature(group="classical")
def sieve_pass(pairs: Pairs) -> pd.Categorical:
    """The pass of the sieve after which the two are in one cluster, or none."""
    # The systems are built on the features, so they cannot be imported before them.
    from corefkit.systems.classical.sieve import PASSES, clusters_by_pass

    clusters = pairs.mentions.once(clusters_by_pass)
    together = clusters[pairs.i.row] == clusters[pairs.j.row]
    return categorical((together.argmax(axis=1) + 1) * together[:, -1], ("none", *PASSES))


@feature(group="classical")
def same_topic(pairs: Pairs) -> np.ndarray:
    """TextTiling finds no topic boundary between them."""
    segments = pairs.mentions.once(_topic_segments)
    return segments[pairs.i.row] == segments[pairs.j.row]


def _topic_segments(mentions: Mentions) -> np.ndarray:
    from corefkit.topics import segment_words

    boundaries = segment_words(mentions.tokens.words, mentions.tokens.sentence_starts)
    return np.searchsorted(boundaries, mentions.head, side="right")
