"""The values of the mention table's coded columns. Zero always means unknown or none."""

from enum import IntEnum
from functools import cache

import numpy as np


def among(codes: np.ndarray, *wanted: int) -> np.ndarray:
    """`np.isin` for a coded column, at a twentieth of the cost on a short text."""
    return _is_wanted(wanted)[codes]


@cache
def _is_wanted(wanted: tuple[int, ...]) -> np.ndarray:
    return np.isin(np.arange(np.iinfo(np.int8).max + 1), wanted)


class _Code(IntEnum):
    # NumPy looks for this in every comparison, and a failed search of an enum triples the cost.
    __array_ufunc__ = np.ndarray.__array_ufunc__


class Kind(_Code):
    OTHER = 0  # A verb, an adjective or an adverb.
    PRONOUN = 1
    NAME = 2
    NOMINAL = 3


class Number(_Code):
    UNKNOWN = 0
    SINGULAR = 1
    PLURAL = 2


class Gender(_Code):
    UNKNOWN = 0
    MALE = 1
    FEMALE = 2
    NEUTER = 3


class Animacy(_Code):
    UNKNOWN = 0
    ANIMATE = 1
    INANIMATE = 2


class SemanticClass(_Code):
    UNKNOWN = 0
    PERSON = 1
    ORGANISATION = 2
    LOCATION = 3
    TIME = 4
    QUANTITY = 5
    ANIMAL = 6
    OBJECT = 7
    ABSTRACT = 8


ENTITY_KINDS: dict[int, str] = {
    SemanticClass.PERSON: "person",
    SemanticClass.ORGANISATION: "organisation",
    SemanticClass.LOCATION: "place",
}
"""The classes that are a value of `Entity.kind`."""


class Form(_Code):
    """A pronoun's form."""

    NONE = 0
    PLAIN = 1
    POSSESSIVE = 2
    REFLEXIVE = 3
    DEMONSTRATIVE = 4


class Determiner(_Code):
    NONE = 0
    DEFINITE = 1
    DEMONSTRATIVE = 2
    INDEFINITE = 3
    POSSESSIVE = 4
    QUANTIFIER = 5
    NUMERAL = 6


class Role(_Code):
    """Grammatical roles, the more salient the higher."""

    OTHER = 0
    MODIFIER = 1
    APPOSITIVE = 2
    PREDICATE = 3
    OBLIQUE = 4
    POSSESSOR = 5
    INDIRECT_OBJECT = 6
    OBJECT = 7
    SUBJECT = 8


class Word(_Code):
    """Which pronoun a mention is, whatever its case. Any language's are named by this gloss."""

    NONE = 0
    HE = 1
    SHE = 2
    IT = 3
    THEY = 4
    I = 5  # noqa: E741
    WE = 6
    YOU = 7
    THIS = 8
    THAT = 9
    THESE = 10
    THOSE = 11


class Attribution(_Code):
    """How a quotation's speaker was found."""

    NONE = 0
    STATED = 1  # By a verb of speech beside it.
    ALTERNATION = 2  # As the speaker of the turn before last.
    NEARBY = 3  # As the subject of the sentence before it.


SIEVE_PASSES = (
    *("speakers", "exact_match", "precise_constructs", "strict_head", "head_and_words"),
    *("head_and_modifiers", "relaxed_head", "pronouns"),
)
"""The passes of Lee et al. (2011), from the most precise to the least."""
MAIN_SIEVE_PASSES = (*SIEVE_PASSES[:4], "pronouns")
