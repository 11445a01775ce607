"""The learned mention finder: which heads are worth resolving, and where their mentions end."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.learners.boosted import Boosted
from corefkit.learners.columns import Columns, concatenate, take
from corefkit.learners.folds import out_of_fold
from corefkit.learners.ranking import Choices, Ranking, continued, joined_keys
from corefkit.mentions import Mentions
from corefkit.mentions.gold import marks_singletons
from corefkit.mentions.table import with_heads
from corefkit.progress import log
from corefkit.syntax.tokens import Tokens
from corefkit.systems.ranking.mentions.boundaries import Edges
from corefkit.systems.ranking.mentions.heads import Heads, head_features
from corefkit.systems.ranking.mentions.word_models import (
    TARGETS,
    SurfaceModel,
    VectorModel,
    targets,
)
from corefkit.systems.ranking.parts import Part

Annotated = tuple[Tokens, Document]
WordModels = tuple[SurfaceModel, VectorModel]


@dataclass
class Example:
    """A training document's candidate heads and its gold mentions' boundaries, with labels."""

    number: int
    heads: Heads
    head_labels: np.ndarray
    """Of shape (heads, `TARGETS`)."""
    known: np.ndarray
    """Which heads' labels the annotation decides."""
    edges: Edges
    edge_labels: np.ndarray
    head_columns: Columns = field(default_factory=dict)
    edge_columns: Columns = field(default_factory=dict)
    scores: np.ndarray = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(cls, number: int, tokens: Tokens, document: Document) -> "Example":
        heads = Heads.of(tokens)
        marked = heads.chain_numbers(document.chains)
        if not document.partial:
            labels = targets(heads, marked)
            edges = Edges(heads.subset(labels[:, 0]))
            everything = np.ones(len(heads), dtype=bool)
            return cls(
                number, heads, labels, everything, edges, edges.labels(document.mention_spans)
            )
        # Partial annotation shows which pronouns refer, and what they refer to. It does not show
        # which nouns are in no chain, or where the corpus's conventions would end a mention.
        linked = heads.chain_numbers([chain for chain in document.chains if len(chain) > 1])
        is_pronoun = tokens.codes.has_tag("PRP PRP$")[heads.word]
        known = (marked >= 0) & is_pronoun
        for row in np.flatnonzero(known & (linked >= 0)):
            known[np.flatnonzero((linked[:row] == linked[row]) & ~is_pronoun[:row])[-1:]] = True
        edges = Edges(heads.subset(np.arange(0)))
        return cls(number, heads, targets(heads, linked), known, edges, edges.labels([]))


class Networks(Protocol):
    """Models whose scores the finder's trees take as more features, as in `hybrid`.

    `example` is the number of a training document, which a network that has not seen it scores.
    """

    def fit(self, train: Sequence[Example], dev: Sequence[Example]) -> None: ...

    def head_columns(self, heads: Heads, columns: Columns, example: int | None) -> Columns: ...

    def edge_columns(self, edges: Edges, columns: Columns, example: int | None) -> Columns: ...


