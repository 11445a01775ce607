"""Which mention of the key each mention of a response stands for, as the CorefUD scorer decides."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from corefkit.document import Chains, Document, Span
from corefkit.errors import CorefkitError
from corefkit.formats.conllu import head_of
from corefkit.scoring.metrics import aligned_cells, distinct_chains
from corefkit.scoring.pairing import Pair

MATCHES = ("exact", "head", "partial")

Parser = Callable[[Document], Callable[[int, int], int]]
"""Parses a document, and gives a function from a span's start and end to its head word."""


class Heads:
    """The head word of a pair's mentions, counted in the key's words."""

    def __init__(self, pair: Pair, parser: Parser) -> None:
        self.pair, self.parser = pair, parser

    def in_key(self, span: Span) -> int:
        key = self.pair.key
        if key.heads and span in key.heads:
            return key.heads[span]
        if span[1] - span[0] == 1:
            return span[0]
        return head_of(span, key.governors) if key.governors else self._parsed(*span)

    def in_response(self, span: Span) -> int:
        """The response's own heads count only if the key has heads, since conventions differ."""
        head = (self.pair.response.heads or {}).get(span) if self.pair.key.heads else None
        if head is None:
            return self.in_key(self.pair.in_key(span))
        return self.pair.in_key((head, head + 1))[0]

    @cached_property
    def _parsed(self) -> Callable[[int, int], int]:
        return self.parser(self.pair.key)


def match_mentions(
    pair: Pair, match: str, parser: Parser, smallest_chain: int = 1
) -> dict[Span, Span]:
    """The key's span for each span of the response that has one. No key span is given twice."""
    check_match(match)
    gold, found = (
        {span for chain in distinct_chains(side.chains, smallest_chain) for span in chain}
        for side in (pair.key, pair.response)
    )
    heads, matched = Heads(pair, parser), {}
    for span in sorted(found - pair.cut):
        twin = pair.in_key(span)
        if twin in gold and (match != "head" or heads.in_key(twin) == heads.in_response(span)):
            matched[span] = twin
            gold.remove(twin)
    if match == "exact":
        return matched
    return matched | _by_overlap(sorted(gold), sorted(found - matched.keys()), match, heads)


def matched_chains(pair: Pair, matched: dict[Span, Span]) -> Chains:
    """The response as the metrics see it. A span that matches nothing lies outside the key."""
    return [
        [matched.get((start, end), (-end - 1, -start - 1)) for start, end in chain]
        for chain in pair.response.chains
    ]


def check_match(match: str) -> None:
    if match not in MATCHES:
        raise CorefkitError(f"match must be 'exact', 'head' or 'partial', not {match!r}.")


def _by_overlap(gold: list[Span], found: list[Span], match: str, heads: Heads) -> dict[Span, Span]:
    """Pair the remaining mentions one to one, so that they cover the most of the key's mentions."""
    rows_with_head: dict[int, list[int]] = {}
    for row, span in enumerate(gold):
        rows_with_head.setdefault(heads.in_key(span), []).append(row)
    cells = []
    for column, span in enumerate(found):
        start, end = heads.pair.in_key(span)
        # A partial match holds the key's head anywhere, and stays inside the key's mention.
        words = [heads.in_response(span)] if match == "head" else range(start, end)
        for row in (row for word in words for row in rows_with_head.get(word, [])):
            gold_start, gold_end = gold[row]
            shared = min(end, gold_end) - max(start, gold_start)
            if match == "head" or shared == end - start:
                cells.append((row, column, shared / (gold_end - gold_start)))
    if not cells:
        return {}
    rows, columns, shares = map(np.array, zip(*cells, strict=True))
    chosen = aligned_cells(rows, columns, shares, (len(gold), len(found)))
    return {found[columns[cell]]: gold[rows[cell]] for cell in np.flatnonzero(chosen)}
