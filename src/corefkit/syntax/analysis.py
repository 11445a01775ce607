"""Documents in, token arrays out. This is where prediction is cut off from the gold chains."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from corefkit.document import Document
from corefkit.errors import CorefkitError, InputError
from corefkit.syntax.parse import Parse, parse_documents
from corefkit.syntax.pipeline import RELEASE, STOCK, load_pipeline
from corefkit.syntax.text import paragraph_starts, starts_after_letters
from corefkit.syntax.tokens import Tokens
from corefkit.syntax.vectors import vectors_of

if TYPE_CHECKING:
    from spacy.language import Language

import hashlib
import json
import os
from pathlib import Path

from corefkit import array_cache
from corefkit.files import cache_folder
from corefkit.version import ANALYSIS_VERSION

SYNTAX_SOURCES = ("spacy", "file")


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
) -> list[Tokens]:
    """Parse a batch of documents, or recall their parses. A caller's `nlp` is never cached."""
    if syntax not in SYNTAX_SOURCES:
        raise CorefkitError(f"Unknown syntax {syntax!r}. Choose spacy or file.")
    if syntax == "file":
        for document in documents:
            _require_trees(document)
    parses = _parses if nlp is None else parse_documents
    nlp = nlp or load_pipeline()
    analysed = []
    blind = [document.without_chains() for document in documents]
    for document, parse in zip(documents, parses(nlp, blind), strict=True):
        tokens = to_tokens(nlp, document, parse)
        if syntax == "file":
            tokens = _with_file_syntax(tokens, document)
        if gold_mentions:
            tokens = replace(tokens, given_mentions=document.mention_spans)
        analysed.append(tokens)
    return analysed


def to_tokens(nlp: "Language", document: Document, parse: Parse) -> Tokens:
    labels = np.array(parse.labels.tolist(), dtype=object)
    return Tokens(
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


def _parses(nlp: "Language", documents: Sequence[Document]) -> list[Parse]:
    content = vectors_of(nlp).pipeline.content
    pipeline = RELEASE if content == STOCK.content else json.dumps(content)
    entries, known = [_cache_entry(document, pipeline) for document in documents], {}
    for number, entry in enumerate(entries):
        arrays = array_cache.recall(entry) if entry else None
        if arrays and len(arrays["tag"]) == len(documents[number].words):
            known[number] = Parse(**arrays)
    missing = [number for number in range(len(documents)) if number not in known]
    fresh = parse_documents(nlp, [documents[number] for number in missing])
    for number, parse in zip(missing, fresh, strict=True):
        if entry := entries[number]:
            array_cache.remember(entry, parse.arrays())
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


def _require_trees(document: Document) -> None:
    bits = document.syntax and document.syntax.parse_bits
    if document.words and not (bits and any("(" in bit for bit in bits)):
        source = document.source
        raise InputError(
            source.path if source else document.name,
            source.line if source else None,
            f"document {document.name} has no parse trees, which --syntax file needs. "
            "Use --syntax spacy.",
        )


def _with_file_syntax(tokens: Tokens, document: Document) -> Tokens:
    given = document.syntax
    if given is None:
        return tokens
    return replace(
        tokens,
        parse_bits=given.parse_bits,
        tags=given.tags or tokens.tags,
        entities=given.entities or tokens.entities,
    )
