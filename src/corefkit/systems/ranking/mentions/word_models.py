"""Two small models that score a candidate head by its words.

Trees handle neither sparse words nor vectors well, so they get these few scores instead.
"""

import warnings
from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from corefkit.english.lexicon import PRONOUNS
from corefkit.errors import CorefkitError
from corefkit.keys import find_keys
from corefkit.learners.ranking import Groups
from corefkit.syntax.codes import DEPS, FUNCTION_WORDS, TAGS
from corefkit.systems.ranking.mentions.heads import Heads
from corefkit.systems.ranking.parts import Part

PRONOUN_TARGETS = ("he", "she", "it", "they")
TARGETS = ("mention", "anaphor", *PRONOUN_TARGETS)

VOCABULARIES = {"tags": TAGS, "deps": DEPS, "function_words": FUNCTION_WORDS}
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


class SurfaceModel(Part):
    """Logistic regression on the words in and around a candidate, as in Durrett and Klein."""

    stored = ("keys", "weights", "vocabularies")

    def __init__(self) -> None:
        # The hashed features are made from codes, whose meaning must not change under a model.
        self.vocabularies = {name: " ".join(labels) for name, labels in VOCABULARIES.items()}

    def fit(self, documents: Sequence[Heads], labels: Sequence[np.ndarray], seed: int) -> Self:
        from sklearn.linear_model import LogisticRegression

        hashes = np.concatenate([_hashed_features(heads, self.vocabularies) for heads in documents])
        keys, counts = np.unique(hashes, return_counts=True)
        self.keys = keys[counts > 2]
        self.weights = np.zeros((len(self.keys) + 1, 2), dtype=np.float16)
        # The last row of weights, which stays zero, is for the features that have no key.
        columns = (find_keys(self.keys, hashes).ravel() % len(self.weights)).astype(np.int32)
        rows = np.arange(0, hashes.size + 1, hashes.shape[1], dtype=np.int32)
        known = (columns < len(self.keys)).astype(float)
        matrix = csr_array((known, columns, rows), shape=(len(hashes), len(self.weights)))
        for at, wanted in enumerate(np.concatenate(labels).T[:2]):
            if wanted.any() and not wanted.all():
                model = LogisticRegression(C=0.15, solver="liblinear", tol=0.01, random_state=seed)
                self.weights[:, at] = model.fit(matrix, wanted).coef_[0]
        return self

    def scores(self, heads: Heads) -> np.ndarray:
        """Log-odds, up to a constant, of the first two `TARGETS`."""
        rows = find_keys(self.keys, _hashed_features(heads, self.vocabularies))
        return self.weights[rows].sum(axis=1, dtype=np.float32)


class VectorModel(Part):
    """One hidden layer over the head's word vector and the parser's vectors around it."""

    stored = ("layers", "corpora")

    def fit(self, documents: Sequence[Heads], labels: Sequence[np.ndarray], seed: int) -> Self:
        from sklearn.neural_network import MLPClassifier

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
                f"The spaCy pipeline {heads.tokens.vectors.pipeline.name} gives vectors of other "
                "sizes than the model learned from. Use the model's pipeline, or train on this one."
            )
        parts = np.array_split(np.arange(len(heads)), len(heads) // _ROWS_AT_ONCE + 1)
        texts, scores = heads.tokens.codes.text_start[heads.word], []
        for part in parts:
            # A product's last digits depend on its shape, so each joined text has its own.
            for inputs in np.split(
                self._inputs(heads.subset(part)), Groups(texts[part]).starts[1:]
            ):
                scores.append(np.maximum(inputs @ first + first_bias, 0) @ second)
        # Rounding hides the last digits, which differ between processors and thread counts.
        return (np.concatenate(scores) + second_bias).round(2)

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


def _as_stored(codes: np.ndarray, vocabularies: dict[str, str], name: str) -> np.ndarray:
    """Today's codes as those of a model's own vocabulary. A label that it lacks is "other"."""
    code_of = {label: code for code, label in enumerate(vocabularies[name].split())}
    stored = [code_of.get(label, code_of["other"]) for label in VOCABULARIES[name]]
    return np.array(stored)[codes]


def _hashed_features(heads: Heads, vocabularies: dict[str, str]) -> np.ndarray:
    """A checksum for each of a candidate's surface features."""
    codes, head = heads.tokens.codes, heads.word
    word, start, end = codes.word, codes.left[head], codes.right[head]
    tag = _as_stored(codes.tag[head], vocabularies, "tags")
    dep = _as_stored(codes.dep[head], vocabularies, "deps")
    function_word = _as_stored(codes.function_word[head], vocabularies, "function_words")
    # What the neighbours mean depends on whether this is "it", "that", a name, a noun or a verb.
    kind = (function_word * 64 + tag) * 2 + heads.joined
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
        (kind + 7 * word[head + 1], word[np.minimum(head + 2, codes.text_end[head])]),
        (kind + 7 * word[head - 1], word[head + 1]),
        (dep * 64 + tag, word[heads.determiner]),
    ]
    corpus = sum((heads.tokens.corpus or "").encode())
    hashes = [
        (first * 1_000_003 + second) * 8191 + 64 * corpus + number
        for number, (first, second) in enumerate(templates)
    ]
    return (np.column_stack(hashes) % 4_294_967_291).astype(np.uint32)
