"""The feature extractor as a scikit-learn transformer, with a sample for each pair of mentions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.features.extraction import check_language, labelled_pairs
from corefkit.features.pairs import Pairs
from corefkit.features.registry import FeatureChoice, choose, compute
from corefkit.features.sets import SOON, for_language
from corefkit.learners.columns import Columns, Encoding, concatenate
from corefkit.mentions import Mentions, find_mentions
from corefkit.mentions.gold import fitting_scheme
from corefkit.parallel import batches
from corefkit.syntax.analysis import analyse

__all__ = ["FeatureExtractor", "mention_pairs"]


@dataclass(frozen=True, slots=True, repr=False)
class MentionPair:
    """Two rows of one document's mention table."""

    mentions: Mentions
    antecedent: int
    anaphor: int

    def __repr__(self) -> str:
        text = self.mentions.text
        return f"<MentionPair {text[self.antecedent]!r}, {text[self.anaphor]!r}>"


def mention_pairs(
    documents: Iterable[Document],
    *,
    sampling: str = "all",
    gold_mentions: bool = False,
    syntax: str = "spacy",
    scheme: str | None = None,
    language: str = "en",
) -> tuple[list[MentionPair], np.ndarray, np.ndarray]:
    """scikit-learn's X, y and groups: the pairs, whether each corefers, and its document's number.

    Any `sampling` but `all` chooses pairs by the gold chains, so it is for training only.
    """
    documents = list(documents)
    check_language(documents, language)
    scheme = scheme or fitting_scheme(documents, language, syntax)
    analysed = (
        tokens
        for batch in batches(documents)
        for tokens in analyse(batch, gold_mentions=gold_mentions, syntax=syntax, language=language)
    )
    samples: list[MentionPair] = []
    labels: list[bool] = []
    groups: list[int] = []
    for number, (document, tokens) in enumerate(zip(documents, analysed, strict=True)):
        mentions = find_mentions(tokens, scheme)
        table = labelled_pairs(mentions, document, [], sampling)
        rows = zip(table.antecedents.tolist(), table.anaphors.tolist(), strict=True)
        samples += [MentionPair(mentions, i, j) for i, j in rows]
        labels += table.labels.tolist()
        groups += [number] * len(table.labels)
    return samples, np.array(labels, dtype=bool), np.array(groups, dtype=int)


class FeatureExtractor(TransformerMixin, BaseEstimator):
    """Turns the samples of `mention_pairs` into a matrix, with categories one-hot."""

    def __init__(self, features: FeatureChoice = SOON, without: FeatureChoice = ()) -> None:
        self.features = features
        self.without = without

    def fit(self, X: Sequence[MentionPair], y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Sequence[MentionPair], y: Any = None) -> np.ndarray:
        self.features_ = choose(self.features, self.without)
        columns, order = self._columns(X)
        self.encoding_ = Encoding.of(columns)
        return self.encoding_.one_hot(columns)[order]

    def transform(self, X: Sequence[MentionPair]) -> np.ndarray:
        check_is_fitted(self)
        columns, order = self._columns(X)
        return self.encoding_.one_hot(columns)[order]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array(self.encoding_.one_hot_names, dtype=object)

    def _columns(self, samples: Sequence[MentionPair]) -> tuple[Columns, np.ndarray]:
        """The features, a document at a time, and the rows that restore the samples' order."""
        by_document: dict[Mentions, list[tuple[int, int, int]]] = {}
        for at, pair in enumerate(samples):
            if not isinstance(pair, MentionPair):
                raise CorefkitError(
                    f"FeatureExtractor takes pairs of mentions, not {type(pair).__name__} objects. "
                    "Get them with `X, y, groups = mention_pairs(documents)`."
                )
            by_document.setdefault(pair.mentions, []).append((at, pair.antecedent, pair.anaphor))
        if not by_document:
            raise CorefkitError("There are no pairs of mentions to extract features from.")
        parts, places = [], []
        for mentions, rows in by_document.items():
            place, antecedents, anaphors = np.array(rows).T
            features = for_language(self.features_, mentions.tokens.language)
            parts.append(compute(features, Pairs(mentions, antecedents, anaphors)))
            places.append(place)
        return concatenate(parts), np.argsort(np.concatenate(places))
