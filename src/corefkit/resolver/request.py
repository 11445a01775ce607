"""Checking what a caller passes, for one text or many, and making a request of it."""

import re
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from inspect import signature
from itertools import accumulate
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from corefkit.document import Document, Span
from corefkit.errors import CorefkitError, InputError
from corefkit.formats.json_records import NAME_KEYS
from corefkit.formats.messages import as_chat, is_chat
from corefkit.formats.names import is_inside_word, numbered
from corefkit.formats.raw import read_entity_list
from corefkit.formats.reading import quoted
from corefkit.parallel import batches
from corefkit.reading import MARKUPS, read_prose
from corefkit.reading.language import other_language
from corefkit.reading.prose import Prose
from corefkit.syntax.pipeline import load_pipeline
from corefkit.syntax.scripts import has_no_edges
from corefkit.syntax.text import paragraph_starts, tokenise
from corefkit.syntax.tokens import Tokens

if TYPE_CHECKING:
    from spacy.language import Language

Entities = Mapping[str, Iterable[str]] | Iterable[str]
Words = Sequence[str] | Sequence[Sequence[str]]
Text = str | Words | Document | Sequence[Mapping[str, Any]]
Speakers = Sequence[str | None] | Sequence[Sequence[str | None]] | Sequence[tuple[int, int, str]]

_LETTERS = re.compile(r"[^\W\d_]+")


@dataclass
class Request:
    """A document to resolve, and the spans to resolve in it if the caller has chosen them."""

    prose: Prose
    mentions: list[Span] | None = None
    entities: dict[str, list[Span]] | None = None
    """Where the names of each entity that the caller knows stand."""
    threshold: float | None = None
    other_language: str | None = None
    """The code of the text's language, if that is clearly not the model's."""
    tokens: Tokens | None = None
    """The analysis, if the caller has it already."""
    singletons: bool = False

    @property
    def document(self) -> Document:
        return self.prose.document


def is_raw(document: Document) -> bool:
    return document.text is not None and document.offsets is None and not document.words


def as_document(text: Any) -> Document:
    if isinstance(text, Document):
        return text
    if isinstance(text, str):
        # It is tokenised later, by the worker that parses it.
        return Document("text", [], text=text)
    if is_chat(text):
        return as_chat(text)
    if not isinstance(text, (list, tuple)):
        hint = {
            "bytes": " Decode it first.",
            "float": " A missing value in a table is NaN: drop such rows, or fill them with ''.",
            "dict": " Of a chat, give the list of messages.",
            "Doc": ' For a spaCy Doc, use nlp.add_pipe("corefkit").',
        }.get(type(text).__name__, "")
        raise CorefkitError(
            "A text must be a string, a list of words, sentences or messages, or a Document, not "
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
    threshold: float | None = None,
    singletons: bool = False,
    name: str | None = None,
    nlp: "Language | None" = None,
    language: str = "en",
) -> Request:
    """Check the arguments of `Resolver.predict`, and find the words to resolve."""
    nlp = nlp or load_pipeline()
    check_markup(markup)
    check_singletons(singletons)
    if tokens is None:
        document = as_document(text)
    elif text is None:
        document = of_words(tokens)
    elif isinstance(text, str):
        document = _aligned(of_words(tokens), text)
    else:
        raise CorefkitError("With `tokens`, the text must be the string that they were cut from.")
    document = document if name is None else replace(document, name=str(name))
    size = len(document.text or "")
    characters = None if char_mentions is None else _spans(char_mentions, size, "characters")
    if characters is not None and (mentions is not None or document.text is None):
        raise CorefkitError("`char_mentions` needs a text as a string, and no `mentions`.")
    speakers = list(speakers) if isinstance(speakers, Iterator) else speakers
    protected = list(() if protect is None else protect)
    if is_raw(document):
        edges = {edge for span in characters or () for edge in span}
        cuts = sorted(edge for edge in edges if not is_inside_word(document.text or "", edge))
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
        threshold,
        other_language(prose.parsed.words, language),
        singletons=singletons,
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


