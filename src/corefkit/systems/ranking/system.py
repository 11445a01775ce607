"""`ranker` and `entity`: a pipeline as a system, which is trained, stored and asked to explain.

Corpora disagree on what a mention or a link is. So the models are told each training document's
corpus, and at prediction that of the conventions to follow. They know the main corpus by the tag
None, and the others by their names. The recipes with networks are in `neural/`.
"""

import random
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from itertools import groupby
from typing import ClassVar, Self

import numpy as np
from scipy.special import expit

from corefkit.document import Chains, Document
from corefkit.errors import CorefkitError
from corefkit.features import ENTITY, RICH, Pairs
from corefkit.features.registry import Feature, FeatureChoice, choose
from corefkit.linking.candidates import Candidates
from corefkit.linking.entity_linker import LINKERS
from corefkit.linking.resolution import Resolution
from corefkit.mentions.arcs import Source
from corefkit.mentions.gold import marks_singletons
from corefkit.parallel import map_documents
from corefkit.syntax.joined import JoinedTokens, joinable_kind
from corefkit.syntax.tokens import Tokens
from corefkit.systems.base import State
from corefkit.systems.catalogue import check_settings
from corefkit.systems.explanation import (
    Explanation,
    with_attributions,
    with_linkers_share,
    with_score,
)
from corefkit.systems.ranking.mentions.finder import Annotated, MentionFinder
from corefkit.systems.ranking.parts import Scorer
from corefkit.systems.ranking.pipeline import Pipeline
from corefkit.systems.ranking.scorers import ClusterScorer, TreeRanker
from corefkit.systems.ranking.shortlist import Shortlist
from corefkit.systems.tabular import TabularSystem

Tags = dict[str, str | None]
"""Each scheme that a model knows, with its tag. The first is the default."""
_SHARE_WITHOUT_GENRE = 0.5
_JOINABLE_FEATURES = ("entity", "layout")
"""The sets whose features have the same values on joined texts as on each text alone."""


def tags_of(train: Sequence[Document]) -> Tags:
    """The main corpus is that of the documents with no `corpus`, or else of the first one."""
    names = list(dict.fromkeys(one.corpus for one in train if one.corpus))
    if unnamed := [one for one in train if not one.corpus]:
        # In a partly annotated document, a chain of one is a pronoun with no antecedent.
        whole = [one for one in unnamed if not one.partial]
        usual = "litbank" if marks_singletons(whole) else "ontonotes"
        names.insert(0, "main" if usual in names else usual)
    return {name: name if at else None for at, name in enumerate(names)}


def tag_for(tags: Tags, scheme: str | None, corpus: str | None) -> str | None:
    """The tag of the scheme that was asked for, or else of the document's own corpus."""
    if scheme is not None and scheme not in list(tags):
        raise CorefkitError(
            f"scheme must be one that this model was trained on: {', '.join(tags)}. "
            f"It knows nothing of {scheme!r}."
        )
    name = scheme or corpus or next(iter(tags))
    return tags.get(name, name)


