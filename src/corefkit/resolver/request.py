"""Checking what a caller passes to a resolver, and making a document of it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corefkit.document import Document, Span
from corefkit.errors import CorefkitError
from corefkit.formats.names import without_gz
from corefkit.formats.reading import quoted
from corefkit.reading import MARKUPS, read_prose
from corefkit.reading.language import other_language
from corefkit.reading.prose import Prose
from corefkit.resolver.known import Entities, checked_entities, find_entities
from corefkit.syntax.pipeline import load_pipeline
from corefkit.syntax.text import tokenise

if TYPE_CHECKING:
    from spacy.language import Language

Words = Sequence[str] | Sequence[Sequence[str]]
Text = str | Words | Document
Speakers = Sequence[str | None] | Sequence[Sequence[str | None]] | Sequence[tuple[int, int, str]]

_BY_SUFFIX = {".md": "markdown", ".markdown": "markdown"}
_BY_SUFFIX |= dict.fromkeys((".html", ".htm", ".xhtml"), "html")


@dataclass
class Request:
    """A document to resolve, and the spans to resolve in it if the caller has chosen them."""

    prose: Prose
    mentions: list[Span] | None = None
    entities: dict[str, list[Span]] | None = None
    """Where the names of each entity that the caller knows stand."""
    is_foreign: bool = False

    @property
    def document(self) -> Document:
        return self.prose.document


def raw_document(text: str, name: str = "text") -> Document:
    """A text that is yet to be tokenised, which is best done by the worker that parses it."""
    return Document(name, [], text=text)


def is_raw(document: Document) -> bool:
    return document.text is not None and document.offsets is None and not document.words


def as_document(text: Any) -> Document:
    if isinstance(text, Document):
        return text
    if isinstance(text, str):
        return raw_document(text)
    if not isinstance(text, (list, tuple)):
        hint = {
            "bytes": " Decode it first.",
            "float": " A missing value in a table is NaN: drop such rows, or fill them with ''.",
            "Doc": ' For a spaCy Doc, use nlp.add_pipe("corefkit").',
        }.get(type(text).__name__, "")
        raise CorefkitError(
            "A text must be a string, a list of words, a list of sentences or a Document, not "
            f"{type(text).__name__}.{hint}"
        )
    document = of_words(text)
    if not document.sentence_starts and any(len(word.split()) > 2 for word in document.words):
        raise CorefkitError(
            "A list of strings is taken for the words of one text, but these look like whole "
            "texts. Use `pipe` for many texts, or pass words as a list of sentences."
        )
    return document


def make_request(
    text: Text | None = None,
    *,
    tokens: Words | None = None,
    speakers: Speakers | None = None,
    mentions: Iterable[Span] | None = None,
    char_mentions: Iterable[Span] | None = None,
    genre: str | None = None,
    markup: str = "auto",
    protect: Iterable[Span] | None = None,
    entities: Entities | None = None,
    nlp: "Language | None" = None,
) -> Request:
    """Check the arguments of `Resolver.predict`, and find the words to resolve."""
    nlp = nlp or load_pipeline()
    check_markup(markup)
    if tokens is None:
        document = as_document(text)
    elif text is None:
        document = of_words(tokens)
    elif isinstance(text, str):
        document = _aligned(of_words(tokens), text)
    else:
        raise CorefkitError("With `tokens`, the text must be the string that they were cut from.")
    size = len(document.text or "")
    characters = None if char_mentions is None else _spans(char_mentions, size, "characters")
    if characters is not None and (mentions is not None or document.text is None):
        raise CorefkitError("`char_mentions` needs a text as a string, and no `mentions`.")
    speakers = list(speakers) if isinstance(speakers, Iterator) else speakers
    protected = list(() if protect is None else protect)
    if is_raw(document):
        cuts = sorted({edge for span in characters or () for edge in span})
        prose = read_prose(nlp, document, markup, _spans(protected, size, "characters"), cuts)
        if markup == "auto" and not protected and not _fits(prose.document, speakers, characters):
            found = tokenise(nlp, document.text or "", cuts=cuts)
            prose = Prose.verbatim(replace(document, words=found.words, offsets=found.offsets))
    elif protected or markup not in ("auto", "plain"):
        raise CorefkitError(
            "`markup` and `protect` choose which characters become words, so they need a text as "
            "a string, without `tokens`. Leave out of your own words what is not prose."
        )
    else:
        prose = Prose.verbatim(document)
    document = prose.document
    spans = None if mentions is None else _spans(mentions, len(document.words), "words")
    given: dict[str, Any] = {"genre": genre or document.genre}
    if speakers is not None:
        given["speakers"] = _speaker_of_each_word(document, speakers)
    return Request(
        replace(prose, document=replace(document, **given), parsed=replace(prose.parsed, **given)),
        spans if characters is None else _word_spans(document, characters),
        None if entities is None else find_entities(nlp, prose, checked_entities(entities)),
        bool(other_language(prose.parsed.words)),
    )


def _fits(document: Document, speakers: Any, characters: list[Span] | None) -> bool:
    """A caller who marks a mention in code, or counts the tags as words, means all to be read."""
    is_for_each_word = speakers is not None and not any(
        isinstance(one, (list, tuple)) for one in speakers
    )
    if is_for_each_word and len(speakers) != len(document.words):
        return False
    return not characters or all(start < end for start, end in words_in(document, characters))


def check_markup(markup: str) -> None:
    if markup not in MARKUPS:
        raise CorefkitError(f"Unknown markup {markup!r}. Choose one of {', '.join(MARKUPS)}.")


def markup_of(path: str | PathLike[str]) -> str:
    """What a file's name says of its markup."""
    return _BY_SUFFIX.get(without_gz(Path(path)).suffix.lower(), "auto")


def of_words(given: Any) -> Document:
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


def words_in(document: Document, characters: list[Span]) -> list[Span]:
    starts, ends = ([span[side] for span in document.offsets or []] for side in (0, 1))
    return [(bisect_left(ends, start + 1), bisect_left(starts, end)) for start, end in characters]


def _word_spans(document: Document, characters: list[Span]) -> list[Span]:
    spans = words_in(document, characters)
    for (start, end), given in zip(spans, characters, strict=True):
        if start >= end:
            raise CorefkitError(
                f"The characters {given} hold no word of the prose. Check the offsets."
            )
    return spans


def _speaker_of_each_word(document: Document, speakers: Any) -> list[str | None]:
    speakers = [] if isinstance(speakers, str) else list(speakers)
    nested = bool(speakers) and all(isinstance(item, (list, tuple)) for item in speakers)
    lengths = [end - start for start, end in document.sentence_spans]
    each: list[Any] = [None] * len(document.words)
    if nested and document.offsets is not None and all(map(_is_turn, speakers)):
        characters = _spans([turn[:2] for turn in speakers], len(document.text or ""), "characters")
        for (start, end), turn in zip(words_in(document, characters), speakers, strict=True):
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
