"""Feed-forward networks that each leave out a fold of the documents, and score new ones together.

The trees that come after them must learn from scores as poor as those that they will meet. So a
training document is scored by the one network that never saw it. Heads, boundaries and links are
all scored so.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from corefkit.learners.columns import Columns, Encoding, concatenate
from corefkit.learners.folds import splits
from corefkit.neural.encoder import Encoded
from corefkit.neural.runtime import device_of, products_in, seeded, usable
from corefkit.neural.training import Network, Scaler, Schedule, marginal_loss, train

_DROPOUT = 0.4
_INPUT_DROPOUT = 0.3
_ROWS_SAMPLED = 20_000
_LEAST_DEVIATION = 0.03
_ROWS_AT_ONCE = 4000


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


class FeedForward(Network):
    """A network over a row's features and the vectors of a few of its words."""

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
        self.standard_vectors, self.standard_numbers = Scaler(width), Scaler(numbers)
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
        self.standard_vectors.fit(self._tensor(vectors).float(), _LEAST_DEVIATION)
        self.standard_numbers.fit(
            torch.cat([self._numbers(rows) for rows in sample]), _LEAST_DEVIATION
        )

    def forward(self, rows: Rows) -> torch.Tensor:
        with products_in(self.precision, device_of(self)):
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


class Inputs(NamedTuple):
    """One document's `Rows`, with its features still by name."""

    encoded: Encoded
    words: np.ndarray
    columns: Columns
    attention: np.ndarray
    keys: np.ndarray | None = None
    labels: np.ndarray | None = None


@dataclass(frozen=True)
class Plan:
    schedule: Schedule
    hidden: int
    folds: int
    precision: str


class Ensemble:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.members: list[FeedForward] = []

    def fit(self, name: str, tables: Sequence[Inputs], dev: Sequence[Inputs], batch: int) -> Self:
        """Member `k` leaves out every document whose number is `k`, modulo the folds.

        An ensemble that has members stays as it is, so that new trees can be fitted over it.
        """
        if self.members:
            return self
        self.encoding = Encoding.of(concatenate([table.columns for table in tables]))
        first, plan = tables[0], self.plan
        self.shape = {
            "width": first.encoded.vectors.shape[1],
            "places": first.words.shape[1],
            "attention": first.attention.shape[1],
            "outputs": 1 if first.keys is not None else np.asarray(first.labels).shape[1],
            "hidden": plan.hidden,
        }
        documents = [self._rows(table).batches(batch) for table in tables]
        dev_batches = [rows for table in dev for rows in self._rows(table).batches(_ROWS_AT_ONCE)]
        folds = plan.folds if len(tables) >= 2 * plan.folds else 1
        for fold, (kept, held) in enumerate(splits(len(documents), folds)):
            batches = [rows for at in kept or held for rows in documents[at]]
            schedule = replace(plan.schedule, seed=plan.schedule.seed * folds + fold)
            with seeded(schedule.seed):
                member = self._new_member()
            if batches:
                member.fit_scales(batches)
                member.to(usable(first.encoded.encoder.device))
                validate = partial(_likelihood, member, dev_batches)
                title = f"{name} {fold + 1} of {folds}" if folds > 1 else name
                train(member, batches, validate, schedule, title, "log-likelihood")
            # Half precision is ample for a trained network, and halves the stored model.
            self.members.append(member.half().float().eval())
        return self

    @torch.no_grad()
    def scores(self, table: Inputs, example: int | None = None) -> np.ndarray:
        """Log-odds, one column an output. `example` is a training document's number."""
        members, device = self.members, usable(table.encoded.encoder.device)
        if example is not None:
            members = [members[example % len(members)]]
        scores = [np.empty((0, self.shape["outputs"]), dtype=np.float32)]
        for rows in self._rows(table).batches(_ROWS_AT_ONCE):
            votes = torch.stack([member.to(device)(rows) for member in members])
            scores.append(votes.mean(0).cpu().numpy())
        # Rounding hides the last digits, which differ between processors and thread counts.
        return np.concatenate(scores).round(2)

    def get_state(self) -> dict[str, Any]:
        return {
            "encoding": list(self.encoding.categories.items()),
            "shape": self.shape,
            "members": [{"safetensors": member.to_bytes()} for member in self.members],
        }

    def set_state(self, state: dict[str, Any]) -> Self:
        self.encoding, self.shape = Encoding(dict(state["encoding"])), state["shape"]
        self.members = [self._new_member().eval() for _ in state["members"]]
        for member, stored in zip(self.members, state["members"], strict=True):
            member.take_bytes(stored["safetensors"])
        return self

    def _new_member(self) -> FeedForward:
        return FeedForward(self.encoding, self.plan.precision, **self.shape)

    def _rows(self, table: Inputs) -> Rows:
        features = np.ascontiguousarray(self.encoding.coded(table.columns))
        return Rows(
            table.encoded.vectors, table.words, features, table.attention, table.keys, table.labels
        )


def _likelihood(member: FeedForward, batches: Sequence[Rows]) -> float:
    """The mean log-likelihood of a row."""
    return -sum(member.loss(rows).item() for rows in batches) / max(sum(map(len, batches)), 1)
