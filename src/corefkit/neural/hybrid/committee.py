"""Networks that each leave out a fold of the documents, and score new ones together.

The trees that come after them must learn from scores as poor as those that they will meet. So a
training document is scored by the one network that never saw it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import torch

from corefkit.learners.columns import Columns, Encoding, concatenate
from corefkit.neural.hybrid.scorer import Rows, Scorer
from corefkit.neural.runtime import current_device, seeded
from corefkit.neural.training import Schedule, train

_ROWS_AT_ONCE = 4000


class Inputs(NamedTuple):
    """One document's `Rows`, with its features still by name."""

    vectors: np.ndarray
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


class Committee:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.members: list[Scorer] = []

    def fit(self, name: str, tables: Sequence[Inputs], dev: Sequence[Inputs], batch: int) -> Self:
        """Member `k` leaves out every document whose number is `k`, modulo the folds.

        A committee that has members stays as it is, so that new trees can be fitted over it.
        """
        if self.members:
            return self
        self.encoding = Encoding.of(concatenate([table.columns for table in tables]))
        first, plan = tables[0], self.plan
        self.shape = {
            "width": first.vectors.shape[1],
            "places": first.words.shape[1],
            "attention": first.attention.shape[1],
            "outputs": 1 if first.keys is not None else np.asarray(first.labels).shape[1],
            "hidden": plan.hidden,
        }
        documents = [self._rows(table).batches(batch) for table in tables]
        dev_batches = [rows for table in dev for rows in self._rows(table).batches(_ROWS_AT_ONCE)]
        folds = plan.folds if len(tables) >= 2 * plan.folds else 1
        for fold in range(folds):
            kept = (one for at, one in enumerate(documents) if folds == 1 or at % folds != fold)
            batches = [rows for document in kept for rows in document]
            schedule = replace(plan.schedule, seed=plan.schedule.seed * folds + fold)
            with seeded(schedule.seed):
                member = self._new_member()
            if batches:
                member.fit_scales(batches)
                judge = partial(_likelihood, member, dev_batches)
                title = f"{name} {fold + 1} of {folds}" if folds > 1 else name
                train(member, batches, judge, schedule, title, "log-likelihood")
            # Half precision is ample for a trained network, and halves the stored model.
            self.members.append(member.half().float().eval())
        return self

    @torch.no_grad()
    def scores(self, table: Inputs, example: int | None = None) -> np.ndarray:
        """Log-odds, one column an output. `example` is a training document's number."""
        members = self.members
        if example is not None:
            members = [members[example % len(members)]]
        scores = [np.empty((0, self.shape["outputs"]), dtype=np.float32)]
        for rows in self._rows(table).batches(_ROWS_AT_ONCE):
            votes = torch.stack([member.to(current_device())(rows) for member in members])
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

    def _new_member(self) -> Scorer:
        return Scorer(self.encoding, self.plan.precision, **self.shape)

    def _rows(self, table: Inputs) -> Rows:
        features = np.ascontiguousarray(self.encoding.coded(table.columns))
        return Rows(table.vectors, table.words, features, table.attention, table.keys, table.labels)


def _likelihood(member: Scorer, batches: Sequence[Rows]) -> float:
    """The mean log-likelihood of a row."""
    return -sum(member.loss(rows).item() for rows in batches) / max(sum(map(len, batches)), 1)
