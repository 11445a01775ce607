"""An encoder of BERT's or RoBERTa's kind, read straight from its publisher's files."""

import hashlib
import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from corefkit.encoder.fetching import cannot_open, fetch
from corefkit.encoder.pieces import LONGEST_WINDOW, Splitter
from corefkit.errors import CorefkitError

WORDS, POSITIONS, TYPES = (
    f"embeddings.{kind}_embeddings.weight" for kind in ("word", "position", "token_type")
)
ADAPTER_SCALE = 2.0
"""An adapter adds this many times the product of its two matrices to a layer's weights."""

_KINDS = ("bert", "roberta", "xlm-roberta", "camembert")
_TYPES = {"F32": np.float32, "F16": np.float16}
_OF_A_PART = ("weight", "bias")
_LAYER = (
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)


class Published:
    """The lowest `depth` of an encoder's layers, as a share. Its weights stay on the disk."""

    def __init__(self, name: str, depth: float) -> None:
        self.name, self._folder = name, fetch(name)
        try:
            self.config = _json(self._folder / "config.json")
            if self.config["model_type"] not in _KINDS or not _is_plain(self.config):
                raise CorefkitError(
                    f"The word ranker needs an encoder of BERT's or RoBERTa's kind, and {name} is "
                    "not one. The hybrid system takes others."
                )
            self.layers = max(1, round(depth * self.config["num_hidden_layers"]))
            self.splitter = _splitter(self._folder)
            self._start, self._tensors = _header(self._folder / "model.safetensors")
            if missing := [one for one in self._names() if one not in self._tensors]:
                raise ValueError(
                    f"its file lacks {len(missing)} of its weights, such as {missing[0]}"
                )
            self.fingerprint = fingerprint(map(self.weight, self._names()))
        except CorefkitError:
            raise
        except Exception as error:  # The tokenizers library raises no narrower kind.
            raise cannot_open(name, error) from error

    def weight(self, name: str) -> np.ndarray:
        """A view of the file, so only what is read takes memory, and only while the view lives."""
        tensor, file = self._tensors[name], self._folder / "model.safetensors"
        offset = self._start + tensor["data_offsets"][0]
        return np.asarray(
            np.memmap(file, _TYPES[tensor["dtype"]], "r", offset, (*tensor["shape"],))
        )

    def embedded(self, windows: np.ndarray) -> np.ndarray:
        """From (windows, pieces) to what the first layer takes, with the marks around each."""
        before, after = (np.tile(marks, (len(windows), 1)) for marks in self.splitter.marks)
        ids = np.hstack([before, windows, after]).astype(int)
        return self.weight(WORDS)[ids].astype(np.float32) + self._positions[: ids.shape[1]]

    @property
    def window(self) -> int:
        """How many pieces it reads at once, besides its own marks."""
        return min(len(self._positions), LONGEST_WINDOW) - sum(map(len, self.splitter.marks))

    @cached_property
    def _positions(self) -> np.ndarray:
        # RoBERTa's kind counts from after the number of its padding.
        first = 0 if self.config["model_type"] == "bert" else self.config.get("pad_token_id", 1) + 1
        return self.weight(POSITIONS)[first:].astype(np.float32) + self.weight(TYPES)[0]

    def _names(self) -> list[str]:
        """The weights that are used, in the order in which stored fingerprints have them."""
        parts = (f"encoder.layer.{at}.{part}" for at in range(self.layers) for part in _LAYER)
        names = [f"{one}.{kind}" for one in ("embeddings.LayerNorm", *parts) for kind in _OF_A_PART]
        if self.config["model_type"] == "bert":
            return [WORDS, POSITIONS, TYPES, *names]
        return [WORDS, TYPES, *names[:2], POSITIONS, *names[2:]]


def fingerprint(weights: Iterable[np.ndarray]) -> str:
    """Tells these weights from others, whatever they are called."""
    digest = hashlib.sha256()
    for values in weights:
        digest.update(values.ravel()[:: values.size // 1000 + 1].astype(np.float32).tobytes())
    return digest.hexdigest()[:16]


def _json(file: Path) -> dict[str, Any]:
    return json.loads(file.read_bytes())


def _is_plain(config: dict[str, Any]) -> bool:
    usual = {"hidden_act": "gelu", "position_embedding_type": "absolute", "is_decoder": False}
    return all(config.get(setting, value) == value for setting, value in usual.items())


def _splitter(folder: Path) -> Splitter:
    backend = Tokenizer.from_str((folder / "tokenizer.json").read_text(encoding="utf-8"))
    backend.no_padding()
    backend.no_truncation()
    backend.encode_special_tokens = True  # "</s>" in a user's text is only text.
    unknown = backend.token_to_id("<unk>") or backend.token_to_id("[UNK]")
    return Splitter(lambda text, **marked: backend.encode(text, **marked).ids, unknown, backend)


def _header(file: Path) -> tuple[int, dict[str, Any]]:
    """Where a safetensors file's values start, and each tensor's type, shape and place.

    The format's own library would copy a whole tensor, and XLM-R's embeddings take 770 MB.
    """
    with file.open("rb") as stream:
        length = int.from_bytes(stream.read(8), "little")
        header = json.loads(stream.read(min(length, file.stat().st_size)))
    tensors = {}
    for name, tensor in header.items():
        name = name.removeprefix("bert.").removeprefix("roberta.")
        name = name.replace(".gamma", ".weight").replace(".beta", ".bias")  # BERT's own names.
        if tensor.get("dtype") in _TYPES:
            tensors[name] = tensor
    return 8 + length, tensors
