"""Words as a transformer's pieces, and long runs of pieces as windows that it can read."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from corefkit.syntax.text import guess_spaces

_MOST_PIECES_A_WORD = 12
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

    @classmethod
    def of(cls, tokenizer: Any, words: Sequence[str], spaces: Spaces = None) -> "Pieces":
        written = spaced(words, spaces)
        split = tokenizer(written, add_special_tokens=False)["input_ids"] if words else []
        if _is_sentencepiece(tokenizer):
            split = [
                ids if word.startswith(" ") else _without_space(tokenizer, word)
                for word, ids in zip(written, split, strict=True)
            ]
        split = [ids[:_MOST_PIECES_A_WORD] or [tokenizer.unk_token_id or 0] for ids in split]
        ids = np.array([piece for ids in split for piece in ids], dtype=np.int64)
        return cls(ids, np.repeat(np.arange(len(split)), [len(ids) for ids in split]))

    @property
    def is_first(self) -> np.ndarray:
        return np.diff(self.word, prepend=-1) > 0


def spaced(words: Sequence[str], after: Spaces = None) -> list[str]:
    """Each word with the space that prose puts before it. To RoBERTa, " ," is not a comma."""
    spaces = [True, *after] if after else guess_spaces(["start", *words], _CLOSES, _OPENS)
    # Half of a surrogate pair, which JSON can hold, would stop the tokenizer.
    encodable = (word.encode(errors="replace").decode() for word in words)
    return [" " * space + word for space, word in zip(spaces, encodable, strict=False)]


def _is_sentencepiece(tokenizer: Any) -> bool:
    """Such a tokenizer puts its mark for a space before whatever it is given."""
    return tokenizer.is_fast and "".join(tokenizer.tokenize("a")).startswith(_SPACE_MARK)


def _without_space(tokenizer: Any, word: str) -> list[int]:
    """The pieces of a word that is written against the one before it, such as a comma."""
    backend = tokenizer.backend_tokenizer
    word = backend.normalizer.normalize_str(word) if backend.normalizer else word
    word = word.replace(" ", _SPACE_MARK).lstrip(_SPACE_MARK)
    return [piece.id for piece in backend.model.tokenize(word)]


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
