"""The span-ranking network: spans, their candidates, and the scores of the links between them."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from corefkit.neural.runtime import products_in
from corefkit.neural.spans.passages import Passage, best_uncrossed, in_text_order
from corefkit.neural.spans.readers import Gate, Reading, TransformerReader
from corefkit.neural.training import Network, marginal_loss

DISTANCES = (1, 2, 3, 4, 7, 15, 31, 63, 127)
"""The upper ends of the buckets, counted in kept spans."""
_CODE_BITS = 256
_FIRST_CUE_WEIGHTS = (2.0, 1.0, 1.0, 0.7)
_REACH = 1000
_ANAPHORS_AT_ONCE = 500
_DROPOUT = 0.3
_MENTION_WEIGHT = 0.5
_COARSE_WEIGHT = 0.5
_WITHOUT_GENRE = 0.3


@dataclass(eq=False, repr=False, kw_only=True)
class Shape(Reading):
    """All the settings that a network is built from, with those of `e2e` as defaults."""

    hidden: int = 150
    widest: int = 30
    spans_a_word: float = 0.3
    antecedents: int = 100
    coarse: bool = False
    refinements: int = 0
    cues: bool = True
    warm_up: int = 0
    encoder_rate: float = 0.00012


class Spans(NamedTuple):
    """The spans that were kept, in text order."""

    bounds: np.ndarray
    head: torch.Tensor
    """The word with the most attention, counted from the span's start."""
    speaker: torch.Tensor
    vectors: torch.Tensor
    scores: torch.Tensor
    codes: torch.Tensor
    """Which words each span has, for `Cues`."""


class AntecedentScores(NamedTuple):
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
        self.width = embedding(shape.widest + 1, shape.hidden)

    def forward(
        self, states: torch.Tensor, words: torch.Tensor, weights: torch.Tensor, spans: np.ndarray
    ) -> torch.Tensor:
        start, end = tensor(spans.clip(0, len(states)), states).T
        first, last = self.ends(states).chunk(2, dim=1)
        width = self.width((end - start).clamp(max=self.width.num_embeddings - 1))
        head = weighted_means(self.head(words), weights, start, end)
        return first.index_select(0, start) + last.index_select(0, end - 1) + head + width


class Cues(nn.Module):
    """Whether two spans have the same head word, share words, or have all the same; and nearness.

    A small corpus teaches a network slowly that a rare word corefers with itself. So each word
    gets a fixed random code, and the product of two codes is 1 for the same word and near 0 for
    any other. The anaphor's vector decides how much each cue counts.
    """

    count = len(_FIRST_CUE_WEIGHTS)

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.weights = nn.Linear(hidden, self.count)
        self.weights.bias.data = torch.tensor(_FIRST_CUE_WEIGHTS)
        self.weights.weight.data *= 0.1

    @staticmethod
    def codes(words: list[str], headedness: torch.Tensor, spans: np.ndarray) -> torch.Tensor:
        """(spans, 2, bits): the code of each span's head, and that of all its words."""
        written = (word.casefold().encode(errors="replace") for word in words)
        digests = b"".join(hashlib.sha256(word).digest() for word in written)
        bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, _CODE_BITS)
        codes = (2.0 * tensor(bits, headedness) - 1) / _CODE_BITS**0.5
        start, end = tensor(spans.clip(0, len(words)), headedness).T
        head = weighted_means(codes, headedness, start, end)
        bag = weighted_means(codes, torch.ones_like(headedness), start, end)
        return torch.stack([head, functional.normalize(bag)], dim=1)

    @staticmethod
    def between(own: torch.Tensor, offered: torch.Tensor, distance: torch.Tensor) -> torch.Tensor:
        """(anaphors, offered, cues), from the two sets of codes."""
        head, bag = (own[:, part] @ offered[:, part].T for part in range(2))
        return torch.stack([head, bag, bag > 0.99, -distance.clamp(min=1).log()], dim=2)

    def forward(self, vectors: torch.Tensor, cues: torch.Tensor) -> torch.Tensor:
        return (cues * self.weights(vectors)[:, None]).sum(dim=2)


