"""The scorers of boosted trees: one ranks each mention's candidates, and one merges clusters."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from corefkit.features import Pairs
from corefkit.features.registry import Feature, compute
from corefkit.keys import find_keys, split_keys, unordered_pair_keys
from corefkit.learners.base import Attributions
from corefkit.learners.boosted import Boosted
from corefkit.learners.columns import Columns, Encoding, concatenate
from corefkit.learners.folds import out_of_fold
from corefkit.learners.ranking import Choices, Groups, Ranking, continued, joined_keys
from corefkit.linking.candidates import Candidates
from corefkit.mentions.arcs import Source
from corefkit.progress import log
from corefkit.systems.ranking.parts import Breakdown, Scorer, pairs_of

_SHARPNESS = 0.5
_TREES: dict[str, Any] = {
    "num_leaves": 48,
    "feature_fraction": 0.3,
    "lambda_l2": 10.0,
    "max_cat_threshold": 8,
    "max_delta_step": 3.0,
}
# The ranker's score sums up the other pair features. Given them all again, the trees overfit.
_PAIR_FEATURES = frozenset(
    "i_word j_word i_kind j_kind j_determiner lemma_match string_match sentence_distance alias "  # noqa: SIM905
    "i_in_chain j_in_chain i_right_span j_right_span i_anaphoric j_anaphoric same_participant "
    "same_voice i_quoted j_quoted corpus quick_sieve_pass network_entity".split()
)


class TreeRanker(Scorer):
    """Mention ranking: one softmax over a mention's candidates and "new entity"."""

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
        model = Ranking(self.seed, self.rounds, learning_rate=min(24 / self.rounds, 0.3), **_TREES)
        return model.fit_choices(
            concatenate([one.columns for one in annotated]),
            joined_keys(one.anaphors for one in annotated),
            np.concatenate([one.labels for one in annotated]),
            _SHARPNESS,
        )


def first_pass(candidates: Candidates, sure: float, clear_gender: float) -> Candidates:
    """From left to right, link each mention whose best candidate's cluster is clearly preferred.

    The result has those links as `sure_links`, and their clusters as the `cluster` column.
    """
    groups, scores = Groups(candidates.anaphors), candidates.scores
    i, j = candidates.antecedents.tolist(), candidates.anaphors.tolist()
    shares = groups.softmax(scores).tolist()
    cluster = list(range(len(candidates.mentions)))
    gender = np.trunc(candidates.mentions.femininity / clear_gender).tolist()
    linked = []
    reason = "the ranker's best candidate, in the cluster that it clearly prefers"
    bounds = [*groups.starts.tolist(), len(scores)]
    for best, start, end in zip(groups.best(scores).tolist(), bounds, bounds[1:], strict=False):
        chosen = cluster[i[best]]
        share = sum(shares[row] for row in range(start, end) if cluster[i[row]] == chosen)
        # "Lee" may be sure of a "she" and of a "he", but cannot be both.
        if share >= sure and gender[chosen] * gender[j[best]] >= 0:
            cluster[j[best]] = chosen
            gender[chosen] += gender[j[best]]
            linked.append(best)
    mentions = candidates.mentions.with_columns(cluster=np.array(cluster, dtype=np.int32))
    links = candidates.links(np.array(linked, dtype=np.intp), reason)
    return replace(candidates, table=mentions, sure_links=links)


class PooledScores:
    """The ranker's scores, pooled over all the candidate links between each two clusters."""

    def __init__(self, candidates: Candidates) -> None:
        self._cluster = cluster = candidates.mentions.cluster
        i, j, scores = candidates.antecedents, candidates.anaphors, candidates.scores
        share = Groups(j).softmax(scores)
        apart = cluster[i] != cluster[j]

        # One entry a mention: its probability of being new, and of being in its own cluster.
        self._new = np.maximum(1 - np.bincount(j, share, len(cluster)), 1e-9)
        self._settled = np.bincount(j, share * ~apart, len(cluster))

        # One entry for each two clusters that some candidate link joins.
        links = np.flatnonzero(apart)
        keys = unordered_pair_keys(cluster[i[links]], cluster[j[links]])
        best_first = np.lexsort((-share[links], keys))
        keys, links = keys[best_first], links[best_first]
        groups = Groups(keys)
        self._keys, self._best = keys[groups.starts], links[groups.starts]
        self._count = np.bincount(groups.number)
        self._total = np.bincount(groups.number, share[links])
        self._mean = np.bincount(groups.number, scores[links]) / self._count

        # One entry a cluster: the largest and the sum of its totals with earlier clusters.
        self._strongest, self._spread = np.zeros((2, len(cluster)))
        _, later = split_keys(self._keys)
        np.maximum.at(self._strongest, later, self._total)
        np.add.at(self._spread, later, self._total)

    def best_links(self, least_probability: float) -> np.ndarray:
        """The row of the best link between each two clusters that are likely enough to merge."""
        return np.sort(self._best[self._total >= least_probability])

    def columns(self, pairs: Pairs, scores: np.ndarray) -> Columns:
        """What the ranker made of each pair's two clusters, given its scores for the pairs."""
        i, j = pairs.i.row, pairs.j.row
        earlier, later = np.sort([self._cluster[i], self._cluster[j]], axis=0)
        at = find_keys(self._keys, unordered_pair_keys(earlier, later))

        def pooled(values: np.ndarray, otherwise: np.ndarray | float) -> np.ndarray:
            return np.where(at >= 0, np.append(values, 0)[at], otherwise)

        total = pooled(self._total, 0)
        return {
            "ranker_link": scores,
            "ranker_share": np.exp(np.minimum(scores, 30)) * self._new[j],
            "ranker_total": np.minimum(total, 5),
            "ranker_mean": pooled(self._mean, scores),
            "ranker_links": np.minimum(pooled(self._count, 0), 30),
            "ranker_against_best": total / (self._strongest[later] + 1e-6),
            "ranker_against_all": total / (self._spread[later] + self._new[later]),
            "ranker_settled": self._settled[j],
            "ranker_new": self._new[j],
            "ranker_cluster_new": self._new[earlier],
            "ranker_own_cluster_new": self._new[later],
        }


