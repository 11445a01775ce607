"""What a training document says of the mentions that were found in it, even if it says little."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from corefkit.document import Chains, Document
from corefkit.features.pairs import Pairs, coreferent
from corefkit.features.soon import alias
from corefkit.keys import pair_keys
from corefkit.mentions import Animacy, Gender, Mentions
from corefkit.mentions.gold import chain_numbers


@dataclass
class Annotation:
    """In a partly annotated document, the marked pronouns are the only anaphors.

    One that is a chain by itself has no antecedent.
    """

    mentions: Mentions
    chains: np.ndarray
    """Each mention's gold chain, or -1."""
    key: Chains
    """The gold chains, if they are complete."""
    partial: bool

    @classmethod
    def of(cls, mentions: Mentions, document: Document) -> Self:
        chains = chain_numbers(mentions, document.chains)
        if document.partial:
            return cls(mentions, _with_aliases(mentions, chains), [], partial=True)
        return cls(mentions, chains, document.chains, partial=False)

    @property
    def anaphors(self) -> np.ndarray:
        """Which mentions' antecedents are known."""
        return (self.mentions.is_pronoun & (self.chains >= 0)) | (not self.partial)

    def labels(self, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        """Which pairs corefer, and of which pairs that is known."""
        labels = coreferent(pairs, self.chains)
        if not self.partial:
            return labels, np.ones(len(labels), dtype=bool)
        mentions, chains, i, j = self.mentions, self.chains, pairs.i, pairs.j
        # An unmarked mention is no negative example if it may well be in the chain: a pronoun, a
        # noun that the chain has elsewhere, or any noun for a person before a "he" or "she".
        lemma = np.unique(mentions.head_lemma, return_inverse=True)[1]
        marked = pair_keys(chains[chains >= 0], lemma[chains >= 0])
        is_repeat = np.isin(pair_keys(chains[j.row], lemma[i.row]), marked)
        is_personal = np.isin(j.gender, (Gender.MALE, Gender.FEMALE))
        is_role = is_personal & ~i.is_name & (i.animacy != Animacy.INANIMATE)
        agrees = mentions.could_be[i.row, j.agreement_class]
        unknown = (chains[i.row] < 0) & agrees & (i.is_pronoun | is_repeat | is_role)
        is_open = np.isin(j.row, j.row[unknown]) & ~np.isin(j.row, j.row[labels])
        has_none = np.bincount(chains + 1)[chains[j.row] + 1] == 1
        return labels, ~unknown & (has_none | ~is_open)


def _with_aliases(mentions: Mentions, chains: np.ndarray) -> np.ndarray:
    """Give an annotated name's chain to the other mentions of that name."""
    unannotated, spread = np.flatnonzero(mentions.is_name & (chains < 0)), chains.copy()
    for row in np.flatnonzero(mentions.is_name & (chains >= 0)):
        is_alias = alias(Pairs(mentions, np.full(len(unannotated), row), unannotated))
        spread[unannotated[is_alias]] = chains[row]
    return spread
