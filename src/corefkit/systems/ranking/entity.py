"""The entity-mention model: a second ranking, of the clusters that the first one has built."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import expit

from corefkit.features import ENTITY, Pairs
from corefkit.features.clusters import Clusters
from corefkit.features.registry import Columns, FeatureChoice, compute, concatenate
from corefkit.learners.base import Account
from corefkit.learners.boosted import Boosted
from corefkit.learners.encoding import Encoding
from corefkit.learners.ranking import Groups
from corefkit.progress import log
from corefkit.systems.base import State
from corefkit.systems.links import Resolution
from corefkit.systems.ranking.choices import Choices
from corefkit.systems.ranking.folds import out_of_fold
from corefkit.systems.ranking.gains import Gains
from corefkit.systems.ranking.ranker import TREES, Ranker

_FIRST_THRESHOLD = 0.35
_LEAST_PROBABILITY = 0.005
_RANKERS_SHARE = 0.8


class FirstPass:
    """The ranker's links in one document, and its scores pooled over the clusters they make."""

    def __init__(self, choices: Choices, scores: np.ndarray) -> None:
        i, j, groups = choices.antecedents, choices.anaphors, Groups(choices.anaphors)
        best = groups.best(scores)
        linked = best[expit(scores[best]) >= _FIRST_THRESHOLD]
        first_link = np.full(len(choices.mentions), -1, dtype=np.int32)
        first_link[j[linked]] = i[linked]
        self.mentions = choices.mentions.with_columns(first_link=first_link)
        probability = groups.softmax(scores)
        self._new = np.maximum(1 - np.bincount(j, probability, len(first_link)), 1e-9)
        self._top = np.full(len(first_link), -9.0)
        self._top[j[best]] = scores[best]
        self._confidence = np.zeros(len(first_link))
        self._confidence[j[linked]] = probability[linked]

        # From here on, one entry for each anaphor and cluster that its candidates are in.
        keys = self._key(i, j)
        order = np.lexsort((-scores, keys))
        clusters = Groups(keys[order])
        self._keys, self._best_rows = keys[order][clusters.starts], order[clusters.starts]
        self._best = scores[self._best_rows]
        self._count = np.bincount(clusters.number)
        self._total = np.bincount(clusters.number, probability[order])
        self._mean = np.bincount(clusters.number, scores[order]) / self._count
        self._rank = Groups(j[self._best_rows]).rank(self._total)

    @property
    def options(self) -> np.ndarray:
        """The rows that stand for the clusters worth a second look: each one's best link."""
        return np.sort(self._best_rows[self._total >= _LEAST_PROBABILITY])

    def columns(self, pairs: Pairs, scores: np.ndarray) -> Columns:
        """What the ranker made of each pair's cluster, given its scores for the pairs."""
        i, j = pairs.i.row, pairs.j.row
        keys = self._key(i, j)
        at = np.searchsorted(self._keys, keys)
        known = np.append(self._keys, -1)[at] == keys

        def pooled(values: np.ndarray, otherwise: Any) -> np.ndarray:
            return np.where(known, np.append(values, 0)[at], otherwise)

        return {
            "ranker_link": scores,
            "ranker_best": pooled(self._best, scores),
            "ranker_support": np.log(pooled(self._total, 0) / self._new[j] + 1e-9) - scores,
            "ranker_mean": pooled(self._mean, scores),
            "ranker_total": pooled(self._total, 0),
            "ranker_links": pooled(self._count, 0),
            "ranker_place": pooled(self._rank, 10),
            "ranker_margin": scores - self._top[j],
            "ranker_new_entity": self._new[j],
            "ranker_antecedent_link": self._confidence[i],
            "ranker_antecedent_new": self._new[i],
        }

    def _key(self, antecedents: np.ndarray, anaphors: np.ndarray) -> np.ndarray:
        return (anaphors.astype(np.int64) << 32) + self.mentions.once(Clusters).first[antecedents]


class Entity(Ranker):
    """Scores each mention against the clusters that the ranker had built by then.

    All of a document's mentions are scored in one batch. In training, the clusters come from
    rankers that had not seen the document.
    """

    name = "entity"

    def __init__(
        self,
        features: FeatureChoice = ENTITY,
        *,
        rounds: int = 300,
        threshold: float | None = None,
        gold_mentions: bool = False,
        syntax: str = "spacy",
        seed: int = 0,
    ) -> None:
        super().__init__(
            features,
            rounds=rounds,
            threshold=threshold,
            gold_mentions=gold_mentions,
            syntax=syntax,
            seed=seed,
        )

    def describe(self) -> str:
        return f"{super().describe()}\nThen, over clusters: {self.second_.describe()}"

    def get_state(self) -> State:
        return super().get_state() | {"second": self.second_.get_state()}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.second_ = Boosted().set_state(state["second"])

    def _fit_models(self, train: list[Choices]) -> None:
        self.ranking_, scores = out_of_fold(
            train, self._fit_pairs, lambda model, one: model.scores(one.columns)
        )
        log.info("Learning to choose among clusters")
        options = [self._options(*scored)[0] for scored in zip(train, scores, strict=True)]
        worth = Gains([one.key for one in train if one.judged.all()] or [one.key for one in train])
        gains = np.concatenate([worth.of(one)[one.judged] for one in options])
        table = concatenate([one.only_judged().columns for one in options])
        settings = TREES | {"num_leaves": 24, "learning_rate": min(15 / self.rounds, 0.2)}
        self.second_ = model = Boosted(self.seed, self.rounds * 2 // 5 + 1, **settings)
        model.encoding = Encoding.of(table)
        # With each link weighted by what it gains or loses, a score over 0.5 expects a gain.
        prior = _RANKERS_SHARE * np.asarray(table["ranker_link"])
        model.learned = model.boost(model.encoding.coded(table), gains > 0, abs(gains) / 2.5, prior)

    def _score(self, choices: Choices) -> tuple[Choices, np.ndarray, Any]:
        options, first_pass = self._options(choices, self.ranking_.scores(choices.columns))
        return options, self._rescore(options.columns), first_pass

    def _rescore(self, table: Columns) -> np.ndarray:
        return _RANKERS_SHARE * np.asarray(table["ranker_link"]) + self.second_.scores(table)

    def _evidence(
        self, resolution: Resolution, pairs: Pairs
    ) -> tuple[Columns, np.ndarray, Account]:
        table, scores, first = super()._evidence(resolution, pairs)
        table |= self._cluster_columns(resolution.working, pairs, scores)
        second = self.second_.account(table)
        # The ranker's share of the score is credited to the features that the ranker went by.
        shares, of_ranker = np.asarray(second.contributions), np.asarray(first.contributions)
        shares[:, : of_ranker.shape[1]] += _RANKERS_SHARE * of_ranker
        baseline = (second.baseline or 0) + _RANKERS_SHARE * (first.baseline or 0)
        return table, self._rescore(table), Account(shares, baseline)

    def _options(self, choices: Choices, scores: np.ndarray) -> tuple[Choices, FirstPass]:
        first_pass = FirstPass(choices, scores)
        rows = first_pass.options
        columns = {feature.name: choices.columns[feature.name] for feature in self._pair_features}
        options = replace(choices, mentions=first_pass.mentions, columns=columns).subset(rows)
        options.columns |= self._cluster_columns(first_pass, options.pairs, scores[rows])
        return options, first_pass

    def _cluster_columns(self, first_pass: FirstPass, pairs: Pairs, scores: np.ndarray) -> Columns:
        features = [feature for feature in self.features_ if feature.group == "cluster"]
        return compute(features, pairs) | first_pass.columns(pairs, scores)