class PairScorer(nn.Module):
    """A network over two spans' vectors, their product, and distance, speaker and genre."""

    def __init__(self, shape: Shape, genres: int) -> None:
        super().__init__()
        hidden = shape.hidden
        self.anaphor, self.antecedent, self.product = (nn.Linear(hidden, hidden) for _ in range(3))
        self.relation = embedding(3 * (len(DISTANCES) + 1), hidden)
        self.genre = embedding(genres + 1, hidden)
        self.score = nn.Linear(hidden, 1)
        self.cues = nn.Linear(Cues.count, hidden) if shape.cues else None

    def forward(
        self,
        vectors: torch.Tensor,
        speaker: torch.Tensor,
        genre: int,
        antecedents: torch.Tensor,
        cues: torch.Tensor,
        block: "Block",
    ) -> torch.Tensor:
        """`antecedents` and `cues` have a row for each of the block's anaphors."""
        own, offered = vectors[block.anaphors], vectors[block.offered]
        places = antecedents - block.offered.start
        voice, other = speaker[block.anaphors, None], speaker[antecedents]
        same_speaker = ((voice > 0) & (other > 0)) * (1 + (voice == other))
        distance = bucket(block.numbers[:, None] - antecedents)
        hidden = (
            (self.anaphor(own) + self.genre.weight[genre])[:, None]
            + functional.embedding(places, self.antecedent(offered))
            + self.product(own[:, None] * functional.embedding(places, offered))
            + self.relation(3 * distance + same_speaker)
        )
        if self.cues is not None:
            hidden = hidden + self.cues(cues)
        return self.score(hidden.relu())[..., 0].float()


class Block(NamedTuple):
    """Anaphors that are scored at once, and the spans from which their candidates come."""

    anaphors: slice
    offered: slice
    device: torch.device

    @property
    def numbers(self) -> torch.Tensor:
        return torch.arange(self.anaphors.start, self.anaphors.stop, device=self.device)

    @property
    def distances(self) -> torch.Tensor:
        """(anaphors, offered), in kept spans. Below 1, the offered span is no antecedent."""
        offered = torch.arange(self.offered.start, self.offered.stop, device=self.device)
        return self.numbers[:, None] - offered


def weighted_means(
    values: torch.Tensor, weights: torch.Tensor, start: torch.Tensor, end: torch.Tensor
) -> torch.Tensor:
    """The mean of each span's rows, from running sums, so that a wide span costs no more."""
    sums = functional.pad(torch.cat([values * weights, weights], dim=1), (0, 0, 1, 0))
    sums = sums.double().cumsum(0)
    totals = (sums.index_select(0, end) - sums.index_select(0, start)).float()
    return totals[:, :-1] / totals[:, -1:]


def bucket(distance: torch.Tensor) -> torch.Tensor:
    return torch.bucketize(distance, distance.new_tensor(DISTANCES))


def embedding(count: int, width: int) -> nn.Embedding:
    table = nn.Embedding(count, width)
    nn.init.normal_(table.weight, std=0.1)
    return table


def tensor(values: np.ndarray, beside: torch.Tensor) -> torch.Tensor:
    return torch.as_tensor(values, device=beside.device)


