"""TextTiling (Hearst 1997): topics change in the valleys of lexical cohesion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import snowballstemmer
from scipy.sparse import csr_array, diags_array
from spacy.lang.en.stop_words import STOP_WORDS

from corefkit.errors import CorefkitError

WIDTH = 20
BLOCK = 10
CUTOFF = -0.5

_LONGEST_ENGLISH_WORD = 50
_ROUNDING_ERROR = 1e-9


@dataclass(frozen=True)
class Tiling:
    """One value for each gap between pseudo-sentences."""

    gaps: np.ndarray
    """The index of the word after the gap."""
    cohesion: np.ndarray
    depth: np.ndarray
    """0 wherever there is no valley."""
    threshold: float

    @property
    def boundaries(self) -> np.ndarray:
        return self.gaps[(self.depth > 0) & (self.depth >= self.threshold)]


def tile(words: Sequence[str], width: int, block: int, cutoff: float) -> Tiling:
    """Find the valleys, and keep those at least `cutoff` standard deviations above the mean."""
    if width < 1 or block < 1 or not math.isfinite(cutoff):
        raise CorefkitError(
            "width and block must be at least 1 and cutoff a finite number, not "
            f"{width}, {block} and {cutoff}."
        )
    gaps, counts = pseudo_sentences(words, width)
    if len(gaps) < 3:  # A valley needs a gap on each side.
        return Tiling(gaps[:0], np.zeros(0), np.zeros(0), 0.0)
    cohesion = smoothed(block_cosines(counts, block))
    depth = valley_depths(cohesion)
    return Tiling(gaps, cohesion, depth, least_depth(depth[depth > 0], cutoff))


def least_depth(valleys: np.ndarray, cutoff: float) -> float:
    if not len(valleys):
        return 0.0
    # Without a floor under the deviation, valleys that are all clear would lose the least of them.
    deviation = max(valleys.std(), valleys.mean() / 2)
    return float(valleys.mean() + cutoff * deviation)


def pseudo_sentences(words: Sequence[str], width: int) -> tuple[np.ndarray, csr_array]:
    """Cut the content words into runs. Gives the gaps, and each run's count of each stem."""
    stems = [content_stem(word) for word in words]
    places = [index for index, stem in enumerate(stems) if stem]
    ids: dict[str, int] = {}
    columns = [ids.setdefault(stems[index], len(ids)) for index in places]
    rows = [rank // width for rank in range(len(places))]
    gaps = np.array(places[width::width], dtype=np.int64)
    shape = (len(gaps) + 1, max(len(ids), 1))
    return gaps, csr_array((np.ones(len(places)), (rows, columns)), shape=shape)


def block_cosines(counts: csr_array, block: int) -> np.ndarray:
    """At each gap, the cosine of the `block` pseudo-sentences before it and those after it."""
    gaps = counts.shape[0] - 1
    block = min(block, gaps)
    before, after = (
        diags_array([1.0] * block, offsets=list(offsets), shape=(gaps, gaps + 1)) @ counts
        for offsets in (range(1 - block, 1), range(1, block + 1))
    )
    lengths = np.sqrt((before * before).sum(axis=1) * (after * after).sum(axis=1))
    return (before * after).sum(axis=1) / np.maximum(lengths, 1)


def smoothed(cohesion: np.ndarray) -> np.ndarray:
    """Average each gap with its neighbours, so that a ripple does not split a valley in two."""
    return np.convolve(np.pad(cohesion, 1, mode="edge"), np.ones(3) / 3, mode="valid")


def valley_depths(cohesion: np.ndarray) -> np.ndarray:
    """Each valley's drop from the peak on its left plus that from the peak on its right."""
    left, right = _drops(cohesion), _drops(cohesion[::-1])[::-1]
    sunk = np.flatnonzero((left > _ROUNDING_ERROR) & (right > _ROUNDING_ERROR))
    depth = np.zeros(len(cohesion))
    # Neighbouring gaps that both lie low are one flat floor, and its middle stands for it.
    for floor in np.split(sunk, np.flatnonzero(np.diff(sunk) > 1) + 1):
        if len(floor):
            middle = floor[len(floor) // 2]
            depth[middle] = left[middle] + right[middle]
    return depth


def _drops(cohesion: np.ndarray) -> np.ndarray:
    """How far the curve has fallen since it last rose."""
    rose = np.diff(cohesion, prepend=cohesion[0]) > _ROUNDING_ERROR
    last_peak = np.maximum.accumulate(np.where(rose, np.arange(len(cohesion)), 0))
    return cohesion[last_peak] - cohesion


@lru_cache(maxsize=100_000)
def content_stem(word: str) -> str:
    """Empty for stop words, numbers and punctuation."""
    word = word.lower()
    if len(word) < 2 or word in STOP_WORDS or not any(map(str.isalpha, word)):
        return ""
    if len(word) > _LONGEST_ENGLISH_WORD:
        return word
    # A stemmer keeps its word as state, so threads cannot share one.
    return snowballstemmer.stemmer("english").stemWord(word)
