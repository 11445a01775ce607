"""The values of the mention table's coded columns. Zero always means unknown or none."""

from enum import IntEnum


class Kind(IntEnum):
    OTHER = 0  # A verb, an adjective or an adverb.
    PRONOUN = 1
    NAME = 2
    NOMINAL = 3


class Number(IntEnum):
    UNKNOWN = 0
    SINGULAR = 1
    PLURAL = 2


class Gender(IntEnum):
    UNKNOWN = 0
    MALE = 1
    FEMALE = 2
    NEUTER = 3


class Animacy(IntEnum):
    UNKNOWN = 0
    ANIMATE = 1
    INANIMATE = 2


class SemanticClass(IntEnum):
    UNKNOWN = 0
    PERSON = 1
    ORGANISATION = 2
    LOCATION = 3
    TIME = 4
    QUANTITY = 5
    ANIMAL = 6
    OBJECT = 7
    ABSTRACT = 8


class Form(IntEnum):
    """A pronoun's form."""

    NONE = 0
    PLAIN = 1
    POSSESSIVE = 2
    REFLEXIVE = 3
    DEMONSTRATIVE = 4


class Determiner(IntEnum):
    NONE = 0
    DEFINITE = 1
    DEMONSTRATIVE = 2
    INDEFINITE = 3
    POSSESSIVE = 4
    QUANTIFIER = 5
    NUMERAL = 6


class Role(IntEnum):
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
