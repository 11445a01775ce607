"""Boosted trees that choose: one softmax over each group of options and "none of them"."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from corefkit.keys import pair_keys
from corefkit.learners.boosted import Boosted
from corefkit.learners.columns import Columns, Encoding
from corefkit.learners.folds import splits

_LARGEST_SCORE = 30.0
_FEWEST_TREES_TO_SKIP = 100
_TREES_AT_ONCE = 80
"""So many fit in the processor's cache. With 320 at once, each takes half as long again."""


class Groups:
    """Runs of rows that have the same key, such as one mention's candidates."""

    def __init__(self, keys: np.ndarray) -> None:
        opens = np.ones(len(keys), dtype=bool)
        opens[1:] = keys[1:] != keys[:-1]
        self.starts = np.flatnonzero(opens)
        self.number = np.cumsum(opens) - 1

    def total(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum over its group."""
        return np.bincount(self.number, values, len(self.starts))[self.number]

    def order(self, scores: np.ndarray) -> np.ndarray:
        """The rows, with each group's highest score first. Ties keep their order."""
        return np.lexsort((-scores, self.number))

    def best(self, scores: np.ndarray) -> np.ndarray:
        """Each group's best row."""
        return self.order(scores)[self.starts]

    def rank(self, scores: np.ndarray) -> np.ndarray:
        """Each row's place in its group, from 0."""
        ranks = np.empty(len(scores), dtype=np.int32)
        ranks[self.order(scores)] = np.arange(len(scores)) - self.starts[self.number]
        return ranks

    def softmax(self, scores: np.ndarray) -> np.ndarray:
        """Each row's probability. "None of them" scores 0, and has what is left."""
        odds = _odds(scores)
        return odds / (1 + self.total(odds))


class Ranking(Boosted):
    """Maximises the probability of any right option, or of "none" in a group that has none.

    An option's score is its log-odds against "none of them".
    """

    def fit_choices(
        self, table: Columns, keys: np.ndarray, labels: np.ndarray, sharpness: float = 1.0
    ) -> Self:
        """Learn from a table in which the rows of one choice are adjacent and share a key.

        With a `sharpness` under 1, the right options that score less are encouraged too.
        """
        self.encoding = Encoding.of(table)
        objective = choice_objective(keys, labels, sharpness)
        self.learned = self.boost(self.encoding.coded(table), labels, objective=objective)
        return self

    def quick_scores(
        self, table: Columns, keys: np.ndarray, hopeless: float, usual_fall: float
    ) -> np.ndarray:
        """`scores`, but an option that the first trees find `hopeless` skips the other trees."""
        trees = self.booster.num_trees() if self.learned else 0
        if trees < _FEWEST_TREES_TO_SKIP:
            return self.scores(table)
        matrix = self.encoding.coded(table)
        scores = self.raw(matrix, trees=trees // 5)
        hopeful = Groups(keys).softmax(scores) >= hopeless
        matrix = matrix[hopeful]
        for first in range(trees // 5, trees, _TREES_AT_ONCE):
            scores[hopeful] += self.raw(matrix, first, _TREES_AT_ONCE)
        scores[~hopeful] -= usual_fall
        return scores


def choice_objective(
    keys: np.ndarray, labels: np.ndarray, sharpness: float, prior: np.ndarray | float = 0.0
) -> Callable[[np.ndarray, Any], tuple[np.ndarray, np.ndarray]]:
    """The gradient and the Hessian of the softmax loss, as LightGBM asks for them."""
    groups = Groups(keys)

    def objective(scores: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
        odds = _odds(scores + prior)
        predicted = odds / (1 + groups.total(odds))
        odds = odds**sharpness * labels
        wanted = odds / (groups.total(odds) + 1e-30)
        return predicted - wanted, predicted * (1 - predicted) + 1e-6

    return objective


def joined_keys(parts: Iterable[np.ndarray]) -> np.ndarray:
    """Several tables' keys in one array, such that no group runs from one table into the next."""
    return np.concatenate([pair_keys(number, keys) for number, keys in enumerate(parts)])


def _odds(scores: np.ndarray) -> np.ndarray:
    return np.exp(np.clip(scores, -_LARGEST_SCORE, _LARGEST_SCORE))


Model = TypeVar("Model", bound=Boosted)

_FOLDS = 3
_ROUNDS = (0, 10, 20, 40, 80, 120)
# A few documents can only bear small, cautious corrections.
_TREES = {"learning_rate": 0.05, "num_leaves": 12, "feature_fraction": 0.4, "lambda_l2": 20.0}


class Choices(NamedTuple):
    """One document's rows. Adjacent rows with one key are the options of one choice.

    A yes-or-no decision is a choice with a single option.
    """

    table: Columns
    keys: np.ndarray
    labels: np.ndarray
    prior: np.ndarray | float = 0.0
    """What is added to the model's log-odds."""


class _Rows(NamedTuple):
    matrix: np.ndarray
    keys: np.ndarray
    labels: np.ndarray
    prior: np.ndarray


def continued(
    model: Model, documents: Sequence[Choices], seed: int, sharpness: float = 1.0
) -> Model:
    """A copy with as many more trees as cross-validation over the documents supports, or none."""

    def rows(part: Sequence[Choices]) -> _Rows:
        return _Rows(
            np.concatenate([model.encoding.coded(one.table) for one in part]),
            joined_keys(one.keys for one in part),
            np.concatenate([one.labels for one in part]),
            np.concatenate([one.prior + np.zeros(len(one.keys)) for one in part]),
        )

    def grown(train: _Rows, rounds: int) -> Boosted:
        longer = Boosted(seed, rounds, **_TREES)
        longer.encoding = model.encoding
        objective = choice_objective(train.keys, train.labels, sharpness, train.prior)
        longer.learned = longer.boost(train.matrix, train.labels, after=model, objective=objective)
        return longer

    documents = [one for one in documents if len(one.keys) > 1]
    if len(documents) < 2:
        return model
    losses, known = np.zeros(len(_ROUNDS)), model.booster.num_trees()
    for split in splits(len(documents), _FOLDS):
        train, test = (rows([documents[at] for at in part]) for part in split)
        trial = grown(train, _ROUNDS[-1])
        losses += [_loss(test, trial.raw(test.matrix, trees=known + more)) for more in _ROUNDS]
    result = copy(model)
    if rounds := _ROUNDS[losses.argmin()]:
        result.learned = grown(rows(documents), rounds).learned
    return result


def _loss(rows: _Rows, scores: np.ndarray) -> float:
    """Minus the log-probability of a right option, or of "none" where no option is right."""
    groups = Groups(rows.keys)
    shares = groups.softmax(scores + rows.prior)
    has_answer = groups.total(rows.labels) > 0
    right = np.where(has_answer, groups.total(shares * rows.labels), 1 - groups.total(shares))
    return -float(np.log(right[groups.starts] + 1e-6).sum())
