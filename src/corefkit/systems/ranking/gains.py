"""What a link is worth: how much the CoNLL score would gain by it, all other links being kept.

Joining two long chains matters more than placing one pronoun, and a chain of two is a whole entity
to CEAF. Near a given F1, each metric is close to a sum over the response's chains, so a link's gain
is the worth of the merged chain less that of its two parts.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from corefkit.document import Chains
from corefkit.systems.ranking.choices import Choices

_USUAL_F1 = 0.68
_LARGEST_GAIN = 8.0
_PLAIN_GAIN = 3.0
_NO_CHAIN = -1


class Gains:
    """Gains in units of one MUC link. The keys tell what a mention and a chain weigh beside it."""

    def __init__(self, keys: Sequence[Chains]) -> None:
        sizes = [len(chain) for key in keys for chain in key if len(chain) > 1]
        links = sum(sizes) - len(sizes)
        self.mention_weight, self.chain_weight = links / sum(sizes), links / len(sizes)

    def of(self, options: Choices) -> np.ndarray:
        """The gain of each option, given the mention table's `first_link`."""
        if not options.judged.all():  # A partial key cannot be scored.
            return np.where(options.right, _PLAIN_GAIN, -_PLAIN_GAIN)
        key = [chain for chain in options.key if len(chain) > 1]
        chain_of = {span: number for number, chain in enumerate(key) for span in chain}
        sizes, links = [len(chain) for chain in key], options.mentions.first_link.tolist()
        # For each row, how many mentions of each gold chain are it or lead back to it.
        behind = [Counter([chain_of.get(span, _NO_CHAIN)]) for span in options.mentions.spans]
        first = list(range(len(links)))
        for row, antecedent in enumerate(links):
            first[row] = first[antecedent] if antecedent >= 0 else row
        for row in reversed(range(len(links))):
            if links[row] >= 0:
                behind[links[row]].update(behind[row])
        gains = []
        for i, j in zip(options.antecedents.tolist(), options.anaphors.tolist(), strict=True):
            own, other = behind[j], behind[first[i]]
            other = other - own if first[i] == first[j] else other
            parts = self._worth(own, sizes) + self._worth(other, sizes)
            gains.append(self._worth(own + other, sizes) - parts)
        return np.clip(gains, -_LARGEST_GAIN, _LARGEST_GAIN)

    def _worth(self, members: Counter[int], sizes: list[int]) -> float:
        """Each metric's two numerators, less the F1's share of its precision denominator."""
        size = members.total()
        if size < 2:
            return 0.0
        shared = [(count, sizes[chain]) for chain, count in members.items() if chain != _NO_CHAIN]
        muc = 2 * sum(count - 1 for count, _ in shared) - _USUAL_F1 * (size - 1)
        b_cubed = sum(count**2 * (1 / gold + 1 / size) for count, gold in shared) - _USUAL_F1 * size
        matches = (2 * count / (gold + size) for count, gold in shared if 2 * count >= gold)
        ceaf = 2 * max(matches, default=0) - _USUAL_F1
        return muc + self.mention_weight * b_cubed + self.chain_weight * ceaf
