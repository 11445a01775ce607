"""`hybrid` and `clark-manning`: the ranking pipeline, with an encoder and networks as parts."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path

from corefkit.document import Document
from corefkit.features import ENTITY
from corefkit.features.registry import FeatureChoice
from corefkit.linking.candidates import Candidates
from corefkit.linking.resolution import Resolution
from corefkit.neural.encoder import EncodedTokens, Encoder
from corefkit.neural.hybrid.ensemble import Plan
from corefkit.neural.hybrid.parts import LinkNetwork, MentionNetworks
from corefkit.neural.pretrained import WORD_VECTORS
from corefkit.neural.runtime import torch_threads, usable
from corefkit.neural.training import TRAINING_SETTINGS, Schedule, resumable, run_key
from corefkit.syntax.analysis import may_keep
from corefkit.syntax.tokens import Tokens
from corefkit.systems.base import State, Study
from corefkit.systems.explanation import Explanation
from corefkit.systems.ranking.mentions.finder import MentionFinder
from corefkit.systems.ranking.parts import Scorer
from corefkit.systems.ranking.scorers import ClusterScorer, TreeRanker
from corefkit.systems.ranking.system import RankingSystem

_CLARK_MANNING = (
    "sentence_distance mention_distance nested string_match head_match shared_words same_speaker "
    "genre i_kind j_kind i_in_chain j_in_chain i_word j_word new_words"
)


class EncodingSystem(RankingSystem):
    training_settings = RankingSystem.training_settings | TRAINING_SETTINGS
    encoder: str
    hidden: int
    epochs: int
    learning_rate: float
    device: str
    checkpoints_: Path | None = None

    def frozen_encoder(self) -> Encoder:
        return Encoder(self.encoder, device=self.device)

    def plan(self, folds: int) -> Plan:
        schedule = Schedule(
            self.epochs, self.learning_rate, self.seed, checkpoints=self.checkpoints_
        )
        return Plan(schedule, self.hidden, folds, self.frozen_encoder().precision)

    def analyse(self, documents: Sequence[Document]) -> list[Tokens]:
        both = zip(super().analyse(documents), map(may_keep, documents), strict=True)
        with torch_threads():
            return [self.frozen_encoder().with_encoding(tokens, keep) for tokens, keep in both]

    def as_trained(self, tokens: Tokens) -> Tokens:
        seen, encoder = super().as_trained(tokens), self.frozen_encoder()
        encoder.check(self.encoder_, "encoder")
        # Tokens that the caller made, as from a spaCy `Doc`, have not been through `analyse`. And
        # an older model's word vectors are not quite those that `analyse` took.
        is_read = isinstance(seen, EncodedTokens) and seen.encoded.encoder == encoder
        return seen if is_read and encoder.name != WORD_VECTORS else encoder.with_encoding(seen)

    def resolve(self, tokens: Tokens) -> Resolution:
        with torch_threads():
            return super().resolve(tokens)

    def explain(
        self, resolution: Resolution, pairs: Sequence[tuple[int, int]]
    ) -> list[Explanation]:
        with torch_threads():
            return super().explain(resolution, pairs)

    def fit_split(self, train: list[Document], dev: list[Document]) -> None:
        self.encoder = str(self.encoder)
        usable(self.device)  # One that cannot be used is refused before the long parse.
        with torch_threads(), resumable(run_key(self, train, dev)) as self.checkpoints_:
            self.encoder_ = self.frozen_encoder().fingerprint
            super().fit_split(train, dev)

    def tabulate(self, batch: list[Document]) -> list[Candidates]:
        with torch_threads():
            return super().tabulate(batch)

    def study(self, train: list[Document], dev: list[Document], test: list[Document]) -> Study:
        """Most settings shape the networks that find mentions, so variants share no tables."""
        return Study(train, dev, test)

    def get_state(self) -> State:
        return super().get_state() | {"encoder": self.encoder_}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.encoder_ = state["encoder"]


@dataclass(eq=False, repr=False)
class ClarkManning(EncodingSystem):
    """Clark and Manning (2016): a feed-forward ranker on word vectors and a few features."""

    name = "clark-manning"

    features: FeatureChoice = _CLARK_MANNING
    _: KW_ONLY
    encoder: str = WORD_VECTORS
    hidden: int = 128
    epochs: int = 8
    learning_rate: float = 0.002
    linker: str = "best-first"
    device: str = "auto"

    def scorers(self) -> list[Scorer]:
        return [LinkNetwork(self.plan(folds=1))]


@dataclass(eq=False, repr=False)
class Hybrid(EncodingSystem):
    """The entity model, with networks over a frozen encoder for its heads, boundaries and links.

    Each of the three has `folds` networks of `hidden` units. `rounds` is the number of trees.
    """

    name = "hybrid"
    training_settings = EncodingSystem.training_settings | {"depth", "folds", "rounds"}

    features: FeatureChoice = ENTITY
    _: KW_ONLY
    encoder: str = "FacebookAI/roberta-base"
    depth: float = 0.75
    window_overlap: float = 0.125
    precision: str = "auto"
    hidden: int = 192
    folds: int = 3
    epochs: int = 6
    learning_rate: float = 0.001
    rounds: int = 300
    device: str = "auto"

    def frozen_encoder(self) -> Encoder:
        return Encoder(self.encoder, self.depth, self.window_overlap, self.precision, self.device)

    def finder(self) -> MentionFinder:
        return MentionFinder(self.seed, MentionNetworks(self.plan(self.folds)))

    def scorers(self) -> list[Scorer]:
        return [
            LinkNetwork(self.plan(self.folds)),
            TreeRanker(self.seed, self.rounds),
            ClusterScorer(self.seed, self.chosen_features(of_clusters=True)),
        ]
