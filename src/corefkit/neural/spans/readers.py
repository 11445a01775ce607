"""The two ways to give each word of a passage a state: a BiLSTM, or a transformer that is tuned."""

from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn.utils import rnn

from corefkit.neural.pieces import Pieces, windows
from corefkit.neural.pretrained import Pretrained
from corefkit.neural.runtime import current_device
from corefkit.neural.spans.passages import Passage
from corefkit.syntax.vectors import default_vectors

_LETTERS = 14
_FILTERS = 50
_DROPOUT = 0.4


class Gate(nn.Module):
    """Chooses between two vectors, in each dimension: `f * first + (1 - f) * second`."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.choice = nn.Linear(2 * width, width)

    def forward(self, first: torch.Tensor, second: torch.Tensor) -> torch.Tensor:
        share = self.choice(torch.cat([first, second], dim=-1)).sigmoid()
        return share * first + (1 - share) * second


class LstmReader(nn.Module):
    """Reads each sentence by itself, from fixed word vectors and a convolution over letters."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.width = 2 * hidden
        self.word_width = default_vectors().table.shape[1] + _FILTERS
        self.letters = nn.Embedding(256, 12)
        self.convolution = nn.Conv1d(12, _FILTERS, 4)
        self.lstm = nn.LSTM(self.word_width, hidden, bidirectional=True)
        self.dropout = nn.Dropout(_DROPOUT)

    def forward(self, passage: Passage) -> tuple[torch.Tensor, torch.Tensor]:
        """The states for spans' boundaries, and the vectors from which their heads are mixed."""
        vectors, device = default_vectors(), current_device()
        fixed = torch.as_tensor(vectors.table[vectors.rows(passage.words)], device=device)
        letters = self.letters(torch.as_tensor(_spelled(passage.words), device=device))
        spelling = self.convolution(letters.transpose(1, 2)).amax(dim=2).relu()
        words = self.dropout(torch.cat([fixed * fixed.shape[1] ** 0.5 / 2, spelling], dim=1))
        lengths = np.unique(passage.sentence, return_counts=True)[1].tolist()
        # Packing the words' numbers, not their vectors, spares the padding.
        order = rnn.pack_sequence(torch.arange(len(words)).split(lengths), enforce_sorted=False)
        rows = order.data.to(device)
        states, _ = self.lstm(rnn.PackedSequence(words[rows], order.batch_sizes))
        return self.dropout(states.data[rows.argsort()]), words


class TransformerReader(nn.Module):
    """Reads segments that are independent, or that overlap by half and are joined by a gate."""

    def __init__(self, pretrained: Pretrained, segment: int, overlap: bool) -> None:
        super().__init__()
        self.pretrained, self.model = pretrained, pretrained.model
        self.width = self.word_width = pretrained.width
        self.segment = min(segment, pretrained.window)
        self.gate = Gate(self.width) if overlap else None
        # A corpus has too few of most words to improve on these, and they are half of the weights.
        self.model.get_input_embeddings().requires_grad_(False)

    def forward(self, passage: Passage) -> tuple[torch.Tensor, torch.Tensor]:
        pieces, device = Pieces.of(self.pretrained.tokenizer, passage.words), current_device()
        ids = torch.as_tensor(pieces.ids, device=device)
        if self.gate is None:
            parts = [
                self._read(ids[one.start : one.end]) for one in windows(len(ids), self.segment)
            ]
        else:
            parts = self._overlapping(ids, self.gate)
        states = word_means(torch.cat(parts), torch.as_tensor(pieces.word, device=device))
        return states, states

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
