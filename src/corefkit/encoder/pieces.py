"""Words as a transformer's pieces, and long runs of pieces as windows that it can read."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from corefkit.syntax.text import guess_spaces

LONGEST_WINDOW = 512
GAP = "\ufdd0"
"""A word that is left unsaid. It is read as the mask, which encoders learn to fill in."""

_MOST_PIECES_A_WORD = 12
_WORDS_REMEMBERED = 20_000
_SPACE_MARK = "▁"
# Stored models were trained with exactly these marks, which differ a little from the parser's.
_CLOSES = re.compile(r"[.,;:!?%)\]}”’…]+|n['’]t|['’](s|m|d|re|ve|ll)|-", re.IGNORECASE)
_OPENS = frozenset("([{“‘$-")

Spaces = Sequence[bool] | None
"""Whether a space follows each word, or None to guess that as for English."""


@dataclass
class Pieces:
    """Every word has at least one piece, so that it has a vector."""

    ids: np.ndarray
    word: np.ndarray
    """The word that each piece is part of."""

    @property
    def is_first(self) -> np.ndarray:
        return np.diff(self.word, prepend=-1) > 0


class Splitter:
    """An encoder's tokenizer, for text that is already cut into words."""

    def __init__(self, encode: Callable[..., list[int]], unknown: int | None, backend: Any) -> None:
        """`backend` is the `tokenizers.Tokenizer` behind `encode`, or None if it has none."""
        self._encode, self._unknown, self._backend = encode, unknown or 0, backend
        self._pieces_of = lru_cache(_WORDS_REMEMBERED)(self._split)
        bare, marked = (encode("a", add_special_tokens=wanted) for wanted in (False, True))
        start = marked.index(bare[0])
        self.marks = marked[:start], marked[start + len(bare) :]
        """The pieces that it expects before and after a text, such as [CLS] and [SEP]."""
        # SentencePiece puts its mark for a space before whatever it is given.
        self._adds_space = backend and backend.id_to_token(bare[0]).startswith(_SPACE_MARK)

    def __reduce__(self) -> tuple[Any, ...]:
        """A system that goes to a worker is pickled, which the remembered words cannot be."""
        return Splitter, (self._encode, self._unknown, self._backend)

    def split(self, words: Sequence[str], spaces: Spaces = None) -> Pieces:
        split = list(map(self._pieces_of, spaced(words, spaces)))
        ids = np.array([piece for ids in split for piece in ids], dtype=np.int64)
        return Pieces(ids, np.repeat(np.arange(len(split)), [len(ids) for ids in split]))

    def starts(self, run: str) -> list[int]:
        """The characters at which the pieces start."""
        return [start for start, _ in self._backend.encode(run, add_special_tokens=False).offsets]

    def _split(self, word: str) -> list[int]:
        if word.lstrip() == GAP and self._backend:
            ids = list(filter(None, map(self._backend.token_to_id, ("<mask>", "[MASK]"))))
        elif self._adds_space and not word.startswith(" "):
            normalizer = self._backend.normalizer
            word = normalizer.normalize_str(word) if normalizer else word
            word = word.replace(" ", _SPACE_MARK).lstrip(_SPACE_MARK)
            ids = [piece.id for piece in self._backend.model.tokenize(word)]
        else:
            ids = self._encode(word, add_special_tokens=False)
        return ids[:_MOST_PIECES_A_WORD] or [self._unknown]


def spaced(words: Sequence[str], after: Spaces = None) -> list[str]:
    """Each word with the space that prose puts before it. To RoBERTa, " ," is not a comma."""
    spaces = [True, *after] if after else guess_spaces(["start", *words], _CLOSES, _OPENS)
    # Half of a surrogate pair, which JSON can hold, would stop the tokenizer.
    encodable = (word.encode(errors="replace").decode() for word in words)
    return [" " * space + word for space, word in zip(spaces, encodable, strict=False)]


class Window(NamedTuple):
    start: int
    end: int
    own_start: int
    own_end: int
    """The window answers for these pieces, and reads the others as their context."""


def windows(length: int, size: int, overlap: int = 0) -> list[Window]:
    """As few windows as will do, of nearly equal size. Every piece is exactly one window's own."""
    if length <= size:
        return [Window(0, length, 0, length)] if length else []
    count = -(-(length - overlap) // (size - overlap))
    starts = [(length - overlap) * number // count for number in range(count + 1)]
    # What came before a word says more of its antecedent than what follows.
    handovers = [0, *(start + overlap * 3 // 4 for start in starts[1:-1]), length]
    return [
        Window(start, following + overlap, *own)
        for (start, following), own in zip(pairwise(starts), pairwise(handovers), strict=True)
    ]
