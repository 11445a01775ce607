"""A ranking system whose documents an encoder reads first, and whose parts run on PyTorch."""

from collections.abc import Sequence

from corefkit.document import Document
from corefkit.linking.candidates import Candidates
from corefkit.linking.resolution import Resolution
from corefkit.neural.encoder import Encoder
from corefkit.neural.hybrid.committee import Plan
from corefkit.neural.runtime import running_on
from corefkit.neural.training import TRAINING_SETTINGS, Schedule, resumable, run_key
from corefkit.syntax.cache import may_keep
from corefkit.syntax.tokens import Tokens
from corefkit.systems.base import State, Study
from corefkit.systems.explanation import Explanation
from corefkit.systems.ranking.system import RankingSystem


class EncodingSystem(RankingSystem):
    training_settings = RankingSystem.training_settings | TRAINING_SETTINGS
    encoder: str
    hidden: int
    epochs: int
    learning_rate: float
    device: str

    def frozen_encoder(self) -> Encoder:
        return Encoder(self.encoder)

    def plan(self, folds: int) -> Plan:
        schedule = Schedule(self.epochs, self.learning_rate, self.seed)
        return Plan(schedule, self.hidden, folds, self.frozen_encoder().precision)

    def analyse(self, documents: Sequence[Document]) -> list[Tokens]:
        analysed = super().analyse(documents)
        with running_on(self.device):
            for document, tokens in zip(documents, analysed, strict=True):
                tokens.encoded = self.frozen_encoder().encode(tokens, keep=may_keep(document))
        return analysed

    def resolve(self, tokens: Tokens) -> Resolution:
        self.require_trained()
        with running_on(self.device):
            self.frozen_encoder().check(self.encoder_, "encoder")
            # Tokens that the caller made, as from a spaCy `Doc`, have not been through `analyse`.
            if tokens.encoded is None or tokens.encoded.encoder != self.frozen_encoder():
                tokens.encoded = self.frozen_encoder().encode(tokens)
            return super().resolve(tokens)

    def explain(
        self, resolution: Resolution, pairs: Sequence[tuple[int, int]]
    ) -> list[Explanation]:
        with running_on(self.device):
            return super().explain(resolution, pairs)

    def fit_split(self, train: list[Document], dev: list[Document]) -> None:
        self.encoder = str(self.encoder)
        with running_on(self.device), resumable(run_key(self, train, dev)):
            self.encoder_ = self.frozen_encoder().fingerprint
            super().fit_split(train, dev)

    def tabulate(self, batch: list[Document]) -> list[Candidates]:
        with running_on(self.device):  # This may be a worker, which starts on the CPU.
            return super().tabulate(batch)

    def study(self, train: list[Document], dev: list[Document], test: list[Document]) -> Study:
        """Most settings shape the networks that find mentions, so variants share no tables."""
        return Study(train, dev, test)

    def get_state(self) -> State:
        return super().get_state() | {"encoder": self.encoder_}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.encoder_ = state["encoder"]
