"""The clusters that the ranker's surer links make, and its scores pooled between clusters."""

from dataclasses import replace

import numpy as np

from corefkit.features import Pairs
from corefkit.keys import find_keys, split_keys, unordered_pair_keys
from corefkit.learners.columns import Columns
from corefkit.learners.ranking import Groups
from corefkit.linking.candidates import Candidates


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
