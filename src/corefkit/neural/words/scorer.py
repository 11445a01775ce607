"""A trained word ranker at work: the encoder in ONNX Runtime, and the heads in NumPy.

The arithmetic is that of `network.py`, whose methods have the same names, and a test compares them.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from corefkit.encoder.session import Reading, Session
from corefkit.neural.words.examples import Script
from corefkit.neural.words.scores import (
    CANDIDATES,
    HOPELESS,
    LEAST_COARSE,
    REACH,
    SPAN,
    WordScores,
    distance_buckets,
)

_ROWS_A_BLOCK = 32
"""Words that are this near to each other share most of their candidates."""
_BUCKETS = distance_buckets()


class _States(NamedTuple):
    """Each has one row a word. Only those within reach are kept: word `k` is in row `k % rows`."""

    vectors: np.ndarray
    mention: np.ndarray
    """The log-odds of being a mention and of being an antecedent."""
    antecedent: np.ndarray
    key: np.ndarray
    edge: np.ndarray
    edge_keys: np.ndarray
    attention: np.ndarray
    """Of shape (words, queries or keys, attention heads, size)."""

    def rows(self, words: np.ndarray) -> np.ndarray:
        return words % len(self.vectors)


class WordScorer:
    def __init__(self, session: Session, weights: Mapping[str, np.ndarray]) -> None:
        self.session = session
        self._weights = {name: one.astype(np.float32) for name, one in weights.items()}

    def scores(
        self, scripts: Sequence[Script], schemes: Sequence[int], overlap: float
    ) -> list[WordScores]:
        found = [WordScores.blank(len(script.first)) for script in scripts]
        readings = self.session.read([script.ids for script in scripts], overlap)
        for at, own in groupby(readings, lambda reading: reading.text):
            self._fill(found[at], scripts[at], schemes[at], own)
        return found

    def _fill(
        self, found: WordScores, script: Script, scheme: int, readings: Iterable[Reading]
    ) -> None:
        count, done, states = len(script.first), 0, None
        kept = min(count, REACH + SPAN + self.session.encoder.window)
        for _, window, outputs in readings:
            start, seen = np.searchsorted(script.first, [window.own_start, window.own_end])
            new = self._states(outputs, script.first[start:seen] - window.start, scheme)
            states = states or _States(
                *(np.empty((kept, *one.shape[1:]), one.dtype) for one in new)
            )
            for old, values in zip(states, new, strict=True):
                old[states.rows(np.arange(start, seen))] = values
            found.mention[start:seen] = _rounded(new.mention[:, 0])
            # A mention's end may lie in the next window, so the last words wait for that.
            ready = np.arange(done, seen if seen == count else seen - SPAN)
            words = ready[states.mention[states.rows(ready), 0] > HOPELESS]
            for at in range(0, len(words), _ROWS_A_BLOCK):
                block = words[at : at + _ROWS_A_BLOCK]
                self._link(found, states, block, script.form, scheme)
                extents = self._extents(states, block, count)
                best, scores = _best(extents, found.extents.shape[2])
                found.extents[block] = best * (scores > HOPELESS)
                found.extent_scores[block] = _rounded(scores)
            done += len(ready)

    def _states(self, outputs: list[np.ndarray], at: np.ndarray, scheme: int) -> _States:
        vectors = 2 * np.arcsinh(outputs[0][at])
        conventions = self._weights["scheme.weight"][scheme]
        hidden = _gelu(self._linear("as_mention.1", vectors) + conventions)
        edge = _gelu(self._linear("as_edge.1", vectors) + conventions)
        heads = self.session.encoder.config["num_attention_heads"]
        heard = np.stack([one[at] for one in (*outputs[1::2], *outputs[2::2])], axis=1)
        return _States(
            vectors,
            self._linear("mention", hidden),
            self._linear("antecedent", hidden),
            self._linear("key.1", vectors),
            edge,
            self._linear("edge_keys", edge),
            heard.reshape(len(at), 2, heard.shape[1] // 2 * heads, vectors.shape[1] // heads),
        )

    def _extents(self, states: _States, words: np.ndarray, count: int) -> np.ndarray:
        """(words, 2, SPAN + 1): the log-probability of each number of words on each side."""
        near = np.arange(max(words[0] - SPAN, 0), min(words[-1] + SPAN + 1, count))
        queries = np.split(self._linear("edge_queries", states.edge[states.rows(words)]), 2, axis=1)
        keys = np.split(states.edge_keys[states.rows(near)], 2, axis=1)
        products = np.stack([queries[side] @ keys[side].T for side in (0, 1)], axis=1)
        places = words[:, None, None] + np.arange(SPAN + 1) * np.array([[-1], [1]])
        inside = places.clip(0, count - 1)
        scores = (
            np.take_along_axis(products, inside - near[0], axis=2) / 4 + self._weights["extent"]
        )
        scores[places != inside] = -np.inf
        scores -= scores.max(axis=2, keepdims=True)
        return scores - np.log(np.exp(scores).sum(axis=2, keepdims=True))

    def _link(
        self, found: WordScores, states: _States, words: np.ndarray, form: np.ndarray, scheme: int
    ) -> None:
        vectors = states.vectors[states.rows(words)]
        conventions = self._weights["link_scheme.weight"]
        seeking = _gelu(self._linear("as_anaphor.1", vectors) + conventions[scheme])
        query = self._linear("query.1", vectors)
        offered, coarse = self._coarse(states, words, seeking, query)
        back = (words[:, None] - offered).clip(0, REACH)
        distance = 2 * _BUCKETS[back] + (form[words, None] == form[offered])
        scores, pairs = np.full_like(coarse, -np.inf), np.nonzero(coarse > LEAST_COARSE)
        fine = self._fine(states, words, pairs[0], offered[pairs], distance[pairs], seeking, query)
        scores[pairs] = coarse[pairs] + fine
        best, links = _best(scores, found.links.shape[1])
        found.back[words, : best.shape[1]] = np.take_along_axis(back, best, 1) * (links > HOPELESS)
        found.links[words, : best.shape[1]] = _rounded(links)

    def _coarse(
        self, states: _States, words: np.ndarray, seeking: np.ndarray, query: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """(words, candidates): each word's likeliest antecedents, and their cheap scores."""
        earlier = np.arange(max(words[0] - REACH, 0), words[-1] + 1)
        rows, back = states.rows(earlier), words[:, None] - earlier
        anaphoric = self._linear("anaphoric", seeking)
        scores = query @ states.key[rows].T / 16 + states.mention[rows, 1] + anaphoric[:, :1]
        scores += np.take_along_axis(anaphoric[:, 1:], _BUCKETS.take(back, mode="clip"), axis=1)
        scores[(back <= 0) | (back > REACH)] = -np.inf
        best, scores = _best(scores, CANDIDATES)
        return earlier[best], scores

    def _fine(
        self,
        states: _States,
        words: np.ndarray,
        asking: np.ndarray,
        offered: np.ndarray,
        distance: np.ndarray,
        seeking: np.ndarray,
        query: np.ndarray,
    ) -> np.ndarray:
        """What to add to each pair's coarse score. `asking` is its anaphor's place in `words`."""
        rows = states.rows(offered)
        distinct, column = np.unique(rows, return_inverse=True)
        # Each one's queries meet the other's keys: (2, heads, words, distinct candidates).
        own = states.attention[states.rows(words)].transpose(1, 2, 0, 3)
        products = own @ states.attention[distinct].transpose(1, 2, 3, 0)[::-1]
        attention = products.transpose(2, 3, 0, 1)[asking, column]
        inputs = query[asking] * states.key[rows], attention[:, 0] / 32, attention[:, 1] / 32
        pair = self._linear("pair", np.concatenate(inputs, axis=1))
        pair += self._weights["distance.weight"][distance]
        pair += self._linear("anaphor", seeking)[asking]
        pair += states.antecedent[rows]
        return self._linear("fine.4", _gelu(self._linear("fine.2", _gelu(pair))))[..., 0]

    def _linear(self, name: str, values: np.ndarray) -> np.ndarray:
        weights, bias = self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
        product = values.reshape(-1, weights.shape[1]) @ weights.T + bias
        return product.reshape(*values.shape[:-1], len(bias))


def _gelu(values: np.ndarray) -> np.ndarray:
    """Hendrycks and Gimpel's (2016) quick form, which is right to three decimals."""
    return 0.5 * values * (1 + np.tanh(values * (0.7978846 + 0.0356774 * values * values)))


def _best(scores: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The places and the values of the highest along the last axis, best first."""
    places = np.argsort(-scores)[..., :count]
    return places, np.take_along_axis(scores, places, axis=-1)


def _rounded(scores: np.ndarray) -> np.ndarray:
    """Rounding hides the last digits, which differ between processors and thread counts."""
    return np.maximum(scores, HOPELESS).round(1)
