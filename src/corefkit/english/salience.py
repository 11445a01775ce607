"""Columns for how salient a mention is, and for which anaphors it could be the antecedent of."""

import numpy as np

from corefkit.english.lexicon import column
from corefkit.keys import pair_keys
from corefkit.mentions import Word
from corefkit.mentions.categories import Animacy, Gender, Number, SemanticClass
from corefkit.mentions.table import Mentions

_RECENT_WORDS = 600
_DEEPEST = 4


@column(np.int8)
def clause_depth(mentions: Mentions) -> np.ndarray:
    """How many arcs lie between its governor and the sentence's root, up to four."""
    above = mentions.tokens.codes.head
    word, depth = mentions.governor, np.zeros(len(mentions), dtype=np.int8)
    for _ in range(_DEEPEST):
        depth += above[word] != word
        word = above[word]
    return depth


@column(np.int16)
def recent_repeats(mentions: Mentions) -> np.ndarray:
    """How many mentions in the 600 words before it have its head."""
    keys, ordered = mentions.once(_lemma_positions)
    return np.searchsorted(ordered, keys) - np.searchsorted(ordered, keys - _RECENT_WORDS)


@column(np.int16)
def coming_repeats(mentions: Mentions) -> np.ndarray:
    """How many mentions in the 600 words after it have its head."""
    keys, ordered = mentions.once(_lemma_positions)
    return np.searchsorted(ordered, keys + _RECENT_WORDS) - np.searchsorted(ordered, keys, "right")


@column(np.int32)
def lemma_number(mentions: Mentions) -> list[int]:
    """A number that mentions with the same `head_lemma` share."""
    numbers: dict[str, int] = {}
    return [numbers.setdefault(lemma, len(numbers)) for lemma in mentions.head_lemma.tolist()]


@column(np.int8)
def agreement_class(mentions: Mentions) -> np.ndarray:
    """Its column in `could_be`: its pronoun, or else its semantic class."""
    return np.where(mentions.is_pronoun, mentions.pronoun, len(Word) + mentions.semantic_class)


@column(bool)
def could_be(mentions: Mentions) -> np.ndarray:
    """For each pronoun and then each semantic class, whether such a mention could refer to it."""
    word, third = mentions.pronoun, mentions.person == 3
    one = third & (mentions.number != Number.PLURAL)
    many = third & (mentions.number != Number.SINGULAR)
    being, thing = mentions.animacy != Animacy.INANIMATE, mentions.animacy != Animacy.ANIMATE
    fits = dict.fromkeys(Word, many) | {
        Word.HE: one & being & np.isin(mentions.gender, (Gender.UNKNOWN, Gender.MALE)),
        Word.SHE: one & being & np.isin(mentions.gender, (Gender.UNKNOWN, Gender.FEMALE)),
        **dict.fromkeys((Word.IT, Word.THIS, Word.THAT), one & thing),
        **{own: word == own for own in (Word.I, Word.WE, Word.YOU)},
    }
    classes = [(mentions.semantic_class == kind) & third for kind in SemanticClass]
    return np.column_stack([*fits.values(), *classes])


def _lemma_positions(mentions: Mentions) -> tuple[np.ndarray, np.ndarray]:
    keys = pair_keys(mentions.lemma_number, mentions.head)
    return keys, np.sort(keys)
