"""Array arithmetic that several features share."""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np
import pandas as pd

from corefkit.mentions.table import Mentions, labels


def first_rows(mentions: Mentions) -> np.ndarray:
    """For each mention, the first row of its text. That is 0 unless a batch's texts are joined."""
    return np.searchsorted(mentions.start, mentions.tokens.codes.text_start[mentions.head])


def categorical(codes: np.ndarray, categories: Sequence[str] | type[IntEnum]) -> pd.Categorical:
    dtype = _dtype(categories if isinstance(categories, type) else tuple(categories))
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def yes_no_unknown(yes: np.ndarray, known: np.ndarray) -> pd.Categorical:
    return categorical(np.where(known, 2 * yes, 1), ("no", "unknown", "yes"))


def agreement(first: np.ndarray, second: np.ndarray) -> pd.Categorical:
    """Whether two coded columns agree, where 0 means unknown."""
    return yes_no_unknown(first == second, (first != 0) & (second != 0))


def clash(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two coded columns are both known, and differ."""
    return (first != second) & (first != 0) & (second != 0)


def same(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two columns of strings are equal, and not empty."""
    equal = first == second
    equal[equal] = first[equal] != ""
    return equal


def found_in(words: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For two padded matrices of word numbers: which of a row's words the other row has."""
    found = np.zeros(words.shape, dtype=bool)
    for other in others.T:
        found |= words == other[:, None]
    return found & (words != 0)


def all_found_in(words: np.ndarray, others: np.ndarray) -> np.ndarray:
    return (found_in(words, others) | (words == 0)).all(axis=1)


@lru_cache(maxsize=500)
def _dtype(categories: tuple[str, ...] | type[IntEnum]) -> pd.CategoricalDtype:
    names = labels(categories) if isinstance(categories, type) else categories
    # As objects, the names are much quicker to list than as pandas' own strings.
    return pd.CategoricalDtype(pd.Index(names, dtype=object))
