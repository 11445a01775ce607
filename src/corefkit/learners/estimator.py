"""A user's own scikit-learn classifier."""

from typing import Any

import numpy as np
from sklearn.base import clone

from corefkit.errors import CorefkitError
from corefkit.learners.base import Learner, Table


class Estimator(Learner):
    """Any classifier with `predict_proba`. It gets numbers as they are and categories one-hot."""

    def __init__(self, estimator: Any, seed: int = 0) -> None:
        super().__init__(seed)
        if not (hasattr(estimator, "fit") and hasattr(estimator, "predict_proba")):
            raise CorefkitError(
                f"The classifier {estimator!r} needs fit and predict_proba methods."
            )
        self.estimator = estimator

    def probability(self, table: Table) -> np.ndarray:
        matrix = self.encoding.one_hot(table)
        return self.learned["estimator"].predict_proba(matrix)[:, 1] if len(matrix) else np.empty(0)

    def describe(self) -> str:
        return repr(self.estimator)

    def _learn(self, table: Table, labels: np.ndarray) -> dict[str, Any]:
        estimator = clone(self.estimator, safe=False)
        settings = getattr(estimator, "get_params", dict)()
        unseeded = [
            name for name in settings if name.endswith("random_state") and settings[name] is None
        ]
        if unseeded:
            estimator.set_params(**dict.fromkeys(unseeded, self.seed))
        estimator.fit(self.encoding.one_hot(table), labels.astype(int))
        return {"estimator": estimator}