class MentionFinder(Part):
    stored = (
        *("surface", "vectors", "networks", "heads", "edges"),
        *("least_score", "least_name_score", "given_score", "singleton_score", "singleton_corpora"),
    )

    least_score = 0.04
    """A candidate that is less likely than this to be in a chain is dropped."""
    least_name_score = 0.004
    """The same for a name. In a short text none comes twice, so even a pronoun's looks unlikely."""
    given_score = 0.9
    """The least score of a mention that the caller gave."""
    singleton_score = 0.5
    """Under the conventions of the `singleton_corpora`, a mention this likely is a chain alone."""

    def __init__(self, seed: int = 0, networks: Networks | None = None) -> None:
        self.seed, self.networks = seed, networks
        self.surface, self.vectors = SurfaceModel(), VectorModel()
        self.heads, self.edges = Boosted(), Ranking()

    def find(self, tokens: Tokens) -> Mentions:
        """The document's likely mentions, or the given ones, with the model's scores as columns."""
        heads = Heads.of(tokens)
        columns = self._head_columns((self.surface, self.vectors), heads)
        return self._mentions(self.edges, heads, columns, self.heads.probability(columns))

    def singleton_rows(self, mentions: Mentions) -> list[int]:
        likely = mentions.mention_score >= self.singleton_score
        return np.flatnonzero(likely & (mentions.tokens.corpus in self.singleton_corpora)).tolist()

    def fit(self, train: Sequence[Annotated], dev: Iterable[Annotated]) -> list[Mentions]:
        """Learn, and return each document's mentions as a model that has not seen it finds them."""
        self.singleton_corpora = _marking_singletons(train)
        examples = _examples(train)
        if not any(example.head_labels.any() for example in examples):
            raise CorefkitError("No annotated mention has a head that could be one. Is it English?")
        log.info("Learning mentions from %d candidates", sum(len(one.heads) for one in examples))
        if self.networks:
            self.networks.fit(examples, _examples(dev))
        return self._fit_stages(examples)

    def adapt(self, train: Sequence[Annotated], seed: int) -> None:
        """Add trees for a new domain. The word models and the networks stay as they are."""
        self.singleton_corpora = _marking_singletons(train)
        heads, edges = [], []
        for one in _examples(train):
            columns = self._head_columns((self.surface, self.vectors), one.heads)
            rows = np.flatnonzero(one.known)
            heads.append(Choices(take(columns, rows), rows, one.head_labels[rows, 0]))
            edges.append(
                Choices(self._edge_columns(one.edges, None), one.edges.key, one.edge_labels)
            )
        self.heads = continued(self.heads, heads, seed)
        self.edges = continued(self.edges, edges, seed)

    def _fit_stages(self, examples: list[Example]) -> list[Mentions]:
        def add_columns(models: WordModels, one: Example) -> None:
            one.head_columns = self._head_columns(models, one.heads, one.number)
            one.edge_columns = self._edge_columns(one.edges, one.number)

        def add_scores(model: Boosted, one: Example) -> None:
            one.scores = model.probability(one.head_columns)

        def mentions(model: Ranking, one: Example) -> Mentions:
            return self._mentions(model, one.heads, one.head_columns, one.scores, one.number)

        self.surface, self.vectors = self._fit_words(examples)
        out_of_fold(examples, (self.surface, self.vectors), self._fit_words, add_columns)
        self.heads = self._fit_heads(examples)
        out_of_fold(examples, self.heads, self._fit_heads, add_scores)
        self.edges = self._fit_edges(examples)
        return out_of_fold(examples, self.edges, self._fit_edges, mentions)

    def _fit_words(self, examples: Sequence[Example]) -> WordModels:
        heads = [one.heads.subset(one.known) for one in examples]
        data = heads, [one.head_labels[one.known] for one in examples], self.seed
        return SurfaceModel().fit(*data), VectorModel().fit(*data)

    def _fit_heads(self, examples: Sequence[Example]) -> Boosted:
        labels = np.concatenate([one.head_labels[one.known, 0] for one in examples])
        table = concatenate([take(one.head_columns, one.known) for one in examples])
        return Boosted(self.seed, 120, max_cat_threshold=8).fit(table, labels)

    def _fit_edges(self, examples: Sequence[Example]) -> Ranking:
        model = Ranking(self.seed, 80, learning_rate=0.15, num_leaves=20, min_data_in_leaf=20)
        return model.fit_choices(
            concatenate([one.edge_columns for one in examples]),
            joined_keys(one.edges.key for one in examples),
            np.concatenate([one.edge_labels for one in examples]),
        )

    def _head_columns(
        self, models: WordModels, heads: Heads, example: int | None = None
    ) -> Columns:
        columns = head_features(heads)
        for prefix, model in zip(("surface", "vector"), models, strict=True):
            named = zip(TARGETS, model.scores(heads).T, strict=False)  # type: ignore[attr-defined]
            columns |= {f"{prefix}_{name}": values for name, values in named}
        if self.networks:
            columns |= self.networks.head_columns(heads, columns, example)
        return columns

    def _edge_columns(self, edges: Edges, example: int | None) -> Columns:
        columns = edges.features()
        if self.networks:
            columns |= self.networks.edge_columns(edges, columns, example)
        return columns

    def _mentions(
        self,
        edge_model: Ranking,
        heads: Heads,
        columns: Columns,
        scores: np.ndarray,
        example: int | None = None,
    ) -> Mentions:
        """Choose the likely heads' boundaries, and make the mention table."""
        tokens, confidence = heads.tokens, np.ones(len(heads), dtype=np.float32)
        if tokens.given_mentions is not None:
            rows = heads.rows_of(tokens.given_mentions)
            row_of = {one: rows[one[:2]] for one in with_heads(tokens, tokens.given_mentions)}
            scores = np.maximum(scores, self.given_score)
        else:
            is_name = tokens.codes.has_tag("NNP NNPS")[heads.word]
            least = np.where(is_name, self.least_name_score, self.least_score)
            kept = np.flatnonzero(scores >= least)
            edges = Edges(heads.subset(kept))
            edge_scores = edge_model.scores(self._edge_columns(edges, example))
            found, confidence[kept] = edges.choose(edge_scores), edges.confidence(edge_scores)
            # If two heads chose the same span, the likelier one comes last and replaces the other.
            of_span = {found[at][:2]: at for at in np.argsort(scores[kept], kind="stable").tolist()}
            row_of = {found[at]: kept[at] for at in of_span.values()}
        mentions = Mentions(tokens, row_of)
        order = np.array([row_of[one] for one in mentions.found], dtype=np.intp)
        estimates = np.column_stack([columns[f"vector_{name}"] for name in TARGETS])[order]
        return mentions.with_columns(
            mention_score=scores[order].astype(np.float32),
            span_score=confidence[order],
            anaphor_score=estimates[:, 1] + np.asarray(columns["surface_anaphor"])[order],
            pronoun_scores=estimates[:, 2:],
        )


def _marking_singletons(train: Sequence[Annotated]) -> list[str | None]:
    corpora: dict[str | None, list[Document]] = {}
    for tokens, document in train:
        if not document.partial:
            corpora.setdefault(tokens.corpus, []).append(document)
    return [corpus for corpus, documents in corpora.items() if marks_singletons(documents)]


def _examples(documents: Iterable[Annotated]) -> list[Example]:
    return [Example.of(number, *one) for number, one in enumerate(documents)]
