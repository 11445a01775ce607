"""From text or words to topic boundaries that fall between paragraphs or sentences."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from corefkit.topics.texttiling import BLOCK, CUTOFF, WIDTH, Tiling, tile

# Clitics come apart as in spaCy, whose stop list has them: "do", "n't", "'s".
_WORD = re.compile(r"\w+?(?=n['’]t\b)|n['’]t\b|(?<=\w)['’](?:s|d|m|ll|re|ve)\b|\w+", re.IGNORECASE)
_BLANK_LINE = re.compile(r"\n[^\S\n]*\n|\r[^\S\r\n]*\r|[\f\u2029]")
_SENTENCE_END = re.compile(r"[.!?…][\"'”’)\]]*\s")
_TITLES = {"mr", "mrs", "ms", "dr", "prof", "st"}
_LAST_SPACE = re.compile(r".*\s", re.DOTALL)

_REACH = 100
"""How many words a boundary may move to come to a paragraph or sentence break."""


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
        for index in _moved_to_breaks(tiling, [paragraph_starts, sentence_starts])
    ]
    gaps = np.array([words[index].start() for index in tiling.gaps], dtype=np.int64)
    return Segmentation(text, boundaries, gaps, tiling.cohesion, tiling.depth, tiling.threshold)


def segment_words(words: Sequence[str], sentence_starts: Sequence[int]) -> list[int]:
    """The indices of the words at which a new topic starts, in text that is tokenised already."""
    breaks = [int(start) for start in sentence_starts if start > 0]
    return _moved_to_breaks(tile(words, WIDTH, BLOCK, CUTOFF), [breaks])


def _moved_to_breaks(tiling: Tiling, kinds: list[list[int]]) -> list[int]:
    """Move each boundary to the nearest break of the first kind that has one within reach."""
    return sorted({_nearest_break(gap, kinds) for gap in tiling.boundaries.tolist()})


def _nearest_break(gap: int, kinds: list[list[int]]) -> int:
    for breaks in kinds:
        after = bisect_left(breaks, gap)
        near = [
            start for start in breaks[max(after - 1, 0) : after + 1] if abs(start - gap) <= _REACH
        ]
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
