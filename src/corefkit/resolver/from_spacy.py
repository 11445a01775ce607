"""Between a spaCy `Doc` and a resolver: its parse where a model can use that, and its spans."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from corefkit.document import Document, Mention
from corefkit.errors import CorefkitError
from corefkit.reading import is_all_prose
from corefkit.resolver.request import Request, make_request, words_in
from corefkit.resolver.resolver import Resolver
from corefkit.resolver.result import Result
from corefkit.syntax.analysis import join_pieces, read_doc, to_tokens
from corefkit.syntax.pipeline import PACKAGE, UNPARSED, pipeline_id
from corefkit.syntax.vectors import vectors_of
from corefkit.systems import System

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Span

_PREFIX = "coref_clusters_"
_NEEDED = {"TAG": "tagger", "DEP": "parser", "ENT_IOB": "ner"}


def request_of(nlp: "Language", doc: "Doc", resolver: Resolver, markup: str) -> Request:
    """A request with the Doc's own analysis, or a second one if the model cannot use that."""
    if resolver.system.language == UNPARSED:
        return resolver.request(doc.text, markup=markup)
    _check(nlp, doc)
    text = doc.text
    if not is_all_prose(text, markup) or nlp.lang != resolver.system.language:
        return resolver.request(text, markup=markup)
    if _suits(nlp, doc, resolver.system):
        offsets = [(token.idx, token.idx + len(token)) for token in doc]
        document = Document("text", [text[a:b] for a, b in offsets], text=text, offsets=offsets)
        annotation, context = read_doc(doc)
        if "tok2vec" in nlp.component_names:
            # Any later component may have overwritten `doc.tensor`, and a stored Doc has lost it.
            tok2vec: Any = nlp.get_pipe("tok2vec")
            context = np.asarray(tok2vec.predict([doc])[0], dtype=context.dtype)
        tokens = to_tokens(nlp, document, join_pieces(nlp, [(annotation, context)]))
        return replace(make_request(document, nlp=nlp, language=nlp.lang), tokens=tokens)
    request = resolver.request(text, markup=markup)
    (tokens,) = resolver.analyse([request])
    # The caller's entities, such as an entity ruler's, still count. One that holds white space may
    # be an error that the white space caused, so there the second parse is believed.
    own = [one for one in doc.ents if not any(token.is_space for token in one)]
    spans = words_in(request.document, [(one.start_char, one.end_char) for one in own])
    entities = [(a, b, one.label_) for (a, b), one in zip(spans, own, strict=True) if a < b]
    taken = {word for start, end, _ in entities for word in range(start, end)}
    entities += [one for one in tokens.entities if taken.isdisjoint(range(*one[:2]))]
    return replace(request, tokens=replace(tokens, entities=sorted(entities)))


def _suits(nlp: "Language", doc: "Doc", system: System) -> bool:
    """A model needs single words, and the vectors and the `tok2vec` that it was trained with.

    spaCy makes a token of a line break or a second space, and its parser takes that for a word.
    """
    if any(nlp.get_pipe_meta(name).retokenizes for name in nlp.pipe_names):
        return False
    if not len(doc) or any(token.is_space or " " in token.text for token in doc):
        return False
    if not (trained := getattr(system, "provenance_", {})).get("vectors"):
        return True
    vectors = vectors_of(nlp)
    differing = vectors.pipeline.differences(trained["pipeline"], trained.get("components"))
    is_same = "tok2vec" in nlp.component_names and {"name", "tok2vec"}.isdisjoint(differing)
    return is_same and trained["vectors"] == vectors.fingerprint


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
