"""An example to copy: `make ablate FEATURES=soon,grows_longer ARGS="--only grows_longer"`."""

import numpy as np

from corefkit.features import Pairs, feature


@feature(group="custom")
def grows_longer(pairs: Pairs) -> np.ndarray:
    """Neither is a pronoun, and the anaphor has more words than the antecedent."""
    i, j = pairs.i, pairs.j  # Antecedents and anaphors: each column has one value a pair.
    return ~i.is_pronoun & ~j.is_pronoun & (j.end - j.start > i.end - i.start)