def check_singletons(singletons: bool) -> None:
    if singletons not in (True, False):  # The scorer's "drop" would count as true.
        raise CorefkitError(f"`singletons` is True or False here, not {quoted(singletons)}.")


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
    text, spans = document.text or "", words_in(document, characters)
    edges = {edge for word in document.offsets or [] for edge in word}
    for (start, end), given in zip(spans, characters, strict=True):
        if any(edge not in edges and is_inside_word(text, edge) for edge in given):
            raise CorefkitError(
                f"The characters {given}, {quoted(text[slice(*given)])}, cut a word in two. "
                f"{_likely_cause(text, characters)} Count from 0 as a slice of the string does."
            )
        if start >= end:
            raise CorefkitError(
                f"The characters {given} hold no word of the prose. Check the offsets."
            )
    return spans


def _likely_cause(text: str, spans: list[Span]) -> str:
    if not any(is_inside_word(text, at) for start, end in spans for at in (start, end + 1)):
        return "The ends seem to be inclusive: add 1 to each."
    if max(text) > "\uffff":
        return "They may count UTF-16 units, as JavaScript and Java do, where an emoji is two."
    if not text.isascii():
        return "They may count the bytes of UTF-8, where a letter such as é is two."
    return "They may count from 1, or belong to a copy of the text with other line ends or spaces."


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


_OWN = ("nlp", "language")
"""The resolver gives these, and no caller."""
_ARGUMENTS = [name for name in signature(make_request).parameters if name not in _OWN]


class Item(NamedTuple):
    """One of the texts that `pipe` is given, with the arguments that are its own."""

    row: Any
    arguments: dict[str, Any]
    document: Document
    """Tells how long the text is."""

    def request(self, shared: dict[str, Any], make: Callable[..., Request]) -> Request:
        with _naming(self.row):
            return make(**shared | self.arguments)


def in_batches(texts: Any, contexts: deque[Any] | None = None) -> Iterator[list[Item]]:
    """What is no collection of texts is refused at once, and a bad item when it is reached.

    With `contexts`, each item is a text with its context, and that is put there as it is read.
    """
    if isinstance(texts, (str, bytes, Document)) or not isinstance(texts, Iterable):
        raise CorefkitError("`pipe` takes many texts. For one, use `predict`.")
    if isinstance(texts, Mapping):
        raise CorefkitError("`pipe` would read a dictionary's keys. Give it `.values()`.")
    if hasattr(texts, "columns") or hasattr(texts, "column_names"):
        raise CorefkitError('`pipe` takes a table\'s column of texts, as in `table["text"]`.')
    # A pandas Series names its rows by its index.
    rows = texts.items() if hasattr(texts, "items") else enumerate(texts)
    if contexts is not None:
        rows = ((row, _set_aside(row, pair, contexts)) for row, pair in rows)
    return batches(_item(number, *row) for number, row in enumerate(rows))


def _set_aside(row: Any, pair: Any, contexts: deque[Any]) -> Any:
    with _naming(row):
        if not isinstance(pair, (tuple, list)) or len(pair) != 2:
            raise CorefkitError(f"With `as_tuples`, give (text, context), not {quoted(pair)}.")
    contexts.append(pair[1])
    return pair[0]


def _item(number: int, row: Any, given: Any) -> Item:
    with _naming(row):
        arguments = dict(given) if isinstance(given, Mapping) else {"text": given}
        if "messages" in arguments and "text" not in arguments:  # As a file's record has them.
            arguments["text"] = arguments.pop("messages")
        names = [arguments.pop(key, None) for key in ("name", *NAME_KEYS)]
        if unknown := [key for key in arguments if key not in _ARGUMENTS]:
            raise CorefkitError(
                f"{unknown[0]!r} is no argument of `predict`, which takes {', '.join(_ARGUMENTS)}."
            )
        text = arguments.get("text")
        has_only_tokens = text is None and arguments.get("tokens") is not None
        document = of_words(arguments["tokens"]) if has_only_tokens else as_document(text)
    if not isinstance(text, Document):
        names.append(row if isinstance(row, str) else numbered("text", number))
    arguments["name"] = next((name for name in names if name not in (None, "")), None)
    return Item(row, arguments, document)


@contextmanager
def _naming(row: Any) -> Iterator[None]:
    try:
        yield
    except CorefkitError as error:
        raise CorefkitError(f"Row {row!r} of the texts: {error}") from None


