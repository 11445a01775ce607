"""A pipeline's word vectors, as a table that tokens point into."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np

from corefkit.syntax.pipeline import UNPARSED, Identity, load_pipeline

if TYPE_CHECKING:
    from spacy.language import Language

NO_PIPELINE = "none"


class WordVectors:
    """Unit-length vectors. Row -1, which stands for a word with no vector, is all zeros."""

    def __init__(self, nlp: "Language") -> None:
        self._vectors = nlp.vocab.vectors
        self.pipeline = Identity.of(nlp, self.fingerprint)
        if nlp.lang == UNPARSED:
            self.pipeline = Identity(NO_PIPELINE, {})
        self._finds_symbols, self._language = True, nlp.lang

    @cached_property
    def without_symbols(self) -> "WordVectors":
        """As older models knew them: with none for spaCy's own symbols, such as "number"."""
        older = object.__new__(WordVectors)  # `copy` would go through `__reduce__`.
        vars(older).update(
            vars(self), table=self.table, _finds_symbols=False, without_symbols=older
        )
        return older

    @cached_property
    def table(self) -> np.ndarray:
        data = np.asarray(self._vectors.data, dtype=np.float32)
        table = np.zeros((len(data) + 1, max(data.shape[1], 1)), dtype=np.float32)
        if data.size:
            np.divide(data, np.linalg.norm(data, axis=1, keepdims=True) + 1e-9, out=table[:-1])
        return table

    @cached_property
    def fingerprint(self) -> str:
        """Tells these vectors from others, whatever the pipeline is called."""
        data = np.ascontiguousarray(self._vectors.data, dtype="<f4")
        if not data.size:
            return "none"
        return f"{len(data)}x{data.shape[1]}, checksum {zlib.crc32(data.data):08x}"

    def rows(self, words: Sequence[str]) -> np.ndarray:
        from spacy.strings import get_string_id, hash_string  # type: ignore[attr-defined]

        row_of = self._vectors.key2row.get
        key_of = get_string_id if self._finds_symbols else hash_string
        # Half of a surrogate pair, as in a message that was cut inside an emoji, has no hash.
        keys = (key_of(word.encode(errors="replace").decode()) for word in words)
        return np.array([row_of(key, -1) for key in keys], dtype=np.int32)

    def __reduce__(self) -> tuple[Any, ...]:
        # A worker process looks its own copy up, which is cheaper than being sent the table.
        return default_vectors, (self._finds_symbols, self._language)


_of_pipeline: "WeakKeyDictionary[Language, WordVectors]" = WeakKeyDictionary()


def vectors_of(nlp: "Language") -> WordVectors:
    return _of_pipeline.get(nlp) or _of_pipeline.setdefault(nlp, WordVectors(nlp))


def default_vectors(symbols: bool = True, language: str = "en") -> WordVectors:
    vectors = vectors_of(load_pipeline(language))
    return vectors if symbols else vectors.without_symbols
