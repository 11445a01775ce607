"""The span-ranking network: spans, their candidates, and the scores of the links between them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from corefkit.neural.likelihood import marginal_loss
from corefkit.neural.precision import products_in
from corefkit.neural.spans.layers import (
    DISTANCES,
    AntecedentScores,
    Block,
    Cues,
    PairScorer,
    Shape,
    SpanLayer,
    Spans,
    bucket,
    embedding,
    tensor,
)
from corefkit.neural.spans.passages import Passage, in_text_order
from corefkit.neural.spans.pruning import best_uncrossed
from corefkit.neural.spans.readers import Gate, TransformerReader
from corefkit.neural.training import Network

_REACH = 1000
_ANAPHORS_AT_ONCE = 500
_DROPOUT = 0.3
_MENTION_WEIGHT = 0.5
_COARSE_WEIGHT = 0.5
_WITHOUT_GENRE = 0.3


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
        chain = tensor(example.chains(spans.bounds))

        def link_loss(own: torch.Tensor, other: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            labels = (other == own[:, None]) & (own[:, None] >= 0) & scores.isfinite()
            return marginal_loss(scores, labels)

        # Without this, a right antecedent that the coarse score prunes would teach it nothing.
        for block in _blocks(len(chain)) if self.shape.coarse else ():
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
        speaker = tensor(passage.speaker[kept[:, 0]])
        weights = reading[2].detach().cpu().numpy()
        head = tensor(np.array([weights[start:end].argmax() for start, end in kept.tolist()], int))
        return Spans(kept, head, speaker, vectors, self._mention_scores(reading, kept), codes)

    def _mention_loss(
        self, passage: Passage, reading: tuple[torch.Tensor, ...], kept: np.ndarray
    ) -> torch.Tensor:
        """Over the gold spans, the kept ones and a sample of the rest, which are mostly easy."""
        every = passage.spans(self.shape.widest)
        sample = every[torch.randperm(len(every))[: len(passage.words)].numpy()]
        gold = np.array(list(passage.chain_of), dtype=int).reshape(-1, 2)
        spans = np.unique(np.concatenate([gold, kept, sample]), axis=0)
        scores, wanted = self._mention_scores(reading, spans), tensor(passage.chains(spans) >= 0)
        return functional.binary_cross_entropy_with_logits(scores, wanted.float(), reduction="sum")

    def _candidates(self, spans: Spans, genre: str | None) -> AntecedentScores:
        count, genres = len(spans.bounds), self.shape.genres
        blocks, number = _blocks(count), genres.index(genre) + 1 if genre in genres else 0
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
            with products_in(self.shape.precision):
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
            for at, _ in blocks:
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
            nearest = block.numbers[:, None] - tensor(np.arange(1, count + 1)) - block.offered.start
            places = nearest.masked_fill(nearest < 0, offered)
        scores = scores.gather(1, places) + spans.scores[block.anaphors, None]
        places = places.clamp(max=offered - 1)
        cues = cues.gather(1, places[..., None].expand(-1, -1, cues.shape[2]))
        return AntecedentScores(places + block.offered.start, scores), cues


def _blocks(count: int) -> list[Block]:
    starts = range(0, count, _ANAPHORS_AT_ONCE)
    ends = [min(start + _ANAPHORS_AT_ONCE, count) for start in starts]
    return [
        Block(slice(start, end), slice(max(0, start - _REACH), end))
        for start, end in zip(starts, ends, strict=True)
    ]


def expected_antecedents(
    vectors: torch.Tensor, antecedents: torch.Tensor, scores: torch.Tensor, at: slice
) -> torch.Tensor:
    """The candidates' vectors, weighted by their probability. A new entity stands for itself."""
    shares = functional.pad(scores[at], (1, 0)).softmax(dim=1)
    of_others = shares[:, None, 1:] @ functional.embedding(antecedents[at], vectors)
    return shares[:, :1] * vectors[at] + of_others[:, 0]
