"""The two ways to give each word of a passage a state: a BiLSTM, or a transformer that is tuned."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn.utils import rnn

from corefkit.encoder.pieces import windows
from corefkit.neural.pretrained import Pretrained
from corefkit.neural.runtime import device_of, products_in
from corefkit.neural.spans.passages import Passage, cuts
from corefkit.neural.training import Scaler
from corefkit.syntax.vectors import default_vectors

_LETTERS = 14
_FILTERS = 50
_DROPOUT = 0.4
_CONTEXT_DROPOUT = 0.2
_LEAST_DEVIATION = 1e-3


class Gate(nn.Module):
    """Chooses between two vectors, in each dimension: `f * first + (1 - f) * second`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.choice = nn.Linear(2 * width, width)

    def forward(self, first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
        share = self.choice(torch.cat([first, second], dim=-1)).sigmoid()
        return share * first + (1 - share) * second


@dataclass(eq=False, repr=False, kw_only=True)
class Reading:
    """The settings for how a transformer is shown the text. The manual explains them."""

    segment: int = 500
    overlap: bool = False
    whole_sentences: bool = True
    speaker_names: bool = True
    standardise: bool = True
    precision: str = "auto"


class Context(nn.Module):
    """A frozen encoder's vectors, in the place that ELMo has in Lee et al. (2018)."""

    def __init__(self, encoder_width: int, width: int, precision: str) -> None:
        super().__init__()
        self.width, self.precision = width, precision
        self.standardiser = Scaler(encoder_width)
        self.projection = nn.Sequential(
            nn.Dropout(_CONTEXT_DROPOUT), nn.Linear(encoder_width, width)
        )

    def raw_states(self, passage: Passage) -> torch.Tensor:
        return torch.as_tensor(passage.context, device=device_of(self)).float()

    def forward(self, passage: Passage) -> torch.Tensor:
        states = self.standardiser(self.raw_states(passage))
        with products_in(self.precision, states.device):
            return self.projection(states).float()


class LstmReader(nn.Module):
    """Reads each sentence by itself, from fixed word vectors, letters, and any context."""

    def __init__(self, hidden: int, context: Context | None = None) -> None:
        super().__init__()
        self.context, extra = context, context.width if context else 0
        self.width = 2 * hidden + extra
        self.word_width = default_vectors().table.shape[1] + _FILTERS + extra
        self.letters = nn.Embedding(256, 12)
        self.convolution = nn.Conv1d(12, _FILTERS, 4)
        self.lstm = nn.LSTM(self.word_width, hidden, bidirectional=True)
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(self, passage: Passage) -> tuple[torch.Tensor, torch.Tensor]:
        """The states for spans' boundaries, and the vectors from which their heads are mixed."""
        vectors, device = passage.vectors or default_vectors(), device_of(self)
        fixed = torch.as_tensor(vectors.table[vectors.rows(passage.words)], device=device)
        letters = self.letters(torch.as_tensor(_spelled(passage.words), device=device))
        spelling = self.convolution(letters.transpose(1, 2)).amax(dim=2).relu()
        static = self.dropout(torch.cat([fixed * fixed.shape[1] ** 0.5 / 2, spelling], dim=1))
        context = [self.context(passage)] if self.context else []
        words = torch.cat([static, *context], dim=1)
        lengths = np.unique(passage.sentence, return_counts=True)[1].tolist()
        # Packing the words' numbers, not their vectors, spares the padding.
        order = rnn.pack_sequence(torch.arange(len(words)).split(lengths), enforce_sorted=False)
        rows = order.data.to(device)
        states, _ = self.lstm(rnn.PackedSequence(words[rows], order.batch_sizes))
        # The context also goes round the LSTM, which is too narrow to carry all of it.
        return torch.cat([self.dropout(states.data[rows.argsort()]), *context], dim=1), words


class TransformerReader(nn.Module):
    """Reads segments that are independent, or that overlap by half and are joined by a gate."""

    def __init__(self, pretrained: Pretrained, reading: Reading) -> None:
        super().__init__()
        self.pretrained, self.model, self.reading = pretrained, pretrained.model, reading
        self.width = self.word_width = pretrained.width
        self.segment = min(reading.segment, pretrained.window)
        self.gate = Gate(self.width) if reading.overlap else None
        self.standardiser = Scaler(self.width) if reading.standardise else None

    def train(self, mode: bool = True) -> "TransformerReader":
        """Frozen layers get no dropout. Nor does attention, whose quick CPU kernel has none."""
        super().train(mode)
        for module in self.model.modules():
            tuned = [one.requires_grad for one in module.parameters()]
            if tuned and not any(tuned):
                module.eval()
            elif type(module).__name__.endswith("Attention"):
                module.training = False
        return self

    def forward(self, passage: Passage) -> tuple[torch.Tensor, torch.Tensor]:
        states = self.raw_states(passage)
        states = self.standardiser(states) if self.standardiser else states
        return states, states

    def raw_states(self, passage: Passage) -> torch.Tensor:
        script, device = passage.script(self.reading.speaker_names), device_of(self)
        pieces = self.pretrained.splitter.split(script.words)
        ids = torch.as_tensor(pieces.ids, device=device)
        with products_in(self.reading.precision, device):
            if self.gate is not None:
                parts = self._overlapping(ids, self.gate)
            else:
                starts = np.searchsorted(pieces.word, script.sentence_starts).tolist()
                parts = [self._read(ids[a:b]) for a, b in self._segments(starts, len(ids))]
        states = word_means(torch.cat(parts).float(), torch.as_tensor(pieces.word, device=device))
        return states[torch.as_tensor(script.own, device=device)]

    def _segments(self, sentence_starts: list[int], length: int) -> list[tuple[int, int]]:
        if self.reading.whole_sentences:
            return list(pairwise(cuts(sentence_starts, length, self.segment)))
        return [(one.start, one.end) for one in windows(length, self.segment)]

    def _overlapping(self, ids: torch.Tensor, gate: Gate) -> list[torch.Tensor]:
        half = self.segment // 2
        starts = range(0, max(len(ids) - half, 1), half)
        segments = [self._read(ids[start : start + 2 * half]) for start in starts]
        both = pairwise(segments)
        joined = [gate(earlier[half:], later[:half]) for earlier, later in both]
        return [segments[0][:half], *joined, segments[-1][half:]]

    def _read(self, ids: torch.Tensor) -> torch.Tensor:
        output, text = self.pretrained.read(ids)
        return output[0][0, text]


@torch.no_grad()
def standardise(reader: nn.Module, sample: Sequence[Passage]) -> None:
    """Measure the encoder's states on some passages, before training starts."""
    for part in reader.modules():
        if isinstance(part, Context | TransformerReader) and part.standardiser:
            states = torch.cat([part.raw_states(one) for one in sample])
            part.standardiser.fit(states, _LEAST_DEVIATION)


def word_means(states: torch.Tensor, word: torch.Tensor) -> torch.Tensor:
    """The mean of each word's pieces."""
    counts = word.bincount()
    return (
        states.new_zeros(len(counts), states.shape[1]).index_add(0, word, states) / counts[:, None]
    )


def _spelled(words: list[str]) -> np.ndarray:
    """The first and the last bytes of each word, between zeros."""
    half, written = _LETTERS // 2, (word.encode(errors="replace") for word in words)
    short = (one if len(one) <= _LETTERS else one[:half] + one[-half:] for one in written)
    joined = b"".join((b"\0" + one).ljust(_LETTERS + 2, b"\0") for one in short)
    return np.frombuffer(joined, dtype=np.uint8).reshape(len(words), -1).astype(np.int64)
