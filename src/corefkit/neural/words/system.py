"""`tuned`: the entity model, with a word ranker that reads the text before its trees do."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import KW_ONLY, dataclass, fields
from functools import partial
from typing import Self

from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.features import ENTITY
from corefkit.features.registry import FeatureChoice
from corefkit.learners.folds import out_of_fold
from corefkit.neural.words.base import Labelled, WordSystem
from corefkit.neural.words.examples import Labels
from corefkit.neural.words.parts import (
    BlendedRanker,
    JoinedScoredTokens,
    LinkScores,
    MentionScores,
    ScoredTokens,
    WordShortlist,
)
from corefkit.neural.words.scores import WordScores
from corefkit.parallel import map_documents
from corefkit.syntax.tokens import Tokens
from corefkit.systems.catalogue import require_neural_extra
from corefkit.systems.ranking.mentions.finder import Annotated, MentionFinder
from corefkit.systems.ranking.parts import Scorer
from corefkit.systems.ranking.scorers import ClusterScorer
from corefkit.systems.ranking.system import RankingSystem

_MAIN_COPIES = 2
"""Among other data, the corpus whose conventions the model follows is seen this often an epoch."""
_RATE_IN_ADAPTING = 0.5
"""As a share of the first training's, so that a few documents do not undo that."""
_FEWEST_TO_SHARE, _ONE_SPARED_IN = 1000, 5
"""With so many documents beside that corpus, the trees can do with one in five of those."""


@dataclass(eq=False, repr=False)
class Tuned(WordSystem, RankingSystem):
    """The entity model, whose trees also have the scores of a word ranker on a tuned encoder.

    The trees learn from `folds` more networks, which each leave some documents out.
    """

    name = "tuned"
    joined_tokens = JoinedScoredTokens
    training_settings = WordSystem.training_settings | {"folds", "rounds"}

    features: FeatureChoice = ENTITY
    _: KW_ONLY
    encoder: str = "FacebookAI/roberta-base"
    folds: int = 2
    rounds: int = 200

    def finder(self) -> MentionFinder:
        return MentionFinder(self.seed, MentionScores())

    def shortlist(self) -> WordShortlist:
        return WordShortlist(self.seed)

    def scorers(self) -> list[Scorer]:
        return [
            LinkScores(),
            BlendedRanker(self.seed, self.rounds),
            ClusterScorer(self.seed, self.chosen_features(of_clusters=True)),
        ]

    def tagged(self, tokens: Tokens, scheme: str | None) -> ScoredTokens:
        return self.tagged_all([tokens], scheme)[0]

    def tagged_all(self, batch: Sequence[Tokens], scheme: str | None) -> list[ScoredTokens]:
        tagged = [RankingSystem.tagged(self, tokens, scheme) for tokens in batch]
        return self._scored(self.weights_, tagged)

    def fit_split(self, train: list[Document], dev: list[Document]) -> None:
        with self.training(train, dev):
            super().fit_split(train, dev)

    def for_training(self, train: list[Document], dev: list[Document]) -> Iterable[Annotated]:
        """Train the word ranker. Each document gets the scores of one that has not seen it."""
        self.tags_ = list(self.schemes_.values())
        annotated, for_dev, start = self._unscored(train), self._unscored(dev), b""
        others = [one for one in annotated if not _is_main(one)]
        if _FEWEST_TO_SHARE <= len(others) < len(annotated):
            # What all the networks start from is learned only once, but is lost to the trees.
            shared = [one for at, one in enumerate(others) if at % _ONE_SPARED_IN]
            start, learned = self._fit("Shared start", shared, for_dev, start), set(map(id, shared))
            annotated = [one for one in annotated if id(one) not in learned]
        numbers = iter(range(1, self.folds + 1))

        def fit_fold(kept: Sequence[Annotated]) -> bytes:
            return self._fit(f"Fold {next(numbers)} of {self.folds}", kept, for_dev, start)

        def scored(weights: bytes, one: Annotated) -> Annotated:
            return self._scored(weights, [one[0]])[0], one[1]

        self.weights_ = self._fit("Word ranker", annotated, for_dev, start)
        if self.folds == 1:
            return list(map(partial(scored, self.weights_), annotated))
        return out_of_fold(annotated, self.weights_, fit_fold, scored, self.folds)

    def can_tune(self) -> bool:
        try:
            require_neural_extra("Only the trees are adapted, since tuning the word ranker")
        except CorefkitError as error:
            warn(str(error))
            return False
        return True

    def tuned(self, train: Sequence[Annotated], epochs: int, seed: int) -> Self:
        rate = _RATE_IN_ADAPTING * self.learning_rate
        trainer, system = copy(self), copy(self)
        system.is_trial_ = True
        trainer.set_params(epochs=epochs, learning_rate=rate, seed=seed).check_settings()
        with trainer.training([document for _, document in train], []):
            given = self._labelled(train)
            system.weights_ = trainer.fit_network("Word ranker", given, [], self.weights_)
        return system

    def _fit(
        self, name: str, given: Sequence[Annotated], dev: Sequence[Annotated], start: bytes
    ) -> bytes:
        main = list(filter(_is_main, given))
        if len(main) < len(given):
            given = [*given, *main * (_MAIN_COPIES - 1)]
        return self.fit_network(name, self._labelled(given), self._labelled(dev), start)

    def _labelled(self, given: Sequence[Annotated]) -> list[Labelled]:
        return [
            (tokens, Labels.of(tokens, document, self._scheme_of(tokens), len(self.tags_)))
            for tokens, document in given
        ]

    def _scored(self, weights: bytes, batch: Sequence[Tokens]) -> list[ScoredTokens]:
        scores = self.word_scores(batch, list(map(self._scheme_of, batch)), weights)
        return list(map(_with_scores, batch, scores))

    def _scheme_of(self, tokens: Tokens) -> int:
        return self.tags_.index(tokens.corpus) if tokens.corpus in self.tags_ else 0

    def _unscored(self, documents: list[Document]) -> list[Annotated]:
        analysed = map_documents(self.analyse, documents, "Analysing")
        tagged = (RankingSystem.tagged(self, tokens, None) for tokens in analysed)
        return list(zip(tagged, documents, strict=True))


def _is_main(one: Annotated) -> bool:
    return one[0].corpus is None and not one[1].partial


def _with_scores(tokens: Tokens, scores: WordScores) -> ScoredTokens:
    given = {field.name: getattr(tokens, field.name) for field in fields(Tokens)}
    return ScoredTokens(**given, scores=scores)
