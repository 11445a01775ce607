"""Classifiers of feature tables that can explain their scores and be stored without pickle."""

from typing import Any

from corefkit.errors import CorefkitError
from corefkit.learners.base import Learner
from corefkit.learners.boosted import Boosted
from corefkit.learners.classifiers import Estimator, Logistic
from corefkit.learners.tree import Tree

CLASSIFIERS: dict[str, type[Learner]] = {"logistic": Logistic, "tree": Tree, "boosted": Boosted}


def make_learner(classifier: Any, seed: int) -> Learner:
    """A learner by name, or around a scikit-learn classifier."""
    if not isinstance(classifier, str):
        return Estimator(classifier, seed)
    if classifier not in CLASSIFIERS:
        raise CorefkitError(
            f"Unknown classifier {classifier!r}. Choose from {', '.join(CLASSIFIERS)}."
        )
    return CLASSIFIERS[classifier](seed)
