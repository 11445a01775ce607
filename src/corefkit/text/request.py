"""Checking what a caller passes to a resolver, and making a document of it."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from numbers import Integral
from typing import TYPE_CHECKING, Any

from corefkit.document import Document, Span
from corefkit.errors import CorefkitError
from corefkit.formats.reading import quoted
from corefkit.syntax.pipeline import load_pipeline
from corefkit.syntax.text import tokenise

if TYPE_CHECKING:
    from spacy.language import Language

Words = Sequence[str] | Sequence[Sequence[str]]
Text = str | Words | Document
Speakers = Sequence[str | None] | Sequence[Sequence[str | None]] | Sequence[tuple[int, int, str]]


@dataclass
class Request:
    """A document to resolve, and the spans to resolve in it if the caller has chosen them."""

    document: Document
    mentions: list[Span] | None = None


def raw_document(text: str, name: str = "text") -> Document:
    """A text that is yet to be tokenised, which is best done by the worker that parses it."""
    return Document(name, [], text=text)


def is_raw(document: Document) -> bool:
    return document.text is not None and document.offsets is None and not document.words


def tokenised(document: Document, nlp: "Language | None" = None) -> Document:
    if not is_raw(document):
        return document
    found = tokenise(nlp or load_pipeline(), document.text or "")
    return replace(document, words=found.words, offsets=found.offsets)


def as_document(text: Text) -> Document:
    if isinstance(text, Document):
        return text
    if isinstance(text, str):
        return raw_document(text)
    if not isinstance(text, (list, tuple)):
        hint = {
            "bytes": " Decode it first.",
            "Doc": ' For a spaCy Doc, use nlp.add_pipe("corefkit").',
        }.get(type(text).__name__, "")
        raise CorefkitError(
            "A text must be a string, a list of words, a list of sentences or a Document, not "
            f"{type(text).__name__}.{hint}"
        )
    document = _of_words(text)
    if not document.sentence_starts and any(len(word.split()) > 2 for word in document.words):
        raise CorefkitError(
            "A list of strings is taken for the words of one text, but these look like whole "
            "texts. Use `pipe` for many texts, or pass words as a list of sentences."
        )
    return document


def make_request(
    text: Text | None,
    tokens: Words | None,
    speakers: Speakers | None,
    mentions: Iterable[Span] | None,
    char_mentions: Iterable[Span] | None,
    genre: str | None,
    nlp: "Language | None",
) -> Request:
    if tokens is None:
        document = tokenised(as_document(text), nlp)  # type: ignore[arg-type]
    elif text is None:
        document = _of_words(tokens)
    elif isinstance(text, str):
        document = _aligned(_of_words(tokens), text)
    else:
        raise CorefkitError("With `tokens`, the text must be the string that they were cut from.")
    spans = None if mentions is None else _spans(mentions, len(document.words), "words")
    if char_mentions is not None:
        if spans is not None or document.offsets is None:
            raise CorefkitError("`char_mentions` needs a text as a string, and no `mentions`.")
        characters = _spans(char_mentions, len(document.text or ""), "characters")
        if tokens is None and isinstance(text, str):
            document = _cut_at(document, sorted({edge for span in characters for edge in span}))
        spans = _word_spans(document, characters)
    if speakers is not None:
        document = replace(document, speakers=_speaker_of_each_word(document, speakers))
    return Request(replace(document, genre=genre or document.genre), spans)


def _of_words(given: Any) -> Document:
    if isinstance(given, str):
        raise CorefkitError("`tokens` must be a list of words or of sentences, not one string.")
    given = list(given)
    nested = bool(given) and all(isinstance(item, (list, tuple)) for item in given)
    words = [word for sentence in given for word in sentence] if nested else given
    for at, word in enumerate(words):
        if not isinstance(word, str) or not word:
            raise CorefkitError(f"Word {at} is {quoted(word)}. Each must be a string, not empty.")
    ends = accumulate((len(sentence) for sentence in given if sentence), initial=0)
    return Document("text", words, list(ends)[:-1] if nested else [])


def _aligned(document: Document, text: str) -> Document:
    offsets, end = [], 0
    for at, word in enumerate(document.words):
        start = text.find(word, end)
        if start < 0:
            raise CorefkitError(
                f"Word {at}, {quoted(word)}, is not in the text after character {end}. Give the "
                "words as the text spells them, or give them without the text."
            )
        end = start + len(word)
        offsets.append((start, end))
    return replace(document, text=text, offsets=offsets)


def _spans(given: Iterable[Any], size: int, unit: str) -> list[Span]:
    spans = []
    for span in given:
        is_pair = hasattr(span, "__len__") and len(span) == 2
        if not (is_pair and all(isinstance(edge, Integral) for edge in span)):
            raise CorefkitError(f"{quoted(span)} is no span. Give (start, end), in {unit}.")
        if not 0 <= span[0] < span[1] <= size:
            raise CorefkitError(
                f"The span {quoted(span)} is empty or lies outside the text's {size} {unit}. "
                "Count from 0, with the end exclusive; `mentions` counts words and "
                "`char_mentions` characters."
            )
        spans.append((int(span[0]), int(span[1])))
    return spans


def _cut_at(document: Document, edges: list[int]) -> Document:
    """Split the words that a mention starts or ends in."""
    text, offsets = document.text or "", []
    for start, end in document.offsets or []:
        inside = edges[bisect_left(edges, start + 1) : bisect_left(edges, end)]
        offsets += list(pairwise([start, *inside, end]))
    return replace(document, words=[text[start:end] for start, end in offsets], offsets=offsets)


def _word_spans(document: Document, characters: list[Span]) -> list[Span]:
    starts, ends = ([span[side] for span in document.offsets or []] for side in (0, 1))
    spans = [(bisect_left(ends, start + 1), bisect_left(starts, end)) for start, end in characters]
    for (start, end), given in zip(spans, characters, strict=True):
        if start >= end:
            raise CorefkitError(f"The characters {given} hold no word. Check the offsets.")
    return spans


def _speaker_of_each_word(document: Document, speakers: Any) -> list[str | None]:
    speakers = [] if isinstance(speakers, str) else list(speakers)
    nested = bool(speakers) and all(isinstance(item, (list, tuple)) for item in speakers)
    lengths = [end - start for start, end in document.sentence_spans]
    each: list[Any] = [None] * len(document.words)
    if nested and document.offsets is not None and all(map(_is_turn, speakers)):
        characters = _spans([turn[:2] for turn in speakers], len(document.text or ""), "characters")
        for (start, end), turn in zip(_word_spans(document, characters), speakers, strict=True):
            each[start:end] = [turn[2]] * (end - start)
    elif nested and list(map(len, speakers)) == list(map(len, document.sentences)):
        each = [speaker for sentence in speakers for speaker in sentence]
    elif not nested and len(speakers) == len(document.words):
        each = speakers
    elif not nested and document.sentence_starts and len(speakers) == len(lengths):
        each = [who for who, length in zip(speakers, lengths, strict=True) for _ in range(length)]
    else:
        raise CorefkitError(
            f"`speakers` must name one speaker for each of the {len(document.words)} words, or "
            "for each sentence that was given, or be (start_char, end_char, name) for a string."
        )
    return [None if speaker in (None, "", "-", "_") else str(speaker) for speaker in each]


def _is_turn(item: Sequence[Any]) -> bool:
    return len(item) == 3 and isinstance(item[0], Integral) and isinstance(item[2], str)
