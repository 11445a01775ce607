"""The span-ranking network: spans, their candidates, and the scores of the links between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from corefkit.neural.likelihood import marginal_loss
from corefkit.neural.runtime import current_device
from corefkit.neural.spans.passages import Passage
from corefkit.neural.spans.pruning import best_uncrossed
from corefkit.neural.spans.readers import Gate, TransformerReader
from corefkit.neural.training import Network

_DISTANCES = (1, 2, 3, 4, 7, 15, 31, 63, 127)
"""The upper ends of the buckets, counted in kept spans."""
_REACH = 1000
_ANAPHORS_AT_ONCE = 500
_DROPOUT = 0.3
_MENTION_WEIGHT = 0.5
_WITHOUT_GENRE = 0.3


@dataclass(frozen=True)
class Shape:
    genres: Sequence[str]
    hidden: int
    widest: int
    spans_a_word: float
    antecedents: int
    coarse: bool
    refinements: int
    warm_up: int
    encoder_rate: float


class Spans(NamedTuple):
    """The spans that were kept, in text order."""

    bounds: np.ndarray
    speaker: torch.Tensor
    vectors: torch.Tensor
    scores: torch.Tensor


class Candidates(NamedTuple):
    """A row a span. Where it has fewer candidates than others, the scores are minus infinity."""

    antecedents: torch.Tensor
    scores: torch.Tensor


class SpanLayer(nn.Module):
    """A linear layer over a span's boundary states, its attention-weighted head and its width.

    Being linear, it is applied to words before they are gathered into the many more spans.
    """

    def __init__(self, width: int, word_width: int, shape: Shape) -> None:
        super().__init__()
        self.ends = nn.Linear(width, 2 * shape.hidden)
        self.head = nn.Linear(word_width, shape.hidden, bias=False)
        self.width = _embedding(shape.widest + 1, shape.hidden)

    def forward(
        self, states: torch.Tensor, words: torch.Tensor, weights: torch.Tensor, spans: np.ndarray
    ) -> torch.Tensor:
        start, end = _tensor(spans.clip(0, len(states))).T
        first, last = self.ends(states).chunk(2, dim=1)
        width = self.width((end - start).clamp(max=self.width.num_embeddings - 1))
        head = weighted_means(self.head(words), weights, start, end)
        return first.index_select(0, start) + last.index_select(0, end - 1) + head + width


class PairScorer(nn.Module):
    """A network over two spans' vectors, their product, and distance, speaker and genre."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        hidden = shape.hidden
        self.anaphor, self.antecedent, self.product = (nn.Linear(hidden, hidden) for _ in range(3))
        self.relation = _embedding(3 * (len(_DISTANCES) + 1), hidden)
        self.genre = _embedding(len(shape.genres) + 1, hidden)
        self.score = nn.Linear(hidden, 1)

    def forward(
        self,
        vectors: torch.Tensor,
        speaker: torch.Tensor,
        genre: int,
        pairs: torch.Tensor,
        at: slice,
    ) -> torch.Tensor:
        """`pairs` has a row of antecedents for each of the spans `at`."""
        first = max(0, at.start - _REACH)
        own, near = vectors[at], vectors[first : at.stop]
        voice, other = speaker[at, None], speaker[pairs]
        same_speaker = ((voice > 0) & (other > 0)) * (1 + (voice == other))
        distance = _bucket(_tensor(np.arange(at.start, at.stop))[:, None] - pairs)
        hidden = (
            (self.anaphor(own) + self.genre.weight[genre])[:, None]
            + functional.embedding(pairs - first, self.antecedent(near))
            + self.product(own[:, None] * functional.embedding(pairs - first, near))
            + self.relation(3 * distance + same_speaker)
        )
        return self.score(hidden.relu())[..., 0]


