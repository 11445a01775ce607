"""`tuned`: the entity model, with a word ranker that reads the text before its trees do."""

from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import lru_cache, partial
from typing import NamedTuple

from corefkit.document import Document
from corefkit.features import ENTITY
from corefkit.features.registry import FeatureChoice
from corefkit.learners.folds import out_of_fold
from corefkit.neural.pretrained import Pretrained, check_fingerprint
from corefkit.neural.runtime import seeded, torch_threads, usable
from corefkit.neural.training import TRAINING_SETTINGS, Schedule, resumable, run_key, train
from corefkit.neural.words.examples import Example, Labels, Script, batches
from corefkit.neural.words.network import WordRanker, WordScores
from corefkit.neural.words.parts import LinkScores, MentionScores, ScoredTokens, WordShortlist
from corefkit.parallel import map_documents
from corefkit.syntax.tokens import Tokens
from corefkit.systems.base import State, Study
from corefkit.systems.ranking.mentions.finder import Annotated, MentionFinder
from corefkit.systems.ranking.parts import Scorer
from corefkit.systems.ranking.scorers import ClusterScorer, TreeRanker
from corefkit.systems.ranking.system import RankingSystem

_PIECES_A_STEP = 2000
_LEAST_STEPS_AN_EPOCH = 150
"""A small corpus gets smaller steps, and so more of them."""
_MAIN_COPIES = 2
"""Among other data, the corpus whose conventions the model follows is seen this often an epoch."""


class Shape(NamedTuple):
    """What a word ranker is built from, besides its weights."""

    encoder: str
    depth: float
    schemes: int
    adapted: int
    rank: int
    hidden: int
    window_overlap: float
    precision: str

    def build(self) -> WordRanker:
        return WordRanker(Pretrained.open(self.encoder, self.depth), *self[2:])


@lru_cache(maxsize=2)
def _trained(shape: Shape, weights: bytes, fingerprint: str, device: str) -> WordRanker:
    """The system holds only the weights, so that it is small to copy and to send to a worker."""
    network = shape.build()
    check_fingerprint(shape.encoder, network.encoder.fingerprint, fingerprint, "encoder")
    network.take_bytes(weights)
    return network.to(usable(device)).for_prediction()


