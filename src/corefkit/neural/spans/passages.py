"""All that a span ranker may know of a document, cut into passages of bounded length."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from corefkit.document import Chains, Document, Span
from corefkit.syntax.tokens import Tokens


@dataclass
class Passage:
    """Positions count from its own first word, which is the document's word `offset`."""

    offset: int
    words: list[str]
    sentence: np.ndarray
    speaker: np.ndarray
    """A number for each word's speaker that holds throughout the document. 0 is unknown."""
    genre: str | None
    given: np.ndarray | None = None
    """The only spans to consider, where the caller has chosen them."""
    chain_of: dict[Span, int] = field(default_factory=dict)
    """In training, the gold mentions."""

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
    ends = cuts(text.sentence_starts, length, size)
    found = [
        Passage(start, text.words[start:end], sentence[start:end], speaker[start:end], text.genre)
        for start, end in pairwise(ends)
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
