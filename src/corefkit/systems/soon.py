"""The mention-pair model of Soon, Ng and Lim (2001), and two of its descendants.

It resolves a document in five steps, which `Soon.resolve` takes in order:

1. Find the mentions.
2. Pair each mention with the ones before it.
3. Describe the pairs in a DataFrame, with a row for each pair and a column for each feature.
4. Have a classifier score each row.
5. Link each mention to the closest earlier one whose score is high enough.

Training takes the first three steps on annotated documents, fits the classifier to the gold
labels, and then tries the last two on dev to choose the threshold.
"""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from corefkit.document import Chains, Document
from corefkit.errors import CorefkitError
from corefkit.features import NG_CARDIE, SOON, Pairs
from corefkit.features.extraction import labelled_pairs
from corefkit.features.kinds import KIND, KINDS, choose_shifts, features_by_kind, kind_codes
from corefkit.features.pairs import WINDOW, candidate_pairs, far_antecedents
from corefkit.features.registry import FeatureChoice, choose, compute
from corefkit.features.sets import for_language
from corefkit.learners import make_learner
from corefkit.learners.base import Grouped, Learner, fit_on_sample
from corefkit.learners.columns import concatenate
from corefkit.learners.tree import Branch
from corefkit.linking.candidates import Candidates
from corefkit.linking.resolution import Resolution, choose_links
from corefkit.mentions import find_mentions
from corefkit.mentions.arcs import Arc, Source, chains_of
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

    Args:
        features: Functions of pairs, or the names of features, sets or groups.
        classifier: `logistic`, `tree`, `boosted`, or any estimator with `predict_proba`.
        sampling: Which pairs to learn from. See `features.pairs.training_pairs`.
        linking: `closest-first`, `best-first` or `merge-all`. None is the first in English, and
            the second in any other language, where the features rule fewer candidates out.
        threshold: The least score that links. By default it is chosen on dev.
        window: How many of the nearest mentions are candidates.
        scheme: The conventions for mentions' boundaries. By default, those that fit the data.
        by_kind: Give each kind of anaphor a classifier and a threshold of its own.
        language: An ISO 639 code. Any but `en` is described by Universal Dependencies alone.
    """

    name = "soon"
    training_settings = TabularSystem.training_settings | {
        "classifier",
        "sampling",
        "scheme",
        "by_kind",
        "language",
    }
    table_settings = frozenset(
        ["sampling", "window", "scheme", "gold_mentions", "syntax", "language"]
    )
    thresholds = tuple(step / 20 for step in range(1, 20))

    features: FeatureChoice = SOON
    classifier: Any = "logistic"
    _: KW_ONLY
    sampling: str = "soon"
    linking: str | None = "closest-first"
    threshold: float | None = None
    window: int = WINDOW
    scheme: str | None = None
    gold_mentions: bool = False
    syntax: str = "spacy"
    seed: int = 0
    by_kind: bool = False
    language: str = "en"

    # Resolving

    def resolve(self, tokens: Tokens) -> Resolution:
        tokens = self.as_trained(tokens)
        mentions = find_mentions(tokens, self.scheme_)
        links = []
        # The pairs come a block at a time, so that a whole book fits in memory.
        for pairs in candidate_pairs(mentions, self.window):
            table = self.feature_table(pairs)
            scores = self.learner_.probability(table)
            thresholds = self.kind_thresholds(self.link_threshold)[kind_codes(table)]
            links += self.link(pairs.i.row, pairs.j.row, scores, thresholds)
        # Found mentions are too rough to stand alone, but given ones are known to be mentions.
        stand_alone = self.singletons_ and tokens.given_mentions is not None
        return Resolution(mentions, links, range(len(mentions)) if stand_alone else ())

    def feature_table(self, pairs: Pairs) -> pd.DataFrame:
        """A row for each pair, with a column for each feature and one for the kind of anaphor."""
        return pd.DataFrame(compute([*self.features_, KIND], pairs), copy=False)

    def kind_thresholds(self, threshold: float) -> np.ndarray:
        """One for each kind of anaphor. A threshold that the user gave holds for them all."""
        if self.threshold is not None:
            return np.full(len(KINDS), threshold)
        return (threshold + np.array(self.shifts_)).round(6)

    @property
    def _linking(self) -> str:
        return self.linking or ("closest-first" if self.language == "en" else "best-first")

    def link(
        self, antecedents: np.ndarray, anaphors: np.ndarray, scores: np.ndarray, least: np.ndarray
    ) -> list[Arc]:
        """Of the pairs that score at least their threshold, link each anaphor's closest or best."""
        # A tree's score of exactly 0.35 reaches that threshold only if both have one precision.
        rows = choose_links(
            antecedents, anaphors, scores, least.astype(scores.dtype), self._linking
        )
        chosen = (values[rows].tolist() for values in (anaphors, antecedents, scores, least))
        rule = f"{self._linking} among the candidates that score at least"
        return [
            Arc(anaphor, antecedent, score, f"{rule} {threshold:g}", Source.PAIR)
            for anaphor, antecedent, score, threshold in zip(*chosen, strict=True)
        ]

    # Training. `fit` makes the tables of train and of dev, and hands them to `learn`.

    def training_tables(self, train: list[Document], dev: list[Document]) -> list[Candidates]:
        make_learner(self.classifier, self.seed)  # An unknown one is refused before the long parse.
        self.features_ = for_language(choose(self.features), self.language)
        self.scheme_ = self.scheme or fitting_scheme(train, self.language, self.syntax)
        self.singletons_ = marks_singletons(train)
        return self.tables(train, self.sampling)

    def tables(self, documents: list[Document], sampling: str = "all") -> list[Candidates]:
        """Steps 1 to 3 for each document, with each pair's gold label."""
        return list(map_documents(partial(self._tables, sampling), documents, "Extracting pairs"))

    def _tables(self, sampling: str, documents: list[Document]) -> list[Candidates]:
        features, tables = [*self.features_, KIND], []
        for document, tokens in zip(documents, self.analyse(documents), strict=True):
            mentions = find_mentions(tokens, self.scheme_)
            tables.append(labelled_pairs(mentions, document, features, sampling, self.window))
        return tables

    def learn(self, train: list[Candidates], dev: list[Candidates]) -> None:
        """Fit the classifier and choose one threshold, and then perhaps shift it for each kind."""
        self.shifts_ = [0.0] * len(KINDS)
        super().learn(train, dev)
        if self.by_kind and self.threshold is None:
            scored = [(table, self.learner_.probability(table.columns)) for table in dev]
            self.shifts_ = choose_shifts(
                self.threshold_,
                [table.key for table in dev],
                lambda thresholds: [self._chains(*one, thresholds) for one in scored],
            )

    def fit_tables(self, train: list[Candidates], dev: list[Candidates]) -> None:
        """Fit the classifier to the pairs of all the training documents."""
        self.features_ = choose(self.features)  # An ablation's tables hold other features too.
        names = [feature.name for feature in self.features_] + [KIND.name] * self.by_kind
        columns = concatenate([{name: one.columns[name] for name in names} for one in train])
        table = pd.DataFrame(columns, copy=False)
        labels = np.concatenate([one.labels for one in train])
        if labels.all() or not labels.any():
            raise CorefkitError(
                f"The training data gives {len(labels)} pairs, of which {labels.sum()} corefer. A "
                "classifier needs both kinds: train on more documents."
            )
        log.info("Learning from %d pairs, of which %d corefer", len(labels), labels.sum())
        # Walked pairs run into millions, and nearly all are easy negatives.
        fit = fit_on_sample if self.sampling.startswith("walked") else Learner.fit
        self.learner_ = self._new_learner()
        if isinstance(self.learner_, Grouped):
            self.learner_.fit_each(table, labels, fit, features_by_kind(self.features_))
        else:
            fit(self.learner_, table, labels)

    def score_table(self, table: Candidates) -> Callable[[float], Chains]:
        """Step 4 for a dev document, and a function that takes step 5 at any threshold."""
        scores = self.learner_.probability(table.columns)
        return lambda threshold: self._chains(table, scores, self.kind_thresholds(threshold))

    def _chains(self, table: Candidates, scores: np.ndarray, by_kind: np.ndarray) -> Chains:
        thresholds = by_kind[kind_codes(table.columns)]
        links = self.link(table.antecedents, table.anaphors, scores, thresholds)
        alone = range(len(table.spans)) if self.singletons_ and self.gold_mentions else ()
        return chains_of(table.spans, ((link.antecedent, link.anaphor) for link in links), alone)

    def _new_learner(self) -> Learner | Grouped:
        make = partial(make_learner, self.classifier, self.seed)
        return Grouped(make, KIND.name) if self.by_kind else make()

    # Explaining

    def explain(
        self, resolution: Resolution, pairs: Sequence[tuple[int, int]]
    ) -> list[Explanation]:
        if not pairs:
            return []
        table = self.feature_table(Pairs(resolution.mentions, *np.array(pairs).T))
        far = resolution.mentions.once(far_antecedents)

        def excluded(antecedent: int, anaphor: int) -> str | None:
            if antecedent >= anaphor:
                return "only earlier mentions are candidates"
            is_candidate = anaphor - antecedent <= self.window or antecedent in far[anaphor]
            return None if is_candidate else "it is too far back to be a candidate"

        outranked = f"{self._linking} linking chose another antecedent"
        scores = self.learner_.probability(table).tolist()
        thresholds = self.kind_thresholds(self.link_threshold)[kind_codes(table)].tolist()
        plain = super().explain(resolution, pairs)
        scored = [
            with_score(one, score, least, excluded(*pair), outranked)
            for one, score, least, pair in zip(plain, scores, thresholds, pairs, strict=True)
        ]
        attributions = self.learner_.attributions(table)
        return with_attributions(scored, table.drop(columns=KIND.name), attributions)

    def describe(self) -> str:
        self.require_trained()
        heading = f"{self.name}: {self._linking} linking at {self._thresholds_in_words()}"
        if not (trees := self.trees()):
            return f"{heading}\n{self.learner_.describe()}"
        legend = (
            "Decision tree. A leaf counts the training pairs that corefer, of those that reach it."
        )
        lines = (line for title, tree in trees.items() for line in ("", title, *tree.lines()))
        return "\n".join([heading, legend, *lines])

    def trees(self) -> dict[str, Branch]:
        """If the classifier is a decision tree, that tree or each kind's, under its title."""
        self.require_trained()
        learner, trees = self.learner_, {}
        learners = learner.learners if isinstance(learner, Grouped) else {"any anaphor": learner}
        thresholds = self.kind_thresholds(self.link_threshold)
        for (kind, one), threshold in zip(learners.items(), thresholds, strict=False):
            if tree := one.folded(threshold):
                trees[f"{kind}, at a threshold of {threshold:g}"] = tree
        return trees

    def prediction_settings(self) -> dict[str, Any]:
        each = self.kind_thresholds(self.link_threshold).tolist() if self.by_kind else None
        own = {"linking": self._linking, "scheme": self.scheme_, "kind_thresholds": each}
        return super().prediction_settings() | own

    def _thresholds_in_words(self) -> str:
        if not self.by_kind:
            return f"a threshold of {self.link_threshold:g}"
        each = zip(KINDS, self.kind_thresholds(self.link_threshold), strict=True)
        return "thresholds of " + ", ".join(f"{one:g} ({kind})" for kind, one in each)

    # Storing

    def get_state(self) -> State:
        self.require_trained()
        return {
            "scheme": self.scheme_,
            "singletons": self.singletons_,
            "threshold": self.threshold_,
            "shifts": self.shifts_,
            "learner": self.learner_.get_state(),
        }

    def set_state(self, state: State) -> None:
        self.scheme_, self.singletons_ = state["scheme"], state["singletons"]
        self.threshold_, self.shifts_ = state["threshold"], state["shifts"]
        self.learner_ = self._new_learner().set_state(state["learner"])
        self.features_ = choose(self.features)


@dataclass(eq=False, repr=False)
class NgCardie(Soon):
    """Ng and Cardie (2002): Soon's system with other defaults for features, pairs and linking."""

    name = "ng-cardie"

    features: FeatureChoice = NG_CARDIE
    _: KW_ONLY
    sampling: str = "ng-cardie"
    linking: str | None = "best-first"


@dataclass(eq=False, repr=False)
class SoonPlus(Soon):
    """Soon's system with more features, walked pairs, and a model for each kind of anaphor."""

    name = "soon-plus"

    features: FeatureChoice = "soon-plus"
    _: KW_ONLY
    sampling: str = "walked-ng-cardie"
    linking: str | None = None
    by_kind: bool = True
