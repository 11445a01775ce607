"""Logistic regression, and a user's own scikit-learn classifier."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from corefkit.errors import CorefkitError
from corefkit.learners.base import Attributions, Learner
from corefkit.learners.columns import Columns
from corefkit.learners.tree import Branch, Tree, tree_arrays

_HEADING = "Logistic regression. A number x enters as log2(1 + x)."


class Logistic(Learner):
    """Numbers enter as log2(1 + x): the step from 1 word to 10 matters more than 101 to 110."""

    takes_weights = True

    def probability(self, table: Columns) -> np.ndarray:
        return expit(self._matrix(table) @ self.learned["weights"] + self.learned["intercept"])

    def attributions(self, table: Columns) -> Attributions:
        terms = self._matrix(table) * self.learned["weights"]
        return Attributions(self.encoding.by_feature(terms), self.learned["intercept"])

    def describe(self) -> str:
        intercept = f"{self.learned['intercept']:+8.3f}  intercept"
        return "\n".join(
            [_HEADING, intercept, *self.encoding.list_weights(self.learned["weights"])]
        )

    def _learn(
        self, table: Columns, labels: np.ndarray, weights: np.ndarray | None = None
    ) -> dict[str, Any]:
        from sklearn.linear_model import LogisticRegression

        # Sums depend on the number of threads, and the same seed must give the same model.
        with threadpool_limits(1):
            model = LogisticRegression(solver="newton-cholesky")
            model.fit(self._matrix(table).astype(np.float64), labels, weights)
        return {"weights": model.coef_[0].astype("f4"), "intercept": float(model.intercept_[0])}

    @staticmethod
    def describe_several(models: dict[str, Learner]) -> str:
        """Several regressions, one a column. Weights that are 0 or missing are left blank."""
        columns = [
            {"intercept": one.learned["intercept"]}
            | dict(zip(one.encoding.one_hot_names, one.learned["weights"], strict=True))
            for one in models.values()
        ]
        table = pd.DataFrame(columns, index=list(models)).T.where(lambda one: one.abs() >= 0.005)
        # A category that never occurred needs no row.
        table = table[table.notna().any(axis=1) | ~table.index.str.contains("=")]
        lines = table.to_string(na_rep="", float_format="{:+.2f}".format).splitlines()
        return "\n".join([_HEADING, *map(str.rstrip, lines)])

    def _matrix(self, table: Columns) -> np.ndarray:
        matrix = self.encoding.one_hot(table)
        for values, (name, category) in zip(matrix.T, self.encoding.one_hot_columns, strict=True):
            if category is None and table[name].dtype != bool:
                np.copysign(np.log2(1 + np.abs(values)), values, out=values)
        return matrix


class Estimator(Learner):
    """Any classifier with `predict_proba`. It gets numbers as they are and categories one-hot."""

    def __init__(self, estimator: Any, seed: int = 0) -> None:
        super().__init__(seed)
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict_proba")):
            raise CorefkitError(
                f"The classifier {estimator!r} needs fit and predict_proba methods."
            )
        self.estimator = estimator

    def probability(self, table: Columns) -> np.ndarray:
        matrix = self.encoding.one_hot(table)
        return self.learned["estimator"].predict_proba(matrix)[:, 1] if len(matrix) else np.empty(0)

    def attributions(self, table: Columns) -> Attributions:
        """Only a linear classifier can tell what each feature added."""
        fitted = self.learned["estimator"]
        if not _is_linear(fitted):
            return Attributions()
        terms = self.encoding.one_hot(table) * np.ravel(fitted.coef_)
        return Attributions(self.encoding.by_feature(terms), float(np.ravel(fitted.intercept_)[0]))

    def describe(self) -> str:
        fitted, lines = self.learned["estimator"], [repr(self.estimator)]
        if _is_linear(fitted):
            lines.append(f"{np.ravel(fitted.intercept_)[0]:+8.3f}  intercept")
            lines += self.encoding.list_weights(np.ravel(fitted.coef_))
        elif hasattr(fitted, "feature_importances_"):
            lines += ["Importances:", *self.encoding.list_weights(fitted.feature_importances_)]
        return "\n".join(lines)

    def folded(self, threshold: float) -> Branch | None:
        if not hasattr(fitted := self.learned["estimator"], "tree_"):
            return None
        tree = Tree()
        tree.encoding, tree.learned = self.encoding, self.learned | tree_arrays(fitted)
        return tree.folded(threshold)

    def _learn(self, table: Columns, labels: np.ndarray) -> dict[str, Any]:
        from sklearn.base import clone

        estimator = clone(self.estimator, safe=False)
        settings: dict[str, Any] = getattr(estimator, "get_params", dict)()
        unseeded = [
            name for name in settings if name.endswith("random_state") and settings[name] is None
        ]
        if unseeded:
            estimator.set_params(**dict.fromkeys(unseeded, self.seed))
        estimator.fit(self.encoding.one_hot(table), labels.astype(int))
        return {"estimator": estimator} | self.encoding.one_hot_types(table)


def _is_linear(estimator: Any) -> bool:
    return hasattr(estimator, "coef_") and hasattr(estimator, "intercept_")
