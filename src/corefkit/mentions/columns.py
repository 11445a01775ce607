"""Columns that are worked out in the same way in every language."""

from sys import intern

import numpy as np

from corefkit.keys import pair_keys
from corefkit.mentions.categories import Kind, Role
from corefkit.mentions.table import COLUMNS, Mentions

_RECENT_WORDS = 600
_DEEPEST = 4


@COLUMNS.add(str)
def text(mentions: Mentions) -> list[str]:
    """The mention's words, joined by spaces."""
    return [mentions.tokens.text(start, end) for start, end in mentions.spans]


@COLUMNS.add(np.int32)
def sentence(mentions: Mentions) -> np.ndarray:
    """The number of its sentence."""
    return mentions.tokens.sentence[mentions.head]


@COLUMNS.add(np.int32)
def position(mentions: Mentions) -> np.ndarray:
    """Its row in the table."""
    return np.arange(len(mentions))


@COLUMNS.add(str)
def head_word(mentions: Mentions) -> list[str]:
    """The head word, in lower case."""
    return [mentions.tokens.lower[head] for head in mentions.heads]


@COLUMNS.add(bool)
def is_pronoun(mentions: Mentions) -> np.ndarray:
    """A personal, possessive, reflexive or demonstrative pronoun."""
    return mentions.kind == Kind.PRONOUN


@COLUMNS.add(bool)
def is_name(mentions: Mentions) -> np.ndarray:
    """Its head is a proper noun."""
    return mentions.kind == Kind.NAME


@COLUMNS.add(str)
def head_stem(mentions: Mentions) -> list[str]:
    """The head's first five letters, which "arrived" and "arrival" share."""
    return [intern(lemma[:5]) for lemma in mentions.head_lemma.tolist()]


@COLUMNS.add(str)
def initials(mentions: Mentions) -> list[str]:
    """The first letters of `core_string`, if it has several words."""
    parts = ([word for word in core.split() if len(word) > 3] for core in mentions.core_string)
    return ["".join(word[0] for word in words) if len(words) > 1 else "" for words in parts]


@COLUMNS.add(str)
def entity_label(mentions: Mentions) -> list[str]:
    """The label of the named entity that its head is in, or the empty string."""
    entities = (mentions.tokens.entity_at[head] for head in mentions.heads)
    return [entity[2] if entity else "" for entity in entities]


@COLUMNS.add(str)
def speaker(mentions: Mentions) -> list[str]:
    """Who says it according to the file, in lower case, or the empty string."""
    speakers = mentions.tokens.speakers
    return [(speakers[head] or "").lower() if speakers else "" for head in mentions.heads]


@COLUMNS.add(np.int32)
def speaker_turn(mentions: Mentions) -> np.ndarray:
    """How often the file's speaker has changed before it."""
    return np.cumsum(mentions.speaker != np.roll(mentions.speaker, 1))


@COLUMNS.add(np.int32)
def predicated_of(mentions: Mentions) -> np.ndarray:
    """For a predicate nominal, the head of its subject. Otherwise -1."""
    return np.where(mentions.role == Role.PREDICATE, mentions.clause_subject, -1)


@COLUMNS.add(np.int32)
def host(mentions: Mentions) -> list[int]:
    """The row of the smallest mention around it, or -1."""
    hosts, around = [], [-1]
    ends = [*mentions.end.tolist(), len(mentions.tokens)]
    for row in range(len(mentions)):
        while ends[around[-1]] < ends[row]:
            around.pop()
        hosts.append(around[-1])
        around.append(row)
    return hosts


@COLUMNS.add(np.int8)
def clause_depth(mentions: Mentions) -> np.ndarray:
    """How many arcs lie between its governor and the sentence's root, up to four."""
    above = mentions.tokens.codes.head
    word, depth = mentions.governor, np.zeros(len(mentions), dtype=np.int8)
    for _ in range(_DEEPEST):
        depth += above[word] != word
        word = above[word]
    return depth


@COLUMNS.add(np.int16)
def recent_repeats(mentions: Mentions) -> np.ndarray:
    """How many mentions in the 600 words before it have its head."""
    keys, ordered = mentions.once(_lemma_positions)
    return np.searchsorted(ordered, keys) - np.searchsorted(ordered, keys - _RECENT_WORDS)


@COLUMNS.add(np.int16)
def coming_repeats(mentions: Mentions) -> np.ndarray:
    """How many mentions in the 600 words after it have its head."""
    keys, ordered = mentions.once(_lemma_positions)
    return np.searchsorted(ordered, keys + _RECENT_WORDS) - np.searchsorted(ordered, keys, "right")


@COLUMNS.add(np.int32)
def lemma_number(mentions: Mentions) -> list[int]:
    """A number that mentions with the same `head_lemma` share."""
    numbers: dict[str, int] = {}
    return [numbers.setdefault(lemma, len(numbers)) for lemma in mentions.head_lemma.tolist()]


def _lemma_positions(mentions: Mentions) -> tuple[np.ndarray, np.ndarray]:
    keys = pair_keys(mentions.lemma_number, mentions.head)
    return keys, np.sort(keys)
