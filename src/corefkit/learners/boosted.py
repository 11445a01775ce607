"""Gradient-boosted trees from LightGBM, stored in its text format."""

import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit
from threadpoolctl import threadpool_limits

from corefkit.errors import CorefkitError
from corefkit.learners.base import Attributions, Learner
from corefkit.learners.columns import Columns
from corefkit.parallel import local_jobs
from corefkit.startup import import_without

if TYPE_CHECKING:
    from lightgbm import Booster

_SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.1,
    "num_leaves": 31,
    "feature_fraction": 0.6,
    "lambda_l2": 5.0,
    "max_bin": 63,
    "cat_smooth": 30,
    "max_cat_to_onehot": 6,
    "feature_pre_filter": False,
    # With these two, the number of threads makes no difference to the model.
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
}

# A booster keeps the range of trees that it was last asked for, so two threads would mix theirs up.
_PREDICTING = threading.Lock()


def _lightgbm() -> Any:
    try:
        return import_without("lightgbm", "sklearn")
    except OSError as error:  # LightGBM's wheels do not include the OpenMP library.
        raise CorefkitError(
            f"LightGBM cannot be loaded ({error}). It needs the system's OpenMP library: run "
            "`brew install libomp` on macOS, `apt-get install libgomp1` on Debian or Ubuntu, or "
            "`dnf install libgomp` on Fedora."
        ) from error


class Boosted(Learner):
    def __init__(self, seed: int = 0, rounds: int = 200, **settings: Any) -> None:
        super().__init__(seed)
        self.rounds, self.settings = rounds, settings

    @cached_property
    def booster(self) -> "Booster":
        lightgbm = _lightgbm()
        # Once OpenMP has started threads, a forked process that asks for them waits for ever.
        with threadpool_limits(1, "openmp"):
            return lightgbm.Booster(model_str=self.learned["trees"].decode())

    @cached_property
    def leaf_credits(self) -> "LeafCredits":
        return LeafCredits(self.learned["trees"].decode(), len(self.encoding.categories))

    def raw(self, matrix: np.ndarray, first: int = 0, trees: int | None = None) -> np.ndarray:
        """Log-odds for rows of `encoding.coded`, from all the trees or from a run of them."""
        if not len(matrix):
            return np.empty(0)
        rows = np.ascontiguousarray(matrix)
        with _PREDICTING:
            scores = self.booster.predict(rows, first, trees, raw_score=True, num_threads=1)
        return np.asarray(scores)

    def scores(self, table: Columns) -> np.ndarray:
        """Log-odds."""
        return self.raw(self.encoding.coded(table))

    def probability(self, table: Columns) -> np.ndarray:
        return expit(self.scores(table))

    def attributions(self, table: Columns) -> Attributions:
        """Each split on a row's way to its leaves is credited to the split's feature."""
        matrix = np.ascontiguousarray(self.encoding.coded(table))
        with _PREDICTING:
            leaves = np.asarray(self.booster.predict(matrix, pred_leaf=True, num_threads=1))
        return Attributions(self.leaf_credits.contributions(leaves), self.leaf_credits.baseline)

    def describe(self) -> str:
        gains = self.booster.feature_importance("gain")
        shares = zip(100 * gains / max(gains.sum(), 1e-9), self.encoding.categories, strict=True)
        heading = f"{self.booster.num_trees()} boosted trees. Each feature's share of the gain:"
        rows = (f"{share:6.1f}%  {name}" for share, name in sorted(shares, reverse=True))
        return "\n".join([heading, *rows])

    def boost(
        self,
        matrix: np.ndarray,
        labels: np.ndarray,
        prior: np.ndarray | None = None,
        after: "Boosted | None" = None,
        **settings: Any,
    ) -> dict[str, Any]:
        """What `learned` holds, from rows of `encoding.coded`.

        The trees add to a `prior`, or follow those of the model that they come `after`.
        """
        if not len(matrix):  # With nothing to learn from, every score is even odds.
            matrix, labels, prior = np.zeros((2, matrix.shape[1])), np.array([0, 1]), None
        settings = {
            **_SETTINGS,
            "min_data_in_leaf": int(np.clip(len(labels) // 300, 2, 50)),
            "seed": self.seed,
            "num_threads": local_jobs(),
            **self.settings,
            **settings,
        }
        kinds = self.encoding.categories.values()
        coded = [at for at, categories in enumerate(kinds) if categories is not None]
        data = _lightgbm().Dataset(
            matrix, labels, init_score=prior, categorical_feature=coded, params=settings
        )
        # LightGBM refuses a custom objective when every column is constant. Trees cannot help then.
        if (matrix == matrix[0]).all():
            settings["objective"] = "binary"
        booster = _lightgbm().train(settings, data, self.rounds, init_model=after and after.booster)
        text = booster.model_to_string()
        return {"trees": text.partition("\nfeature_importances:")[0].encode()}

    def _learn(self, table: Columns, labels: np.ndarray) -> dict[str, Any]:
        return self.boost(self.encoding.coded(table), labels)

    def __getstate__(self) -> dict[str, Any]:
        cached = ("booster", "leaf_credits")
        return {name: value for name, value in vars(self).items() if name not in cached}


class LeafCredits:
    """What each feature adds on the way to each leaf, from a model in LightGBM's text format.

    Each split moves the expected score, and that move is credited to the split's feature (Saabas's
    method). The credits add up to the score as SHAP values do, but each leaf's are worked out once,
    so a row costs no more than predicting it.
    """

    def __init__(self, model_text: str, features: int) -> None:
        blocks = model_text.partition("\nend of trees")[0].split("\nTree=")[1:]
        trees, means = zip(*(_tree_credits(block, features) for block in blocks), strict=True)
        self.credits = csr_array(np.vstack(trees))  # Every tree's leaves, by features.
        self.first_leaves = np.cumsum([0, *map(len, trees[:-1])])
        self.baseline: float = sum(means)  # The mean score of the training rows.

    def contributions(self, leaves: np.ndarray) -> np.ndarray:
        """Rows by features, given the leaf that each row reaches in each tree."""
        reached = (leaves.reshape(-1, len(self.first_leaves)) + self.first_leaves).ravel()
        row_starts = np.arange(0, len(reached) + 1, len(self.first_leaves))
        shape = len(row_starts) - 1, self.credits.shape[0]
        chosen = csr_array((np.ones(len(reached)), reached, row_starts), shape=shape)
        return np.asarray((chosen @ self.credits).toarray())


def _tree_credits(block: str, features: int) -> tuple[np.ndarray, float]:
    fields = {
        key: value.split() for key, _, value in (one.partition("=") for one in block.splitlines())
    }
    splits = list(map(int, fields["split_feature"]))
    # Splits are numbered from 0, parents first, and leaf k is written ~k, which is -k - 1. With
    # the leaves in reverse after the splits, both kinds of number index one list.
    children = [
        (int(a), int(b)) for a, b in zip(fields["left_child"], fields["right_child"], strict=True)
    ]
    means = [0.0] * len(splits) + [float(value) for value in reversed(fields["leaf_value"])]
    counts = [0] * len(splits) + [max(int(count), 1) for count in reversed(fields["leaf_count"])]
    for node, (left, right) in reversed(list(enumerate(children))):
        counts[node] = counts[left] + counts[right]
        means[node] = (counts[left] * means[left] + counts[right] * means[right]) / counts[node]
    credits = np.zeros((len(means), features), dtype=np.float64)
    for node, feature in enumerate(splits):
        for child in children[node]:
            credits[child] = credits[node]
            credits[child, feature] += means[child] - means[node]
    return credits[len(splits) :][::-1], means[0]
