"""What a frozen encoder makes of a document: worked out once, and cached for corpora."""

import hashlib
import json
from dataclasses import dataclass, fields
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from corefkit import array_cache
from corefkit.encoder.fetching import check_fingerprint
from corefkit.encoder.pieces import Window, windows
from corefkit.files import cache_folder
from corefkit.keys import find_keys, pair_keys
from corefkit.neural.pretrained import WORD_VECTORS, Pretrained
from corefkit.neural.runtime import chosen, products_in, usable
from corefkit.syntax.tokens import Tokens

_VERSION = 1
_ATTENDED = 24
_DEMONSTRATIVES = frozenset(["this", "that", "these", "those"])


@dataclass
class Encoded:
    encoder: "Encoder"
    vectors: np.ndarray
    """One row a word."""
    pairs: np.ndarray
    """Nouns and pronouns with those that they attend to most, as sorted `pair_keys`."""
    attention: np.ndarray
    """For each of `pairs`, the square root of each attention head's weight, from 0 to 255."""

    def attention_of(self, words: np.ndarray, others: np.ndarray) -> np.ndarray:
        """How much each word attends to its other word. Zeros, where that is too little to keep."""
        at = find_keys(self.pairs, pair_keys(words, others))
        found = np.zeros((len(at), self.attention.shape[1]), dtype=np.uint8)
        found[at >= 0] = self.attention[at[at >= 0]]
        return found


@dataclass(eq=False, repr=False, frozen=True, kw_only=True)
class EncodedTokens(Tokens):
    """What a neural ranking system gives its pipeline in place of plain tokens."""

    encoded: Encoded


def encoding_of(tokens: Tokens) -> Encoded:
    if not isinstance(tokens, EncodedTokens):
        raise TypeError("A network needs tokens from `Encoder.with_encoding`.")
    return tokens.encoded


@dataclass(frozen=True)
class Encoder:
    """A pretrained encoder's name, and how it is run."""

    name: str
    depth: float = 0.75
    """The share of its layers that run. The top ones serve its pretraining task, not reference."""
    window_overlap: float = 0.25
    precision: str = "float32"
    device: str = "cpu"

    @property
    def fingerprint(self) -> str:
        return self.name if self.name == WORD_VECTORS else self._open().fingerprint

    @property
    def width(self) -> int:
        """Of a transformer's word vectors, which join two of its layers."""
        return 2 * self._open().width

    def check(self, fingerprint: str, setting: str) -> None:
        """Refuse other weights than those that a stored model was trained over."""
        check_fingerprint(self.name, self.fingerprint, fingerprint, setting)

    def encode(self, tokens: Tokens, keep: bool = False) -> Encoded:
        """With `keep`, the result is written to the cache. Raw text must never be."""
        if self.name == WORD_VECTORS:
            vectors = tokens.vectors.table[tokens.vector_rows].astype(np.float16)
            return Encoded(self, vectors, np.empty(0, np.int64), np.empty((0, 0), np.uint8))
        return self._encode(tokens.words, _nominal(tokens), keep)

    def with_encoding(self, tokens: Tokens, keep: bool = False) -> EncodedTokens:
        given = {field.name: getattr(tokens, field.name) for field in fields(Tokens)}
        return EncodedTokens(**given, encoded=self.encode(tokens, keep))

    def word_vectors(self, words: list[str], keep: bool = False) -> np.ndarray:
        """A transformer's vectors alone. Only the table of attention needs a parse."""
        return self._encode(words, np.zeros(len(words), dtype=bool), keep).vectors

    def _encode(self, words: list[str], nominal: np.ndarray, keep: bool) -> Encoded:
        text = [words, np.flatnonzero(nominal).tolist()]
        device, pretrained = usable(self.device), self._open()
        # Where layers share their weights, as ALBERT's do, the fingerprint does not show the depth.
        layers, precision = (
            pretrained.model.config.num_hidden_layers,
            chosen(self.precision, device),
        )
        key = json.dumps([_VERSION, layers, self.window_overlap, precision, *text])
        digest = hashlib.sha256(key.encode()).hexdigest()
        entry = cache_folder() / "encodings" / self.fingerprint / f"{digest[:32]}.npz"
        arrays = array_cache.recall(entry)
        if arrays is None:
            with products_in(precision, device):
                pretrained.model.to(device)
                arrays = _read(pretrained, words, nominal, self.window_overlap)
            if keep:
                array_cache.remember(entry, arrays)
        return Encoded(self, **arrays)

    def _open(self) -> Pretrained:
        return _frozen(self.name, self.depth, chosen(self.precision, usable(self.device)))


