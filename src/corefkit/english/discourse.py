"""Columns for who is speaking, and to whom."""

import re

import numpy as np

from corefkit.english.lexicon import column
from corefkit.english.name_columns import personal_names
from corefkit.english.quotes import Attribution, Quote, find_quotes
from corefkit.mentions.categories import Animacy, Determiner
from corefkit.mentions.table import Mentions

# Files write a speaker as Ada_Lee or AdaLee.
_NAME_PART = re.compile(r"[A-Z]?[a-z]{2,}")


def quotes(mentions: Mentions) -> list[Quote | None]:
    """The quotation that each mention stands in."""
    found = find_quotes(mentions.tokens)
    latest = np.searchsorted([quote.start for quote in found], mentions.head, side="right") - 1
    return [
        found[number] if number >= 0 and head < found[number].end else None
        for number, head in zip(latest.tolist(), mentions.heads, strict=True)
    ]


@column(str)
def speaker(mentions: Mentions) -> list[str]:
    """Who says it according to the file, in lower case, or the empty string."""
    speakers = mentions.tokens.speakers
    return [(speakers[head] or "").lower() if speakers else "" for head in mentions.heads]


@column(np.int32)
def speaker_turn(mentions: Mentions) -> np.ndarray:
    """How often the file's speaker has changed before it."""
    return np.cumsum(mentions.speaker != np.roll(mentions.speaker, 1))


@column(np.int32)
def quote_turn(mentions: Mentions) -> list[int]:
    """The number of the quoted turn that it stands in, from 1, or 0 outside quotations."""
    return [quote.turn if quote else 0 for quote in mentions.once(quotes)]


@column(np.int32)
def quoted_speaker(mentions: Mentions) -> list[int]:
    """In a quotation, the head of the phrase that names who says it. Otherwise -1."""
    return [quote.speaker if quote else -1 for quote in mentions.once(quotes)]


@column(np.int32)
def quoted_addressee(mentions: Mentions) -> list[int]:
    """In a quotation, the head of the phrase that names who hears it. Otherwise -1."""
    return [quote.addressee if quote else -1 for quote in mentions.once(quotes)]


@column(Attribution)
def attribution(mentions: Mentions) -> list[Attribution]:
    """How `quoted_speaker` was found: stated, by alternation, or from the sentence before."""
    return [quote.attribution if quote else Attribution.NONE for quote in mentions.once(quotes)]


@column(bool)
def is_vocative(mentions: Mentions) -> np.ndarray:
    """It addresses someone, as in "Come in, Ada"."""
    tokens = mentions.tokens

    def is_set_off(start: int, end: int, head: int) -> bool:
        before = start == 0 or tokens.deps[start - 1] in ("punct", "intj", "cc")
        after = end == len(tokens) or tokens.deps[end] == "punct"
        return before and after and tokens.deps[head] not in ("nsubj", "pobj", "dobj", "conj")

    set_off = np.array([is_set_off(*found) for found in mentions.found], dtype=bool)
    bare = np.isin(mentions.determiner, [Determiner.NONE, Determiner.POSSESSIVE])
    return set_off & bare & (mentions.animacy == Animacy.ANIMATE) & ~mentions.is_pronoun


@column(str)
def voice(mentions: Mentions) -> list[str]:
    """The name or word for who says it: by the quotation that it is in, or else by the file."""
    return [
        speaker if not quote else mentions.tokens.lower[quote.speaker] if quote.speaker >= 0 else ""
        for speaker, quote in zip(mentions.speaker.tolist(), mentions.once(quotes), strict=True)
    ]


@column(str)
def participant(mentions: Mentions) -> list[str]:
    """For "I", "we" and "you", the pronoun with its `voice`. Otherwise the empty string."""
    parts = zip(mentions.person.tolist(), mentions.head_lemma, mentions.voice, strict=True)
    return [f"{lemma} {who}" if person < 3 else "" for person, lemma, who in parts]


@column(str)
def named_voice(mentions: Mentions) -> list[str]:
    """The `voice` that it names, if it is a speaker's name or the subject of a "she said"."""
    speakers = dict.fromkeys(mentions.tokens.speakers or ())
    of_part = {
        part.lower(): name.lower() for name in speakers if name for part in _NAME_PART.findall(name)
    }
    quoted = set(mentions.voice[mentions.quote_turn > 0].tolist())
    return [
        of_part.get(name[-1], "") if name and of_part else word if word in quoted else ""
        for name, word in zip(mentions.once(personal_names), mentions.head_word, strict=True)
    ]


@column(np.int32)
def identity(mentions: Mentions) -> np.ndarray:
    """Numbers for the two voices that it may refer to, or zeros.

    "You" is who spoke last or who speaks next. "I" and a speaker's name have one voice twice.
    """
    numbers = {"": 0}
    own, named = (
        np.array([numbers.setdefault(name, len(numbers)) for name in names], dtype=np.int32)
        for names in (mentions.voice, mentions.named_voice)
    )
    spoken = np.flatnonzero(own)
    changes = np.diff(own[spoken], prepend=0) != 0
    turn, voices = np.cumsum(changes), np.concatenate([[0], own[spoken][changes], [0]])
    hearers = np.zeros((len(mentions), 2), dtype=np.int32)
    hearers[spoken] = np.column_stack([voices[turn - 1], voices[turn + 1]])
    itself = np.where(mentions.person == 1, own, named)
    addressed = (mentions.person == 2) | (mentions.is_vocative & (named == 0))
    return np.where(addressed[:, None], hearers, itself[:, None])
