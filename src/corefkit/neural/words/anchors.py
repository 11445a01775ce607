"""Mentions as anchor words and back again, in any language."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from corefkit.document import Document, Span
from corefkit.encoder.pieces import GAP
from corefkit.formats.conllu import head_of
from corefkit.linking.candidates import Candidates
from corefkit.linking.resolution import Unparsed
from corefkit.neural.words.scores import HOPELESS, WordScores
from corefkit.syntax.text import paragraph_starts


def known_heads(document: Document) -> dict[Span, int]:
    """The tree goes before the heads that a file names, which may be just the first words."""
    if tree := document.governors:
        return {span: head_of(range(*span), tree) for span in document.mention_spans}
    return document.heads or {}


def choose_anchors(
    spans: Iterable[Span], heads: Mapping[Span, int], preference: np.ndarray
) -> dict[Span, int]:
    """A word for each mention that no other has: its head, or else its most preferred word.

    Inner mentions choose first, and outer ones avoid their words. So "Ada and Bo" gets "and".
    """
    span_of: dict[int, Span] = {}
    is_free = np.ones(len(preference), dtype=bool)
    for start, end in sorted(spans, key=lambda span: span[1] - span[0]):
        word = heads.get((start, end))
        if word is None or word in span_of:
            left = (at for at in range(start, end) if at not in span_of)
            word = max(left, key=lambda at: (is_free[at], preference[at]), default=None)
        if word is not None:
            span_of[word], is_free[start:end] = (start, end), False
    return {span: word for word, span in span_of.items()}


def with_gaps(document: Document) -> tuple[Document, np.ndarray]:
    """The document with a word for each zero pronoun, and each word's place among the others.

    The places end with that of the document's end.
    """
    size, nodes = len(document.words), document.zero_spans.items()
    gaps = [at for (at, _), node in nodes if node.grammar.pos in ("PRON", "")]
    places = np.insert(np.arange(size + 1), gaps, gaps)
    if not gaps:
        return document, places
    moved = (np.searchsorted(places, np.arange(size + 1), "right") - 1).tolist()
    span_of = {(at, at): (moved[at] - 1, moved[at]) for at in gaps}
    span_of |= {(a, b): (moved[a], moved[b - 1] + 1) for a, b in document.mention_spans}
    heads, speakers = known_heads(document), document.speakers
    spelled = Document(
        document.name,
        np.insert(np.array(document.words, dtype=object), gaps, GAP).tolist(),
        np.searchsorted(places, document.sentence_starts).tolist(),
        [list(filter(None, map(span_of.get, chain))) for chain in document.chains_with_zeros],
        speakers and [speakers[min(at, size - 1)] for at in places[:-1]],
        heads={span_of[span]: moved[head] for span, head in heads.items() if span in span_of},
    )
    return replace(spelled, corpus=document.corpus, partial=document.partial), places


def decode(scores: WordScores, document: Document, places: np.ndarray, given: bool) -> Unparsed:
    """The possible mentions and their scored pairs, with no links yet, from `with_gaps`'s words.

    If they are `given`, the mentions are the document's. The singletons are the likely mentions.
    """
    if given:
        anchors = choose_anchors(document.mention_spans, {}, scores.mention)
        found = [(at, *span) for span, at in anchors.items()]
    else:
        words = np.flatnonzero(scores.mention > HOPELESS)
        words = words[np.argsort(scores.mention[words], kind="stable")]
        before, after = scores.extents[words, :, 0].T * np.diff(places)[words]
        walls = np.unique([0, *document.sentence_starts, *paragraph_starts(document), len(places)])
        room = np.searchsorted(walls, words, "right")
        starts, ends = np.clip([words - before, words + after + 1], walls[room - 1], walls[room])
        found = list(zip(words, starts, ends, strict=True))
    # Of two words that give the same span, the likelier comes last and keeps it.
    span_of = {at: (int(places[start]), int(places[end])) for at, start, end in found}
    anchor_of = {span: at for at, span in span_of.items()}
    spans = sorted(anchor_of, key=lambda span: (span[0], -span[1]))
    row_of_span, row_of = {span: row for row, span in enumerate(spans)}, np.full(len(places), -1)
    row_of[list(span_of)] = [row_of_span[span] for span in span_of.values()]
    heads = np.array([anchor_of[span] for span in spans], dtype=int)
    antecedents = row_of[heads[:, None] - scores.back[heads]]
    j, option = np.nonzero((antecedents >= 0) & (antecedents < np.arange(len(spans))[:, None]))
    links = scores.links[heads[j], option].astype(float)
    likely = np.flatnonzero((scores.mention[heads] > 0) | given).tolist()
    candidates = Candidates(spans, antecedents[j, option], j, {}, links)
    return Unparsed(spans, places[heads].tolist(), [], likely, [], candidates)
