"""The parts of the ranking pipeline that are networks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corefkit.features import Pairs
from corefkit.features.pairs import Side
from corefkit.keys import split_keys
from corefkit.learners.columns import Columns, take
from corefkit.linking.candidates import Candidates
from corefkit.neural.encoder import Encoded, encoding_of
from corefkit.neural.hybrid.ensemble import Ensemble, Inputs, Plan
from corefkit.neural.pretrained import WORD_VECTORS
from corefkit.systems.ranking.mentions.boundaries import Edges
from corefkit.systems.ranking.mentions.finder import Example
from corefkit.systems.ranking.mentions.heads import Heads, head_features
from corefkit.systems.ranking.mentions.word_models import TARGETS
from corefkit.systems.ranking.parts import Breakdown, Part, Scorer, pairs_of

_HEADS_A_STEP = 256
_EDGES_A_STEP = 384
_OWN_PHRASE = 2
"""Attention to a word this near is attention within a phrase, and no sign of coreference."""
_PAIRS_A_STEP = 1000
_PAIRS_AT_ONCE = 4000


class MentionNetworks(Part):
    """They score each candidate head and boundary, as features for the mention finder."""

    stored = ("heads", "edges")

    def __init__(self, plan: Plan) -> None:
        self.heads, self.edges = Ensemble(plan), Ensemble(plan)

    def fit(self, train: Sequence[Example], dev: Sequence[Example]) -> None:
        def heads(one: Example) -> Inputs:
            columns = take(head_features(one.heads), one.known)
            inputs = _head_inputs(one.heads.subset(one.known), columns)
            return inputs._replace(labels=one.head_labels[one.known])

        def edges(one: Example) -> Inputs:
            return _edge_inputs(one.edges, one.edges.features())._replace(labels=one.edge_labels)

        self.heads.fit("Heads", [*map(heads, train)], [*map(heads, dev)], _HEADS_A_STEP)
        self.edges.fit("Edges", [*map(edges, train)], [*map(edges, dev)], _EDGES_A_STEP)

    def head_columns(self, heads: Heads, columns: Columns, example: int | None) -> Columns:
        in_chain, *others = self.heads.scores(_head_inputs(heads, columns), example).T
        # The encoder's estimates replace those from word vectors, in the mention table too.
        estimates = {f"vector_{name}": one for name, one in zip(TARGETS[1:], others, strict=True)}
        return estimates | {"encoder_mention": in_chain}

    def edge_columns(self, edges: Edges, columns: Columns, example: int | None) -> Columns:
        scores = self.edges.scores(_edge_inputs(edges, columns), example)[:, 0]
        best = np.full(edges.by_rule.size, -np.inf)
        np.maximum.at(best, edges.key, scores)
        return {"encoder_edge": scores, "encoder_margin": scores - best[edges.key]}


def _head_inputs(heads: Heads, columns: Columns) -> Inputs:
    encoded = encoding_of(heads.tokens)
    attention = _strongest_attention(encoded)[heads.word]
    return Inputs(encoded, heads.word[:, None], columns, attention)


def _edge_inputs(edges: Edges, columns: Columns) -> Inputs:
    encoded = encoding_of(edges.heads.tokens)
    is_end = edges.key % 2
    inside, outside = edges.position - is_end, edges.position - 1 + is_end
    words = np.column_stack([edges.heads.word[edges.key // 2], outside, inside])
    no_attention = np.empty((len(words), 0), np.uint8)
    return Inputs(
        encoded, words.clip(0, len(encoded.vectors) - 1), columns, no_attention, edges.key
    )


def _strongest_attention(encoded: Encoded) -> np.ndarray:
    """For each word and attention head, the most it pays an earlier word and gets from a later one.

    A noun that a later pronoun attends to is likely to be in a chain.
    """
    word, other = split_keys(encoded.pairs)
    backwards = np.flatnonzero(other < word - _OWN_PHRASE)
    strongest = np.zeros((2, len(encoded.vectors), encoded.attention.shape[1]), dtype=np.uint8)
    for most, owner in zip(strongest, (word, other), strict=True):
        by_owner = backwards[np.argsort(owner[backwards], kind="stable")]
        owners, starts = np.unique(owner[by_owner], return_index=True)
        most[owners] = np.maximum.reduceat(encoded.attention[by_owner], starts)
    return np.hstack(list(strongest))


class LinkNetwork(Scorer):
    """It ranks a mention's candidates. Later scorers see its score as a feature."""

    name = "network"
    stored = ("ensemble",)

    def __init__(self, plan: Plan) -> None:
        self.ensemble = Ensemble(plan)

    def fit(self, train: list[Candidates], dev: list[Candidates]) -> None:
        train_inputs, dev_inputs = (list(map(_labelled, split)) for split in (train, dev))
        self.ensemble.fit("Links", train_inputs, dev_inputs, _PAIRS_A_STEP)

    def score(self, candidates: Candidates, example: int | None = None) -> Candidates:
        scores = self.ensemble.scores(_inputs(pairs_of(candidates), candidates.columns), example)[
            :, 0
        ]
        columns = candidates.columns | {self.name: scores}
        return replace(candidates, columns=columns, scores=scores.astype(float))

    def score_out_of_fold(self, train: list[Candidates]) -> list[Candidates]:
        return [self.score(candidates, number) for number, candidates in enumerate(train)]

    def explain(self, candidates: Candidates, earlier: Breakdown) -> Breakdown:
        scores = self.ensemble.scores(_inputs(earlier.pairs, earlier.columns))[:, 0]
        columns = earlier.columns | {self.name: scores}
        return earlier._replace(columns=columns, scores=scores.astype(float))

    def describe(self) -> str:
        return "A feed-forward network, whose weights mean nothing one by one."


def _labelled(candidates: Candidates) -> Inputs:
    annotated = candidates.only_annotated()
    inputs = _inputs(pairs_of(annotated), annotated.columns)
    return inputs._replace(keys=annotated.anaphors, labels=annotated.labels)


def _inputs(pairs: Pairs, columns: Columns) -> Inputs:
    encoded, i, j = encoding_of(pairs.document), pairs.i.head, pairs.j.head
    words = [i, j]
    if encoded.encoder.name == WORD_VECTORS:
        words += [*_around(pairs.i), *_around(pairs.j)]
    return Inputs(
        encoded,
        np.column_stack(words).clip(0, len(encoded.vectors) - 1),
        columns | {"cosine": _cosines(encoded.vectors, i, j)},
        np.hstack([encoded.attention_of(i, j), encoded.attention_of(j, i)]),
    )


def _around(side: Side) -> list[np.ndarray]:
    """A word's own vector knows nothing of its phrase or its neighbours, so theirs go with it."""
    return [side.start, side.end - 1, side.start - 1, side.end]


def _cosines(vectors: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    cosines = np.empty(len(first), dtype=np.float32)
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        words, places = np.unique([first[part], second[part]], return_inverse=True)
        # The square root keeps an encoder's few huge dimensions from deciding alone.
        values = vectors[words].astype(np.float32)
        values = np.sign(values) * np.sqrt(abs(values))
        values /= np.linalg.norm(values, axis=1, keepdims=True) + 1e-9
        cosines[part] = np.einsum("pd,pd->p", values[places[0]], values[places[1]])
    return cosines