@torch.no_grad()
def _read(
    pretrained: Pretrained, words: list[str], nominal: np.ndarray, overlap: float
) -> dict[str, np.ndarray]:
    config, device = pretrained.model.config, pretrained.model.device
    pieces, size = pretrained.splitter.split(words), pretrained.window
    shares = 1 / np.bincount(pieces.word).astype(np.float32)
    asking = pieces.is_first & nominal[pieces.word]
    vectors = np.zeros((len(words), 2 * pretrained.width), dtype=np.float16)
    pairs = [np.empty(0, np.int64)]
    attention = [np.empty((0, pretrained.attention_heads), np.uint8)]
    for window in windows(len(pieces.ids), size, int(size * overlap)):
        ids = torch.as_tensor(pieces.ids[window.start : window.end], device=device)
        output, text = pretrained.read(ids, output_hidden_states=True, output_attentions=True)
        layers = output.hidden_states[2 * config.num_hidden_layers // 3], output[0]
        states = torch.cat(layers, dim=-1)[0, text].float().cpu().numpy()
        own = np.arange(window.own_start, window.own_end)
        word = pieces.word[own]
        starts = np.flatnonzero(np.diff(word, prepend=-1))
        means = np.add.reduceat(states[own - window.start] * shares[word, None], starts)
        vectors[word[starts]] += means
        if pretrained.attention_heads and nominal.any():
            maps = [layer[0, :, text, text] for layer in output.attentions]
            keys, weights = _most_attended(maps, window, pieces.word, own[asking[own]], nominal)
            pairs.append(keys)
            attention.append(weights)
    return {
        "vectors": vectors,
        "pairs": np.concatenate(pairs),
        "attention": np.concatenate(attention),
    }


@lru_cache(maxsize=2)
def _frozen(name: str, depth: float, precision: str) -> Pretrained:
    pretrained = Pretrained.open(name, depth, attention=True)
    # These are worked out from the published weights, before they are rounded.
    _ = pretrained.fingerprint, pretrained.attention_heads
    for layer in pretrained.model.modules():
        if isinstance(layer, torch.nn.Linear) and precision == "bfloat16":
            layer.bfloat16()
    return pretrained


def _nominal(tokens: Tokens) -> np.ndarray:
    nominal = [
        tag.startswith(("NN", "PRP", "CD")) or word in _DEMONSTRATIVES
        for tag, word in zip(tokens.tags, tokens.lower, strict=True)
    ]
    return np.array(nominal, dtype=bool)


def _cells(layer: torch.Tensor, rows: torch.Tensor, columns: torch.Tensor) -> torch.Tensor:
    """Part of a layer's maps, from (heads, pieces, pieces) to (columns, rows, heads)."""
    return layer.index_select(1, rows).permute(2, 1, 0).index_select(0, columns)


def _most_attended(
    maps: list[Any], window: Window, word_of: np.ndarray, asking: np.ndarray, nominal: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One window's share of `Encoded.pairs` and `Encoded.attention`, for the pieces that ask."""
    offered = window.start + np.flatnonzero(nominal[word_of[window.start : window.end]])
    others, column = np.unique(word_of[offered], return_inverse=True)
    rows, columns, column = (
        torch.as_tensor(places, device=maps[0].device)
        for places in (asking - window.start, offered - window.start, column)
    )
    by_piece = torch.cat([_cells(layer, rows, columns) for layer in maps], dim=2).float()
    by_word = by_piece.new_zeros(len(others), *by_piece.shape[1:]).index_add_(0, column, by_piece)
    weights = by_word.transpose(0, 1).cpu().numpy()
    best = np.sort(np.argsort(-weights.max(axis=2), axis=1, kind="stable")[:, :_ATTENDED], axis=1)
    kept = np.take_along_axis(weights, best[:, :, None], axis=1).reshape(-1, weights.shape[2])
    keys = pair_keys(word_of[asking, None], others[best])
    return keys.ravel(), (255 * np.sqrt(kept)).round().astype(np.uint8)
