"""The spaCy pass and its cache: documents in, token arrays out.

It runs on a document's own words and sentences, in pieces of bounded size. This is also where
prediction is cut off from the gold chains.
"""

import hashlib
import json
import os
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from sys import intern
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from corefkit import array_cache
from corefkit.document import Document, Grammar, Source, Span
from corefkit.errors import CorefkitError, InputError
from corefkit.files import cache_folder
from corefkit.syntax.pipeline import (
    RELEASE,
    STOCK,
    UNPARSED,
    load_pipeline,
    skipped_components,
    using,
)
from corefkit.syntax.text import (
    as_usually_written,
    paragraph_starts,
    spaces_after,
    starts_after_letters,
    with_sentences,
)
from corefkit.syntax.tokens import Tokens
from corefkit.syntax.vectors import default_vectors, vectors_of
from corefkit.version import ANALYSIS_VERSION

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

PIECE_WORDS = 1000
_BATCH_WORDS = 4000
_ENDINGS = tuple(".!?:\"'”’")

# The tokeniser gives these forms a norm that the pipeline was trained with.
_NORMS = {"n't": "not", "'ll": "will", "'re": "are", "'ve": "have", "'m": "am", "'em": "them"}
_NORMS |= {form.replace("'", "’"): norm for form, norm in _NORMS.items()}
_NORMS |= {"ca": "can", "wo": "will", "gon": "going", "na": "to"}
SYNTAX_SOURCES = ("spacy", "file")


class Parse(NamedTuple):
    """What spaCy found, one entry a word. Labels are indices into `labels`."""

    labels: np.ndarray
    tag: np.ndarray
    dep: np.ndarray
    entity: np.ndarray
    head_offset: np.ndarray
    starts_entity: np.ndarray
    starts_sentence: np.ndarray
    context: np.ndarray
    grammar: np.ndarray = np.empty((0, 0), np.int32)
    """In any language but English, the labels of each word's lemma, part of speech and features."""


def parse_documents(nlp: "Language", documents: Sequence[Document]) -> list[Parse]:
    pieces = (
        (piece, number)
        for number, document in enumerate(documents)
        for piece in _pieces(nlp, document)
    )
    found: list[list[tuple[np.ndarray, np.ndarray]]] = [[] for _ in documents]
    with using(nlp):
        skipped = skipped_components(nlp)
        for batch in _batches(pieces):
            docs = nlp.pipe((doc for doc, _ in batch), disable=skipped, batch_size=len(batch))
            for doc, (_, number) in zip(docs, batch, strict=True):
                found[number].append(read_doc(doc))
        return [join_pieces(nlp, pieces) for pieces in found]


def read_doc(doc: "Doc") -> tuple[np.ndarray, np.ndarray]:
    """A parsed piece's annotation and context vectors, for `join_pieces`."""
    grammar = [] if doc.lang_ == "en" else ["LEMMA", "POS", "MORPH"]
    annotation = doc.to_array(["TAG", "DEP", "ENT_TYPE", "HEAD", "ENT_IOB", "SENT_START", *grammar])
    annotation[:1, 5] = 1
    has_context = doc.tensor.ndim == 2 and len(doc.tensor) == len(doc)
    return annotation, np.asarray(doc.tensor if has_context else np.empty((len(doc), 0)), "f2")


def join_pieces(nlp: "Language", pieces: Sequence[tuple[np.ndarray, np.ndarray]]) -> Parse:
    pieces = pieces or [(np.empty((0, 6), np.uint64), np.empty((0, 0), np.float16))]
    annotation = np.concatenate([annotation for annotation, _ in pieces])
    labelled = np.delete(annotation, [3, 4, 5], axis=1)
    keys, codes = np.unique(labelled, return_inverse=True)
    codes = codes.reshape(labelled.shape).astype(np.int32)
    return Parse(
        labels=np.array([nlp.vocab.strings[key] for key in keys.tolist()], dtype=str),
        tag=codes[:, 0],
        dep=codes[:, 1],
        entity=codes[:, 2],
        head_offset=annotation[:, 3].astype(np.int32),
        starts_entity=annotation[:, 4] == 3,
        starts_sentence=annotation[:, 5] == 1,
        context=np.concatenate([context for _, context in pieces]),
        grammar=codes[:, 3:],
    )


