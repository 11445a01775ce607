"""`soon`, `ng-cardie` and `soon-plus`: one mention-pair model, with three sets of defaults."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from corefkit.document import Chains, Document
from corefkit.errors import CorefkitError
from corefkit.features import NG_CARDIE, SOON, Pairs
from corefkit.features.extraction import PairTable, tabulate
from corefkit.features.kinds import (
    KIND,
    KINDS,
    choose_shifts,
    features_by_kind,
    kind_codes,
    kinds_of,
)
from corefkit.features.pairs import WINDOW, candidate_pairs, far_antecedents
from corefkit.features.registry import FeatureChoice, choose, compute
from corefkit.learners import make_learner
from corefkit.learners.base import Grouped, Learner, fit_on_sample
from corefkit.learners.columns import concatenate
from corefkit.linking.resolution import Resolution, choose_links
from corefkit.mentions import find_mentions
from corefkit.mentions.arcs import Arc, chains_of
from corefkit.mentions.gold import fitting_scheme, marks_singletons
from corefkit.parallel import map_documents
from corefkit.progress import log
from corefkit.syntax.tokens import Tokens
from corefkit.systems.base import State
from corefkit.systems.explanation import Explanation, with_attributions, with_score
from corefkit.systems.tabular import TabularSystem


@dataclass(eq=False, repr=False)
class Soon(TabularSystem):
    """Soon, Ng and Lim (2001).

    `classifier` is `logistic`, `tree`, `boosted`, or any estimator with `predict_proba`.
    `by_kind` gives each kind of anaphor a classifier and a threshold of its own.
    `threshold` and `scheme` are chosen from the data unless they are given.
    """

    name = "soon"
    training_settings = TabularSystem.training_settings | {
        "classifier",
        "sampling",
        "scheme",
        "by_kind",
    }
    table_settings = frozenset(["sampling", "window", "scheme", "gold_mentions", "syntax"])
    thresholds = tuple(step / 20 for step in range(1, 20))

    features: FeatureChoice = SOON
    classifier: Any = "logistic"
    _: KW_ONLY
    sampling: str = "soon"
    linking: str = "closest-first"
    threshold: float | None = None
    window: int = WINDOW
    scheme: str | None = None
    gold_mentions: bool = False
    syntax: str = "spacy"
    seed: int = 0
    by_kind: bool = False

    def resolve(self, tokens: Tokens) -> Resolution:
        tokens = self.as_trained(tokens)
        mentions = find_mentions(tokens, self.scheme_)
        thresholds = self._thresholds(self.link_threshold)[mentions.once(kinds_of)]
        links = []
        for pairs in candidate_pairs(mentions, self.window):
            i, j = pairs.i.row, pairs.j.row
            scores = self.learner_.probability(compute([*self.features_, KIND], pairs))
            for at in self._choose(i, j, scores, thresholds[j]).tolist():
                least = thresholds[j[at]]
                reason = f"{self.linking} among the candidates that score at least {least:g}"
                links.append(Arc(int(j[at]), int(i[at]), float(scores[at]), reason))
        # Found mentions are too rough to stand alone, but given ones are known to be mentions.
        stand_alone = self.singletons_ and tokens.given_mentions is not None
        return Resolution(mentions, links, range(len(mentions)) if stand_alone else ())

    def explain(
        self, resolution: Resolution, pairs: Sequence[tuple[int, int]]
    ) -> list[Explanation]:
        if not pairs:
            return []
        table = compute([*self.features_, KIND], Pairs(resolution.mentions, *np.array(pairs).T))
        far = resolution.mentions.once(far_antecedents)

        def excluded(antecedent: int, anaphor: int) -> str | None:
            if antecedent >= anaphor:
                return "only earlier mentions are candidates"
            is_candidate = anaphor - antecedent <= self.window or antecedent in far[anaphor]
            return None if is_candidate else "it is too far back to be a candidate"

        outranked = f"{self.linking} linking chose another antecedent"
        scores = self.learner_.probability(table).tolist()
        thresholds = self._thresholds(self.link_threshold)[kind_codes(table)].tolist()
        plain = super().explain(resolution, pairs)
        scored = [
            with_score(explanation, score, least, excluded(*pair), outranked)
            for pair, score, least, explanation in zip(
                pairs, scores, thresholds, plain, strict=True
            )
        ]
        attributions = self.learner_.attributions(table)
        del table[KIND.name]
        return with_attributions(scored, table, attributions)

    def describe(self) -> str:
        self.require_trained()
        least = f"a threshold of {self.link_threshold:g}"
        if self.by_kind:
            each = zip(KINDS, self._thresholds(self.link_threshold), strict=True)
            least = "thresholds of " + ", ".join(f"{one:g} ({kind})" for kind, one in each)
        return f"{self.name}: {self.linking} linking at {least}\n{self.learner_.describe()}"

    def get_state(self) -> State:
        self.require_trained()
        return {
            "scheme": self.scheme_,
            "singletons": self.singletons_,
            "threshold": self.threshold_,
            "learner": self.learner_.get_state(),
            **({"shifts": self.shifts_} if self.by_kind else {}),
        }

    def set_state(self, state: State) -> None:
        self.scheme_, self.singletons_ = state["scheme"], state["singletons"]
        self.threshold_ = state["threshold"]
        self.shifts_ = state.get("shifts", [0.0] * len(KINDS))
        self.learner_ = self._new_learner().set_state(state["learner"])
        self.features_ = choose(self.features)

    def training_tables(self, train: list[Document], dev: list[Document]) -> list[PairTable]:
        make_learner(self.classifier, self.seed)  # An unknown one is refused before the long parse.
        self.features_ = choose(self.features)
        self.scheme_ = self.scheme or fitting_scheme(train)
        self.singletons_ = marks_singletons(train)
        return self.tables(train, self.sampling)

    def tables(self, documents: list[Document], sampling: str = "all") -> list[PairTable]:
        return list(map_documents(partial(self._tabulate, sampling), documents, "Extracting pairs"))

    def _tabulate(self, sampling: str, documents: list[Document]) -> list[PairTable]:
        features = [*self.features_, KIND]
        return [
            tabulate(
                find_mentions(tokens, self.scheme_), one.chains, features, sampling, self.window
            )
            for one, tokens in zip(documents, self.analyse(documents), strict=True)
        ]

    def fit_tables(self, train: list[PairTable], dev: list[PairTable]) -> None:
        self.features_ = choose(self.features)
        names = [feature.name for feature in self.features_] + [KIND.name] * self.by_kind
        columns = concatenate([{name: table.columns[name] for name in names} for table in train])
        labels = np.concatenate([table.labels for table in train])
        if labels.all() or not labels.any():
            raise CorefkitError(
                f"The training data gives {len(labels)} pairs, of which {labels.sum()} corefer. A "
                "classifier needs both kinds: train on more documents."
            )
        log.info("Learning from %d pairs, of which %d corefer", len(labels), labels.sum())
        fit = fit_on_sample if self.sampling.startswith("walked") else Learner.fit
        self.learner_ = learner = self._new_learner()
        if isinstance(learner, Grouped):
            learner.fit_each(columns, labels, fit, features_by_kind(self.features_))
        else:
            fit(learner, columns, labels)

    def learn(self, train: list[PairTable], dev: list[PairTable]) -> None:
        self.shifts_ = [0.0] * len(KINDS)
        super().learn(train, dev)
        if self.by_kind and self.threshold is None:
            scored = [(table, self.learner_.probability(table.columns)) for table in dev]
            self.shifts_ = choose_shifts(
                self.threshold_,
                [table.key for table in dev],
                lambda thresholds: [self._chains(*one, thresholds) for one in scored],
            )

    def score_table(self, table: PairTable) -> Callable[[float], Chains]:
        scores = self.learner_.probability(table.columns)
        return lambda threshold: self._chains(table, scores, self._thresholds(threshold))

    def _new_learner(self) -> Learner:
        make = partial(make_learner, self.classifier, self.seed)
        return Grouped(make, KIND.name) if self.by_kind else make()

    def _thresholds(self, threshold: float) -> np.ndarray:
        """One for each kind of anaphor. A threshold that the user gave holds for them all."""
        if self.threshold is not None:
            return np.full(len(KINDS), threshold)
        return (threshold + np.array(self.shifts_)).round(6)

    def _choose(
        self, i: np.ndarray, j: np.ndarray, scores: np.ndarray, least: np.ndarray
    ) -> np.ndarray:
        # A tree's score of exactly 0.35 reaches that threshold only if both have one precision.
        return choose_links(i, j, scores, least.astype(scores.dtype), self.linking)

    def _chains(self, table: PairTable, scores: np.ndarray, thresholds: np.ndarray) -> Chains:
        least = thresholds[kind_codes(table.columns)]
        chosen = self._choose(table.antecedents, table.anaphors, scores, least)
        pairs = zip(
            table.antecedents[chosen].tolist(), table.anaphors[chosen].tolist(), strict=True
        )
        stand_alone = self.singletons_ and self.gold_mentions
        return chains_of(table.spans, pairs, range(len(table.spans)) if stand_alone else ())


@dataclass(eq=False, repr=False)
class NgCardie(Soon):
    """Ng and Cardie (2002): Soon's system with other defaults for features, pairs and linking."""

    name = "ng-cardie"

    features: FeatureChoice = NG_CARDIE
    _: KW_ONLY
    sampling: str = "ng-cardie"
    linking: str = "best-first"


@dataclass(eq=False, repr=False)
class SoonPlus(Soon):
    """Soon's system with more features, walked pairs, and a model for each kind of anaphor."""

    name = "soon-plus"

    features: FeatureChoice = "soon-plus"
    _: KW_ONLY
    sampling: str = "walked-ng-cardie"
    by_kind: bool = True