class SpanNetwork(Network):
    def __init__(self, reader: nn.Module, shape: Shape) -> None:
        super().__init__()
        self.reader, self.shape = reader, shape
        self.headedness = nn.Linear(reader.width, 1)
        self.mention_layer = SpanLayer(reader.width, reader.word_width, shape)
        self.mention_score = nn.Sequential(nn.ReLU(), nn.Linear(shape.hidden, 1))
        self.vector_layer = SpanLayer(reader.width, reader.word_width, shape)
        self.dropout = nn.Dropout(_DROPOUT)
        self.pair_scorer = PairScorer(shape)
        if shape.coarse:
            self.bilinear = nn.Linear(shape.hidden, shape.hidden)
            self.nearness = _embedding(len(_DISTANCES) + 1, 1)
        if shape.refinements:
            self.gate = Gate(shape.hidden)

    def parameter_groups(self) -> list[dict[str, Any]]:
        if not isinstance(self.reader, TransformerReader):
            return super().parameter_groups()
        pretrained = set(self.reader.model.parameters())
        tuned = [one for one in self.parameters() if one in pretrained and one.requires_grad]
        new = [one for one in self.parameters() if one not in pretrained]
        return [{"params": new}, {"params": tuned, "lr": self.shape.encoder_rate}]

    def forward(self, passages: Sequence[Passage]) -> tuple[Spans, Candidates]:
        """A document's spans and links. Passages are read one by one, and links cross them."""
        found = [self._spans(passage, self._read(passage)) for passage in passages]
        bounds = [one.bounds + passage.offset for one, passage in zip(found, passages, strict=True)]
        _, *columns = zip(*found, strict=True)
        spans = Spans(np.concatenate(bounds), *map(torch.cat, columns))
        return spans, self._candidates(spans, passages[0].genre)

    def loss(self, example: Passage, epoch: int) -> torch.Tensor:
        """The links' marginal likelihood, and a loss for mentions, which at first is all."""
        reading = self._read(example)
        spans = self._spans(example, reading)
        loss = self._mention_loss(example, reading, spans.bounds)
        if epoch < self.shape.warm_up:
            return loss
        # Raw text has no genre, so the network must learn to do without.
        genre = None if torch.rand(()) < _WITHOUT_GENRE else example.genre
        antecedents, scores = self._candidates(spans, genre)
        chain = _tensor(example.chains(spans.bounds))
        right = (chain[antecedents] == chain[:, None]) & (chain[:, None] >= 0) & scores.isfinite()
        return marginal_loss(scores, right) + _MENTION_WEIGHT * loss

    def _read(self, passage: Passage) -> tuple[torch.Tensor, ...]:
        states, words = self.reader(passage)
        # Bounded, so that running sums of the weights keep their precision.
        return states, words, (5 * (self.headedness(states) / 5).tanh()).exp()

    def _mention_scores(self, reading: tuple[torch.Tensor, ...], spans: np.ndarray) -> torch.Tensor:
        return self.mention_score(self.mention_layer(*reading, spans))[:, 0]

    def _spans(self, passage: Passage, reading: tuple[torch.Tensor, ...]) -> Spans:
        kept = passage.given
        if kept is None:
            every = passage.spans(self.shape.widest)
            with torch.no_grad():
                scores = self._mention_scores(reading, every).cpu().numpy()
            count = int(np.ceil(self.shape.spans_a_word * len(passage.words)))
            kept = best_uncrossed(every, scores, count)
        vectors = self.dropout(self.vector_layer(*reading, kept))
        speaker = _tensor(passage.speaker[kept[:, 0]])
        return Spans(kept, speaker, vectors, self._mention_scores(reading, kept))

    def _mention_loss(
        self, passage: Passage, reading: tuple[torch.Tensor, ...], kept: np.ndarray
    ) -> torch.Tensor:
        """Over the gold spans, the kept ones and a sample of the rest, which are mostly easy."""
        every = passage.spans(self.shape.widest)
        sample = every[torch.randperm(len(every))[: len(passage.words)].numpy()]
        gold = np.array(list(passage.chain_of), dtype=int).reshape(-1, 2)
        spans = np.unique(np.concatenate([gold, kept, sample]), axis=0)
        scores, wanted = self._mention_scores(reading, spans), _tensor(passage.chains(spans) >= 0)
        return functional.binary_cross_entropy_with_logits(scores, wanted.float(), reduction="sum")

    def _candidates(self, spans: Spans, genre: str | None) -> Candidates:
        count, genres = len(spans.bounds), self.shape.genres
        starts = range(0, max(count, 1), _ANAPHORS_AT_ONCE)
        blocks = [slice(start, min(start + _ANAPHORS_AT_ONCE, count)) for start in starts]
        number = genres.index(genre) + 1 if genre in genres else 0
        # Blocks write into whole tensors. Small results kept in a list would split the memory that
        # each block frees, so that the next could not reuse it: gigabytes, over a book.
        rough = spans.scores.new_empty(count, self.shape.antecedents)
        antecedents = torch.empty_like(rough, dtype=torch.long)
        for at in blocks:
            antecedents[at], rough[at] = self._shortlist(spans, at)

        def scored(vectors: torch.Tensor) -> torch.Tensor:
            fine = torch.empty_like(rough)
            for at in blocks:
                fine[at] = self.pair_scorer(vectors, spans.speaker, number, antecedents[at], at)
            return rough + fine

        vectors = spans.vectors
        scores = scored(vectors)
        for _ in range(self.shape.refinements):
            expected = torch.empty_like(vectors)
            for at in blocks:
                expected[at] = expected_antecedents(vectors, antecedents, scores, at)
            vectors = self.gate(vectors, expected)
            scores = scored(vectors)
        return Candidates(antecedents, scores)

    def _shortlist(self, spans: Spans, at: slice) -> Candidates:
        """The nearest spans, or those that the bilinear score likes best, with rough scores."""
        count, first = self.shape.antecedents, max(0, at.start - _REACH)
        anaphors = _tensor(np.arange(at.start, at.stop))[:, None]
        if self.shape.coarse:
            offered, own = slice(first, at.stop), self.bilinear(spans.vectors[at])
            distance = anaphors - _tensor(np.arange(first, at.stop))
            scores = own @ spans.vectors[offered].T / own.shape[1] ** 0.5 + spans.scores[offered]
            scores = scores + self.nearness.weight[:, 0][_bucket(distance)]
            scores = scores.masked_fill(distance < 1, -torch.inf)
            scores, best = functional.pad(scores, (0, count), value=-torch.inf).topk(count)
            antecedents = (best + first).clamp(max=at.stop - 1)
        else:
            nearest = anaphors - _tensor(np.arange(1, count + 1))
            antecedents = nearest.clamp(min=first)
            scores = spans.scores[antecedents].masked_fill(nearest < first, -torch.inf)
        return Candidates(antecedents, scores + spans.scores[at, None])


