"""`word-ranker`: the word ranker alone, which needs no parse and so serves any language."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Self

import numpy as np
import safetensors.numpy

from corefkit.document import Document, Span
from corefkit.encoder.pieces import GAP, Splitter
from corefkit.errors import CorefkitError
from corefkit.keys import pair_keys
from corefkit.linking.candidates import Candidates
from corefkit.linking.resolution import Resolution, Unparsed
from corefkit.mentions.gold import marks_singletons
from corefkit.neural.featureless import Featureless, linked_at
from corefkit.neural.words.anchors import choose_anchors, decode, known_heads, with_gaps
from corefkit.neural.words.base import Labelled, WordSystem
from corefkit.neural.words.examples import Labels, SpacedText
from corefkit.neural.words.sketch import sketch
from corefkit.syntax.pipeline import UNPARSED
from corefkit.syntax.scripts import (
    pipeline_for_any_script,
    spaces_in_any_script,
    sure_sentence_starts,
)
from corefkit.syntax.text import paragraph_starts
from corefkit.syntax.tokens import Tokens
from corefkit.systems.base import State
from corefkit.systems.tabular import choose_threshold

if TYPE_CHECKING:
    from spacy.language import Language

NEUTRAL = "neutral"
"""The conventions that all the corpora teach together, which suit a language that none has."""

_NEUTRAL_RUNS, _RUN_WORDS = 3, 100
"""Of every ten runs of words, so many are learned as neutral, and not as their own corpus's."""
_HIDDEN_EVERY, _PRONOUN_LETTERS = 8, 4
"""Few corpora have zero pronouns, so one short anaphor in so many is learned from as a gap."""
_THRESHOLDS = (0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8)


