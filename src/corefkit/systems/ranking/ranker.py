"""Mention ranking with boosted trees: one softmax over a mention's candidates and "new entity"."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from corefkit.learners.columns import concatenate
from corefkit.learners.folds import out_of_fold
from corefkit.learners.ranking import Choices, Ranking, continued, joined_keys
from corefkit.linking.candidates import Candidates
from corefkit.systems.ranking.parts import Breakdown, Scorer

_SHARPNESS = 0.5
TREES: dict[str, Any] = {
    "num_leaves": 48,
    "feature_fraction": 0.3,
    "lambda_l2": 10.0,
    "max_cat_threshold": 8,
    "max_delta_step": 3.0,
}


class TreeRanker(Scorer):
    name = "ranker"
    stored = ("model", "hopeless", "usual_fall")

    hopeless = 0.03
    """A candidate that the first fifth of the trees give less probability skips the other trees."""
    usual_fall = 1.0
    """About what those other trees would have taken off its log-odds."""

    def __init__(self, seed: int, rounds: int) -> None:
        self.seed, self.rounds = seed, rounds
        self.model = Ranking()

    def fit(self, train: list[Candidates], dev: list[Candidates]) -> None:
        self.model = self._trees(train)

    def adapt(self, train: list[Candidates], seed: int) -> None:
        annotated = (one.only_annotated() for one in train)
        documents = [Choices(one.columns, one.anaphors, one.labels) for one in annotated]
        self.model = continued(self.model, documents, seed, _SHARPNESS)

    def score(self, candidates: Candidates) -> Candidates:
        scores = self.model.quick_scores(
            candidates.columns, candidates.anaphors, self.hopeless, self.usual_fall
        )
        return replace(candidates, scores=scores)

    def score_out_of_fold(self, train: list[Candidates]) -> list[Candidates]:
        def score(model: Ranking, candidates: Candidates) -> Candidates:
            return replace(candidates, scores=model.scores(candidates.columns))

        return out_of_fold(train, self.model, self._trees, score)

    def explain(self, candidates: Candidates, earlier: Breakdown) -> Breakdown:
        return earlier._replace(
            scores=self.model.scores(earlier.columns),
            attributions=self.model.attributions(earlier.columns),
        )

    def describe(self) -> str:
        return self.model.describe()

    def _trees(self, train: Sequence[Candidates]) -> Ranking:
        annotated = [one.only_annotated() for one in train]
        # With fewer trees, each must take a longer step.
        model = Ranking(self.seed, self.rounds, learning_rate=min(24 / self.rounds, 0.3), **TREES)
        return model.fit_choices(
            concatenate([one.columns for one in annotated]),
            joined_keys(one.anaphors for one in annotated),
            np.concatenate([one.labels for one in annotated]),
            _SHARPNESS,
        )