def weighted_means(
    values: torch.Tensor, weights: torch.Tensor, start: torch.Tensor, end: torch.Tensor
) -> torch.Tensor:
    """The mean of each span's rows, from running sums, so that a wide span costs no more."""
    sums = functional.pad(torch.cat([values * weights, weights], dim=1), (0, 0, 1, 0))
    sums = sums.double().cumsum(0)
    totals = (sums.index_select(0, end) - sums.index_select(0, start)).float()
    return totals[:, :-1] / totals[:, -1:]


def expected_antecedents(
    vectors: torch.Tensor, antecedents: torch.Tensor, scores: torch.Tensor, at: slice
) -> torch.Tensor:
    """The candidates' vectors, weighted by their probability. A new entity stands for itself."""
    shares = functional.pad(scores[at], (1, 0)).softmax(dim=1)
    of_others = shares[:, None, 1:] @ functional.embedding(antecedents[at], vectors)
    return shares[:, :1] * vectors[at] + of_others[:, 0]


def _bucket(distance: torch.Tensor) -> torch.Tensor:
    return torch.bucketize(distance, distance.new_tensor(_DISTANCES))


def _embedding(count: int, width: int) -> nn.Embedding:
    embedding = nn.Embedding(count, width)
    nn.init.normal_(embedding.weight, std=0.1)
    return embedding


def _tensor(values: np.ndarray) -> torch.Tensor:
    return torch.as_tensor(values, device=current_device())
