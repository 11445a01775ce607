"""TextTiling (Hearst 1997): topics change in the valleys of lexical cohesion.

Boundaries then move to fall between paragraphs or sentences. WindowDiff measures the result.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from textwrap import shorten
from typing import NamedTuple

import numpy as np
import snowballstemmer
from scipy.sparse import csr_array, diags_array
from spacy.lang.en.stop_words import STOP_WORDS

from corefkit.errors import CorefkitError

__all__ = ["segment", "segment_words", "window_diff"]

WIDTH = 20
BLOCK = 10
CUTOFF = -0.5

_LONGEST_ENGLISH_WORD = 50
_ROUNDING_ERROR = 1e-9
# Clitics come apart as in spaCy, whose stop list has them: "do", "n't", "'s".
_WORD = re.compile(r"\w+?(?=n['’]t\b)|n['’]t\b|(?<=\w)['’](?:s|d|m|ll|re|ve)\b|\w+", re.IGNORECASE)
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r[^\S\r\n]*\r|[\f\u2029]")
_SENTENCE_END = re.compile(r"[.!?…][\"'”’)\]]*\s")
_TITLES = {"mr", "mrs", "ms", "dr", "prof", "st"}
_LAST_SPACE = re.compile(r".*\s", re.DOTALL)
_REACH = 100
"""How many words a boundary may move to come to a paragraph or sentence break."""


class Tiling(NamedTuple):
    """One value for each gap between pseudo-sentences."""

    gaps: np.ndarray
    """The index of the word after the gap."""
    cohesion: np.ndarray
    depth: np.ndarray
    """0 wherever there is no valley."""
    threshold: float

    def boundaries(self, *kinds: list[int]) -> list[int]:
        """The deep valleys, each moved to the nearest break of the first kind within reach."""
        deep = self.gaps[(self.depth > 0) & (self.depth >= self.threshold)]
        return sorted({_nearest_break(gap, kinds) for gap in deep.tolist()})


def tile(words: Sequence[str], width: int, block: int, cutoff: float) -> Tiling:
    """Find the valleys, and keep those at least `cutoff` standard deviations above the mean."""
    if width < 1 or block < 1 or not math.isfinite(cutoff):
        given = f"{width}, {block} and {cutoff}"
        raise CorefkitError(f"width and block must be at least 1 and cutoff finite, not {given}.")
    gaps, counts = pseudo_sentences(words, width)
    if len(gaps) < 3:  # A valley needs a gap on each side.
        return Tiling(gaps[:0], np.zeros(0), np.zeros(0), 0.0)
    # Each gap is averaged with its neighbours, so that a ripple does not split a valley in two.
    padded = np.pad(block_cosines(counts, block), 1, mode="edge")
    cohesion = np.convolve(padded, np.ones(3) / 3, mode="valid")
    depth = valley_depths(cohesion)
    valleys = depth[depth > 0] if depth.any() else depth
    # Without a floor under the deviation, valleys that are all clear would lose the least of them.
    deviation = max(valleys.std(), valleys.mean() / 2)
    return Tiling(gaps, cohesion, depth, float(valleys.mean() + cutoff * deviation))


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


@dataclass(frozen=True, eq=False)
class Segmentation:
    """A text's topic boundaries, and the curves behind them. Places are character offsets."""

    text: str = field(repr=False)
    boundaries: list[int]
    """Where each segment but the first starts."""
    gaps: np.ndarray = field(repr=False)
    """Where `cohesion` and `depth` were measured."""
    cohesion: np.ndarray = field(repr=False)
    depth: np.ndarray = field(repr=False)
    threshold: float = field(repr=False)
    """The least depth that makes a boundary."""

    @property
    def spans(self) -> list[tuple[int, int]]:
        return list(pairwise([0, *self.boundaries, len(self.text)])) if self.text else []

    @property
    def segments(self) -> list[str]:
        """The pieces of the text. Joined, they give it back unchanged."""
        return [self.text[start:end] for start, end in self.spans]

    def to_json(self) -> dict[str, object]:
        segments = [{"start": a, "end": b, "text": self.text[a:b]} for a, b in self.spans]
        return {"boundaries": self.boundaries, "segments": segments}

    def outline(self) -> str:
        """A line a segment: its edges and first words, with nothing that a terminal would obey."""
        lines = []
        for start, end in self.spans:
            opening = self.text[start:end].lstrip()[:200]
            opening = "".join(char if char.isprintable() else " " for char in opening)
            lines.append(f"{start}\t{end}\t{shorten(opening, 70, placeholder=' ...')}\n")
        return "".join(lines)