def _batches(pieces: Iterator[tuple["Doc", int]]) -> Iterator[list[tuple["Doc", int]]]:
    batch, size = [], 0
    for piece in pieces:
        batch.append(piece)
        size += len(piece[0])
        if size >= _BATCH_WORDS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _pieces(nlp: "Language", document: Document) -> Iterator["Doc"]:
    from spacy.tokens import Doc

    spaces = spaces_after(document)
    breaks = document.sentence_starts or paragraph_starts(document)
    for start, end in _spans_to_parse(document, breaks):
        words = as_usually_written(nlp, document.words[start:end])
        doc = Doc(nlp.vocab, words=words, spaces=spaces[start:end])
        # 1 starts a sentence, -1 does not, and 0 leaves it to the parser.
        starts = np.full(end - start, -1 if document.sentence_starts else 0, dtype=np.int64)
        inside = breaks[bisect_left(breaks, start) : bisect_left(breaks, end)]
        starts[[0, *(position - start for position in inside)]] = 1
        doc.from_array(["SENT_START"], starts.astype(np.uint64))  # type: ignore[arg-type]
        for position, word in enumerate(words):
            if word in _NORMS and nlp.lang == "en":
                doc[position].norm_ = _NORMS[word]
        yield doc


def _spans_to_parse(document: Document, breaks: Sequence[int]) -> Iterator[Span]:
    """A paragraph with no stop, such as a heading, also ends its piece.

    The pipeline looks past a sentence's start. After the heading "Setup", it would read
    "Greta Holm wrote" as the end of a name and the start of another sentence.
    """
    words, after_letters = document.words, starts_after_letters(document)
    for start, end in _piece_spans(words, breaks):
        inside = breaks[bisect_right(breaks, start) : bisect_left(breaks, end)]
        cuts = [at for at in inside if not words[at - 1].endswith(_ENDINGS)]
        cuts += after_letters[bisect_right(after_letters, start) : bisect_left(after_letters, end)]
        yield from pairwise([start, *([] if document.sentence_starts else sorted(set(cuts))), end])


def _piece_spans(words: Sequence[str], breaks: Sequence[int]) -> Iterator[Span]:
    """Cut at a known break if there is one, else after a full stop, else anywhere."""
    start = 0
    while len(words) - start > PIECE_WORDS:
        limit = start + PIECE_WORDS
        known = breaks[bisect_right(breaks, start) : bisect_right(breaks, limit)]
        after_stops = (
            end
            for end in range(limit, start, -1)
            if words[end - 1] in (".", "!", "?") and words[end][:1].isupper()
        )
        end = known[-1] if known else next(after_stops, limit)
        yield start, end
        start = end
    if words:
        yield start, len(words)


def may_keep(document: Document) -> bool:
    """Whether its analysis may go to disk. That of raw text, which has no format, never does."""
    wanted = os.environ.get("COREFKIT_PARSE_CACHE", "").lower() not in ("0", "off")
    return wanted and bool(document.source and document.source.format)


def _cache_entry(document: Document, pipeline: str) -> Path | None:
    """Where the document's parse is kept, if anywhere: under its content and the pipeline's."""
    if not may_keep(document):
        return None
    content = [document.words, document.sentence_starts, document.offsets]
    breaks = paragraph_starts(document) + starts_after_letters(document)
    key = json.dumps([ANALYSIS_VERSION, pipeline, *content, breaks])
    digest = hashlib.sha256(key.encode()).hexdigest()
    return cache_folder() / "parses" / digest[:2] / f"{digest[2:34]}.npz"


def analyse(
    documents: Sequence[Document],
    *,
    gold_mentions: bool = False,
    syntax: str = "spacy",
    nlp: "Language | None" = None,
    language: str = "en",
) -> list[Tokens]:
    """Parse a batch of documents, or recall their parses. A caller's `nlp` is never cached."""
    if syntax not in SYNTAX_SOURCES:
        raise CorefkitError(f"Unknown syntax {syntax!r}. Choose spacy or file.")
    blind = [document.without_chains() for document in documents]
    if language == UNPARSED:
        analysed = list(map(_unparsed, blind))
    elif parser_language(language, syntax) == UNPARSED:
        analysed = [_of_treebank(document, language) for document in blind]
    else:
        parses = _parses if nlp is None else parse_documents
        nlp = nlp or load_pipeline(language)
        analysed = list(map(partial(to_tokens, nlp), blind, parses(nlp, blind)))
        if syntax == "file":
            analysed = list(map(_with_file_syntax, analysed, blind))
    if not gold_mentions:
        return analysed
    chains = (one.chains if language == "en" else one.chains_with_zeros for one in documents)
    given = (sorted({span for chain in own for span in chain}) for own in chains)
    return [replace(one, given_mentions=spans) for one, spans in zip(analysed, given, strict=True)]


def parser_language(language: str, syntax: str) -> str:
    """Whose pipeline is needed. An English file's trees only add to spaCy's parse."""
    return UNPARSED if syntax == "file" and language != "en" else language


