"""The spaCy pass. It runs on the document's own words and sentences, in pieces of bounded size."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

import numpy as np

from corefkit.document import Document, Span
from corefkit.syntax.pipeline import skipped_components, using
from corefkit.syntax.text import paragraph_starts, spaces_after, starts_after_letters
from corefkit.wordlists import first_names

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

PIECE_WORDS = 1000
_BATCH_WORDS = 4000
_LONGEST_WORD = 100
_SHOUTED_RUN = 4
_ENDINGS = tuple(".!?:\"'”’")

# The tokeniser gives these forms a norm that the pipeline was trained with.
_NORMS = {"n't": "not", "'ll": "will", "'re": "are", "'ve": "have", "'m": "am", "'em": "them"}
_NORMS |= {form.replace("'", "’"): norm for form, norm in _NORMS.items()}
_NORMS |= {"ca": "can", "wo": "will", "gon": "going", "na": "to"}


@dataclass(frozen=True)
class Parse:
    """What spaCy found, one entry a word. Labels are indices into `labels`."""

    labels: np.ndarray
    tag: np.ndarray
    dep: np.ndarray
    entity: np.ndarray
    head_offset: np.ndarray
    starts_entity: np.ndarray
    starts_sentence: np.ndarray
    context: np.ndarray

    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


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
    annotation = doc.to_array(["TAG", "DEP", "ENT_TYPE", "HEAD", "ENT_IOB", "SENT_START"])
    annotation[:1, 5] = 1
    has_context = doc.tensor.ndim == 2 and len(doc.tensor) == len(doc)
    return annotation, np.asarray(doc.tensor if has_context else np.empty((len(doc), 0)), "f2")


def join_pieces(nlp: "Language", pieces: Sequence[tuple[np.ndarray, np.ndarray]]) -> Parse:
    pieces = pieces or [(np.empty((0, 6), np.uint64), np.empty((0, 0), np.float16))]
    annotation = np.concatenate([annotation for annotation, _ in pieces])
    keys, codes = np.unique(annotation[:, :3], return_inverse=True)
    codes = codes.reshape(-1, 3).astype(np.int16)
    return Parse(
        labels=np.array([nlp.vocab.strings[key] for key in keys.tolist()], dtype=str),
        tag=codes[:, 0],
        dep=codes[:, 1],
        entity=codes[:, 2],
        head_offset=annotation[:, 3].astype(np.int32),
        starts_entity=annotation[:, 4] == 3,
        starts_sentence=annotation[:, 5] == 1,
        context=np.concatenate([context for _, context in pieces]),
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
            if word in _NORMS:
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


def as_usually_written(nlp: "Language", words: Sequence[str]) -> list[str]:
    """The words as the pipeline can read them. It takes a run of capitals for one long name."""
    plain = [
        word if word.isascii() else word.encode(errors="replace").decode()
        for word in (word[:_LONGEST_WORD] or "_" for word in words)
    ]
    for shouted, group in groupby(range(len(plain)), lambda at: plain[at] == plain[at].upper()):
        run = list(group) if shouted else []
        if sum(len(plain[at]) > 1 and plain[at].isalpha() for at in run) < _SHOUTED_RUN:
            continue
        for at in run:
            lower = plain[at].lower()
            is_name = lower in first_names() and lower not in nlp.Defaults.stop_words
            opens = at == 0 or plain[at - 1] in (".", "!", "?")
            plain[at] = lower.capitalize() if is_name or opens or lower == "i" else lower
    return plain
