"""The pair table, with a row for each pair and a column for each feature, and the way back."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from corefkit.document import Document
from corefkit.errors import CorefkitError, warn
from corefkit.features.pairs import WINDOW, Pairs, coreferent, training_pairs
from corefkit.features.registry import Feature, FeatureChoice, choose, compute
from corefkit.features.sets import SOON, for_language
from corefkit.learners.columns import Columns, concatenate
from corefkit.linking.candidates import Candidates
from corefkit.linking.resolution import LINKINGS, choose_links
from corefkit.mentions import Mentions, find_mentions
from corefkit.mentions.arcs import chains_of
from corefkit.mentions.gold import chain_numbers, fitting_scheme, gold_chains
from corefkit.mentions.language import language_for
from corefkit.parallel import map_documents
from corefkit.reading.language import other_language
from corefkit.scoring.pairing import some
from corefkit.syntax.analysis import analyse
from corefkit.syntax.tokens import Tokens

_EDGES = ["i_start", "i_end", "j_start", "j_end"]


def labelled_pairs(
    mentions: Mentions,
    document: Document,
    features: list[Feature],
    sampling: str,
    window: int = WINDOW,
) -> Candidates:
    """The sampled pairs of one document, with their features and labels."""
    key = gold_chains(document, mentions)
    chains = chain_numbers(mentions, key)
    blocks = training_pairs(mentions, chains, sampling, window)
    found = Candidates.of(
        mentions,
        (
            (one.i.row.astype("i4"), one.j.row.astype("i4"), compute(features, one))
            for one in blocks
        ),
    )
    labels = coreferent(Pairs(mentions, found.antecedents, found.anaphors), chains)
    # A whole corpus's pairs are kept in training, and its mention tables would not fit beside them.
    return replace(found, labels=labels, key=key, table=None)


def extract(
    documents: Iterable[Document] | Document,
    features: FeatureChoice = SOON,
    *,
    without: FeatureChoice = (),
    sampling: str = "all",
    gold_mentions: bool = False,
    syntax: str = "spacy",
    scheme: str | None = None,
    language: str = "en",
) -> pd.DataFrame:
    """A table of mention pairs: which pair it is, one column a feature, and `label`.

    It has every candidate pair, as prediction sees them. Any other `sampling`, such as `soon`,
    picks pairs by the gold chains, so its table is for training only. `scheme` sets the
    mentions' boundaries, and by default is the one that fits the documents.
    """
    documents = [documents] if isinstance(documents, Document) else list(documents)
    if not documents:
        raise CorefkitError("There are no documents to extract pairs from.")
    check_language(documents, language)
    extract_batch = partial(
        _extract_batch,
        for_language(choose(features, without), language),
        sampling,
        scheme or fitting_scheme(documents, language, syntax),
        partial(analyse, gold_mentions=gold_mentions, syntax=syntax, language=language),
    )
    tables = map_documents(extract_batch, documents, "Extracting pairs")
    table = pd.DataFrame(concatenate(list(tables)), copy=False)
    table.attrs["sampling"] = sampling
    return table


def link(
    documents: Iterable[Document] | Document,
    pairs: pd.DataFrame,
    scores: ArrayLike,
    threshold: float = 0.5,
    linking: str = "closest-first",
) -> list[Document]:
    """The documents with the chains that a classifier's scores give, in place of their own.

    Args:
        documents: Those that `pairs` was extracted from.
        pairs: A table from `extract`, or some of its rows, in any order.
        scores: One number for each row.
        threshold: The least score that links.
        linking: `closest-first`, `best-first` or `merge-all`.
    """
    documents = [documents] if isinstance(documents, Document) else list(documents)
    scores = np.asarray(scores)
    if scores.shape != (len(pairs),) or scores.dtype.kind not in "biuf" or np.isnan(scores).any():
        raise CorefkitError(
            f"link needs a number for each of the {len(pairs)} pairs, with none missing, and got "
            f"{scores.dtype} of shape {scores.shape}. Of predict_proba's result, give `[:, 1]`."
        )
    if linking not in LINKINGS:
        raise CorefkitError(f"Unknown linking {linking!r}. Choose from {', '.join(LINKINGS)}.")
    rows_of = _rows_by_document(pairs, documents)
    if (sampling := pairs.attrs.get("sampling", "all")) != "all":
        warn(
            f"The {sampling} sampling picked these pairs by the gold chains, so their score is too "
            "high. Link a table that was extracted without a sampling."
        )
    edges, linked = pairs[_EDGES].to_numpy(int), []
    scores = scores if scores.dtype.kind == "f" else scores.astype(float)
    for document in documents:
        rows = rows_of.get(document.name, [])
        # Mentions are numbered in text order, and of two that start together the outer is first.
        ordered, numbers = np.unique(
            edges[rows].reshape(-1, 2) * [1, -1], axis=0, return_inverse=True
        )
        spans = [(start, -end) for start, end in ordered.tolist()]
        i, j = numbers.reshape(-1, 2).T
        chosen = choose_links(i, j, scores[rows], threshold, linking)
        links = zip(i[chosen].tolist(), j[chosen].tolist(), strict=True)
        linked.append(document.with_chains(chains_of(spans, links)))
    return linked


def _rows_by_document(pairs: pd.DataFrame, documents: list[Document]) -> dict[str, Any]:
    if missing := [name for name in ("document", *_EDGES) if name not in pairs]:
        raise CorefkitError(f"The table lacks the column {missing[0]}. Give one from `extract`.")
    rows_of = pairs.groupby(pairs["document"].astype(str).to_numpy()).indices
    counts = Counter(document.name for document in documents)
    if unclear := [name for name in rows_of if counts[name] != 1]:
        raise CorefkitError(
            f"The table has pairs of {some(unclear)}, but not exactly one document has that name. "
            "Give the documents that it was extracted from, each with a name of its own."
        )
    return rows_of


def _extract_batch(
    features: list[Feature],
    sampling: str,
    scheme: str,
    parse: partial[list[Tokens]],
    documents: list[Document],
) -> list[Columns]:
    tables = []
    for document, tokens in zip(documents, parse(documents), strict=True):
        mentions = find_mentions(tokens, scheme)
        pairs = labelled_pairs(mentions, document, features, sampling)
        table: Columns = {"document": pd.Categorical([document.name]).repeat(len(pairs.labels))}
        for side, rows in (("i", pairs.antecedents), ("j", pairs.anaphors)):
            for part in ("start", "end", "text"):
                table[f"{side}_{part}"] = getattr(mentions, part)[rows]
        tables.append(table | pairs.columns | {"label": pairs.labels})
    return tables


def check_language(documents: Sequence[Document], language: str) -> None:
    """Refuse a corpus in another language, whose features and scores would mean nothing."""
    language_for(language)
    remedy = f"The system finds mentions and features for {language!r} only"
    if found := other_language([word for one in documents for word in one.words], language):
        place = f"{documents[0].source.path}: the" if documents[0].source else "The"
        found = {"no": "nb"}.get(found, found)  # spaCy's code for Norwegian.
        raise CorefkitError(
            f"{place} documents are in another language, probably {found!r}. {remedy}. Give "
            f"--language {found}, with soon-plus as the system, or use the model multilingual."
        )
    if strays := [one.name for one in documents if other_language(one.words, language)]:
        warn(f"Some documents seem to be in another language: {some(strays)}. {remedy}.")
