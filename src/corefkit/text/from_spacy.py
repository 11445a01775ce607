"""Taking the parse that a caller's own spaCy pipeline has made."""

from typing import TYPE_CHECKING, Any

import numpy as np

from corefkit.document import Document
from corefkit.errors import CorefkitError
from corefkit.syntax.analysis import to_tokens
from corefkit.syntax.parse import join_pieces, read_doc
from corefkit.syntax.pipeline import PACKAGE, pipeline_id
from corefkit.syntax.tokens import Tokens
from corefkit.syntax.vectors import vectors_of
from corefkit.systems import System

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_NEEDED = {"TAG": "tagger", "DEP": "parser", "ENT_IOB": "ner"}
_HEAD, _IOB, _STARTS_SENTENCE = 3, 4, 5  # Columns of `read_doc`'s annotation.
_BEGINS, _INSIDE = 3, 1


def read_parse(nlp: "Language", doc: "Doc", system: System) -> tuple[Document, Tokens, list[int]]:
    """The Doc without its white-space tokens, and where in the Doc each remaining word is."""
    _check(nlp, doc, system)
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
    return document, to_tokens(nlp, document, join_pieces(nlp, pieces)), kept.tolist()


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


def _check(nlp: "Language", doc: "Doc", system: System) -> None:
    missing = [component for fact, component in _NEEDED.items() if not doc.has_annotation(fact)]
    if missing:
        raise CorefkitError(
            f"No {' and no '.join(missing)} has run on this text in the spaCy pipeline "
            f"{pipeline_id(nlp)}. corefkit needs a tagger, a parser and ner before it: use "
            f"{PACKAGE} with those enabled, and add corefkit last."
        )
    trained_on = getattr(system, "provenance_", {})
    expected, found = trained_on.get("vectors"), vectors_of(nlp).fingerprint
    if expected and expected != found:
        raise CorefkitError(
            f"The model needs the word vectors of {trained_on['pipeline']} ({expected}), but this "
            f"pipeline, {pipeline_id(nlp)}, has other vectors ({found}). Load the model's "
            "pipeline, or train a model with COREFKIT_SPACY set to this one."
        )
