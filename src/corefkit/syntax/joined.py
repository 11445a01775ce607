"""Several short texts as one, so that NumPy's cost for each call is paid once for them all."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np

from corefkit.syntax.codes import Codes
from corefkit.syntax.tokens import Tokens

_LONGEST = 1000
"""In words. A longer text gains nothing by being joined."""


def joinable_kind(text: Tokens) -> tuple[object, ...] | None:
    """What texts must have in common to be joined, or None for one that stays alone."""
    # Only the English columns are known to keep within their text.
    if not 0 < len(text) <= _LONGEST or text.given_mentions is not None or text.language != "en":
        return None
    return text.vectors, text.context.shape[1], text.genre, text.corpus


def joined_rows(parts: Sequence[np.ndarray]) -> np.ndarray:
    """The texts' arrays of one row a word, with a row of zeros for the empty word after each."""
    zeros = np.zeros_like(parts[0][:1])
    return np.concatenate([rows for part in parts for rows in (part, zeros)])


@dataclass(eq=False, repr=False, frozen=True)
class JoinedTokens(Tokens):
    """An empty word follows each text, and has the codes of "no word".

    Code that looks beyond a word's sentence must keep within `codes.text_start` and
    `codes.text_end`, or ask for the word's own `text_at`.
    """

    texts: Sequence[Tokens] = field(default_factory=list)
    starts: Sequence[int] = field(default_factory=list)
    """The position of each text's first word."""

    @classmethod
    def of(cls, texts: Sequence[Any], **more: Any) -> Self:
        """The texts must be of one `joinable_kind`. `more` are the fields of a subclass."""
        first, starts = texts[0], list(accumulate((len(one) + 1 for one in texts[:-1]), initial=0))
        placed = list(zip(texts, starts, strict=True))
        return cls(
            name=first.name,
            words=[word for one in texts for word in (*one.words, "")],
            tags=[tag for one in texts for tag in (*one.tags, "")],
            deps=[dep for one in texts for dep in (*one.deps, "")],
            heads=[at + head for one, at in placed for head in (*one.heads, len(one))],
            entities=[
                (at + a, at + b, label) for one, at in placed for a, b, label in one.entities
            ],
            sentence_starts=[
                at + a for one, at in placed for a in (*one.sentence_starts, len(one))
            ],
            context=joined_rows([one.context for one in texts]),
            vectors=first.vectors,
            genre=first.genre,
            corpus=first.corpus,
            texts=texts,
            starts=starts,
            **more,
        )

    def text_at(self, word: int) -> tuple[Tokens, int]:
        number = bisect_right(self.starts, word) - 1
        return self.texts[number], self.starts[number]

    @cached_property
    def codes(self) -> Codes:
        codes, lengths = Codes(self), np.array([len(one) for one in self.texts])
        ends = self.starts + lengths
        for labels in (codes.tag, codes.dep, codes.function_word, codes.verb, codes.shape):
            labels[ends] = 0
        codes.right[ends] = ends
        codes.text_start[:-1] = np.repeat(self.starts, lengths + 1)
        codes.text_end[:-1] = np.repeat(ends, lengths + 1)
        return codes
