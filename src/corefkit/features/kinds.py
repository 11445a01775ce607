"""The kinds of anaphor, each of which may have a classifier and a threshold of its own."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from corefkit.document import Chains
from corefkit.features.helpers import categorical
from corefkit.features.pairs import Pairs
from corefkit.features.registry import Feature
from corefkit.learners.columns import Columns
from corefkit.mentions import Mentions, Word
from corefkit.mentions.categories import among
from corefkit.progress import log
from corefkit.scoring.scores import conll_f1

KINDS = ("name", "nominal", "I/we/you", "it/this/that", "he/she/they")

# Who is speaking depends on neither distance nor grammar. A model that weighs them rejects the odd
# distant "I", and each rejection cuts a long chain in two.
_NOT_FOR_SPEAKERS = ("distance", "salience", "syntax", "role")
_SHIFTS = (-0.1, -0.05, 0.05, 0.1, 0.15, 0.2)
_LEAST_GAIN = 0.1
"""To limit overfitting, a kind keeps the common threshold unless another gains this much F1."""


def kinds_of(mentions: Mentions) -> np.ndarray:
    """Each mention's place in `KINDS`. "These" and "those" go with "they"."""
    is_neuter = among(mentions.pronoun, Word.IT, Word.THIS, Word.THAT)
    tests = [mentions.is_name, ~mentions.is_pronoun, mentions.person < 3, is_neuter]
    return np.select(tests, range(len(tests)), len(tests)).astype(np.int8)


def _kind_of_anaphor(pairs: Pairs) -> pd.Categorical:
    return categorical(pairs.mentions.once(kinds_of)[pairs.j.row], KINDS)


# No feature can take this name, so the column travels beside the features' in one table.
KIND = Feature("kind of anaphor", "form", "", _kind_of_anaphor)


def kind_codes(table: Columns) -> np.ndarray:
    return pd.Categorical(table[KIND.name]).codes


def features_by_kind(features: Sequence[Feature]) -> dict[str, list[str]]:
    """The names of the features that each kind's classifier reads."""
    names = [one.name for one in features]
    for_speakers = [one.name for one in features if one.group not in _NOT_FOR_SPEAKERS]
    return dict.fromkeys(KINDS, names) | {"I/we/you": for_speakers or names}


def choose_shifts(
    threshold: float, keys: Sequence[Chains], chains_at: Callable[[np.ndarray], list[Chains]]
) -> list[float]:
    """How far each kind's threshold should lie from the common one, chosen a kind at a time."""

    def f1(shifts: list[float]) -> float:
        return conll_f1(keys, chains_at((threshold + np.array(shifts)).round(6)), "drop")

    shifts = [0.0] * len(KINDS)
    best = f1(shifts)
    for kind in range(len(KINDS)):
        allowed = [one for one in _SHIFTS if 0 < round(threshold + one, 6) < 1]
        tried = ([*shifts[:kind], one, *shifts[kind + 1 :]] for one in allowed)
        score, shifted = max((f1(one), one) for one in tried)
        if score >= best + _LEAST_GAIN:
            best, shifts = score, shifted
    log.info("Chose a threshold for each kind of anaphor: CoNLL F1 %.1f", best)
    return shifts
