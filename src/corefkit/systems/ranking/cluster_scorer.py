"""The entity model's second scorer: whether two of the ranker's clusters are one entity."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from corefkit.features import Pairs
from corefkit.features.registry import Feature, compute
from corefkit.learners.base import Attributions
from corefkit.learners.boosted import Boosted
from corefkit.learners.columns import Columns, Encoding, concatenate
from corefkit.learners.ranking import Choices, continued
from corefkit.linking.candidates import Candidates
from corefkit.mentions.arcs import Source
from corefkit.progress import log
from corefkit.systems.ranking.clustering import PooledScores, first_pass
from corefkit.systems.ranking.parts import Breakdown, Scorer, pairs_of
from corefkit.systems.ranking.ranker import TREES

# The ranker's score sums up the other pair features. Given them all again, the trees overfit.
_PAIR_FEATURES = frozenset(
    "i_word j_word i_kind j_kind j_determiner lemma_match string_match sentence_distance alias "  # noqa: SIM905
    "i_in_chain j_in_chain i_right_span j_right_span i_anaphoric j_anaphoric same_participant "
    "same_voice i_quoted j_quoted corpus quick_sieve_pass".split()
)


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
        settings = TREES | {"num_leaves": 12, "feature_fraction": 0.5}
        self.model = Boosted(seed, 150, learning_rate=0.06, **settings)

    def fit(self, train: list[Candidates], dev: list[Candidates]) -> None:
        log.info("Learning to merge clusters")
        # A partial key cannot say whether two whole clusters belong together.
        merges = [self._merges(one, _PAIR_FEATURES)[1] for one in train if one.annotated.all()]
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
            for one in (self._merges(one, known)[1] for one in train if one.annotated.all())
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
