"""The layers that turn words into spans, and pairs of spans into scores."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from corefkit.neural.runtime import current_device

DISTANCES = (1, 2, 3, 4, 7, 15, 31, 63, 127)
"""The upper ends of the buckets, counted in kept spans."""
_CODE_BITS = 256
_FIRST_CUE_WEIGHTS = (2.0, 1.0, 1.0, 0.7)


@dataclass(frozen=True)
class Shape:
    genres: Sequence[str]
    hidden: int
    widest: int
    spans_a_word: float
    antecedents: int
    coarse: bool
    refinements: int
    cues: bool
    precision: str
    warm_up: int
    encoder_rate: float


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
        start, end = tensor(spans.clip(0, len(states))).T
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
        codes = (2.0 * tensor(bits) - 1) / _CODE_BITS**0.5
        start, end = tensor(spans.clip(0, len(words))).T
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

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        hidden = shape.hidden
        self.anaphor, self.antecedent, self.product = (nn.Linear(hidden, hidden) for _ in range(3))
        self.relation = embedding(3 * (len(DISTANCES) + 1), hidden)
        self.genre = embedding(len(shape.genres) + 1, hidden)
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

    @property
    def numbers(self) -> torch.Tensor:
        return tensor(np.arange(self.anaphors.start, self.anaphors.stop))

    @property
    def distances(self) -> torch.Tensor:
        """(anaphors, offered), in kept spans. Below 1, the offered span is no antecedent."""
        return self.numbers[:, None] - tensor(np.arange(self.offered.start, self.offered.stop))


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


def tensor(values: np.ndarray) -> torch.Tensor:
    return torch.as_tensor(values, device=current_device())
