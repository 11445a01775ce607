"""What a system asks of a learner, and two ways to fit any: by group, and on a sample."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from corefkit.learners.columns import Columns, Encoding, take

if TYPE_CHECKING:
    from corefkit.learners.tree import Branch


@dataclass
class Attributions:
    """How a learner came to its scores: a row of contributions a pair, one a feature."""

    contributions: np.ndarray | None = None
    baseline: float | None = None
    paths: list[list[str]] | None = None
    baselines: list[float] | None = None
    """One a pair, in place of `baseline`, where several models scored the pairs."""


class Learner(ABC):
    """A classifier of feature tables. What a subclass keeps in `learned` is stored."""

    takes_weights = False
    """Whether `_learn` takes a weight for each row as a third argument."""

    def __init__(self, seed: int = 0) -> None:
        self.seed = seed
        self.encoding = Encoding({})
        self.learned: dict[str, Any] = {}

    def fit(self, table: Columns, labels: np.ndarray, weights: np.ndarray | None = None) -> Self:
        self.encoding = Encoding.of(table)
        self.learned = self._learn(table, labels, *(() if weights is None else (weights,)))
        return self

    @abstractmethod
    def probability(self, table: Columns) -> np.ndarray:
        """For each row of a table or a DataFrame, the probability that its label is true."""

    def attributions(self, table: Columns) -> Attributions:
        return Attributions()

    def describe(self) -> str:
        return type(self).__name__

    def folded(self, threshold: float) -> "Branch | None":
        """The learner as a decision tree to read, if it is one."""
        return None

    @staticmethod
    def describe_several(models: dict[str, "Learner"]) -> str:
        return "\n".join(f"\n{name}: {one.describe()}" for name, one in models.items())

    def get_state(self) -> dict[str, Any]:
        return {"encoding": list(self.encoding.categories.items()), "learned": self.learned}

    def set_state(self, state: dict[str, Any]) -> Self:
        self.encoding, self.learned = Encoding(dict(state["encoding"])), state["learned"]
        return self

    @abstractmethod
    def _learn(self, table: Columns, labels: np.ndarray) -> dict[str, Any]:
        """What `learned` is to hold."""


_FEWEST = 10
"""A group needs this many rows of each label. One with fewer gets a model of all the rows."""

Fit = Callable[[Learner, Columns, np.ndarray], Learner]


class Grouped:
    """Sends each row to the model for its category in the column `by`, which is no feature."""

    def __init__(self, make: Callable[[], Learner], by: str) -> None:
        self.make, self.by = make, by
        self.learners: dict[str, Learner] = {}

    def fit_each(
        self, table: Columns, labels: np.ndarray, fit: Fit, uses: dict[str, list[str]]
    ) -> None:
        """Fit each group's model by calling `fit`, on the columns that `uses` lists for it."""
        for group, rows in self._rows(table):
            enough = np.bincount(labels[rows], minlength=2).min() >= _FEWEST
            chosen = rows if enough else slice(None)
            own = take(table, chosen)
            features = {name: own[name] for name in uses[group]}
            self.learners[group] = fit(self.make(), features, labels[chosen])

    def probability(self, table: Columns) -> np.ndarray:
        scores = np.zeros(len(table[self.by]), dtype=np.float32)
        for group, rows in self._rows(table):
            if len(rows):
                scores[rows] = self.learners[group].probability(take(table, rows))
        return scores

    def attributions(self, table: Columns) -> Attributions:
        count, names = len(table[self.by]), [name for name in table if name != self.by]
        contributions, baselines = np.zeros((count, len(names))), np.zeros(count)
        paths: list[list[str]] = [[] for _ in range(count)]
        for group, rows in self._rows(table):
            if len(rows):
                found = self.learners[group].attributions(take(table, rows))
                if found.contributions is None:
                    return found
                used = [names.index(name) for name in self.learners[group].encoding.categories]
                contributions[rows[:, None], used] = found.contributions
                baselines[rows] = found.baseline
                for row, path in zip(rows.tolist(), found.paths or (), strict=False):
                    paths[row] = path
        return Attributions(contributions, paths=paths, baselines=baselines.tolist())

    def describe(self) -> str:
        return self.make().describe_several(self.learners)

    def get_state(self) -> dict[str, Any]:
        # The store makes file names of keys, so the groups are listed.
        return {"groups": [[group, one.get_state()] for group, one in self.learners.items()]}

    def set_state(self, state: dict[str, Any]) -> Self:
        self.learners = {group: self.make().set_state(one) for group, one in state["groups"]}
        return self

    def _rows(self, table: Columns) -> Iterator[tuple[str, np.ndarray]]:
        groups = pd.Categorical(table[self.by])
        for code, group in enumerate(groups.categories):
            yield group, np.flatnonzero(groups.codes == code)


_EASY_NEGATIVES = 20_000
"""About how many negatives are drawn whatever their score."""
_HARD_SCORE = 0.02
"""A negative that the pilot model scores this high is always kept."""
_ROWS_AT_ONCE = 20_000


def fit_on_sample(learner: Learner, table: Columns, labels: np.ndarray) -> Learner:
    """Fit a pilot model on a uniform sample, and then the model on the rows that it finds hard.

    This follows local case-control sampling (Fithian and Hastie 2014), but keeps every positive,
    and weights each row by the inverse of its chance of being kept.
    """
    rate = _EASY_NEGATIVES / np.count_nonzero(~labels)
    if rate >= 1 or not learner.takes_weights:
        return learner.fit(table, labels)
    draws = np.random.default_rng(learner.seed).random(len(labels))

    def fit(chances: np.ndarray | float) -> Learner:
        chances = np.where(labels, 1, np.clip(chances, rate, 1))
        kept = np.flatnonzero(draws < chances)
        return learner.fit(take(table, kept), labels[kept], 1 / chances[kept])

    pilot = fit(rate)
    blocks = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(labels), _ROWS_AT_ONCE))
    scores = np.concatenate([pilot.probability(take(table, block)) for block in blocks])
    return fit(scores / _HARD_SCORE)