@dataclass(eq=False, repr=False)
class Tuned(RankingSystem):
    """The entity model, whose trees also have the scores of a word ranker on a tuned encoder.

    The lowest `depth` of the encoder's layers run, and the top `adapted` of those get adapters of
    this `rank`. The trees learn from `folds` more networks, which each leave some documents out.
    """

    name = "tuned"
    training_settings = (
        RankingSystem.training_settings
        | TRAINING_SETTINGS
        | {"depth", "adapted", "rank", "folds", "rounds"}
    )

    features: FeatureChoice = ENTITY
    _: KW_ONLY
    encoder: str = "FacebookAI/roberta-base"
    depth: float = 0.75
    adapted: int = 9
    rank: int = 16
    window_overlap: float = 0.125
    precision: str = "auto"
    hidden: int = 256
    folds: int = 2
    epochs: int = 3
    learning_rate: float = 0.0007
    rounds: int = 200
    linker: str = "entity"
    scheme: str | None = None
    threshold: float | None = None
    device: str = "auto"
    gold_mentions: bool = False
    syntax: str = "spacy"
    seed: int = 0

    def finder(self) -> MentionFinder:
        return MentionFinder(self.seed, MentionScores())

    def shortlist(self) -> WordShortlist:
        return WordShortlist(self.seed)

    def scorers(self) -> list[Scorer]:
        return [
            LinkScores(),
            TreeRanker(self.seed, self.rounds),
            ClusterScorer(self.seed, self.chosen_features(of_clusters=True)),
        ]

    def tagged(self, tokens: Tokens, scheme: str | None) -> ScoredTokens:
        tokens = super().tagged(tokens, scheme)
        return _with_scores(tokens, self.word_scores(self.weights_, tokens))

    def word_scores(self, weights: bytes, tokens: Tokens) -> WordScores:
        network = _trained(self._shape(), weights, self.encoder_, self.device)
        script = Script.of(network.encoder.tokenizer, tokens)
        with torch_threads():
            return network.scores(script, self._scheme_of(tokens))

    def fit_split(self, train: list[Document], dev: list[Document]) -> None:
        self.encoder = str(self.encoder)
        usable(self.device)  # One that cannot be used is refused before the long parse.
        with resumable(run_key(self, train, dev)) as self.checkpoints_:
            super().fit_split(train, dev)

    def for_training(self, train: list[Document], dev: list[Document]) -> Iterable[Annotated]:
        """Train the word ranker. Each document gets the scores of one that has not seen it."""
        self.tags_ = list(self.schemes_.values())
        self.encoder_ = Pretrained.open(self.encoder, self.depth).fingerprint
        annotated, for_dev = self._unscored(train), self._unscored(dev)
        numbers = iter(range(1, self.folds + 1))

        def fit_fold(kept: Sequence[Annotated]) -> bytes:
            return self.fit_network(f"Fold {next(numbers)} of {self.folds}", kept, for_dev)

        def scored(weights: bytes, one: Annotated) -> Annotated:
            return _with_scores(one[0], self.word_scores(weights, one[0])), one[1]

        self.weights_ = self.fit_network("Word ranker", annotated, for_dev)
        if self.folds == 1:
            return list(map(partial(scored, self.weights_), annotated))
        return out_of_fold(annotated, self.weights_, fit_fold, scored, self.folds)

    def fit_network(self, name: str, given: Sequence[Annotated], dev: Sequence[Annotated]) -> bytes:
        with seeded(self.seed):
            network = self._shape().build().to(usable(self.device))
        main = [one for one in given if one[0].corpus is None and not one[1].partial]
        if len(main) < len(given):
            given = [*given, *main * (_MAIN_COPIES - 1)]
        steps, for_dev = (self._batches(network, split) for split in (given, dev))
        schedule = Schedule(
            self.epochs, self.learning_rate, self.seed, checkpoints=self.checkpoints_
        )

        def likelihood() -> float:
            return -sum(network.loss(batch).item() for batch in for_dev)

        with torch_threads():
            train(network, steps, likelihood, schedule, name, "log-likelihood")
        # Half precision is ample for a trained network, and halves the stored model.
        return network.half().float().to_bytes()

    def study(self, train: list[Document], dev: list[Document], test: list[Document]) -> Study:
        """Most settings shape the word ranker, so variants share no tables."""
        return Study(train, dev, test)

    def get_state(self) -> State:
        words = {"safetensors": self.weights_, "tags": self.tags_}
        return super().get_state() | {"encoder": self.encoder_, "words": words}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.encoder_ = state["encoder"]
        self.weights_, self.tags_ = state["words"]["safetensors"], state["words"]["tags"]

    def _shape(self) -> Shape:
        # One more set of conventions is that of the nouns in partly annotated documents.
        settings = self.adapted, self.rank, self.hidden, self.window_overlap, self.precision
        return Shape(self.encoder, self.depth, len(self.tags_) + 1, *settings)

    def _scheme_of(self, tokens: Tokens) -> int:
        return self.tags_.index(tokens.corpus) if tokens.corpus in self.tags_ else 0

    def _unscored(self, documents: list[Document]) -> list[Annotated]:
        analysed = map_documents(self.analyse, documents, "Analysing")
        tagged = (RankingSystem.tagged(self, tokens, None) for tokens in analysed)
        return list(zip(tagged, documents, strict=True))

    def _batches(self, network: WordRanker, given: Sequence[Annotated]) -> list[list[Example]]:
        examples = [
            Example(
                Script.of(network.encoder.tokenizer, tokens),
                Labels.of(tokens, document, self._scheme_of(tokens), len(self.tags_)),
            )
            for tokens, document in given
        ]
        total = sum(len(one.script.ids) for one in examples)
        pieces = min(_PIECES_A_STEP, total // _LEAST_STEPS_AN_EPOCH)
        return batches(examples, pieces, network.encoder.window, self.seed)


def _with_scores(tokens: Tokens, scores: WordScores) -> ScoredTokens:
    given = {field.name: getattr(tokens, field.name) for field in fields(Tokens)}
    return ScoredTokens(**given, scores=scores)