def checked_entities(entities: Any) -> dict[str, list[str]]:
    """Each entity's name with its aliases, from such a mapping or from a list of names."""
    example = 'as in {"Elizabeth Bennet": ["Lizzy", "Eliza"]}'
    if isinstance(entities, (str, bytes)) or not isinstance(entities, Iterable):
        raise CorefkitError(f"`entities` maps names to aliases, {example}, not {quoted(entities)}.")
    pairs = entities.items() if hasattr(entities, "items") else ((one, ()) for one in entities)
    checked: dict[str, list[str]] = {}
    owners: dict[str, str] = {}
    for name, given in pairs:
        is_list = isinstance(given, Iterable) and not isinstance(given, (str, bytes))
        aliases: list[Any] = list(given) if is_list else [] if given is None else [given]
        for form in (name, *aliases):
            if not isinstance(form, str) or not form.strip():
                raise CorefkitError(
                    f"`entities` has {quoted(form)} for a name or alias. Give strings, {example}."
                )
            if (owner := owners.setdefault(" ".join(form.split()), name)) != name:
                raise CorefkitError(
                    f"`entities` gives {form!r} to both {owner!r} and {name!r}. List a name that "
                    "they share under neither, and it is settled mention by mention."
                )
        checked[name] = aliases
    return checked


def known_entities(given: Entities | str | PathLike[str] | None) -> dict[str, list[str]] | None:
    """`checked_entities` for `predict_files`, which also takes the file of a list."""
    if not isinstance(given, str | PathLike):
        return None if given is None else checked_entities(given)
    listed = read_entity_list(Path(given))
    try:
        return checked_entities(listed)
    except CorefkitError as error:
        raise InputError(given, None, str(error).replace("`entities`", "the list")) from error


def find_entities(
    nlp: "Language", prose: Prose, entities: dict[str, list[str]]
) -> dict[str, list[Span]]:
    """Where each entity's name or an alias stands. Of two that overlap, the longer is taken."""
    words = [word.replace("’", "'") for word in prose.document.words]
    owners = _spellings(nlp, entities, " ".join(words).lower())
    forms = [(form, name) for name, aliases in entities.items() for form in (name, *aliases)]
    # Where words have no sure edges, a name takes the words that its characters lie in.
    for form, owner in sorted(forms, key=lambda one: len(one[0])):
        if has_no_edges(form) and form in (text := prose.document.text or ""):
            places = [found.span() for found in re.finditer(re.escape(form), text)]
            spans = words_in(prose.document, places)
            owners |= {tuple(words[start:end]): owner for start, end in spans if start < end}
    first_words, breaks = {form[0] for form in owners}, set(paragraph_starts(prose.parsed))
    starts = [at for at, word in enumerate(words) if word in first_words]
    found: dict[str, list[Span]] = {name: [] for name in entities}
    taken: set[int] = set()
    for length in sorted({len(form) for form in owners}, reverse=True):
        for start in starts:
            inside = range(start, start + length)
            name = owners.get(tuple(words[start : inside.stop]))
            is_whole = inside.stop <= len(words) and breaks.isdisjoint(inside[1:])
            if name is not None and is_whole and taken.isdisjoint(inside):
                taken.update(inside)
                found[name].append((start, inside.stop))
    return {name: sorted(spans) for name, spans in found.items()}


def _spellings(
    nlp: "Language", entities: dict[str, list[str]], text: str
) -> dict[tuple[str, ...], str]:
    """The entity of each run of words. Case counts, or "Will" would claim every "will"."""
    present = set(_LETTERS.findall(text))
    given: dict[tuple[str, ...], str] = {}
    variants: dict[tuple[str, ...], str] = {}
    for name, aliases in entities.items():
        for form in (name, *aliases):
            # A long list is mostly of names that this text lacks, which need no tokenising.
            if present.isdisjoint(_LETTERS.findall(form.lower())) and _LETTERS.search(form):
                continue
            first, *rest = words = tokenise(nlp, form.replace("’", "'")).words or [form]
            given[tuple(words)] = name
            variants[tuple(word.upper() for word in words)] = name
            variants[(first[0].upper() + first[1:], *rest)] = name
            if first == "The" and rest:
                variants[("the", *rest)] = name
    return variants | given
