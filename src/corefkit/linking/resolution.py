"""What a system makes of a document, and the rules that choose links from scored pairs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from corefkit.document import Chains, Span
from corefkit.linking.candidates import Candidates
from corefkit.mentions import Mentions
from corefkit.mentions.arcs import Arc, chains_of
from corefkit.mentions.table import with_heads
from corefkit.syntax.tokens import Tokens

LINKINGS = ("closest-first", "best-first", "merge-all")


@dataclass
class Resolution:
    """What a system made of one document."""

    mentions: Mentions
    links: list[Arc]
    singletons: Sequence[int] = ()
    """Rows that are a chain even if nothing links them."""
    candidates: Candidates | None = field(default=None, repr=False)
    """Every pair that a ranking system scored."""

    @cached_property
    def chains(self) -> Chains:
        pairs = ((link.antecedent, link.anaphor) for link in self.links)
        return chains_of(self.mentions.spans, pairs, self.singletons)

    @property
    def sentence_starts(self) -> list[int]:
        return self.mentions.tokens.sentence_starts


@dataclass
class Unparsed:
    """The same, from a system that needs no parse. Links and singletons count rows of `spans`."""

    spans: list[Span]
    heads: list[int]
    """The word of each span that the system attended to most."""
    links: list[Arc]
    singletons: Sequence[int]
    sentence_starts: list[int]
    candidates: Candidates = field(repr=False)

    @cached_property
    def chains(self) -> Chains:
        pairs = ((link.antecedent, link.anaphor) for link in self.links)
        return chains_of(self.spans, pairs, self.singletons)

    def with_parse(self, tokens: Tokens) -> Resolution:
        """Names, edits and error reports need a mention table, and that needs the parse."""
        mentions = Mentions(tokens, with_heads(tokens, self.spans))
        return Resolution(mentions, self.links, self.singletons, self.candidates)


def choose_links(
    antecedents: np.ndarray,
    anaphors: np.ndarray,
    scores: np.ndarray,
    threshold: float | np.ndarray,
    linking: str = "closest-first",
) -> np.ndarray:
    """The indices of the pairs to link, of those that score at least the threshold."""
    accepted = np.flatnonzero(scores >= threshold)
    if linking == "merge-all":
        return accepted
    preference = [-antecedents[accepted]]
    if linking == "best-first":
        preference.append(-scores[accepted])
    ordered = accepted[np.lexsort((*preference, anaphors[accepted]))]
    return ordered[np.diff(anaphors[ordered], prepend=-1) != 0]
