"""What the words themselves say of a candidate. Trees handle neither sparse words nor vectors well,
so two small models turn them into a few scores first."""

import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from corefkit.errors import CorefkitError
from corefkit.mentions.vocabulary import PRONOUNS
from corefkit.systems.ranking.heads import Heads

PRONOUN_TARGETS = ("he", "she", "it", "they")
TARGETS = ("mention", "anaphor", *PRONOUN_TARGETS)

_HIDDEN_UNITS = 64
_EPOCHS = 4
_LEAST_STEPS = 200
_ROWS_AT_ONCE = 20_000
_BATCH = 256


def targets(heads: Heads, chains: np.ndarray) -> np.ndarray:
    """Whether each candidate is in a chain, is not its first, and which pronouns the chain has."""
    in_chain = chains >= 0
    anaphor = in_chain.copy()
    anaphor[np.unique(chains, return_index=True)[1]] = False
    pronouns = (PRONOUNS.get(heads.tokens.lower[word]) for word in heads.word.tolist())
    lemmas = np.array([pronoun.lemma if pronoun else "" for pronoun in pronouns], dtype=str)
    called = [np.isin(chains, chains[in_chain & (lemmas == lemma)]) for lemma in PRONOUN_TARGETS]
    return np.column_stack([in_chain, anaphor, *called])


class SurfaceModel:
    """Logistic regression on the words in and around a candidate, as in Durrett and Klein."""

    def fit(self, documents: Sequence[Heads], labels: Sequence[np.ndarray], seed: int) -> Self:
        cues = np.concatenate([_cues(heads) for heads in documents])
        keys, counts = np.unique(cues, return_counts=True)
        self.keys = keys[counts > 2]
        self.weights = np.zeros((len(self.keys) + 1, 2), dtype=np.float16)
        columns = self._columns(cues).ravel().astype(np.int32)
        rows = np.arange(0, cues.size + 1, cues.shape[1], dtype=np.int32)
        known = (columns < len(self.keys)).astype(float)
        matrix = csr_array((known, columns, rows), shape=(len(cues), len(self.weights)))
        for at, wanted in enumerate(np.concatenate(labels).T[:2]):
            if wanted.any() and not wanted.all():
                model = LogisticRegression(C=0.15, solver="liblinear", tol=0.01, random_state=seed)
                self.weights[:, at] = model.fit(matrix, wanted).coef_[0]
        return self

    def scores(self, heads: Heads) -> np.ndarray:
        """Log-odds, up to a constant, of the first two `TARGETS`."""
        return self.weights[self._columns(_cues(heads))].sum(axis=1, dtype=np.float32)

    def get_state(self) -> dict[str, Any]:
        return {"keys": self.keys, "weights": self.weights}

    def set_state(self, state: dict[str, Any]) -> Self:
        self.keys, self.weights = state["keys"], state["weights"]
        return self

    def _columns(self, cues: np.ndarray) -> np.ndarray:
        at = np.searchsorted(self.keys, cues)
        return np.where(np.append(self.keys, 0)[at] == cues, at, len(self.keys))


class VectorModel:
    """One hidden layer over the head's word vector and the parser's vectors around it."""

    def fit(self, documents: Sequence[Heads], labels: Sequence[np.ndarray], seed: int) -> Self:
        random = np.random.default_rng(seed)
        self.corpora = sorted({heads.tokens.corpus or "" for heads in documents} - {""})
        labels = [wanted for wanted in labels if len(wanted)]
        documents = [heads for heads in documents if len(heads)]
        rows = sum(map(len, documents))
        network = MLPClassifier((_HIDDEN_UNITS,), alpha=0.05, random_state=seed)
        # With one thread the sums come in one order, so that a seed gives one model.
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for _ in range(min(max(_EPOCHS, _LEAST_STEPS * _BATCH // rows), 5 * _EPOCHS)):
                order = random.permutation(len(documents))
                for part in np.array_split(order, min(rows // _ROWS_AT_ONCE + 1, len(order))):
                    inputs = np.concatenate([self._inputs(documents[at]) for at in part])
                    network.set_params(batch_size=min(_BATCH, len(inputs)))
                    wanted = np.concatenate([labels[at] for at in part])
                    network.partial_fit(inputs, wanted, classes=range(len(TARGETS)))
        self.layers = [*network.coefs_, *network.intercepts_]
        return self

    def scores(self, heads: Heads) -> np.ndarray:
        """Log-odds of the `TARGETS`."""
        first, second, first_bias, second_bias = self.layers
        if not len(heads):
            return np.empty((0, len(TARGETS)), dtype=np.float32)
        if self._inputs(heads.subset(np.arange(1))).shape[1] != len(first):
            raise CorefkitError(
                f"The spaCy pipeline {heads.tokens.vectors.pipeline} gives vectors of other sizes "
                "than the model learned from. Use the model's pipeline, or train on this one."
            )
        parts = np.array_split(np.arange(len(heads)), len(heads) // _ROWS_AT_ONCE + 1)
        hidden = np.concatenate([self._inputs(heads.subset(part)) @ first for part in parts])
        # Rounding hides the last digits, which differ between processors and thread counts.
        return (np.maximum(hidden + first_bias, 0) @ second + second_bias).round(2)

    def get_state(self) -> dict[str, Any]:
        return {"layers": self.layers, "corpora": self.corpora}

    def set_state(self, state: dict[str, Any]) -> Self:
        self.layers, self.corpora = state["layers"], state["corpora"]
        return self

    def _inputs(self, heads: Heads) -> np.ndarray:
        tokens = heads.tokens
        around = (heads.word, tokens.codes.left[heads.word], heads.governor)
        corpus = [tokens.corpus == name for name in self.corpora]
        return np.hstack(
            [
                6 * tokens.vectors.table[tokens.vector_rows[heads.word]],
                *(tokens.context[words] / 3 for words in around),
                3 * heads.joined[:, None],
                3 * np.tile(corpus, (len(heads), 1)),
            ],
            dtype=np.float32,
        )


def _cues(heads: Heads) -> np.ndarray:
    """A checksum for each of a candidate's surface features."""
    codes, head = heads.tokens.codes, heads.word
    word, start, end = codes.word, codes.left[head], codes.right[head]
    tag, dep = codes.tag[head].astype(int), codes.dep[head].astype(int)
    # What the neighbours mean depends on whether this is "it", "that", a name, a noun or a verb.
    kind = (codes.function_word[head].astype(int) * 64 + tag) * 2 + heads.joined
    above = codes.head[head]
    complement = codes.child("acomp attr dobj")[above]
    templates = [
        (kind, dep),
        (word[head], heads.joined),
        (word[head], word[heads.determiner]),
        (word[head], dep),
        (word[head], word[head - 1]),
        (kind, word[start]),
        (kind, word[head - 1]),
        (kind, word[head + 1]),
        (kind, word[start - 1]),
        (kind, word[end]),
        (kind * 64 + dep, word[above]),
        (kind * 64 + dep, word[heads.governor]),
        (kind * 64 + dep, word[complement]),
        (kind + 7 * word[head + 1], word[np.minimum(head + 2, len(word) - 1)]),
        (kind + 7 * word[head - 1], word[head + 1]),
        (dep * 64 + tag, word[heads.determiner]),
    ]
    corpus = sum((heads.tokens.corpus or "").encode())
    cues = [
        (first * 1_000_003 + second) * 8191 + 64 * corpus + number
        for number, (first, second) in enumerate(templates)
    ]
    return (np.column_stack(cues) % 4_294_967_291).astype(np.uint32)
