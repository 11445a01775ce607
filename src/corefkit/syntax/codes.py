"""The token arrays as numbers, for the models that look at every word at once."""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING
from zlib import crc32

import numpy as np

if TYPE_CHECKING:
    from corefkit.syntax.tokens import Tokens


def _vocabulary(listed: str) -> tuple[str, ...]:
    return ("none", "other", *listed.split())


TAGS = _vocabulary(
    "NN NNS NNP NNPS PRP PRP$ DT CD JJ JJR JJS RB IN TO CC POS VB VBD VBG VBN VBP VBZ MD WDT WP "
    "WRB UH HYPH , . : `` '' -LRB- -RRB- RP SYM"
)
DEPS = _vocabulary(
    "ROOT nsubj nsubjpass dobj dative pobj poss attr oprd appos compound nmod conj npadvmod amod "
    "nummod det prep relcl acl advcl ccomp xcomp pcomp acomp advmod punct cc case dep intj "
    "parataxis mark aux agent csubj predet quantmod expl"
)
ENTITY_LABELS = _vocabulary(
    "PERSON ORG GPE LOC FAC NORP PRODUCT EVENT WORK_OF_ART LAW LANGUAGE DATE TIME CARDINAL"
)
FUNCTION_WORDS = _vocabulary(
    "the a an this that these those some any no every each all both another such many one "
    "i me my we us our you your he him his she her it its they them their there here who which "
    "of in to for with on at by from as like than about and or but if when because not "
    "is are was were 's be have has had , . : ; ? ( ) [ - — \" “ ”"
)
VERBS = _vocabulary(
    "is 's was are were be have has had do did know think mean thank see say said says like want "
    "get got make take go let seems means"
)
SHAPES = _vocabulary("lower capitalised upper digits")


class Codes:
    """One entry a word, and a last one that stands for "no word" both at -1 and past the end."""

    def __init__(self, tokens: "Tokens") -> None:
        length = len(tokens)
        self.tag = _coded(tokens.tags, TAGS)
        self.dep = _coded(tokens.deps, DEPS)
        self.function_word = _coded(tokens.lower, FUNCTION_WORDS)
        self.verb = _coded(tokens.lower, VERBS)
        self.head = np.array([*tokens.heads, length])
        self.left = np.array([*tokens.left, length])
        self.right = np.array([*tokens.right, length])
        self.word = np.array([*map(_checksum, tokens.lower), 0])
        """A checksum of the word in lower case, the same in every document."""
        self.shape = np.array([*map(_shape, tokens.words), 0], dtype=np.int8)
        bounds = np.array([*tokens.sentence_starts, length])
        self.sentence_start = bounds[tokens.sentence]
        self.sentence_end = bounds[tokens.sentence + 1]
        self.text_start, self.text_end = np.zeros(length + 1, int), np.full(length + 1, length)
        self.entity = np.zeros(length + 1, dtype=np.int8)
        self.entity_start = np.arange(length + 1)
        self.entity_end = self.entity_start + 1
        labels = _coded((label for _, _, label in tokens.entities), ENTITY_LABELS)
        for (start, end, _), label in zip(tokens.entities, labels, strict=False):
            self.entity[start:end] = label
            self.entity_start[start:end], self.entity_end[start:end] = start, end

    def has_tag(self, tags: str) -> np.ndarray:
        """Which words have one of these tags, given with spaces between."""
        return _membership(tags, TAGS)[self.tag]

    def has_dep(self, deps: str) -> np.ndarray:
        return _membership(deps, DEPS)[self.dep]

    def is_word(self, function_words: str) -> np.ndarray:
        return _membership(function_words, FUNCTION_WORDS)[self.function_word]

    def child(self, deps: str) -> np.ndarray:
        """Each word's first dependent with one of these labels, or -1."""
        found = np.full(len(self.head), -1)
        children = np.flatnonzero(self.has_dep(deps))[::-1]
        found[self.head[children]] = children
        return found


def _coded(labels: Iterable[str], vocabulary: tuple[str, ...]) -> np.ndarray:
    code_of = _positions(vocabulary).get
    return np.array([code_of(label, 1) for label in labels] + [0], dtype=np.int8)


@lru_cache
def _positions(vocabulary: tuple[str, ...]) -> dict[str, int]:
    return {label: code for code, label in enumerate(vocabulary) if code}


@lru_cache
def _membership(listed: str, vocabulary: tuple[str, ...]) -> np.ndarray:
    members = np.zeros(len(vocabulary), dtype=bool)
    members[[vocabulary.index(label) for label in listed.split()]] = True
    return members


def _checksum(word: str) -> int:
    return crc32(word.encode(errors="replace"))


def _shape(word: str) -> int:
    if word.islower():
        return 2
    if word.istitle():
        return 3
    return 4 if word.isupper() else 5 if word[:1].isdigit() else 1