class ClusterScorer(Scorer):
    """Makes the ranker's surer links, and then scores the merges that are left, in one batch."""

    name = "clusters"
    source = Source.MERGE
    stored = ("model", "rankers_share", "sure", "clear_gender", "least_probability")

    rankers_share = 0.4
    """The trees add to this share of the ranker's log-odds."""
    sure = 0.42
    """The ranker's link stands if it gives this much probability to the antecedent's cluster."""
    clear_gender = 4
    """The `femininity`, either way, from which a mention's gender counts as known."""
    least_probability = 0.02
    """A merge is scored only if the ranker gives its links this much probability together."""

    def __init__(self, seed: int, features: list[Feature]) -> None:
        self.features = features
        settings = _TREES | {"num_leaves": 12, "feature_fraction": 0.5}
        self.model = Boosted(seed, 150, learning_rate=0.06, **settings)

    def fit(self, train: list[Candidates], dev: list[Candidates]) -> None:
        log.info("Learning to merge clusters")
        # A partial key cannot say whether two whole clusters belong together.
        merges = [self._merges(one, _PAIR_FEATURES)[1] for one in train if one.key]
        table = concatenate([one.columns for one in merges])
        labels = np.concatenate([_same_entity(one) for one in merges])
        model = self.model
        model.encoding = Encoding.of(table)
        model.learned = model.boost(model.encoding.coded(table), labels, self._prior(table))

    def adapt(self, train: list[Candidates], seed: int) -> None:
        known = self.model.encoding.categories
        documents = [
            Choices(
                one.columns, np.arange(len(one.scores)), _same_entity(one), self._prior(one.columns)
            )
            for one in (self._merges(one, known)[1] for one in train if one.key)
        ]
        self.model = continued(self.model, documents, seed)

    def score(self, candidates: Candidates) -> Candidates:
        clustered, merges = self._merges(candidates, self.model.encoding.categories)
        return replace(clustered, merges=replace(merges, scores=self._scores(merges.columns)))

    def explain(self, candidates: Candidates, earlier: Breakdown) -> Breakdown:
        pairs, pooled = earlier.pairs, PooledScores(candidates)
        table = earlier.columns | self._cluster_columns(pooled, pairs, earlier.scores)
        first, second = earlier.attributions, self.model.attributions(table)
        # The ranker's share of the score is credited to the features that the ranker went by.
        shares = np.zeros((len(pairs), len(table)))
        shares[:, : len(earlier.columns)] = self.rankers_share * np.asarray(first.contributions)
        names = list(table)
        used = [names.index(name) for name in self.model.encoding.categories]
        shares[:, used] += np.asarray(second.contributions)
        baseline = (second.baseline or 0) + self.rankers_share * (first.baseline or 0)
        return Breakdown(pairs, table, self._scores(table), Attributions(shares, baseline))

    def describe(self) -> str:
        return f"Then, over clusters: {self.model.describe()}"

    def _merges(
        self, candidates: Candidates, kept: Collection[str]
    ) -> tuple[Candidates, Candidates]:
        """The candidates after the first pass, and a pair for each merge that is left."""
        clustered = first_pass(candidates, self.sure, self.clear_gender)
        pooled = PooledScores(clustered)
        columns = {name: values for name, values in clustered.columns.items() if name in kept}
        merges = replace(clustered, columns=columns).subset(
            pooled.best_links(self.least_probability)
        )
        merges.columns |= self._cluster_columns(pooled, pairs_of(merges), merges.scores)
        return clustered, merges

    def _cluster_columns(self, pooled: PooledScores, pairs: Pairs, scores: np.ndarray) -> Columns:
        return compute(self.features, pairs) | pooled.columns(pairs, scores)

    def _prior(self, table: Columns) -> np.ndarray:
        return self.rankers_share * np.asarray(table["ranker_link"])

    def _scores(self, table: Columns) -> np.ndarray:
        return self._prior(table) + self.model.scores(table)


def _same_entity(merges: Candidates) -> np.ndarray:
    """Whether each pair's two clusters draw most of their mentions from the same gold chain."""
    linked = (chain for chain in merges.key if len(chain) > 1)
    chain_of = {span: number for number, chain in enumerate(linked) for span in chain}
    clusters, votes = merges.mentions.cluster.tolist(), defaultdict[int, Counter[int]](Counter)
    for span, cluster in zip(merges.mentions.spans, clusters, strict=True):
        votes[cluster][chain_of.get(span, -1)] += 1
    chains = np.array([votes[cluster].most_common(1)[0][0] for cluster in clusters])
    return (chains[merges.antecedents] == chains[merges.anaphors]) & (chains[merges.anaphors] >= 0)
