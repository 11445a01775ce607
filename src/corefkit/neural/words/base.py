"""What every system with a word ranker shares: its settings, its training, its scores, its state.

PyTorch is imported only by the methods that train.
"""

import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

import safetensors.numpy

from corefkit.document import Document
from corefkit.encoder.fetching import check_fingerprint
from corefkit.encoder.published import Published
from corefkit.encoder.session import Recipe, Session
from corefkit.errors import warn
from corefkit.neural.words.examples import Example, Labels, Script, Text, batches
from corefkit.neural.words.scorer import WordScorer
from corefkit.neural.words.scores import ATTENDED, WordScores
from corefkit.parallel import free_cores
from corefkit.systems.base import State, Study, TrainedSystem
from corefkit.systems.catalogue import require_neural_extra

Labelled = tuple[Text, Labels]

_PIECES_A_STEP = 1000
_LEAST_STEPS_AN_EPOCH = 150
"""A small corpus gets smaller steps, and so more of them."""


@lru_cache(maxsize=2)
def _scorer(
    name: str,
    depth: float,
    fingerprint: str,
    weights: bytes,
    graph: Callable[[Recipe], bytes],
    threads: int,
) -> WordScorer:
    """The system holds only the weights, so that it is small to copy and to send to a worker."""
    encoder, arrays = Published(name, depth), safetensors.numpy.load(weights)
    check_fingerprint(name, encoder.fingerprint, fingerprint)
    own = [key for key in arrays if key.startswith("model.")]
    recipe = Recipe(encoder, {key.removeprefix("model."): arrays.pop(key) for key in own}, ATTENDED)
    return WordScorer(Session(encoder, graph(recipe), threads), arrays)


@dataclass(eq=False, repr=False, kw_only=True)
class _Settings:
    """The lowest `depth` of the encoder's layers run, and the top `adapted` of those get adapters
    of this `rank`.
    """

    depth: float = 0.75
    adapted: int = 9
    rank: int = 16
    window_overlap: float = 0.125
    precision: str = "auto"
    hidden: int = 256
    epochs: int = 4
    learning_rate: float = 0.0007
    device: str = "auto"


class WordSystem(_Settings, TrainedSystem):
    """A subclass names its `encoder`, and sets `tags_` and then `weights_` within `training`."""

    training_settings = TrainedSystem.training_settings | {
        *("depth", "adapted", "rank", "hidden", "epochs", "learning_rate")
    }
    encoder: str
    tags_: list[str | None]
    """The sets of conventions, which the network knows by their place in this list.

    The number after the last is that of the nouns in partly annotated documents.
    """
    weights_: bytes
    """The adapters and the heads, as safetensors."""
    start_: bytes = b""
    """While a trained system is being adapted, the weights that it starts from."""
    is_trial_ = False
    """Its weights may be thrown away, so their graph is not cached."""
    encoder_: str
    """The fingerprint of the encoder's own weights."""

    def word_scores(
        self, texts: Sequence[Text], schemes: Sequence[int], weights: bytes | None = None
    ) -> list[WordScores]:
        """Each text's scores under its conventions. They do not depend on the other texts."""
        scorer = self._scorer(weights or self.weights_)
        scripts = [Script.of(scorer.session.encoder.splitter, text) for text in texts]
        return scorer.scores(scripts, schemes, self.window_overlap)

    def prepare(self) -> None:
        if self.device not in ("auto", "cpu"):
            warn(f"device={self.device} is ignored: once trained, this model runs on the CPU.")
        self._scorer(self.weights_)

    @contextmanager
    def training(self, train: list[Document], dev: list[Document]) -> Iterator[None]:
        """Within this block `fit_network` keeps checkpoints, from which a later run goes on."""
        require_neural_extra(f"Training a {self.name} model")
        from corefkit.neural.runtime import usable
        from corefkit.neural.training import resumable, run_key

        self.encoder = str(self.encoder)
        usable(self.device)  # One that cannot be used is refused before the long parse.
        self.encoder_ = Published(self.encoder, self.depth).fingerprint
        with resumable(run_key(self, train, dev)) as self.checkpoints_:
            yield

    def fit_network(
        self, name: str, given: Sequence[Labelled], dev: Sequence[Labelled], start: bytes = b""
    ) -> bytes:
        """The weights of a word ranker, trained anew or from the weights `start`.

        `name` labels its progress and its checkpoint.
        """
        from corefkit.neural.pretrained import Pretrained
        from corefkit.neural.runtime import seeded, torch_threads, usable
        from corefkit.neural.training import Schedule, train
        from corefkit.neural.words.network import WordRanker

        shape = len(self.tags_) + 1, self.adapted, self.rank, self.hidden
        with seeded(self.seed):
            encoder = Pretrained.open(self.encoder, self.depth)
            network = WordRanker(encoder, *shape, self.window_overlap, self.precision)
        network.to(usable(self.device))
        if start:
            network.take_bytes(start)
        published = Published(self.encoder, self.depth)
        steps, for_dev = (self._batches(published, split) for split in (given, dev))
        # The last epoch is kept: the likelihood on dev peaks early, while the chains still improve.
        plan = self.epochs, self.learning_rate, self.seed
        checkpoints = self.checkpoints_ / str(zlib.crc32(start))
        schedule = Schedule(*plan, warm_up=self.epochs - 1, checkpoints=checkpoints)

        def likelihood() -> float:
            return -sum(network.loss(batch).item() for batch in for_dev)

        with torch_threads():
            train(network, steps, likelihood, schedule, name, "log-likelihood" if dev else "")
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

    def _scorer(self, weights: bytes) -> WordScorer:
        # The networks of the folds run only while a system is trained, so theirs are not cached.
        is_final = weights == getattr(self, "weights_", None) and not self.is_trial_
        graph = Recipe.cached_int8 if is_final else Recipe.int8
        if self.precision == "float32":
            graph = Recipe.float32
        return _scorer(self.encoder, self.depth, self.encoder_, weights, graph, free_cores())

    def _batches(self, encoder: Published, given: Sequence[Labelled]) -> list[list[Example]]:
        examples = [Example(Script.of(encoder.splitter, text), labels) for text, labels in given]
        total = sum(len(one.script.ids) for one in examples)
        pieces = min(_PIECES_A_STEP, total // _LEAST_STEPS_AN_EPOCH)
        return batches(examples, pieces, encoder.window, self.seed)