def segment(
    text: str, *, width: int = WIDTH, block: int = BLOCK, cutoff: float = CUTOFF
) -> Segmentation:
    """Find where an English text changes its topic, with TextTiling.

    Args:
        text: Plain text. A blank line ends a paragraph.
        width: The words in a pseudo-sentence.
        block: The pseudo-sentences that are compared on each side of a gap.
        cutoff: How deep a valley must be, in standard deviations above the mean depth.
    """
    words = list(_WORD.finditer(text))
    tiling = tile([word[0] for word in words], width, block, cutoff)
    paragraph_starts, sentence_starts = [], []
    for index, (before, word) in enumerate(pairwise(words), 1):
        between = text[before.end() : word.start()]
        if _BLANK_LINE.search(between):
            paragraph_starts.append(index)
        elif _SENTENCE_END.search(between) and not _is_abbreviation(before[0]):
            sentence_starts.append(index)
    boundaries = [
        _start_with_punctuation(text, words[index - 1].end(), words[index].start())
        for index in tiling.boundaries(paragraph_starts, sentence_starts)
    ]
    gaps = np.array([words[index].start() for index in tiling.gaps], dtype=np.int64)
    return Segmentation(text, boundaries, gaps, tiling.cohesion, tiling.depth, tiling.threshold)


def segment_words(words: Sequence[str], sentence_starts: Sequence[int]) -> list[int]:
    """The indices of the words at which a new topic starts, in text that is tokenised already."""
    breaks = [int(start) for start in sentence_starts if start > 0]
    return tile(words, WIDTH, BLOCK, CUTOFF).boundaries(breaks)


def _nearest_break(gap: int, kinds: Iterable[list[int]]) -> int:
    for breaks in kinds:
        near = breaks[bisect_left(breaks, gap - _REACH) : bisect_right(breaks, gap + _REACH)]
        if near:
            return min(near, key=lambda start: abs(start - gap))
    return gap


def _is_abbreviation(word: str) -> bool:
    return word.lower() in _TITLES or (len(word) == 1 and word.isalpha())


def _start_with_punctuation(text: str, previous_end: int, start: int) -> int:
    """An opening quote, a bullet or a heading's mark belongs to the segment that it begins."""
    line_start = text.rfind("\n", previous_end, start) + 1
    if line_start:
        return line_start
    space = _LAST_SPACE.match(text, previous_end, start)
    return space.end() if space else start


def window_diff(
    reference: Iterable[int], hypothesis: Iterable[int], length: int, window: int | None = None
) -> float:
    """The share of windows in which the sides' numbers of boundaries differ.

    This is Pevzner and Hearst's WindowDiff (2002).

    Args:
        reference: Where each segment but the first starts, in words, sentences or characters.
        hypothesis: The same for the segmentation to be judged.
        length: The length of the text, in the same unit.
        window: The default is half the mean length of a reference segment.
    """
    right, given = (_boundaries_so_far(side, length) for side in (reference, hypothesis))
    if window is None:
        window = max(round(length / (int(right[-1]) + 1) / 2), 1)
    if not 0 < window < length:
        raise CorefkitError(f"The window must be from 1 to {length - 1} long, not {window}.")
    surplus = right - given
    return float(np.mean(surplus[window:] != surplus[:-window]))


def _boundaries_so_far(boundaries: Iterable[int], length: int) -> np.ndarray:
    if length < 2:
        raise CorefkitError(f"WindowDiff needs a text of at least 2 units, not {length}.")
    starts = np.zeros(length, dtype=np.int64)
    for boundary in boundaries:
        if not 0 < boundary < length:
            raise CorefkitError(
                f"A boundary must lie inside the text, from 1 to {length - 1}, not at {boundary}. "
                "Leave out the text's start and end, and count in the same unit as the length."
            )
        starts[boundary] = 1
    return starts.cumsum()
