"""A Hugging Face encoder of any kind, in PyTorch."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from corefkit.encoder.fetching import cannot_open, fetch
from corefkit.encoder.pieces import LONGEST_WINDOW, Splitter
from corefkit.encoder.published import fingerprint

WORD_VECTORS = "word-vectors"
"""In place of an encoder's name: the spaCy pipeline's vectors, which know nothing of context."""

_PROBE_PIECES = 4
_ONE_A_LAYER = ("attention_window", "layer_types")
_SAFELY: dict[str, Any] = {"trust_remote_code": False}


@dataclass
class Pretrained:
    tokenizer: Any
    model: Any

    @classmethod
    def open(cls, name: str, depth: float = 1.0, attention: bool = False) -> "Pretrained":
        """The lowest `depth` of its layers, as a share. Code that a model brings is never run."""
        folder = fetch(name)
        try:
            return cls._open(folder, depth, attention)
        except Exception as error:  # Transformers, tokenizers and safetensors have their own.
            raise cannot_open(name, error) from error

    @classmethod
    def _open(cls, folder: Path, depth: float, attention: bool) -> "Pretrained":
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        with _quietly():
            config = AutoConfig.from_pretrained(folder, **_SAFELY)
            if config.is_encoder_decoder:
                raise ValueError("it has a decoder as well")
            config.num_hidden_layers = max(1, round(depth * config.num_hidden_layers))
            for setting in _ONE_A_LAYER:
                if isinstance(values := getattr(config, setting, None), list):
                    setattr(config, setting, values[: config.num_hidden_layers])
            kernel = {"attn_implementation": "eager"} if attention else {}
            model, report = AutoModel.from_pretrained(
                folder, config=config, output_loading_info=True, **kernel, **_SAFELY
            )
            tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True, **_SAFELY)
        # Transformers makes up random weights where the file has none. The pooler is not used.
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"its file lacks {len(missing)} of its weights, such as {missing[0]}")
        # Where the tokenizer's files are missing, Transformers makes an empty one without a word.
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ValueError("its tokenizer's files are missing")
        return cls(tokenizer, model.float().eval())

    @classmethod
    def from_outline(cls, files: list[dict[str, Any]]) -> "Pretrained":
        """With random weights, for the caller to replace. The hub is not needed."""
        from transformers import AutoConfig, AutoModel, AutoTokenizer

        with tempfile.TemporaryDirectory() as folder, _quietly():
            for file in files:
                (Path(folder) / Path(file["name"]).name).write_bytes(file["content"])
            config = AutoConfig.from_pretrained(folder, **_SAFELY)
            tokenizer = AutoTokenizer.from_pretrained(folder, split_special_tokens=True, **_SAFELY)
            return cls(tokenizer, AutoModel.from_config(config, **_SAFELY).float().eval())

    def outline(self) -> list[dict[str, Any]]:
        """The files of its configuration and its tokenizer: all but the weights."""
        with tempfile.TemporaryDirectory() as folder:
            self.model.config.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
            files = sorted(file for file in Path(folder).iterdir() if file.is_file())
            return [{"name": file.name, "content": file.read_bytes()} for file in files]

    @property
    def width(self) -> int:
        return self.model.config.hidden_size

    @property
    def layers(self) -> torch.nn.ModuleList:
        """Lowest first. There are none if they share their weights, as ALBERT's do."""
        count = self.model.config.num_hidden_layers
        stacks = (one for one in self.model.modules() if isinstance(one, torch.nn.ModuleList))
        return next((stack for stack in stacks if len(stack) == count), torch.nn.ModuleList())

    @property
    def window(self) -> int:
        """How many pieces it reads at once, besides its own marks."""
        positions = getattr(self.model.config, "max_position_embeddings", 0)
        table = getattr(getattr(self.model, "embeddings", None), "position_embeddings", None)
        if (padding := getattr(table, "padding_idx", None)) is not None:
            positions -= padding + 1  # RoBERTa's kind counts from there.
        limits = (LONGEST_WINDOW, positions, self.tokenizer.model_max_length)
        return min(limit for limit in limits if limit > 0) - sum(map(len, self.splitter.marks))

    @cached_property
    def attention_heads(self) -> int:
        """In all layers together. 0 if its attention is not from every piece to every other."""
        ids = torch.full((_PROBE_PIECES,), self.tokenizer.unk_token_id or 0)
        with torch.no_grad(), _quietly():
            output, _ = self.read(ids.to(self.model.device), output_attentions=True)
        maps, length = output.attentions or (), output[0].shape[1]
        whole = all(one.shape[2:] == (length, length) for one in maps)
        return sum(one.shape[1] for one in maps) if whole else 0

    @cached_property
    def fingerprint(self) -> str:
        # The pooler is not used, and is random where a model has none.
        used = (one for name, one in self.model.named_parameters() if "pooler" not in name)
        return fingerprint(one.detach().cpu().numpy() for one in used)

    def freeze(self, share: float) -> None:
        """Keep the word embeddings from being tuned, and this share of the layers, lowest first.

        A corpus has too few of most words to improve on their embeddings.
        """
        self.model.get_input_embeddings().requires_grad_(False)
        # With nothing to tune below them, the frozen layers need no backward pass.
        if lowest := round(share * len(self.layers)):
            self.model.requires_grad_(False)
            self.layers[lowest:].requires_grad_(True)

    def read_all(self, windows: Sequence[np.ndarray], step: int) -> tuple[Any, int]:
        """The output for several windows, and where in each its own pieces start.

        They are padded to a multiple of `step`, since on a CPU every new shape costs memory.
        """
        before, after = self.splitter.marks
        lengths = np.array([len(before) + len(ids) + len(after) for ids in windows])
        width = min(-(-lengths.max() // step) * step, self.window + len(before) + len(after))
        mask = np.arange(width) < lengths[:, None]
        padded = np.full(mask.shape, self.tokenizer.pad_token_id or 0)
        padded[mask] = np.concatenate([part for ids in windows for part in (before, ids, after)])
        ids, attended = (torch.as_tensor(one, device=self.model.device) for one in (padded, mask))
        return self.model(input_ids=ids, attention_mask=attended), len(before)

    def read(self, ids: torch.Tensor, **wanted: bool) -> tuple[Any, slice]:
        """The model's output for one window, and where in it the given pieces are."""
        before, after = (ids.new_tensor(marks) for marks in self.splitter.marks)
        output = self.model(input_ids=torch.cat([before, ids, after])[None], **wanted)
        return output, slice(len(before), len(before) + len(ids))

    @cached_property
    def splitter(self) -> Splitter:
        backend = getattr(self.tokenizer, "backend_tokenizer", None)
        return Splitter(self.tokenizer.encode, self.tokenizer.unk_token_id, backend)


@contextmanager
def _quietly() -> Iterator[None]:
    """Transformers reports the layers that were left out as if that were a mistake."""
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
