"""Running an encoder with its adapters, on many texts at once."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from itertools import groupby, islice
from typing import NamedTuple

import numpy as np
import onnxruntime
from filelock import FileLock

from corefkit import array_cache
from corefkit.encoder.pieces import Window, windows
from corefkit.encoder.published import Published
from corefkit.files import cache_folder
from corefkit.progress import log

_VERSION = 1
"""Raise it with any change to the graph or to the sample, since graphs are cached."""
_PIECES_A_CALL = 512
_SAMPLE = (
    "When the harbour master retired in 1987 , she left her notebooks to the town . Nobody read "
    "them until a student found that they listed every ship , its cargo and the name of its "
    'captain . " I could not believe it , " he told us . The council has since paid for a new '
    "edition ( 400 pages ) , and you can borrow it from the library . Why did it take so long ?"
)
"""Any text shows which channels hold huge values, since those hardly depend on the text."""


class Recipe(NamedTuple):
    """All that shapes a graph, besides its precision."""

    encoder: Published
    adapters: Mapping[str, np.ndarray]
    """For some linear layers, `NAME.down.weight` and `NAME.up.weight`."""
    attended: int
    """The queries and the keys of this many of the top layers are wanted."""

    def float32(self) -> bytes:
        from corefkit.encoder.graph import Graph

        graph = Graph(*self)
        return graph.serialised(graph.outputs)

    def int8(self) -> bytes:
        from corefkit.encoder.graph import Graph

        graph = Graph(*self, self._channel_sizes())
        return graph.serialised(graph.outputs)

    def cached_int8(self) -> bytes:
        encoder = self.encoder
        shape = [_VERSION, encoder.fingerprint, encoder.config, encoder.layers, self.attended]
        digest = hashlib.sha256(json.dumps(shape).encode())
        for name, values in sorted(self.adapters.items()):
            digest.update(name.encode() + values.tobytes())
        entry = cache_folder() / "encoders" / f"{digest.hexdigest()[:32]}.npz"
        with ExitStack() as stack:
            with suppress(OSError):  # `remember` warns of a cache that cannot be written.
                entry.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(entry.with_suffix(".lock")))
            if (arrays := array_cache.recall(entry)) is None:
                log.info("Preparing the encoder %s, which is done once", encoder.name)
                arrays = {"graph": np.frombuffer(self.int8(), np.uint8)}
                array_cache.remember(entry, arrays)
        return arrays["graph"].tobytes()

    def _channel_sizes(self) -> dict[str, np.ndarray]:
        from corefkit.encoder.graph import Graph

        graph, ids = Graph(*self), self.encoder.splitter.split(_SAMPLE.split()).ids
        inputs, serialised = graph.linear_inputs, graph.serialised([*graph.linear_inputs.values()])
        del graph  # It holds a copy of every weight.
        values = Session(self.encoder, serialised, 1).run(ids[None, : self.encoder.window])
        return {name: abs(one[0]).mean(axis=0) for name, one in zip(inputs, values, strict=True)}


class Reading(NamedTuple):
    """What the encoder makes of one window."""

    text: int
    """Its text's place among those that were given."""
    window: Window
    outputs: list[np.ndarray]
    """Those of the graph, each with one row for each piece of the window."""


class Session:
    def __init__(self, encoder: Published, graph: bytes, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Idle threads would keep their cores busy while spaCy and the trees have their turn.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_mem_pattern = False  # It would keep a plan for every length of window.
        self.encoder = encoder
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def read(self, texts: Sequence[np.ndarray], overlap: float) -> Iterator[Reading]:
        """The shortest text comes first, and each text's windows come in order.

        Only windows of the very same length share a call. So nothing is padded, and a window gets
        the same values, to the last bit, as it does alone.
        """
        size = self.encoder.window
        order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
        cut = (
            (at, one) for at in order for one in windows(len(texts[at]), size, int(size * overlap))
        )
        for length, alike in groupby(cut, lambda one: one[1].end - one[1].start):
            while batch := list(islice(alike, max(1, _PIECES_A_CALL // length))):
                outputs = self.run(np.array([texts[at][one.start : one.end] for at, one in batch]))
                for row, (at, window) in enumerate(batch):
                    yield Reading(at, window, [output[row] for output in outputs])

    def run(self, ids: np.ndarray) -> list[np.ndarray]:
        """From (windows, pieces) to outputs of shape (windows, pieces, width)."""
        embedded, first = self.encoder.embedded(ids), len(self.encoder.splitter.marks[0])
        outputs = self._session.run(None, {"embedded": embedded})
        return [one.reshape(embedded.shape)[:, first : first + ids.shape[1]] for one in outputs]