class SpanNetwork(Network):
    def __init__(self, reader: nn.Module, shape: Shape, genres: list[str]) -> None:
        super().__init__()
        self.reader, self.shape, self.genres = reader, shape, genres
        self.headedness = nn.Linear(reader.width, 1)
        self.mention_layer = SpanLayer(reader.width, reader.word_width, shape)
        self.mention_score = nn.Sequential(nn.ReLU(), nn.Linear(shape.hidden, 1))
        self.vector_layer = SpanLayer(reader.width, reader.word_width, shape)
        self.dropout = nn.Dropout(_DROPOUT)
        self.pair_scorer = PairScorer(shape, len(genres))
        if shape.coarse:
            self.bilinear = nn.Linear(shape.hidden, shape.hidden)
            self.nearness = embedding(len(DISTANCES) + 1, 1)
        self.cues = Cues(shape.hidden) if shape.cues else None
        if shape.refinements:
            self.gate = Gate(shape.hidden)

    def parameter_groups(self) -> list[dict[str, Any]]:
        if not isinstance(self.reader, TransformerReader):
            return super().parameter_groups()
        pretrained = set(self.reader.model.parameters())
        tuned = [one for one in self.parameters() if one in pretrained and one.requires_grad]
        new = [one for one in self.parameters() if one not in pretrained]
        return [{"params": new}, {"params": tuned, "lr": self.shape.encoder_rate}]

    def forward(self, passages: Sequence[Passage]) -> tuple[Spans, AntecedentScores]:
        """A document's spans and links. Passages are read one by one, and links cross them."""
        found = [self._spans(passage, self._read(passage)) for passage in passages]
        bounds = [one.bounds + passage.offset for one, passage in zip(found, passages, strict=True)]
        _, *columns = zip(*found, strict=True)
        spans = Spans(np.concatenate(bounds), *map(torch.cat, columns))
        return spans, self._candidates(spans, passages[0].genre)

    def loss(self, example: Passage, epoch: int) -> torch.Tensor:
        """The links' marginal likelihood, with losses for the two scores that prune."""
        reading = self._read(example)
        spans = self._spans(example, reading)
        loss = _MENTION_WEIGHT * self._mention_loss(example, reading, spans.bounds)
        if epoch < self.shape.warm_up:
            return loss
        chain = tensor(example.chains(spans.bounds), loss)

        def link_loss(own: torch.Tensor, other: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            labels = (other == own[:, None]) & (own[:, None] >= 0) & scores.isfinite()
            return marginal_loss(scores, labels)

        # Without this, a right antecedent that the coarse score prunes would teach it nothing.
        for block in _blocks(spans) if self.shape.coarse else ():
            rough = self._rough_scores(spans, block)[0] + spans.scores[block.anaphors, None]
            own, offered = chain[block.anaphors], chain[block.offered]
            loss = loss + _COARSE_WEIGHT * link_loss(own, offered, rough)
        # Raw text has no genre, so the network must learn to do without.
        genre = None if torch.rand(()) < _WITHOUT_GENRE else example.genre
        antecedents, scores = self._candidates(spans, genre)
        return loss + link_loss(chain, chain[antecedents], scores)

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
            if passage.chain_of:  # In training, the links can be learned before the pruning is.
                kept = in_text_order(np.unique([*kept, *passage.chain_of], axis=0))
        vectors = self.dropout(self.vector_layer(*reading, kept))
        codes = Cues.codes(passage.words, reading[2], kept) if self.cues else vectors[:, :0]
        speaker = tensor(passage.speaker[kept[:, 0]], vectors)
        weights = reading[2].detach().cpu().numpy()
        head = np.array([weights[start:end].argmax() for start, end in kept.tolist()], int)
        scores = self._mention_scores(reading, kept)
        return Spans(kept, tensor(head, vectors), speaker, vectors, scores, codes)

    def _mention_loss(
        self, passage: Passage, reading: tuple[torch.Tensor, ...], kept: np.ndarray
    ) -> torch.Tensor:
        """Over the gold spans, the kept ones and a sample of the rest, which are mostly easy."""
        every = passage.spans(self.shape.widest)
        sample = every[torch.randperm(len(every))[: len(passage.words)].numpy()]
        gold = np.array(list(passage.chain_of), dtype=int).reshape(-1, 2)
        spans = np.unique(np.concatenate([gold, kept, sample]), axis=0)
        scores = self._mention_scores(reading, spans)
        wanted = tensor(passage.chains(spans) >= 0, scores)
        return functional.binary_cross_entropy_with_logits(scores, wanted.float(), reduction="sum")

    def _candidates(self, spans: Spans, genre: str | None) -> AntecedentScores:
        count, genres = len(spans.bounds), self.genres
        blocks, number = _blocks(spans), genres.index(genre) + 1 if genre in genres else 0
        # Blocks write into whole tensors. Small results kept in a list would split the memory that
        # each block frees, so that the next could not reuse it: gigabytes, over a book.
        rough = spans.scores.new_empty(count, self.shape.antecedents)
        antecedents = torch.empty_like(rough, dtype=torch.long)
        cues = rough.new_empty(*rough.shape, Cues.count * self.shape.cues)
        for block in blocks:
            at = block.anaphors
            (antecedents[at], rough[at]), cues[at] = self._shortlist(spans, block)

        def scored(vectors: torch.Tensor) -> torch.Tensor:
            fine = torch.empty_like(rough)
            with products_in(self.shape.precision, rough.device):
                for block in blocks:
                    at = block.anaphors
                    fine[at] = self.pair_scorer(
                        vectors, spans.speaker, number, antecedents[at], cues[at], block
                    )
            return rough + fine

        vectors = spans.vectors
        scores = scored(vectors)
        for _ in range(self.shape.refinements):
            expected = torch.empty_like(vectors)
            for at, *_ in blocks:
                expected[at] = expected_antecedents(vectors, antecedents, scores, at)
            vectors = self.gate(vectors, expected)
            scores = scored(vectors)
        return AntecedentScores(antecedents, scores)

    def _rough_scores(self, spans: Spans, block: Block) -> tuple[torch.Tensor, torch.Tensor]:
        """(anaphors, offered): what is cheap to know of every pair. And the pairs' cues."""
        own, distances = spans.vectors[block.anaphors], block.distances
        scores = spans.scores[block.offered].expand(distances.shape)
        if self.shape.coarse:
            scores = (
                self.bilinear(own) @ spans.vectors[block.offered].T / own.shape[1] ** 0.5 + scores
            )
            scores = scores + functional.embedding(bucket(distances), self.nearness.weight)[..., 0]
        cues = scores.new_empty(*scores.shape, 0)
        if self.cues is not None:
            cues = Cues.between(spans.codes[block.anaphors], spans.codes[block.offered], distances)
            scores = scores + self.cues(own, cues)
        return scores.masked_fill(distances < 1, -torch.inf), cues

    def _shortlist(self, spans: Spans, block: Block) -> tuple[AntecedentScores, torch.Tensor]:
        """The nearest spans, or those with the best rough scores. And their cues."""
        scores, cues = self._rough_scores(spans, block)
        count, offered = self.shape.antecedents, scores.shape[1]
        # Early in a document there are too few spans, and a place past the last stands for none.
        scores = functional.pad(scores, (0, count), value=-torch.inf)
        if self.shape.coarse:
            places = scores.topk(count).indices
        else:
            steps = torch.arange(1, count + 1, device=block.device)
            nearest = block.numbers[:, None] - steps - block.offered.start
            places = nearest.masked_fill(nearest < 0, offered)
        scores = scores.gather(1, places) + spans.scores[block.anaphors, None]
        places = places.clamp(max=offered - 1)
        cues = cues.gather(1, places[..., None].expand(-1, -1, cues.shape[2]))
        return AntecedentScores(places + block.offered.start, scores), cues


def _blocks(spans: Spans) -> list[Block]:
    count, device = len(spans.bounds), spans.scores.device
    starts = range(0, count, _ANAPHORS_AT_ONCE)
    ends = [min(start + _ANAPHORS_AT_ONCE, count) for start in starts]
    return [
        Block(slice(start, end), slice(max(0, start - _REACH), end), device)
        for start, end in zip(starts, ends, strict=True)
    ]


def expected_antecedents(
    vectors: torch.Tensor, antecedents: torch.Tensor, scores: torch.Tensor, at: slice
) -> torch.Tensor:
    """The candidates' vectors, weighted by their probability. A new entity stands for itself."""
    shares = functional.pad(scores[at], (1, 0)).softmax(dim=1)
    of_others = shares[:, None, 1:] @ functional.embedding(antecedents[at], vectors)
    return shares[:, :1] * vectors[at] + of_others[:, 0]
