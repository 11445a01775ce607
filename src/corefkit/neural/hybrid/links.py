"""The network that ranks a mention's candidates. Later scorers see its score as a feature."""

from dataclasses import replace

import numpy as np

from corefkit.features import Pairs
from corefkit.features.pairs import Side
from corefkit.learners.columns import Columns
from corefkit.linking.candidates import Candidates
from corefkit.neural.hybrid.committee import Committee, Inputs, Plan
from corefkit.neural.pretrained import WORD_VECTORS
from corefkit.systems.ranking.parts import Breakdown, Scorer, pairs_of

_PAIRS_A_STEP = 1000
_PAIRS_AT_ONCE = 4000


class LinkNetwork(Scorer):
    name = "network"
    stored = ("committee",)

    def __init__(self, plan: Plan) -> None:
        self.committee = Committee(plan)

    def fit(self, train: list[Candidates], dev: list[Candidates]) -> None:
        train_inputs, dev_inputs = (list(map(_labelled, split)) for split in (train, dev))
        self.committee.fit("Links", train_inputs, dev_inputs, _PAIRS_A_STEP)

    def score(self, candidates: Candidates, example: int | None = None) -> Candidates:
        scores = self.committee.scores(_inputs(pairs_of(candidates), candidates.columns), example)[
            :, 0
        ]
        columns = candidates.columns | {self.name: scores}
        return replace(candidates, columns=columns, scores=scores.astype(float))

    def score_out_of_fold(self, train: list[Candidates]) -> list[Candidates]:
        return [self.score(candidates, number) for number, candidates in enumerate(train)]

    def explain(self, candidates: Candidates, earlier: Breakdown) -> Breakdown:
        scores = self.committee.scores(_inputs(earlier.pairs, earlier.columns))[:, 0]
        columns = earlier.columns | {self.name: scores}
        return earlier._replace(columns=columns, scores=scores.astype(float))

    def describe(self) -> str:
        return "A feed-forward network, whose weights mean nothing one by one."


def _labelled(candidates: Candidates) -> Inputs:
    annotated = candidates.only_annotated()
    inputs = _inputs(pairs_of(annotated), annotated.columns)
    return inputs._replace(keys=annotated.anaphors, labels=annotated.labels)


def _inputs(pairs: Pairs, columns: Columns) -> Inputs:
    encoded, i, j = pairs.document.encoded, pairs.i.head, pairs.j.head
    words = [i, j]
    if encoded.encoder.name == WORD_VECTORS:
        words += [*_around(pairs.i), *_around(pairs.j)]
    return Inputs(
        encoded.vectors,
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
