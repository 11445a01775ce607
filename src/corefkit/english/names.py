"""Names in their parts, and the columns by which two spellings of a name or a date are known."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from sys import intern
from typing import NamedTuple

import numpy as np

from corefkit.english.lexicon import (
    COMPANY_SUFFIXES,
    EPITHETS,
    FEMALE_TITLES,
    GENERATIONS,
    IRREGULAR_DEMONYMS,
    LINKING_WORDS,
    MALE_TITLES,
    MONTHS,
    NAME_SUFFIXES,
    PARTICLES,
    TITLES,
    USUAL_TITLE,
    column,
)
from corefkit.mentions.categories import Gender, Kind, SemanticClass
from corefkit.mentions.table import Mentions, padded
from corefkit.syntax.tokens import Tokens
from corefkit.wordlists import first_names, nicknames, noun_supersenses

_HONOUR = re.compile(r"(?!JR|SR|I[IV])[A-Z]{2,4}")
_LONGEST = 8
_ENDING = re.compile(r"(?<=\w{3})(?:ian|ean|an|ese|ish|ia|ey|[aeioy])$")
# Files write a speaker as Ada_Lee or AdaLee.
_WORD_BREAK = re.compile(r"[\s_]+|(?<=[a-z]{2})(?<!Mac)(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_NUMERIC_DATE = re.compile(r"(\d{1,4}) ?[-/.] ?(\d{1,2}) ?[-/.] ?(\d{1,4})")
_DAY = re.compile(r"(\d{1,2})(?:st|nd|rd|th)?")
_YEAR = re.compile(r"[12]\d{3}")


class Name(NamedTuple):
    """All parts are in lower case and without full stops."""

    titles: tuple[str, ...]
    words: tuple[str, ...]
    """Given names and surname. "de Vries" and "Smith-Jones" are one word each."""
    suffix: str = ""
    """Jr., Sr. or a numeral. Honours such as QC tell no two people apart, and are left out."""

    @property
    def gender(self) -> Gender:
        """What its titles say."""
        if FEMALE_TITLES.intersection(self.titles):
            return Gender.FEMALE
        return Gender.MALE if MALE_TITLES.intersection(self.titles) else Gender.UNKNOWN


def name_span(tokens: Tokens, start: int, end: int, head: int) -> tuple[int, int]:
    """The run of capitalised words around a mention's head: "Mr. Lee" of "my dear Mr. Lee's"."""
    first, last = head, head + 1
    while first > max(start, head - _LONGEST) and _continues_name(tokens, first - 1):
        first -= 1
    while last < min(end, head + _LONGEST) and _continues_name(tokens, last):
        last += 1
    if (
        last + 1 < end
        and tokens.words[last] == ","
        and _plain(tokens.words[last + 1]) in NAME_SUFFIXES
    ):
        last += 2
    while first < head and (tokens.lower[first] in EPITHETS or tokens.words[first] in ".,-"):
        first += 1
    while last > head + 1 and not tokens.words[last - 1][0].isupper():
        last -= 1
    return first, last


@lru_cache(maxsize=4096)
def parse_name(written: tuple[str, ...]) -> Name:
    """The parts of a name, given its words. A title alone, such as "Colonel", has no `words`."""
    while len(written) > 2 and _HONOUR.fullmatch(written[-1]) and not written[0].isupper():
        written = written[:-1]
    parts = _joined([part for part in map(_plain, written) if part not in ("", ",")])
    suffix = ""
    while len(parts) > 1 and parts[-1] in NAME_SUFFIXES:
        last = parts.pop()
        suffix = {"junior": "jr", "senior": "sr"}.get(last, last if last in GENERATIONS else suffix)
    if len(parts) > 1 and written[0] == "M." and parts[1] not in first_names():
        parts[0] = "monsieur"
    # The name follows the last title or role, as in "Acme Chairman Dr. Ada Lee". The last word
    # is a name even if it could be a title, as in "Dr. King".
    # Capitals inside a name are a role too, as in "Acme CFO Ada Lee".
    inside = written[1:-1] if written and not written[-1].isupper() else ()
    known = TITLES.union(word.lower() for word in inside if _HONOUR.fullmatch(word))
    roles = [at for at, part in enumerate(parts[:-1]) if part in known or _is_role(part)]
    begins = roles[-1] + 1 if roles else int(len(parts) == 1 and parts[0] in TITLES)
    titles = tuple(USUAL_TITLE.get(part, part) for part in parts[:begins] if part in TITLES)
    return Name(titles, tuple(parts[begins:]), suffix)


