"""A person's name in its parts: titles, given names, surname and suffix."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from corefkit.english.lexicon import FEMALE_TITLES, MALE_TITLES, TITLES, words
from corefkit.mentions.categories import Gender
from corefkit.syntax.tokens import Tokens
from corefkit.wordlists import first_names, nicknames, noun_supersenses

_MALE = MALE_TITLES | words("signore senor mynheer massa marse viscount marquis fr")
_FEMALE = FEMALE_TITLES | words(
    "dona signorina senora senorita fraulein missus missis mis miz auntie aunty "
    "grandma granny widow marchioness mam'selle"
)
_TITLES = (
    (TITLES - words("st saint"))
    | _MALE
    | _FEMALE
    | words("mx squire parson deacon cap'n corporal commander constable superintendent nurse hon")
)
_SAME_TITLE = {
    variant: title
    for title, variants in {
        "mr": "mister monsieur herr signor signore senor mynheer",
        "mrs": "madame mme frau signora senora missus missis mis miz widow",
        "miss": "mademoiselle mlle mam'selle signorina senorita fraulein",
        "dr": "doctor",
        "prof": "professor",
        "captain": "capt cap'n",
        "colonel": "col",
        "aunt": "auntie aunty",
    }.items()
    for variant in variants.split()
}
_EPITHETS = words("poor dear dearest darling old young little good sweet honest oh o ah")
_PARTICLES = words("de du da di del della van von der den la le bin ibn al el st saint")
GENERATIONS = words("jr sr ii iii iv")
_SUFFIXES = GENERATIONS | words("junior senior esq phd md qc kc mp obe mbe cbe dds rn")
_HONOUR = re.compile(r"(?!JR|SR|I[IV])[A-Z]{2,4}")
_LONGEST = 8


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
        if _FEMALE.intersection(self.titles):
            return Gender.FEMALE
        return Gender.MALE if _MALE.intersection(self.titles) else Gender.UNKNOWN


def name_span(tokens: Tokens, start: int, end: int, head: int) -> tuple[int, int]:
    """The run of capitalised words around a mention's head: "Mr. Lee" of "my dear Mr. Lee's"."""
    first, last = head, head + 1
    while first > max(start, head - _LONGEST) and _continues_name(tokens, first - 1):
        first -= 1
    while last < min(end, head + _LONGEST) and _continues_name(tokens, last):
        last += 1
    if last + 1 < end and tokens.words[last] == "," and _plain(tokens.words[last + 1]) in _SUFFIXES:
        last += 2
    while first < head and (tokens.lower[first] in _EPITHETS or tokens.words[first] in ".,-"):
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
    while len(parts) > 1 and parts[-1] in _SUFFIXES:
        last = parts.pop()
        suffix = {"junior": "jr", "senior": "sr"}.get(last, last if last in GENERATIONS else suffix)
    if len(parts) > 1 and written[0] == "M." and parts[1] not in first_names():
        parts[0] = "monsieur"
    # The name follows the last title or role, as in "Acme Chairman Dr. Ada Lee". The last word
    # is a name even if it could be a title, as in "Dr. King".
    roles = [at for at, part in enumerate(parts[:-1]) if part in _TITLES or _is_role(part)]
    begins = roles[-1] + 1 if roles else int(len(parts) == 1 and parts[0] in _TITLES)
    titles = tuple(_SAME_TITLE.get(part, part) for part in parts[:begins] if part in _TITLES)
    return Name(titles, tuple(parts[begins:]), suffix)


def is_short_for(short: str, full: str) -> bool:
    """Whether one given name is a nickname of another: Bill of William, or Evie of Evelyn."""
    if full in nicknames().get(short, ()):
        return True
    if len(short) < 3 or len(full) < len(short) + 2 or short in nicknames():
        return False
    stem = short.removesuffix("ie").removesuffix("y")
    if stem != short and len(stem) > 1 and stem[-1] == stem[-2]:
        stem = stem[:-1]
    # Paul is not short for Pauline, nor Mary for Margaret.
    genders = {first_names().get(short), first_names().get(full)}
    is_full = any(short in names for names in nicknames().values())
    return (
        full.startswith(stem)
        and None not in genders
        and genders != {"male", "female"}
        and not is_full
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
        return tag.startswith("NNP") or _plain(word) in _TITLES or (tag == "NN" and word.isupper())
    before = tokens.words[at - 1] if at else ""
    if word == ".":
        return len(before) == 1 or before.lower() in ("mr", "mrs", "ms", "dr", "st", "mme", "mlle")
    return word in _PARTICLES or (word == "-" and tokens.tags[at] == "HYPH")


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
        if joined and (attach or part == "-") and joined[-1] not in _TITLES:
            joined[-1] += part
        elif part != "-":
            joined.append(part)
        # Al, Del and Van are given names too.
        attach = part == "-" or (part in _PARTICLES and (at > 0 or part not in ("al", "del")))
    return joined


def _is_role(word: str) -> bool:
    return noun_supersenses().get(word) == "person" and word not in first_names()
