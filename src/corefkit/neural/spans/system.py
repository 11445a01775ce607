"""`e2e`, `c2f` and `bert`: one span ranker, with different parts."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import torch

from corefkit.document import Chains, Document, Span
from corefkit.errors import CorefkitError
from corefkit.linking.candidates import Candidates
from corefkit.linking.resolution import Resolution, Unparsed
from corefkit.mentions.gold import marks_singletons
from corefkit.neural.encoder import Encoder
from corefkit.neural.featureless import Featureless, linked_at
from corefkit.neural.pretrained import WORD_VECTORS, Pretrained
from corefkit.neural.runtime import seeded, torch_threads, usable
from corefkit.neural.spans.network import Shape, SpanNetwork
from corefkit.neural.spans.passages import Passage, passages
from corefkit.neural.spans.readers import Context, LstmReader, TransformerReader, standardise
from corefkit.neural.training import TRAINING_SETTINGS, Schedule, resumable, run_key
from corefkit.neural.training import train as train_network
from corefkit.syntax.analysis import may_keep
from corefkit.syntax.text import with_sentences
from corefkit.syntax.tokens import Tokens
from corefkit.syntax.vectors import default_vectors
from corefkit.systems.base import State, TrainedSystem
from corefkit.systems.tabular import ChainsAt, best_of, choose_threshold

_THRESHOLDS = (0.2, 0.3, 0.4, 0.5, 0.6)
# Moving an LSTM to a device rebuilds its list of weights, which another thread may be reading.
_PREDICTING = threading.Lock()
_ROBERTA = "FacebookAI/roberta-base"
_CONTEXT_WIDTH = 400
_MEASURED_PASSAGES = 12
_SHAPE = [field.name for field in fields(Shape)]


@dataclass(eq=False, repr=False, kw_only=True)
class SpanRanker(Shape, Featureless):
    """Its settings are these fields and those of `Shape`. A subclass changes defaults."""

    training_settings = (
        TrainedSystem.training_settings
        | TRAINING_SETTINGS
        | {*_SHAPE, "encoder", "depth", "frozen"}
    )

    encoder: str = WORD_VECTORS
    context: str = "none"
    depth: float = 1.0
    frozen: float = 0.0
    passage: int = 2000
    sentences: str = "punctuation"
    epochs: int = 15
    learning_rate: float = 0.002
    threshold: float | None = None
    device: str = "auto"
    gold_mentions: bool = False
    syntax: str = "spacy"
    seed: int = 0

    @property
    def needs_parse(self) -> bool:
        return self.sentences == "parser"

    def check_language(self, documents: Sequence[Document]) -> None:
        """The word vectors are English, but a transformer may be of any language."""
        if self.encoder == WORD_VECTORS:
            super().check_language(documents)

    def resolve(self, tokens: Tokens) -> Resolution:
        """The parse gives the table its head words, for reports. The network never sees it."""
        return self._linked(tokens, tokens.given_mentions).with_parse(tokens)

    def resolve_unparsed(self, document: Document, given: list[Span] | None = None) -> Unparsed:
        return self._linked(with_sentences(document), given)

    def analyse(self, documents: Sequence[Document]) -> list[Tokens]:
        return super().analyse(documents if self.needs_parse else [*map(with_sentences, documents)])

    def describe(self) -> str:
        self.require_trained()
        size = sum(weights.numel() for weights in self.network_.parameters())
        heading = (
            f"{self.name}: {size:,} weights, and links at a threshold of {self.link_threshold:g}"
        )
        return f"{heading}\n{self.network_}"

    def get_state(self) -> State:
        self.require_trained()
        reader = self.network_.reader
        return {
            "singletons": self.singletons_,
            "threshold": self.threshold_,
            "genres": self.network_.genres,
            "encoder": reader.pretrained.outline() if self.encoder != WORD_VECTORS else None,
            "context": self.context_,
            "weights": {"safetensors": self.network_.to_bytes()},
        }

    def set_state(self, state: State) -> None:
        self.singletons_, self.threshold_ = state["singletons"], state["threshold"]
        self.context_ = state["context"]
        self._build(state["genres"], state["encoder"] and Pretrained.from_outline(state["encoder"]))
        self.network_.take_bytes(state["weights"]["safetensors"])

    def fit_split(self, train: list[Document], dev: list[Document]) -> None:
        if any(document.partial for document in train):
            raise CorefkitError(f"{self.name} learns from whole annotation only. Leave GAP out.")
        self.encoder, self.context = str(self.encoder), str(self.context)
        device = usable(self.device)
        with torch_threads(), resumable(run_key(self, train, dev)) as checkpoints:
            self.singletons_ = marks_singletons([one for one in train if not one.corpus])
            self._start(sorted({one.genre for one in train if one.genre}))
            examples = [part for one in train for part in self._passages(one, one.chains)]
            held_out, keys = [self._passages(one) for one in dev], [one.chains for one in dev]
            self.network_.to(device)
            if self.standardise:
                sample = examples[:: len(examples) // _MEASURED_PASSAGES + 1]
                standardise(self.network_.reader, sample)
            thresholds = _THRESHOLDS if self.threshold is None else [self.threshold]

            def validate() -> float:
                return best_of(thresholds, keys, self._chains_at(held_out))[0]

            patience, warm_up = max(5, self.epochs // 3), self.network_.shape.warm_up
            schedule = Schedule(
                self.epochs, self.learning_rate, self.seed, patience, warm_up, checkpoints
            )
            train_network(self.network_, examples, validate, schedule, self.name, "CoNLL F1")
            self.threshold_ = choose_threshold(thresholds, keys, self._chains_at(held_out))

    def _start(self, genres: list[str]) -> None:
        """Make the network that training starts from."""
        pretrained, self.context_ = None, None
        if self.encoder != WORD_VECTORS:
            with seeded(self.seed):
                pretrained = Pretrained.open(self.encoder, self.depth)
            pretrained.freeze(self.frozen)
        elif self.context != "none":
            encoder = self._context_encoder()
            self.context_ = {"fingerprint": encoder.fingerprint, "width": encoder.width}
        self._build(genres, pretrained)

    def _context_encoder(self) -> Encoder:
        return Encoder(self.context, self.depth, 0.125, self.precision, self.device)

    def _with_context(self, document: list[Passage], keep: bool = False) -> list[Passage]:
        if self.context_:
            with torch_threads():
                encoder = self._context_encoder()
                encoder.check(self.context_["fingerprint"], "context")
                for passage in document:
                    script = passage.script(self.speaker_names)
                    passage.context = encoder.word_vectors(script.words, keep)[script.own]
        return document

    def _chains_at(self, documents: list[list[Passage]]) -> ChainsAt:
        found = [self._run(one) for one in documents]
        return lambda threshold: [linked_at(one, threshold).chains for one in found]

    def _build(self, genres: list[str], pretrained: Pretrained | None) -> None:
        shape = Shape(**{name: getattr(self, name) for name in _SHAPE})
        shape.warm_up = min(self.warm_up, self.epochs - 1)
        with seeded(self.seed):
            if pretrained:
                reader: torch.nn.Module = TransformerReader(pretrained, shape)
            elif self.context_:
                context = Context(self.context_["width"], _CONTEXT_WIDTH, self.precision)
                reader = LstmReader(self.hidden, context)
            else:
                reader = LstmReader(self.hidden)
            self.network_ = SpanNetwork(reader, shape, genres).eval()

    def _linked(self, text: Document | Tokens, given: list[Span] | None) -> Unparsed:
        self.require_trained()
        found = self._resolve(self._with_context(passages(text, self.passage, given)))
        return replace(found, sentence_starts=text.sentence_starts)

    def _passages(self, document: Document, chains: Chains | None = None) -> list[Passage]:
        asks_parser = self.needs_parse and not document.sentence_starts
        text = self.analyse([document])[0] if asks_parser else with_sentences(document)
        given = document.mention_spans if self.gold_mentions else None
        return self._with_context(passages(text, self.passage, given, chains), may_keep(document))

    def _predict_chains(self, documents: list[Document]) -> list[Chains]:
        self.check_settings()
        self.require_trained()
        return [self._resolve(self._passages(one)).chains for one in documents]

    def _resolve(self, document: list[Passage]) -> Unparsed:
        if self.encoder == WORD_VECTORS:
            vectors = self.trained_vectors(default_vectors())
            document = [replace(passage, vectors=vectors) for passage in document]
        with _PREDICTING, torch_threads():
            return linked_at(self._run(document), self.link_threshold)

    @torch.no_grad()
    def _run(self, document: list[Passage]) -> Unparsed:
        """The kept spans and their scored candidates, with no links yet."""
        if not document:
            rows = np.empty(0, dtype=int)
            return Unparsed([], [], [], [], [], Candidates([], rows, rows, {}, np.empty(0)))
        spans, options = self.network_.to(usable(self.device))(document)
        own, antecedents, scores = (part.cpu().numpy() for part in (spans.scores, *options))
        j, place = np.nonzero(np.isfinite(scores))
        i, bounds = antecedents[j, place], [(start, end) for start, end in spans.bounds.tolist()]
        columns = {"antecedent_span": own[i], "anaphor_span": own[j]}
        candidates = Candidates(bounds, i, j, columns, scores[j, place].astype(float))
        heads = (spans.bounds[:, 0] + spans.head.cpu().numpy()).tolist()
        singletons = np.flatnonzero((own > 0) & self.singletons_).tolist()
        return Unparsed(bounds, heads, [], singletons, [], candidates)


class EndToEnd(SpanRanker):
    """Lee et al. (2017): a BiLSTM, and the nearest spans as candidates."""

    name = "e2e"


@dataclass(eq=False, repr=False, kw_only=True)
class CoarseToFine(SpanRanker):
    """Lee et al. (2018): a bilinear score picks the candidates, and span vectors are refined."""

    name = "c2f"
    context: str = _ROBERTA
    depth: float = 0.75
    hidden: int = 200
    antecedents: int = 30
    epochs: int = 6
    learning_rate: float = 0.001
    coarse: bool = True
    refinements: int = 1


@dataclass(eq=False, repr=False, kw_only=True)
class Bert(CoarseToFine):
    """Joshi et al. (2019): the same, over a transformer that is tuned."""

    name = "bert"
    encoder: str = _ROBERTA
    context: str = "none"
    depth: float = 0.83
    frozen: float = 0.4
    hidden: int = 384
    epochs: int = 3