def parse_label(label: str) -> Name:
    """The parts of the name that a file or a caller gives a speaker."""
    return parse_name(tuple(_WORD_BREAK.split(label)))


def listed_gender(given: str) -> Gender:
    """What the list of first names says of one."""
    listed = first_names().get(given, "")
    return {"male": Gender.MALE, "female": Gender.FEMALE}.get(listed, Gender.UNKNOWN)


def is_short_for(short: str, full: str) -> bool:
    """Whether one given name is a nickname of another: Bill of William, or Evie of Evelyn."""
    if full in nicknames().get(short, ()):
        return True
    if len(short) < 3 or len(full) < len(short) + 2 or short in nicknames():
        return False
    stem = short.removesuffix("ie").removesuffix("y")
    if len(stem) > (3 if stem == short else 1) and stem[-1] == stem[-2]:
        stem = stem[:-1]
    # Paul is not short for Pauline, nor Mary for Margaret.
    genders = {first_names().get(short), first_names().get(full)}
    return (
        full.startswith(stem)
        and None not in genders
        and genders != {"male", "female"}
        and not any(short in names for names in nicknames().values())
    )


def same_given_name(one: str, other: str) -> bool:
    if len(one) == 1 or len(other) == 1:
        return one[0] == other[0]
    return one == other or is_short_for(one, other) or is_short_for(other, one)


def _continues_name(tokens: Tokens, at: int) -> bool:
    word = tokens.words[at]
    if word[:1].isupper() and "--" not in word:
        # Any word has a capital at the start of a sentence or a quotation.
        tag = tokens.tags[at]
        return tag.startswith("NNP") or _plain(word) in TITLES or (tag == "NN" and word.isupper())
    before = tokens.words[at - 1] if at else ""
    if word == ".":
        return len(before) == 1 or before.lower() in ("mr", "mrs", "ms", "dr", "st", "mme", "mlle")
    return word in PARTICLES or (word == "-" and tokens.tags[at] == "HYPH")


def _plain(word: str) -> str:
    # The tokeniser may leave a dash and the next word attached.
    if not word.isascii():
        letters = unicodedata.normalize("NFD", word)
        word = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return word.partition("--")[0].lower().replace("’", "'").replace(".", "").strip('_*"“”!?')


def _joined(parts: list[str]) -> list[str]:
    """Make one word of a hyphenated name, and of a particle with what follows it."""
    joined: list[str] = []
    attach = False
    for at, part in enumerate(parts):
        if joined and (attach or part == "-") and joined[-1] not in TITLES:
            joined[-1] += part
        elif part != "-":
            joined.append(part)
        # Al, Del and Van are given names too.
        attach = part == "-" or (part in PARTICLES and (at > 0 or part not in ("al", "del")))
    return joined


def _is_role(word: str) -> bool:
    return noun_supersenses().get(word) == "person" and word not in first_names()


def name_heads(mentions: Mentions) -> dict[int, int]:
    """The rows that may have a name, each with its head: "Ada" in "her sister, Ada" too."""
    tokens, heads = mentions.tokens, {}
    for row in np.flatnonzero(~mentions.is_coordination & ~mentions.is_pronoun).tolist():
        _, end, head = mentions.found[row]
        apposed = tokens.child(head, "appos") if end > head + 1 else None
        if (
            apposed
            and apposed < end
            and tokens.tags[apposed] == "NNP"
            and not mentions.is_name[row]
        ):
            heads[row] = apposed
        elif tokens.words[head].istitle() or mentions.is_name[row]:
            heads[row] = head
    return heads


