"""The mentions of several short texts as one table, and the way back to each text's own.

On a text of one line, a feature or a model costs its call and little else. So they run once on the
joined table, whose columns are those of each text's own table, one after the other. No pair spans
two texts, and a text's scores are exactly those that it gets alone.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np

from corefkit.linking.candidates import Candidates
from corefkit.mentions import Mentions
from corefkit.mentions.estimates import ESTIMATES
from corefkit.mentions.table import Found
from corefkit.syntax.joined import JoinedTokens

_WORD_POSITIONS = (
    *("governor", "clause_subject", "maximal_np", "apposed_to", "predicated_of"),
    *("quoted_speaker", "quoted_addressee"),
)
_ROWS = ("position", "host", "owner", "cluster")
_ROW_BY_ROW = (
    *("position", "is_pronoun", "is_name", "gender", "animacy", "predicated_of", "owner"),
    *("agreement_class", "could_be", "clause_depth", "numerals", "head_rarity", "phrase_vector"),
)
"""Columns that a row's own phrase and its other columns decide, each after those that it reads."""


class JoinedMentions(Mentions):
    """Positions of words and rows count from the first text. Other numbers are each text's own."""

    def __init__(self, tokens: JoinedTokens, tables: Sequence[Mentions]) -> None:
        """Of the texts' own tables, it joins those that have pairs."""
        placed = [one for one in zip(tables, tokens.starts, strict=True) if has_pairs(one[0])]
        super().__init__(tokens, (_moved(one, at) for table, at in placed for one in table.found))
        self._tables, sizes = [table for table, _ in placed], [len(table) for table, _ in placed]
        firsts = list(accumulate(sizes, initial=0))
        self._bounds = list(pairwise(firsts))
        self._offsets = dict.fromkeys(_WORD_POSITIONS, np.repeat([at for _, at in placed], sizes))
        self._offsets |= dict.fromkeys(_ROWS, np.repeat(firsts[:-1], sizes))
        for name in _ROW_BY_ROW:  # These are worked out once, and each text gets its part.
            values = self._shifted(name, super().__getattr__(name), -1)
            for table, (first, end) in zip(self._tables, self._bounds, strict=True):
                setattr(table, name, values[first:end])

    def __getattr__(self, name: str) -> np.ndarray:
        if name.startswith("_"):
            raise AttributeError(name)
        values = np.concatenate([getattr(table, name) for table in self._tables])
        setattr(self, name, self._shifted(name, values, 1))
        return vars(self)[name]

    def _shifted(self, name: str, values: np.ndarray, direction: int) -> np.ndarray:
        """Positions moved into the joined texts or out of them. -1 stands for none, and stays."""
        if name not in self._offsets:
            return values
        return (values + (values >= 0) * direction * self._offsets[name]).astype(values.dtype)

    def split(self, scored: Candidates) -> Iterator[Candidates]:
        """Each text's own candidates, with their scores and clusters but not their features."""
        linked = [link.anaphor for link in scored.sure_links]
        for table, (first, end) in zip(self._tables, self._bounds, strict=True):
            if scored.merges is None:
                yield _part(scored, table, first)
                continue
            table = table.with_columns(cluster=scored.mentions.cluster[first:end] - first)
            own = scored.sure_links[bisect_left(linked, first) : bisect_left(linked, end)]
            links = [
                link._replace(anaphor=link.anaphor - first, antecedent=link.antecedent - first)
                for link in own
            ]
            merges = _part(scored.merges, table, first)
            yield replace(_part(scored, table, first), sure_links=links, merges=merges)


def own_tables(found: Mentions, tokens: JoinedTokens) -> Iterator[Mentions]:
    """Each text's own table of the mentions that were found in the joined texts."""
    bounds = pairwise([*np.searchsorted(found.start, tokens.starts).tolist(), len(found)])
    for text, at, (first, end) in zip(tokens.texts, tokens.starts, bounds, strict=True):
        table = Mentions(text, (_moved(one, -at) for one in found.found[first:end]))
        yield table.with_columns(**{name: getattr(found, name)[first:end] for name in ESTIMATES})


def has_pairs(table: Mentions) -> bool:
    return len(table) > 1


def without_pairs(table: Mentions) -> Candidates:
    none = np.empty(0, np.intp)
    return Candidates(table.spans, none, none, scores=np.empty(0), table=table)


def _moved(mention: Found, words: int) -> Found:
    return Found(mention.start + words, mention.end + words, mention.head + words)


def _part(scored: Candidates, table: Mentions, first: int) -> Candidates:
    own = slice(*scored.anaphors.searchsorted((first, first + len(table))))
    rows = scored.antecedents[own] - first, scored.anaphors[own] - first
    return Candidates(table.spans, *rows, scores=scored.scores[own], table=table)
