"""All that a span ranker may know of a document, cut into passages of bounded length."""

from dataclasses import dataclass, field
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from corefkit.document import Chains, Document, Span
from corefkit.syntax.tokens import Tokens
from corefkit.syntax.vectors import WordVectors


class Script(NamedTuple):
    words: list[str]
    own: np.ndarray
    """Where the passage's own words are among them."""
    sentence_starts: np.ndarray


@dataclass
class Passage:
    """Positions count from its own first word, which is the document's word `offset`."""

    offset: int
    words: list[str]
    sentence: np.ndarray
    speaker: np.ndarray
    """A number for each word's speaker that holds throughout the document. 0 is unknown."""
    speaker_names: list[str | None]
    """The name that each of those numbers stands for."""
    genre: str | None
    given: np.ndarray | None = None
    """The only spans to consider, where the caller has chosen them."""
    chain_of: dict[Span, int] = field(default_factory=dict)
    """In training, the gold mentions."""
    context: np.ndarray | None = None
    """A frozen encoder's vector for each word, if the reader wants one."""
    vectors: WordVectors | None = None
    """The fixed word vectors as a stored model knew them, if the reader wants those."""

    def script(self, with_speakers: bool) -> "Script":
        """The words for an encoder. With speakers, each turn starts with a name and a colon."""
        turns = np.flatnonzero(np.diff(self.speaker, prepend=0) * self.speaker * with_speakers)
        words, inserted = list(self.words), np.zeros(len(self.words), dtype=int)
        for turn in turns[::-1].tolist():
            name = str(self.speaker_names[self.speaker[turn]]).replace("_", " ").split()
            if self.words[turn : turn + len(name)] != name:  # A transcript has it already.
                words[turn:turn] = [*name, ":"]
                inserted[turn] = len(name) + 1
        own = np.arange(len(self.words)) + inserted.cumsum()
        opens_sentence = np.diff(self.sentence, prepend=-1) > 0
        return Script(words, own, (own - inserted)[opens_sentence])

    def spans(self, widest: int) -> np.ndarray:
        """Every span of up to this many words that stays within a sentence."""
        sentence_end = np.searchsorted(self.sentence, self.sentence, side="right")
        ends = np.arange(len(self.words))[:, None] + np.arange(1, widest + 1)
        starts, widths = np.nonzero(ends <= sentence_end[:, None])
        return np.column_stack([starts, ends[starts, widths]])

    def chains(self, spans: np.ndarray) -> np.ndarray:
        """Each span's gold chain, or -1."""
        return np.array([self.chain_of.get((start, end), -1) for start, end in spans.tolist()], int)


def passages(
    text: Document | Tokens,
    size: int,
    given: list[Span] | None = None,
    chains: Chains | None = None,
) -> list[Passage]:
    length = len(text.words)
    if not length:
        return []
    sentence = np.searchsorted(text.sentence_starts, np.arange(length), side="right")
    numbers: dict[str | None, int] = {None: 0}
    speakers = text.speakers or [None] * length
    speaker = np.array([numbers.setdefault(name, len(numbers)) for name in speakers])
    ends, names = cuts(text.sentence_starts, length, size), list(numbers)
    found = [
        Passage(part.start, text.words[part], sentence[part], speaker[part], names, text.genre)
        for part in starmap(slice, pairwise(ends))
    ]
    for number, chain in enumerate(chains or []):
        for start, end in chain:
            passage = found[np.searchsorted(ends, start, side="right") - 1]
            if end - passage.offset <= len(passage.words):
                passage.chain_of[start - passage.offset, end - passage.offset] = number
    if given is not None:
        spans = in_text_order(np.array(sorted(set(given)), dtype=int).reshape(-1, 2))
        parts = np.split(spans, np.searchsorted(spans[:, 0], ends[1:-1]))
        for passage, part in zip(found, parts, strict=True):
            passage.given = part - passage.offset
    return found


def cuts(sentence_starts: list[int], length: int, size: int) -> list[int]:
    """Where passages start and end: between sentences, unless one is too long for a passage."""
    ends, breaks = [0], np.array([*sentence_starts, length])
    while (left := length - ends[-1]) > size:
        even = ends[-1] + left / -(-left // size)
        fitting = breaks[(breaks > ends[-1]) & (breaks <= ends[-1] + size)]
        ends.append(int(fitting[abs(fitting - even).argmin()] if len(fitting) else even))
    return [*ends, length]


def in_text_order(spans: np.ndarray) -> np.ndarray:
    """Outer spans first, as in the mention table."""
    return spans[np.lexsort((-spans[:, 1], spans[:, 0]))]


def best_uncrossed(spans: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` spans, in text order. One is skipped if it crosses a better one."""
    length = int(spans.max(initial=0)) + 1
    # Of the kept spans that start at a position, the last end; and the other way about.
    last_end, first_start = [0] * length, [length] * length
    kept: list[tuple[int, int]] = []
    for start, end in spans[np.argsort(-scores, kind="stable")].tolist():
        if len(kept) == count:
            break
        inside = slice(start + 1, end)
        if (
            max(last_end[inside], default=0) <= end
            and min(first_start[inside], default=end) >= start
        ):
            kept.append((start, end))
            last_end[start] = max(last_end[start], end)
            first_start[end] = min(first_start[end], start)
    return in_text_order(np.array(kept, dtype=int).reshape(-1, 2))
