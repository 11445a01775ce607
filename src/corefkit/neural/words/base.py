"""What every system with a word ranker shares: its settings, its training, its scores, its state.

PyTorch is imported only by the methods that train.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from corefkit.document import Document
from corefkit.neural.words.examples import Example, Labels, Script, Text, batches
from corefkit.neural.words.scores import WordScores
from corefkit.systems.base import State, Study, TrainedSystem

if TYPE_CHECKING:
    from corefkit.neural.words.network import WordRanker

Labelled = tuple[Text, Labels]

_PIECES_A_STEP = 2000
_LEAST_STEPS_AN_EPOCH = 150
"""A small corpus gets smaller steps, and so more of them."""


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

    def build(self) -> "WordRanker":
        from corefkit.neural.pretrained import Pretrained
        from corefkit.neural.words.network import WordRanker

        return WordRanker(Pretrained.open(self.encoder, self.depth), *self[2:])


@lru_cache(maxsize=2)
def _trained(shape: Shape, weights: bytes, fingerprint: str, device: str) -> "WordRanker":
    """The system holds only the weights, so that it is small to copy and to send to a worker."""
    from corefkit.neural.pretrained import check_fingerprint
    from corefkit.neural.runtime import usable

    network = shape.build()
    check_fingerprint(shape.encoder, network.encoder.fingerprint, fingerprint, "encoder")
    network.take_bytes(weights)
    return network.to(usable(device)).for_prediction()


class WordSystem(TrainedSystem):
    """A subclass has these settings, and sets `tags_` and then `weights_` within `training`.

    The lowest `depth` of the encoder's layers run, and the top `adapted` of those get adapters of
    this `rank`.
    """

    training_settings = TrainedSystem.training_settings | {
        *("depth", "adapted", "rank", "hidden", "epochs", "learning_rate")
    }
    encoder: str
    depth: float
    adapted: int
    rank: int
    window_overlap: float
    precision: str
    hidden: int
    epochs: int
    learning_rate: float
    device: str
    tags_: list[str | None]
    """The sets of conventions, which the network knows by their place in this list.

    The number after the last is that of the nouns in partly annotated documents.
    """
    weights_: bytes
    """The adapters and the heads, as safetensors."""
    encoder_: str
    """The fingerprint of the encoder's own weights."""

    def word_scores(
        self, texts: Sequence[Text], schemes: Sequence[int], weights: bytes | None = None
    ) -> list[WordScores]:
        """Each text's scores under its conventions. They do not depend on the other texts."""
        from corefkit.neural.runtime import torch_threads

        network = _trained(self._shape(), weights or self.weights_, self.encoder_, self.device)
        with torch_threads():
            return [
                network.scores(Script.of(network.encoder.tokenizer, text), scheme)
                for text, scheme in zip(texts, schemes, strict=True)
            ]

    @contextmanager
    def training(self, train: list[Document], dev: list[Document]) -> Iterator[None]:
        """Within this block `fit_network` keeps checkpoints, from which a later run goes on."""
        from corefkit.neural.pretrained import Pretrained
        from corefkit.neural.runtime import usable
        from corefkit.neural.training import resumable, run_key

        self.encoder = str(self.encoder)
        usable(self.device)  # One that cannot be used is refused before the long parse.
        self.encoder_ = Pretrained.open(self.encoder, self.depth).fingerprint
        with resumable(run_key(self, train, dev)) as self.checkpoints_:
            yield

    def fit_network(
        self, name: str, given: Sequence[Labelled], dev: Sequence[Labelled], start: bytes = b""
    ) -> bytes:
        """The weights of a word ranker, trained anew or from the weights `start`.

        `name` labels its progress and its checkpoint.
        """
        from corefkit.neural.runtime import seeded, torch_threads, usable
        from corefkit.neural.training import Schedule, train

        with seeded(self.seed):
            network = self._shape().build().to(usable(self.device))
        if start:
            network.take_bytes(start)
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
        settings = self.adapted, self.rank, self.hidden, self.window_overlap, self.precision
        return Shape(self.encoder, self.depth, len(self.tags_) + 1, *settings)

    def _batches(self, network: "WordRanker", given: Sequence[Labelled]) -> list[list[Example]]:
        tokenizer = network.encoder.tokenizer
        examples = [Example(Script.of(tokenizer, text), labels) for text, labels in given]
        total = sum(len(one.script.ids) for one in examples)
        pieces = min(_PIECES_A_STEP, total // _LEAST_STEPS_AN_EPOCH)
        return batches(examples, pieces, network.encoder.window, self.seed)