@dataclass(eq=False, repr=False, kw_only=True)
class RankingSystem(TabularSystem):
    """A subclass is a recipe: it has settings, and chooses the scorers and perhaps the finder."""

    table_settings = frozenset(["gold_mentions", "scheme", "syntax", "seed"])
    thresholds = (0.24, 0.27, 0.3, 0.33, 0.36, 0.4, 0.45)
    tells_corpora_apart = True
    calibrates = True
    joined_tokens: ClassVar[type[JoinedTokens]]
    """How a recipe joins short texts, if all its parts allow that. It is not inherited."""
    linker: str = "entity"
    scheme: str | None = None
    threshold: float | None = None
    gold_mentions: bool = False
    syntax: str = "spacy"
    seed: int = 0

    def finder(self) -> MentionFinder:
        return MentionFinder(self.seed)

    def shortlist(self) -> Shortlist:
        return Shortlist(self.seed)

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
        return self.pipeline.run(
            self.tagged(self.as_trained(tokens), self.scheme), self.link_threshold
        )

    def resolve_all(self, batch: Iterable[Tokens]) -> Iterator[Resolution]:
        # A user's own subclass or feature is written for one document at a time.
        join = vars(type(self)).get("joined_tokens")
        if not join or not {*choose(self.features)} <= {*choose(_JOINABLE_FEATURES)}:
            yield from super().resolve_all(batch)
            return
        pipeline, threshold = self.pipeline, self.link_threshold
        tagged = self.tagged_all(list(map(self.as_trained, batch)), self.scheme)
        for kind, run in groupby(tagged, joinable_kind):
            texts = list(run)
            if kind and len(texts) > 1:
                yield from pipeline.run_joined(join.of(texts), threshold)
            else:
                yield from (pipeline.run(tokens, threshold) for tokens in texts)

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
        self.pipeline_ = self._new_pipeline(self.finder(), self.shortlist())
        chance = random.Random(self.seed)
        # Raw text has no genre, so the model must learn to do without one.
        annotated = [
            (replace(tokens, genre=None) if chance.random() < _SHARE_WITHOUT_GENRE else tokens, one)
            for tokens, one in self.for_training(train, dev)
        ]
        return self.pipeline_.fit_candidates(annotated, self.annotated(dev))

    def for_training(self, train: list[Document], dev: list[Document]) -> Iterable[Annotated]:
        """The training documents' tokens. A recipe may first learn what it adds to them."""
        return self.annotated(train)

    def can_tune(self) -> bool:
        """Whether it has a network that `tuned` can go on training."""
        return False

    def tuned(self, train: Sequence[Annotated], epochs: int, seed: int) -> Self:
        """A copy whose network has gone on learning from these documents."""
        raise TypeError(f"{type(self).__name__} has no network to tune")

    def annotated(self, documents: list[Document]) -> Iterator[Annotated]:
        analysed = map_documents(self.analyse, documents, "Analysing")
        return zip((self.tagged(tokens, None) for tokens in analysed), documents, strict=True)

    def tables(self, documents: list[Document]) -> list[Candidates]:
        return list(map_documents(self.tabulate, documents, "Extracting pairs"))

    def tabulate(self, batch: list[Document]) -> list[Candidates]:
        pipeline, tables = self.pipeline_, []
        for tokens, document in zip(self.analyse(batch), batch, strict=True):
            found = pipeline.finder.find(self.tagged(tokens, self.scheme))
            mentions = pipeline.linker.complete(found)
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
        self.pipeline_ = self._new_pipeline(self.finder(), self.shortlist()).set_state(state)
        self.threshold_, self.schemes_ = state["threshold"], state["schemes"]

    def tagged(self, tokens: Tokens, scheme: str | None) -> Tokens:
        """The tokens as the pipeline takes them, with the tag of the conventions to follow."""
        return replace(tokens, corpus=tag_for(self.schemes_, scheme, tokens.corpus))

    def tagged_all(self, batch: Sequence[Tokens], scheme: str | None) -> Sequence[Tokens]:
        return [self.tagged(tokens, scheme) for tokens in batch]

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


@dataclass(eq=False, repr=False)
class Ranker(RankingSystem):
    """A mention-ranking model on learned mentions, with LightGBM.

    A link's score is its probability against "new entity". `threshold` is chosen on dev unless it
    is given, and `rounds` is the number of trees.
    """

    name = "ranker"
    joined_tokens = JoinedTokens
    training_settings = RankingSystem.training_settings | {"rounds"}

    features: FeatureChoice = RICH
    _: KW_ONLY
    rounds: int = 300

    def scorers(self) -> list[Scorer]:
        return [TreeRanker(self.seed, self.rounds)]


@dataclass(eq=False, repr=False)
class EntityRanker(Ranker):
    """The ranker's surer links make clusters, and a second model scores merges between them."""

    name = "entity"
    joined_tokens = JoinedTokens

    features: FeatureChoice = ENTITY

    def scorers(self) -> list[Scorer]:
        return [
            TreeRanker(self.seed, self.rounds),
            ClusterScorer(self.seed, self.chosen_features(of_clusters=True)),
        ]
