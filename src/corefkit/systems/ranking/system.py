"""A pipeline as a system: trained from documents, stored, and asked for explanations."""

import random
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy.special import expit

from corefkit.document import Chains, Document
from corefkit.errors import CorefkitError
from corefkit.features import Pairs
from corefkit.features.registry import Feature, choose
from corefkit.linking.candidates import Candidates
from corefkit.linking.entity_linker import LINKERS
from corefkit.linking.resolution import Resolution
from corefkit.mentions.arcs import Source
from corefkit.parallel import map_documents
from corefkit.syntax.tokens import Tokens
from corefkit.systems.base import State
from corefkit.systems.catalogue import check_settings
from corefkit.systems.explanation import (
    Explanation,
    with_attributions,
    with_linkers_share,
    with_score,
)
from corefkit.systems.ranking.conventions import Tags, tag_for, tags_of
from corefkit.systems.ranking.mentions.finder import Annotated, MentionFinder
from corefkit.systems.ranking.parts import Scorer
from corefkit.systems.ranking.pipeline import Pipeline
from corefkit.systems.ranking.shortlist import Shortlist
from corefkit.systems.tabular import TabularSystem

_SHARE_WITHOUT_GENRE = 0.5


class RankingSystem(TabularSystem):
    """A subclass is a recipe: it has settings, and chooses the scorers and perhaps the finder."""

    table_settings = frozenset(["gold_mentions", "scheme", "syntax", "seed"])
    thresholds = (0.24, 0.27, 0.3, 0.33, 0.36, 0.4, 0.45)
    tells_corpora_apart = True
    calibrates = True
    linker: str
    scheme: str | None
    schemes_: Tags

    def finder(self) -> MentionFinder:
        return MentionFinder(self.seed)

    @abstractmethod
    def scorers(self) -> list[Scorer]: ...

    def chosen_features(self, *, of_clusters: bool) -> list[Feature]:
        """The features of pairs of mentions, or those that need the clusters built so far."""
        return [one for one in choose(self.features) if (one.group == "cluster") == of_clusters]

    @property
    def pipeline(self) -> Pipeline:
        """The trained pipeline. Its linker follows the setting, which may change after training."""
        self.require_trained()
        if self.pipeline_.linker.name == self.linker:
            return self.pipeline_
        return replace(self.pipeline_, linker=LINKERS[self.linker]())

    def check_settings(self) -> None:
        """The schemes of a ranking model are the corpora that it was trained on."""
        check_settings(self.get_params(deep=False) | {"scheme": None})
        if hasattr(self, "provenance_"):
            tag_for(self.schemes_, self.scheme, None)

    def resolve(self, tokens: Tokens) -> Resolution:
        self.check_pipeline(tokens.vectors.pipeline)
        tokens.corpus = tag_for(self.schemes_, self.scheme, tokens.corpus)
        return self.pipeline.run(tokens, self.link_threshold)

    def explain(
        self, resolution: Resolution, pairs: Sequence[tuple[int, int]]
    ) -> list[Explanation]:
        cluster = resolution.mentions.cluster
        made_by = {(link.antecedent, link.anaphor): link.source for link in resolution.links}
        ranked = {j for i, j in pairs if made_by.get((i, j)) is Source.PAIR}
        parts: dict[Source, list[tuple[int, int]]] = {}
        for i, j in pairs:
            # A link's rival must be scored by the model that made the link, to be compared with it.
            by_ranker = made_by[i, j] is Source.PAIR if (i, j) in made_by else j in ranked
            source = Source.PAIR if by_ranker or cluster[i] == cluster[j] else Source.MERGE
            parts.setdefault(source, []).append((i, j))
        of_pair: dict[tuple[int, int], Explanation] = {}
        for source, part in parts.items():
            of_pair.update(zip(part, self._explain(resolution, part, source), strict=True))
        scores = {(link.antecedent, link.anaphor): link.score for link in resolution.links}
        return [with_linkers_share(of_pair[i, j], scores.get((i, j))) for i, j in pairs]

    def describe(self) -> str:
        scorers = "\n".join(scorer.describe() for scorer in self.pipeline.scorers)
        heading = (
            f"{self.name}: the {self.linker} linker, at a threshold of {self.link_threshold:g}"
        )
        return f"{heading}\n{scorers}"

    def training_tables(self, train: list[Document], dev: list[Document]) -> list[Candidates]:
        self.schemes_ = tags_of(train)
        tag_for(self.schemes_, self.scheme, None)  # An unknown one is refused before the training.
        self.pipeline_ = self._new_pipeline(self.finder(), Shortlist(self.seed))
        annotated, chance = list(self.annotated(train)), random.Random(self.seed)
        for tokens, _ in annotated:
            # Raw text has no genre, so the model must learn to do without one.
            tokens.genre = None if chance.random() < _SHARE_WITHOUT_GENRE else tokens.genre
        return self.pipeline_.fit_candidates(annotated, self.annotated(dev))

    def annotated(self, documents: list[Document]) -> Iterator[Annotated]:
        analysed = map_documents(self.analyse, documents, "Analysing")
        for tokens, document in zip(analysed, documents, strict=True):
            tokens.corpus = tag_for(self.schemes_, None, document.corpus)
            yield tokens, document

    def tables(self, documents: list[Document]) -> list[Candidates]:
        return list(map_documents(self.tabulate, documents, "Extracting pairs"))

    def tabulate(self, batch: list[Document]) -> list[Candidates]:
        pipeline, tables = self.pipeline_, []
        for tokens, document in zip(self.analyse(batch), batch, strict=True):
            tokens.corpus = tag_for(self.schemes_, self.scheme, document.corpus)
            mentions = pipeline.linker.complete(pipeline.finder.find(tokens))
            tables.append(pipeline.labelled((mentions, document)))
        return tables

    def fit_tables(self, train: list[Candidates], dev: list[Candidates]) -> None:
        self.pipeline_ = self._new_pipeline(self.pipeline_.finder, self.pipeline_.shortlist)
        self.pipeline_.fit_scorers(train, dev)

    def score_table(self, table: Candidates) -> Callable[[float], Chains]:
        scored = self.pipeline_.score(table)
        return lambda threshold: self.pipeline_.link(scored, threshold).chains

    def get_state(self) -> State:
        return self.pipeline.get_state() | {"threshold": self.threshold_, "schemes": self.schemes_}

    def set_state(self, state: State) -> None:
        self.pipeline_ = self._new_pipeline(self.finder(), Shortlist(self.seed)).set_state(state)
        self.threshold_, self.schemes_ = state["threshold"], state["schemes"]

    def _new_pipeline(self, finder: MentionFinder, shortlist: Shortlist) -> Pipeline:
        features = self.chosen_features(of_clusters=False)
        if not features:
            raise CorefkitError(
                f"The {self.name} system needs a feature outside the cluster group."
            )
        return Pipeline(finder, shortlist, features, self.scorers(), LINKERS[self.linker]())

    def _explain(
        self, resolution: Resolution, pairs: list[tuple[int, int]], source: Source
    ) -> list[Explanation]:
        candidates, (i, j) = resolution.candidates, np.array(pairs).T
        if candidates is None:
            raise CorefkitError(f"This {self.name} system can explain only its own resolutions.")
        found = self.pipeline.explain(candidates, Pairs(resolution.mentions, i, j), source)
        shortlisted = (candidates.rows_of(i, j) >= 0).tolist()
        refusals = self.pipeline.linker.refusals(resolution.mentions, resolution.links, pairs)
        explanations = [
            with_score(
                plain,
                score,
                self.link_threshold,
                excluded=refusal or (None if listed else "it was not on the mention's shortlist"),
            )
            for plain, score, listed, refusal in zip(
                super().explain(resolution, pairs),
                expit(found.scores).tolist(),
                shortlisted,
                refusals,
                strict=True,
            )
        ]
        return with_attributions(explanations, found.columns, found.attributions)
