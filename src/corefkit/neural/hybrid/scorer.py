"""A feed-forward network over a row's features and the vectors of a few of its words.

Heads, boundaries and links are all such rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from corefkit.learners.columns import Encoding
from corefkit.neural.likelihood import marginal_loss
from corefkit.neural.precision import products_in
from corefkit.neural.training import Network

_DROPOUT = 0.4
_INPUT_DROPOUT = 0.3
_ROWS_SAMPLED = 20_000


@dataclass
class Rows:
    """Some rows of one document."""

    vectors: np.ndarray
    """The whole document's, one a word."""
    words: np.ndarray
    """For each row, the positions of its words. The first two are also multiplied."""
    features: np.ndarray
    attention: np.ndarray
    keys: np.ndarray | None = None
    """Adjacent rows with one key are the options of one choice. Without keys, each is yes or no."""
    labels: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.words)

    def subset(self, chosen: np.ndarray | slice) -> "Rows":
        own = {name: one for name, one in vars(self).items() if name != "vectors"}
        return replace(self, **{name: one[chosen] for name, one in own.items() if one is not None})

    def batches(self, size: int) -> list["Rows"]:
        """Parts of about this many rows, which split no choice."""
        cuts = np.linspace(0, len(self), len(self) // size + 2).astype(int)
        if self.keys is not None and len(self):
            cuts[:-1] = np.searchsorted(self.keys, self.keys[cuts[:-1]])
        return [self.subset(slice(*ends)) for ends in pairwise(np.unique(cuts))]


class Standardise(nn.Module):
    """A few of an encoder's dimensions are a hundred times the others, and so are some features."""

    mean: torch.Tensor
    scale: torch.Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def fit(self, sample: torch.Tensor) -> None:
        self.mean, self.scale = sample.mean(0), 1 / (sample.std(0, correction=0) + 0.03)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return (values - self.mean) * self.scale


class Scorer(Network):
    def __init__(
        self,
        encoding: Encoding,
        precision: str,
        width: int,
        places: int,
        attention: int,
        outputs: int,
        hidden: int,
    ) -> None:
        super().__init__()
        self.precision = precision
        sizes = [None if known is None else len(known) for known in encoding.categories.values()]
        self.numeric = [at for at, size in enumerate(sizes) if size is None]
        self.categorical = [at for at, size in enumerate(sizes) if size is not None]
        # Each feature has an entry before its categories, for those that training never met.
        ends = np.cumsum([0, *(size + 1 for size in sizes if size is not None)])
        self.first_codes = ends[:-1] + 1
        self.categories = nn.EmbeddingBag(int(ends[-1]) + 1, hidden, mode="sum")
        nn.init.normal_(self.categories.weight, std=0.02)
        numbers, narrow = len(self.numeric) + attention, 2 * hidden // 3
        self.standard_vectors, self.standard_numbers = Standardise(width), Standardise(numbers)
        self.narrow = nn.Sequential(
            nn.Dropout(_INPUT_DROPOUT), nn.Linear(width, narrow), nn.Dropout(_DROPOUT)
        )
        self.first = nn.Linear(narrow * (places + (places > 1)) + numbers, hidden)
        self.rest = nn.Sequential(
            nn.GELU(),
            nn.Dropout(_DROPOUT),
            nn.Linear(hidden, hidden // 2),
            nn.GELU(),
            nn.Linear(hidden // 2, outputs),
        )

    def fit_scales(self, batches: Sequence[Rows]) -> None:
        sample = batches[:: sum(map(len, batches)) // _ROWS_SAMPLED + 1]
        vectors = np.concatenate([rows.vectors[np.unique(rows.words)] for rows in sample])
        self.standard_vectors.fit(self._tensor(vectors).float())
        self.standard_numbers.fit(torch.cat([self._numbers(rows) for rows in sample]))

    def forward(self, rows: Rows) -> torch.Tensor:
        with products_in(self.precision):
            return self._scores(rows).float()

    def _scores(self, rows: Rows) -> torch.Tensor:
        words, places = np.unique(rows.words, return_inverse=True)
        vectors = self.narrow(self.standard_vectors(self._tensor(rows.vectors[words]).float()))
        parts = [vectors.index_select(0, self._tensor(place)) for place in places.T]
        parts += [parts[0] * parts[1]] if len(parts) > 1 else []
        hidden = self.first(torch.cat([*parts, self.standard_numbers(self._numbers(rows))], dim=1))
        if self.categorical:
            codes = rows.features[:, self.categorical].astype(np.int64) + self.first_codes
            hidden = hidden + self.categories(self._tensor(codes))
        return self.rest(hidden)

    def loss(self, example: Rows, epoch: int = 0) -> torch.Tensor:
        """The negative log-likelihood of the labels, summed."""
        scores, labels = self(example), self._tensor(example.labels)
        if example.keys is None:
            return functional.binary_cross_entropy_with_logits(
                scores, labels.float(), reduction="sum"
            )
        _, starts, choice = np.unique(example.keys, return_index=True, return_inverse=True)
        place = np.arange(len(example)) - starts[choice]
        at, shape = (self._tensor(choice), self._tensor(place)), (len(starts), place.max() + 1)
        return marginal_loss(
            scores.new_full(shape, -torch.inf).index_put(at, scores[:, 0]),
            labels.new_zeros(shape).index_put(at, labels),
        )

    def _numbers(self, rows: Rows) -> torch.Tensor:
        features = self._tensor(rows.features[:, self.numeric]).nan_to_num(0, 1e9, -1e9)
        squashed = features.sign() * features.abs().log1p()
        return torch.cat([squashed, self._tensor(rows.attention) / 255], dim=1)

    def _tensor(self, values: np.ndarray | None) -> torch.Tensor:
        return torch.as_tensor(np.ascontiguousarray(values), device=self.first.weight.device)