def name_words(mentions: Mentions) -> list[tuple[str, ...]]:
    """The words of each proper name, titles included, in lower case and without full stops."""
    tokens, names = mentions.tokens, [tuple[str, ...]()] * len(mentions)
    for row, head in mentions.once(name_heads).items():
        if not tokens.tags[head].startswith("NNP"):
            continue
        start, end = mentions.spans[row]
        first, last = name_span(tokens, start, end, head)
        # Only the recogniser knows that "Bank of England" is one name.
        if (entity := tokens.entity_at[head]) and entity[2] != "PERSON":
            is_titled = _plain(tokens.words[first]) in TITLES
            first, last = (
                min(first if is_titled else head, max(start, entity[0])),
                min(end, entity[1]),
            )
        name = [intern(word.replace(".", "")) for word in tokens.lower[first:last]]
        name = [word for word in name if word not in ("", "'s", "'")]
        names[row] = tuple(name[1:] if name[:1] == ["the"] and len(name) > 1 else name)
    return names


def parsed_names(mentions: Mentions) -> list[Name]:
    """Each mention's name in its parts. Only a person's has titles, or words that join."""
    is_person = (mentions.semantic_class == SemanticClass.PERSON).tolist()
    return [
        parse_name(name) if person and len(name) > 1 else Name((), name)
        for name, person in zip(mentions.once(name_words), is_person, strict=True)
    ]


@column(str)
def surname(mentions: Mentions) -> list[str]:
    """A person's last name, or only name."""
    return [name[-1] if name else "" for name in _of_people(mentions)]


@column(str)
def first_name(mentions: Mentions) -> list[str]:
    """A person's first name, where another follows it."""
    return [name[0] if len(name) > 1 else "" for name in _of_people(mentions)]


@column(str)
def given_name(mentions: Mentions) -> list[str]:
    """The first three letters of a name, or of the name that it is a nickname of."""
    firsts = (name.words[0] if name.words else "" for name in mentions.once(parsed_names))
    return [intern(nicknames().get(first, [first])[0][:3]) for first in firsts]


@column(str)
def bare_name(mentions: Mentions) -> list[str]:
    """A name without "the", full stops, or an ending such as "Inc."."""
    return [intern(" ".join(without_company_suffix(name))) for name in mentions.once(name_words)]


@column(str)
def acronym(mentions: Mentions) -> list[str]:
    """The initials of a name of several words."""
    return [acronym_of(name) for name in mentions.once(name_words)]


@column(str)
def bare_acronym(mentions: Mentions) -> list[str]:
    """The initials of `bare_name`."""
    return [acronym_of(name.split()) for name in mentions.bare_name]


@column(np.int32)
def name_parts(mentions: Mentions) -> np.ndarray:
    """Numbers for up to four words of a name, without titles, then zeros."""
    numbers = {"": 0}
    parts = [
        [numbers.setdefault(word, len(numbers)) for word in name if word not in LINKING_WORDS][-4:]
        for _, name, _ in mentions.once(parsed_names)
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


def _of_people(mentions: Mentions) -> list[tuple[str, ...]]:
    is_person = (mentions.semantic_class == SemanticClass.PERSON).tolist()
    names = mentions.once(parsed_names)
    return [name.words if person else () for name, person in zip(names, is_person, strict=True)]


def firm_rows(mentions: Mentions) -> list[int]:
    """The names that end in "Ltd" or the like."""
    names = zip(mentions.once(name_words), mentions.is_name.tolist(), strict=True)
    return [
        row
        for row, (name, is_name) in enumerate(names)
        if is_name and len(name) > 1 and name[-1] in COMPANY_SUFFIXES
    ]


def without_company_suffix(name: tuple[str, ...]) -> tuple[str, ...]:
    while len(name) > 1 and (name[-1] in COMPANY_SUFFIXES or name[-1] in LINKING_WORDS):
        name = name[:-1]
    return name


def acronym_of(name: Sequence[str]) -> str:
    initials = [word[0] for word in name if word not in LINKING_WORDS]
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


@column(str)
def place_stem(mentions: Mentions) -> list[str]:
    """What a place and its people's name share: "ital" for "Italy" and for "the Italians"."""
    stems = []
    for name, label in zip(mentions.core_string, mentions.entity_label.tolist(), strict=True):
        if label == "NORP":
            name = (
                IRREGULAR_DEMONYMS.get(name)
                or IRREGULAR_DEMONYMS.get(name[:-1])
                or name.removesuffix("s")
            )
        stem = _ENDING.sub("", _ENDING.sub("", name)) if label in ("NORP", "GPE") else ""
        stems.append(intern(stem))
    return stems
