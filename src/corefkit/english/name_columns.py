"""Columns for names and dates, by which two spellings of one are recognised."""

import re
from sys import intern

import numpy as np

from corefkit.english.lexicon import COMPANY_SUFFIXES, MONTHS, NAME_SUFFIXES, TITLES, column, words
from corefkit.mentions.categories import Kind, SemanticClass
from corefkit.mentions.table import Mentions, padded
from corefkit.syntax.tokens import Tokens
from corefkit.wordlists import first_names, noun_supersenses

_LINKING_WORDS = words("the of and for & - , 's ' de la")
_NUMERIC_DATE = re.compile(r"(\d{1,4}) ?[-/.] ?(\d{1,2}) ?[-/.] ?(\d{1,4})")
_DAY = re.compile(r"(\d{1,2})(?:st|nd|rd|th)?")
_YEAR = re.compile(r"[12]\d{3}")


def name_words(mentions: Mentions) -> list[list[str]]:
    """The words of each name, titles included, in lower case and without full stops.

    "My friend Ada" and "the chair, Ada Lee" have the name that stands in apposition.
    """
    tokens, names = mentions.tokens, []
    for (start, end, head), kind, joined in zip(
        mentions.found, mentions.kind.tolist(), mentions.is_coordination.tolist(), strict=True
    ):
        apposed = tokens.child(head, "appos") if kind == Kind.NOMINAL and end > head + 1 else None
        if kind == Kind.NAME and not joined:
            names.append(_name_around(tokens, start, end, head))
        elif apposed and apposed < end and tokens.tags[apposed] == "NNP" and not joined:
            names.append(_name_around(tokens, head + 1, end, apposed))
        else:
            names.append([])
    return names


def personal_names(mentions: Mentions) -> list[list[str]]:
    """`name_words` without titles, roles and suffixes: "ada lee" of "Chair Dr. Ada Lee Jr."."""
    return [_personal(name) if len(name) > 1 else name for name in mentions.once(name_words)]


@column(str)
def entity_label(mentions: Mentions) -> list[str]:
    """The label of the named entity that its head is in, or the empty string."""
    entities = (mentions.tokens.entity_at[head] for head in mentions.heads)
    return [entity[2] if entity else "" for entity in entities]


@column(str)
def surname(mentions: Mentions) -> list[str]:
    """A person's last name, or only name."""
    return [name[-1] if name else "" for name in _of_people(mentions)]


@column(str)
def first_name(mentions: Mentions) -> list[str]:
    """A person's first name, where another follows it."""
    return [name[0] if len(name) > 1 else "" for name in _of_people(mentions)]


@column(str)
def bare_name(mentions: Mentions) -> list[str]:
    """A name without "the", full stops, or an ending such as "Inc."."""
    bare = []
    for name in mentions.once(name_words):
        while len(name) > 1 and (name[-1] in COMPANY_SUFFIXES or name[-1] in _LINKING_WORDS):
            name = name[:-1]
        bare.append(intern(" ".join(name)))
    return bare


@column(str)
def acronym(mentions: Mentions) -> list[str]:
    """The initials of a name of several words."""
    return [_initials(name) for name in mentions.once(name_words)]


@column(str)
def bare_acronym(mentions: Mentions) -> list[str]:
    """The initials of `bare_name`."""
    return [_initials(name.split()) for name in mentions.bare_name]


@column(np.int32)
def name_parts(mentions: Mentions) -> np.ndarray:
    """Numbers for up to four words of a name, without titles, then zeros."""
    numbers = {"": 0}
    parts = [
        [numbers.setdefault(word, len(numbers)) for word in name if word not in _LINKING_WORDS][-4:]
        for name in mentions.once(personal_names)
    ]
    return padded(parts, 4)


@column(np.int16)
def date(mentions: Mentions) -> np.ndarray:
    """A date's year, month and day, with 0 for what it leaves out. 1-08-2018 is 8 January."""
    dates = np.zeros((len(mentions), 3), dtype=np.int16)
    for row in np.flatnonzero(mentions.kind != Kind.PRONOUN).tolist():
        start, end, head = mentions.found[row]
        word = mentions.tokens.lower[head].rstrip(".")
        if end - start < 9 and (word in MONTHS or word[:1].isdigit()):
            dates[row] = _date(mentions.tokens.lower[start:end])
    return dates


def _name_around(tokens: Tokens, start: int, end: int, head: int) -> list[str]:
    entity = tokens.entity_at[head]
    first, last = (max(start, entity[0]), min(end, entity[1])) if entity else (head, head + 1)
    # A title stands outside a person's entity, and an unrecognised name has no entity at all.
    while first > start and tokens.tags[first - 1].startswith("NNP"):
        if entity and tokens.lower[first - 1].rstrip(".") not in TITLES:
            break
        first -= 1
    name = [intern(word.replace(".", "")) for word in tokens.lower[first:last]]
    name = [word for word in name if word and word not in ("'s", "'")]
    return name[1:] if name[:1] == ["the"] and len(name) > 1 else name


def _personal(name: list[str]) -> list[str]:
    def is_role(word: str) -> bool:
        return noun_supersenses().get(word) == "person" and word not in first_names()

    while len(name) > 1 and (name[-1] in NAME_SUFFIXES or name[-1] == ","):
        name = name[:-1]
    while len(name) > 1 and (name[0] in TITLES or is_role(name[0])):
        name = name[1:]
    return name


def _of_people(mentions: Mentions) -> list[list[str]]:
    is_person = (mentions.semantic_class == SemanticClass.PERSON).tolist()
    names = mentions.once(personal_names)
    return [name if person else [] for name, person in zip(names, is_person, strict=True)]


def _initials(name: list[str]) -> str:
    initials = [word[0] for word in name if word not in _LINKING_WORDS]
    return "".join(initials) if len(initials) > 1 else ""


def _date(parts: list[str]) -> tuple[int, int, int]:
    if numeric := _NUMERIC_DATE.fullmatch(" ".join(parts)):
        first, second, third = map(int, numeric.groups())
        if first > 31:
            return first, second, third
        return (third, second, first) if first > 12 else (third, first, second)
    year = next((int(part) for part in parts if _YEAR.fullmatch(part)), 0)
    month = next((MONTHS[part.rstrip(".")] for part in parts if part.rstrip(".") in MONTHS), 0)
    day = next((int(found[1]) for part in parts if (found := _DAY.fullmatch(part))), 0)
    return year, month, day if month else 0