@dataclass(eq=False, repr=False, kw_only=True)
class Multilingual(WordSystem, Featureless):
    """`conventions` names the training corpus to follow: the main one if any, or else `NEUTRAL`."""

    name = "word-ranker"
    language = UNPARSED
    tells_corpora_apart = True

    encoder: str = "FacebookAI/xlm-roberta-base@e73636d4f797dec63c3081bb6ed5c7b0bb3f2089"
    conventions: str | None = None
    threshold: float | None = None
    gold_mentions: bool = False
    syntax: str = "spacy"
    seed: int = 0

    def resolve(self, tokens: Tokens) -> Resolution:
        return next(self.resolve_all([tokens]))

    def resolve_all(self, batch: Iterable[Tokens]) -> Iterator[Resolution]:
        self.require_trained()
        batch = list(batch)
        for tokens, scored in zip(batch, self._scored(batch), strict=True):
            found = _linked(tokens, scored, self.link_threshold)
            sure = {*found.singletons, *(row for link in found.links for row in link[:2])}
            kept = self.tags_[self._scheme(tokens.corpus)] in self.singletons_
            table, singletons = sketch(tokens, found, sure), found.singletons if kept else ()
            yield Resolution(table, found.links, singletons, found.candidates)

    def check_language(self, documents: Sequence[Document]) -> None:
        """It takes any."""

    def tokenizer(self, syntax: str) -> "Language":
        self.require_trained()
        return _tokenizer(self._scorer(self.weights_).session.encoder.splitter)

    def prepare(self) -> None:
        self.require_trained()
        self._scheme(None)
        super().prepare()

    def describe(self) -> str:
        self.require_trained()
        size = sum(one.size for one in safetensors.numpy.load(self.weights_).values())
        return (
            f"{self.name}: {size:,} weights over {self.encoder}, and links at a threshold of "
            f"{self.link_threshold:g}\nConventions: {', '.join(filter(None, self.tags_))}"
        )

    def inputs(self) -> dict[str, str]:
        return super().inputs() | {"syntax": "none"}

    def get_state(self) -> State:
        self.require_trained()
        return super().get_state() | {"singletons": self.singletons_, "threshold": self.threshold_}

    def set_state(self, state: State) -> None:
        super().set_state(state)
        self.singletons_, self.threshold_ = state["singletons"], state["threshold"]

    def continued(self, train: list[Document], dev: list[Document]) -> Self:
        """A copy that goes on learning, with these documents' conventions in place of its own."""
        weights = safetensors.numpy.load(self.weights_)
        rows = len({NEUTRAL, *(one.corpus for one in train)}) + 1
        for table in ("scheme.weight", "link_scheme.weight"):
            weights[table] = weights[table][[self._scheme(None)] * rows]
        system = copy(self).set_params(conventions=None)
        system.start_ = safetensors.numpy.save(weights)
        system.fit(train, dev=dev)
        del system.start_
        return system

    def fit_split(self, train: list[Document], dev: list[Document]) -> None:
        corpora = list(dict.fromkeys(one.corpus for one in train))
        self.tags_ = list(dict.fromkeys([NEUTRAL, *corpora]))
        self._scheme(None)  # Unknown conventions are refused before the long work.
        self.singletons_ = [
            name
            for name in corpora
            if marks_singletons([one for one in train if one.corpus == name])
        ]
        with self.training(train, dev):
            # Where only some documents have heads, a first network finds those of the others.
            headed, first = list(filter(known_heads, train)), self.start_
            if headed and not first and any(one.chains and not known_heads(one) for one in train):
                first = copy(self).set_params(epochs=1)._fit("Anchors", headed, dev, first)
            self.weights_ = self._fit("Word ranker", train, dev, first)
        self.tune(dev)

    def tune(self, dev: list[Document]) -> None:
        """Choose the threshold, unless one was given."""
        batch = self.analyse(dev)
        scored = list(zip(batch, self._scored(batch), strict=True))
        self.threshold_ = choose_threshold(
            _THRESHOLDS if self.threshold is None else [self.threshold],
            [one.chains_with_zeros for one in dev],
            lambda threshold: [_linked(*one, threshold).chains for one in scored],
        )

    def _scheme(self, corpus: str | None) -> int:
        if self.conventions is not None and self.conventions not in self.tags_:
            known = ", ".join(filter(None, self.tags_))
            raise CorefkitError(f"conventions must be one of {known}, not {self.conventions!r}.")
        wanted = (self.conventions or corpus, None, NEUTRAL)
        return next(self.tags_.index(one) for one in wanted if one in self.tags_)

    def _scored(self, batch: Sequence[Tokens]) -> Iterator[Unparsed]:
        spelled = [with_gaps(_as_given(one)) for one in batch]
        schemes = [self._scheme(one.corpus) for one in batch]
        found = self.word_scores([_text(document) for document, _ in spelled], schemes)
        for tokens, scores, (document, places) in zip(batch, found, spelled, strict=True):
            yield decode(scores, document, places, tokens.given_mentions is not None)

    def _fit(self, name: str, train: list[Document], dev: list[Document], start: bytes) -> bytes:
        given, for_dev = (self._labelled(one, start) for one in (train, dev))
        return self.fit_network(name, given, for_dev, start)

    def _labelled(self, documents: Sequence[Document], weights: bytes) -> list[Labelled]:
        labelled: list[Labelled] = []
        for number, (one, _) in enumerate(map(with_gaps, documents)):
            text, heads = _text(one), known_heads(one)
            scheme = self.tags_.index(one.corpus) if one.corpus in self.tags_ else 0
            # Until there is a network to ask, a long word is the best guess at a head.
            preference = letters = np.array([len(word) for word in one.words])
            if weights and not heads:
                preference = self.word_scores([text], [0], weights)[0].mention
            anchors = choose_anchors(one.mention_spans, heads, preference)
            is_neutral = (number + np.arange(len(one.words)) // _RUN_WORDS) % 10 < _NEUTRAL_RUNS
            labels = Labels.of_anchors(one, anchors, np.where(is_neutral, 0, scheme))
            # A word that is not marked may still be a mention, if its corpus marks only some.
            in_doubt = (labels.chain < 0) & (is_neutral | one.partial)
            if one.partial or one.corpus not in self.singletons_:
                labels.is_mention[in_doubt] = -1
            is_short = (labels.before + labels.after == 0) & (letters <= _PRONOUN_LETTERS)
            words, anaphors = [*one.words], np.flatnonzero(is_short & labels.has_antecedent)
            for at in anaphors[number % _HIDDEN_EVERY :: _HIDDEN_EVERY]:
                words[at] = GAP
            labels = replace(labels, asks=~(in_doubt & one.partial))
            labelled.append((text._replace(words=words), labels))
        return labelled


@lru_cache(maxsize=2)
def _tokenizer(splitter: Splitter) -> "Language":
    """Where a script has no spaces, as in Chinese and Thai, the encoder's pieces are the words."""
    return pipeline_for_any_script(splitter.starts)


def _linked(tokens: Tokens, scored: Unparsed, threshold: float) -> Unparsed:
    """The network may find one mention twice, whole and in part. The whole takes over the links."""
    found = linked_at(scored, threshold)
    if tokens.given_mentions is not None:  # The caller's mentions stay as they are.
        return found
    row_of, whole = {span: row for row, span in enumerate(found.spans)}, np.arange(len(found.spans))
    for chain in found.chains:
        for edge in (0, 1):
            widest: dict[int, Span] = {}
            for span in sorted((one for one in chain if one[0] < one[1]), key=_shortness):
                whole[row_of[span]] = whole[row_of[widest.setdefault(span[edge], span)]]
    pairs = scored.candidates
    i, j = whole[pairs.antecedents], whole[pairs.anaphors]
    best_first = np.flatnonzero(i < j)[np.argsort(-pairs.scores[i < j], kind="stable")]
    kept = best_first[np.unique(pair_keys(j, i)[best_first], return_index=True)[1]]
    joined = Candidates(pairs.spans, i[kept], j[kept], {}, pairs.scores[kept])
    singletons = sorted({*whole[list(scored.singletons)].tolist()})
    return linked_at(replace(scored, candidates=joined, singletons=singletons), threshold)


def _shortness(span: Span) -> int:
    return span[0] - span[1]


def _as_given(tokens: Tokens) -> Document:
    """The tokens' document, whose only chains are the mentions that the caller has chosen."""
    document = replace(tokens.unparsed or Document(tokens.name, []), words=tokens.words)
    # A mention ends with its sentence, so raw text gets those breaks that are not in doubt.
    starts = document.sentence_starts or sure_sentence_starts(tokens.words, tokens.sentence_starts)
    document = replace(document, sentence_starts=starts)
    return document.with_chains([span] for span in tokens.given_mentions or ())


def _text(document: Document) -> SpacedText:
    """Only a break with no stop before it, as after a heading, is shown to the encoder.

    Most corpora mark no paragraphs, so that it would not know what to make of the others.
    """
    words, starts = document.words, {*document.sentence_starts, *paragraph_starts(document)}
    breaks = sorted(at for at in starts if at and words[at - 1][-1:].isalnum())
    return SpacedText(words, document.speakers, breaks, spaces_in_any_script(document))
