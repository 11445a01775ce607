"""Between a text and its words: tokenising one, and spacing the other."""

import re
from bisect import bisect, bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import TYPE_CHECKING
from unicodedata import category

from corefkit.document import Document, Span
from corefkit.syntax.pipeline import using
from corefkit.wordlists import first_names

if TYPE_CHECKING:
    from spacy.language import Language

PLACEHOLDER = "\ufffc"
"""Stands for something that is not to be tokenised, and is always a word by itself."""

# spaCy's tokeniser takes quadratic time on an unbroken run, and cannot encode lone surrogates.
# It also leaves `said--"I` as one word, so a dash is taken out first, and it cuts the outer
# underscores off a name such as `max_len_`.
_OPAQUE = re.compile(
    r"(?<![^\s\ufffc])[^\s\ufffc]{500,}|[\ud800-\udfff\ufeff\x00]+|\ufffc|(?<![\s-])--+|—+"
    r"|(?<!\w)(?=\w*[^\W_]_+[^\W_])(?:_\w+|\w+_)(?!\w)"
)
_PIECE = re.compile(r".{1,20000}(?:\s|\Z)|.{1,20000}", re.DOTALL)
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n|\r[^\S\r\n]*\r|[\f\u2029]")
_LONGEST_WORD = 100
_SHOUTED_RUN = 4
_LETTER_AND_STOP = re.compile(r"[A-Z]\.")
_LETTERED = frozenset(
    "annex appendix exhibit schedule attachment section part table figure plan option type class "  # noqa: SIM905
    "group party vitamin".split()
)
_CLOSES = re.compile(r"[.,;:!?%)\]}”’]+|''|n['’]t|['’](?:s|re|ve|ll|d|m)?|-", re.IGNORECASE)
_OPENS = frozenset(["(", "[", "{", "“", "‘", "``", "$", "£", "€", "-"])


def tokenise(nlp: "Language", text: str, name: str = "text", cuts: Sequence[int] = ()) -> Document:
    """A document of the text's words. White space is no word, so hard wrapping changes nothing.

    A word is split at any of the characters `cuts`, which are in order.
    """
    with using(nlp):
        offsets = list(_word_offsets(nlp, text))
    if cuts:
        offsets = [
            piece
            for start, end in offsets
            for piece in pairwise([start, *cuts[bisect(cuts, start) : bisect(cuts, end - 1)], end])
        ]
    return Document(name, [text[start:end] for start, end in offsets], text=text, offsets=offsets)


def paragraph_starts(document: Document) -> list[int]:
    """The words that follow a blank line."""
    if document.text is None or not document.offsets:
        return []
    breaks = [found.start() for found in _PARAGRAPH_BREAK.finditer(document.text)]
    words = {bisect_left(document.offsets, at, key=lambda span: span[0]) for at in breaks}
    return sorted(word for word in words if word < len(document.words))


def starts_after_letters(document: Document) -> list[int]:
    """Sentences that follow a letter, as in "Mr. B. He left" or "Annex C. Customers pay".

    The parser takes any such letter for an initial, and reads on as if in one name.
    """
    from spacy.lang.en.stop_words import STOP_WORDS

    words = [] if document.sentence_starts else document.words
    return [
        at
        for at in range(2, len(words))
        if _LETTER_AND_STOP.fullmatch(words[at - 1])
        and words[at].istitle()
        and (
            words[at - 2].lower() in _LETTERED
            or (words[at].lower() in STOP_WORDS and words[at].lower() not in first_names())
        )
    ]


def spaces_after(document: Document) -> list[bool]:
    """Whether white space follows each word. spaCy parses worse when every word is followed."""
    if document.offsets is None:
        return guess_spaces(document.words)
    following = [start for start, _ in document.offsets[1:]] + [-1]
    return [end != start for (_, end), start in zip(document.offsets, following, strict=False)]


def with_text(document: Document) -> Document:
    """The document with a text and offsets, made up from its words if it has none."""
    if document.text is not None and document.offsets is not None:
        return document
    pieces, offsets, position = [], [], 0
    for word, space in zip(document.words, guess_spaces(document.words), strict=True):
        pieces.append(word + " " * space)
        offsets.append((position, position + len(word)))
        position += len(word) + space
    return replace(document, text="".join(pieces).removesuffix(" "), offsets=offsets)


def guess_spaces(
    words: Sequence[str], closes: re.Pattern[str] = _CLOSES, opens: frozenset[str] = _OPENS
) -> list[bool]:
    """Whether a space follows each word. None precedes `closes`, and none follows `opens`."""
    spaces = [True] * len(words)
    in_quotes = False
    for position, word in enumerate(words):
        if word.isalnum():
            continue
        if word == '"':
            in_quotes = not in_quotes
        if word in opens or (word == '"' and in_quotes):
            spaces[position] = False
        if position and (closes.fullmatch(word) or (word == '"' and not in_quotes)):
            spaces[position - 1] = False
    return spaces


def _word_offsets(nlp: "Language", text: str) -> Iterator[Span]:
    position = 0
    for opaque in _OPAQUE.finditer(text):
        yield from _tokenised(nlp, text, position, opaque.start())
        if opaque.group().strip("\ufeff\x00"):
            yield opaque.span()
        position = opaque.end()
    yield from _tokenised(nlp, text, position, len(text))


def _tokenised(nlp: "Language", text: str, start: int, end: int) -> Iterator[Span]:
    for piece in _PIECE.finditer(text, start, end):
        found = nlp.tokenizer(piece.group()).to_array(["IDX", "LENGTH", "IS_SPACE"])
        for offset, length, is_space in found.tolist():
            if not is_space:
                yield piece.start() + offset, piece.start() + offset + length


def with_sentences(document: Document) -> Document:
    """The document with its own sentences, or else with one after each paragraph or full stop.

    A tokeniser leaves "Dr." whole, so a stop that is a word by itself seldom ends an abbreviation.
    """
    from spacy.pipeline import Sentencizer

    if document.sentence_starts or not document.words:
        return document
    stops, spaces = set(Sentencizer.default_punct_chars), spaces_after(document)
    starts, has_ended = {0, *paragraph_starts(document)}, False
    for at, word in enumerate(document.words):
        # A closing quotation mark or bracket is written against the stop, and stays with it.
        closes = at > 0 and not spaces[at - 1] and all(category(mark)[0] == "P" for mark in word)
        if has_ended and not closes and not word[:1].islower():
            starts.add(at)
        has_ended = set(word) <= stops or (has_ended and closes)
    return replace(document, sentence_starts=sorted(starts))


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
