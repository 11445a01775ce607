"""Taking the parse that a caller's own spaCy pipeline has made, where a model can use it."""

from typing import TYPE_CHECKING, Any

import numpy as np

from corefkit.document import Document, Mention
from corefkit.errors import CorefkitError
from corefkit.reading import is_all_prose
from corefkit.reading.language import other_language
from corefkit.reading.prose import Prose
from corefkit.resolver.request import Request, make_request, words_in
from corefkit.resolver.resolver import analyse_requests
from corefkit.resolver.result import Result
from corefkit.syntax.analysis import to_tokens
from corefkit.syntax.parse import join_pieces, read_doc
from corefkit.syntax.pipeline import PACKAGE, pipeline_id
from corefkit.syntax.tokens import Tokens
from corefkit.syntax.vectors import vectors_of
from corefkit.systems import System

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Span

_PREFIX = "coref_clusters_"
_NEEDED = {"TAG": "tagger", "DEP": "parser", "ENT_IOB": "ner"}
_HEAD, _IOB, _STARTS_SENTENCE = 3, 4, 5  # Columns of `read_doc`'s annotation.
_BEGINS, _INSIDE = 3, 1


def analyse_doc(nlp: "Language", doc: "Doc", system: System, markup: str) -> tuple[Request, Tokens]:
    """The Doc's own analysis, or a second one if the model cannot use that."""
    _check(nlp, doc)
    text = doc.text
    is_prose = is_all_prose(text, markup)
    if is_prose and _suits(nlp, doc, system):
        document, tokens = read_parse(nlp, doc)
        foreign = bool(other_language(document.words))
        return Request(Prose.verbatim(document), is_foreign=foreign), tokens
    request = make_request(text, markup=markup)
    (tokens,) = analyse_requests(system, [request])
    if is_prose:  # The caller's entities, such as an entity ruler's, still count.
        spans = words_in(request.document, [(one.start_char, one.end_char) for one in doc.ents])
        labelled = zip(spans, doc.ents, strict=True)
        tokens.entities = [
            (start, end, one.label_) for (start, end), one in labelled if start < end
        ]
    return request, tokens


def _suits(nlp: "Language", doc: "Doc", system: System) -> bool:
    """A model needs single words, and the vectors that it was trained with."""
    if any(nlp.get_pipe_meta(name).retokenizes for name in nlp.pipe_names):
        return False
    if any(" " in token.text for token in doc if not token.is_space):
        return False
    expected = getattr(system, "provenance_", {}).get("vectors")
    return not expected or expected == vectors_of(nlp).fingerprint


def read_parse(nlp: "Language", doc: "Doc") -> tuple[Document, Tokens]:
    """The Doc without its white-space tokens."""
    annotation, context = read_doc(doc)
    if len(doc) and not context.shape[1] and "tok2vec" in nlp.component_names:
        # A Doc that was stored has lost its tensor.
        tok2vec: Any = nlp.get_pipe("tok2vec")
        context = np.asarray(tok2vec.predict([doc])[0], dtype=context.dtype)
    starts, lengths, is_space = doc.to_array(["IDX", "LENGTH", "IS_SPACE"]).astype(int).T
    kept = np.flatnonzero(is_space == 0)
    text = doc.text
    offsets = list(zip(starts[kept].tolist(), (starts + lengths)[kept].tolist(), strict=True))
    document = Document("text", [text[a:b] for a, b in offsets], text=text, offsets=offsets)
    pieces = [(_without_spaces(annotation, kept), context[kept])] if len(kept) else []
    return document, to_tokens(nlp, document, join_pieces(nlp, pieces))


def _without_spaces(annotation: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """Hand on whatever a white-space token heads or starts to the words around it."""
    heads = (np.arange(len(annotation)) + annotation[:, _HEAD].astype(np.int64)).tolist()
    word_at = dict(zip(kept.tolist(), range(len(kept)), strict=True))
    new_heads = []
    for token in kept.tolist():
        head = heads[token]
        while head not in word_at and heads[head] != head:
            head = heads[head]
        # Where white space is a sentence's root, its first dependent takes its place.
        new_heads.append(word_at.setdefault(head, word_at[token]))
    words = annotation[kept]
    words[:, _HEAD] = (np.array(new_heads) - np.arange(len(kept))).astype(np.uint64)
    sentence = np.cumsum(annotation[:, _STARTS_SENTENCE] == 1)[kept]
    words[:, _STARTS_SENTENCE] = np.diff(sentence, prepend=0) > 0
    entity = np.cumsum(annotation[:, _IOB] == _BEGINS)[kept]
    words[(words[:, _IOB] == _INSIDE) & (np.diff(entity, prepend=0) > 0), _IOB] = _BEGINS
    return words


def write_chains(doc: "Doc", result: Result) -> None:
    """Put the result's chains in `doc.spans`, in place of those of an earlier run."""
    from spacy.tokens import SpanGroup

    for key in list(doc.spans):
        if key.startswith(_PREFIX) and key.removeprefix(_PREFIX).isdigit():
            del doc.spans[key]
    places: dict[Mention, tuple[list[Any], int]] = {}
    groups = []
    for name, chain in zip(result.names, result.clusters, strict=True):
        spans = {one: span for one in chain if (span := _span_of(doc, one)) is not None}
        if len(spans) >= min(len(chain), 2):
            links: list[Any] = []
            places |= {mention: (links, at) for at, mention in enumerate(spans)}
            groups.append((list(spans.values()), {"name": name, "links": links}))
    for link in result.links:
        if link.anaphor in places and link.antecedent in places:
            links, at = places[link.anaphor]
            links.append([at, places[link.antecedent][1], link.probability])
    for number, (members, attrs) in enumerate(groups, 1):
        key = f"{_PREFIX}{number}"
        doc.spans[key] = SpanGroup(doc, name=key, spans=members, attrs=attrs)


def _span_of(doc: "Doc", mention: Mention) -> "Span | None":
    """None for a mention inside a merged token that means something else: "his" in "his boat"."""
    span = doc.char_span(mention.start_char, mention.end_char, alignment_mode="expand")
    if span is None:
        return None
    whole, own = (set(one.text.lower().split()) - {"the", "a", "an"} for one in (span, mention))
    return span if len(whole) <= len(own) else None


def _check(nlp: "Language", doc: "Doc") -> None:
    missing = [component for fact, component in _NEEDED.items() if not doc.has_annotation(fact)]
    if missing:
        raise CorefkitError(
            f"No {' and no '.join(missing)} has run on this text in the spaCy pipeline "
            f"{pipeline_id(nlp)}. corefkit needs a tagger, a parser and ner before it: use "
            f"{PACKAGE} with those enabled, and add corefkit last."
        )
