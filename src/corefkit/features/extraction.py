"""The pair table: one row a pair, one column a feature."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from corefkit.document import Chains, Document, Span
from corefkit.errors import CorefkitError, warn
from corefkit.features.pairs import WINDOW, coreferent, training_pairs
from corefkit.features.registry import Feature, FeatureChoice, choose, compute
from corefkit.features.soon import SOON
from corefkit.learners.columns import Columns, concatenate
from corefkit.mentions import Mentions, find_mentions
from corefkit.mentions.gold import chain_numbers, fitting_scheme
from corefkit.mentions.language import language_for
from corefkit.parallel import map_documents
from corefkit.reading.language import other_language
from corefkit.scoring.pairing import some
from corefkit.syntax.analysis import analyse


@dataclass
class PairTable:
    """One document's pairs and their features. It keeps no tokens, to save memory."""

    spans: list[Span]
    antecedents: np.ndarray
    anaphors: np.ndarray
    columns: Columns
    labels: np.ndarray
    key: Chains


def tabulate(
    mentions: Mentions, key: Chains, features: list[Feature], sampling: str, window: int = WINDOW
) -> PairTable:
    """The sampled pairs of one document, with their features and labels."""
    chains = chain_numbers(mentions, key)
    blocks = [
        (pairs.i.row, pairs.j.row, compute(features, pairs), coreferent(pairs, chains))
        for pairs in training_pairs(mentions, chains, sampling, window)
    ]
    antecedents, anaphors, columns, labels = zip(*blocks, strict=True)
    return PairTable(
        mentions.spans,
        np.concatenate(antecedents, dtype=np.int32),
        np.concatenate(anaphors, dtype=np.int32),
        concatenate(columns),
        np.concatenate(labels),
        key,
    )


def extract(
    documents: Iterable[Document] | Document,
    features: FeatureChoice = SOON,
    *,
    without: FeatureChoice = (),
    sampling: str = "all",
    gold_mentions: bool = False,
    syntax: str = "spacy",
    scheme: str | None = None,
) -> pd.DataFrame:
    """A table of mention pairs: which pair it is, one column a feature, and `label`.

    It has every candidate pair, as prediction sees them. Any other `sampling`, such as `soon`,
    picks pairs by the gold chains, so its table is for training only. `scheme` sets the
    mentions' boundaries, and by default is the one that fits the documents.
    """
    documents = [documents] if isinstance(documents, Document) else list(documents)
    if not documents:
        raise CorefkitError("There are no documents to extract pairs from.")
    check_language(documents, language_for().code)
    extract_batch = partial(
        _extract_batch,
        choose(features, without),
        sampling,
        scheme or fitting_scheme(documents),
        gold_mentions,
        syntax,
    )
    tables = map_documents(extract_batch, documents, "Extracting pairs")
    return pd.DataFrame(concatenate(list(tables)), copy=False)


def _extract_batch(
    features: list[Feature],
    sampling: str,
    scheme: str,
    gold_mentions: bool,
    syntax: str,
    documents: list[Document],
) -> list[Columns]:
    tables = []
    analysed = analyse(documents, gold_mentions=gold_mentions, syntax=syntax)
    for document, tokens in zip(documents, analysed, strict=True):
        mentions = find_mentions(tokens, scheme)
        pairs = tabulate(mentions, document.chains, features, sampling)
        table: Columns = {"document": pd.Categorical([document.name]).repeat(len(pairs.labels))}
        for side, rows in (("i", pairs.antecedents), ("j", pairs.anaphors)):
            for part in ("start", "end", "text"):
                table[f"{side}_{part}"] = getattr(mentions, part)[rows]
        tables.append(table | pairs.columns | {"label": pairs.labels})
    return tables


def check_language(documents: Sequence[Document], language: str) -> None:
    """Refuse a corpus in another language, whose features and scores would mean nothing."""
    remedy = f"The mentions and features are those of {language!r}, so give documents in that."
    if found := other_language([word for one in documents for word in one.words], language):
        problem = f"The documents are in another language, probably {found!r}. {remedy}"
        raise CorefkitError(
            f"{documents[0].source.path}: {problem}" if documents[0].source else problem
        )
    if strays := [one.name for one in documents if other_language(one.words, language)]:
        warn(f"Some documents seem to be in another language: {some(strays)}. {remedy}")