def to_tokens(nlp: "Language", document: Document, parse: Parse) -> Tokens:
    labels = np.array(parse.labels.tolist(), dtype=object)
    tokens = Tokens(
        name=document.name,
        words=document.words,
        tags=labels[parse.tag].tolist(),
        deps=labels[parse.dep].tolist(),
        heads=(np.arange(len(parse.tag)) + parse.head_offset).tolist(),
        entities=_entities(labels[parse.entity].tolist(), parse.starts_entity),
        sentence_starts=document.sentence_starts or np.flatnonzero(parse.starts_sentence).tolist(),
        context=parse.context,
        vectors=vectors_of(nlp),
        speakers=document.speakers,
        genre=document.genre,
        corpus=document.corpus,
        paragraph_starts=paragraph_starts(document),
    )
    if nlp.lang == "en":
        return tokens
    rows = zip(labels[parse.grammar].tolist(), tokens.deps, strict=True)
    grammar = [Grammar(lemma, pos, listed.strip("_"), dep) for (lemma, pos, listed), dep in rows]
    return _universal(tokens, document, grammar, str(nlp.lang))


def _unparsed(document: Document) -> Tokens:
    """Every word is a root of no known kind, whatever trees the file has."""
    size = len(document.words)
    blank = replace(document, grammar=[Grammar(pos="X")] * size, governors=[-1] * size)
    return replace(_of_treebank(with_sentences(blank), UNPARSED), unparsed=document)


def _of_treebank(document: Document, language: str) -> Tokens:
    grammar, governors = document.grammar or [], document.governors or []
    if document.words and not any(word.pos for word in grammar):
        raise _no_trees(document, "Universal Dependencies (UPOS, HEAD and DEPREL)")
    tokens = Tokens(
        name=document.name,
        words=document.words,
        tags=[],
        deps=[],
        heads=[word if governor < 0 else governor for word, governor in enumerate(governors)],
        entities=[],
        sentence_starts=[start for start, _ in document.sentence_spans],
        context=np.empty((len(grammar), 0), np.float16),
        vectors=default_vectors(language=UNPARSED),
        speakers=document.speakers,
        genre=document.genre,
        corpus=document.corpus,
    )
    return _universal(tokens, document, grammar, language)


def _universal(tokens: Tokens, document: Document, grammar: list[Grammar], language: str) -> Tokens:
    """The tokens with labels of Universal Dependencies, and with the file's empty nodes."""
    zeros = {}
    for span, (node, dependencies, own) in document.zero_spans.items() if grammar else ():
        (word, _), relation = min(dependencies, default=(node, ""))
        zeros[span] = min(word, len(grammar) - 1), own._replace(relation=relation)
    tags = [word.pos for word in grammar]
    deps = [intern(word.relation.partition(":")[0].lower()) for word in grammar]
    return replace(tokens, tags=tags, deps=deps, grammar=grammar, zeros=zeros, language=language)


def _parses(nlp: "Language", documents: Sequence[Document]) -> list[Parse]:
    content = vectors_of(nlp).pipeline.content
    pipeline = RELEASE if content == STOCK.content else json.dumps(content)
    entries = [_cache_entry(document, pipeline) for document in documents]
    known = {}
    for number, entry in enumerate(entries):
        arrays = array_cache.recall(entry) if entry else None
        if arrays and len(arrays["tag"]) == len(documents[number].words):
            known[number] = Parse(**arrays)
    missing = [number for number in range(len(documents)) if number not in known]
    fresh = parse_documents(nlp, [documents[number] for number in missing])
    for number, parse in zip(missing, fresh, strict=True):
        if entry := entries[number]:
            # Earlier releases share the cache, and know no `grammar`, which English leaves empty.
            arrays = parse._asdict()
            if nlp.lang == "en":
                del arrays["grammar"]
            array_cache.remember(entry, arrays)
        known[number] = parse
    return [known[number] for number in range(len(documents))]


def _entities(labels: list[str], starts: np.ndarray) -> list[tuple[int, int, str]]:
    entities = []
    for start in np.flatnonzero(starts).tolist():
        end = start + 1
        while end < len(labels) and labels[end] and not starts[end]:
            end += 1
        entities.append((start, end, labels[start]))
    return entities


def _with_file_syntax(tokens: Tokens, document: Document) -> Tokens:
    given = document.syntax
    if not document.words:
        return tokens
    if not (given and any("(" in bit for bit in given.parse_bits or ())):
        raise _no_trees(document, "parse trees")
    return replace(
        tokens,
        parse_bits=given.parse_bits,
        tags=given.tags or tokens.tags,
        entities=given.entities or tokens.entities,
    )


def _no_trees(document: Document, trees: str) -> InputError:
    source = document.source or Source(document.name)
    problem = f"document {document.name} has no {trees}, which --syntax file needs."
    return InputError(source.path, source.line, f"{problem} Use --syntax spacy.")
