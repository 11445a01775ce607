"""Gender and class for words that no list holds, from the listed words that resemble them."""

from collections import Counter
from functools import cache, lru_cache
from math import log

import numpy as np

from corefkit.english.lexicon import FEMALE_NOUNS, MALE_NOUNS
from corefkit.syntax.vectors import WordVectors
from corefkit.wordlists import first_names, noun_supersenses

_PERSON_ENDINGS = ("ist", "man", "woman", "ian", "ess", "person")


def name_femininity(name: str, vectors: WordVectors) -> float:
    """The log-odds that an unlisted first name is a woman's, from its ending and its vector."""
    female, male = _name_endings()
    odds = 0.0
    for length in (1, 2, 3):
        ending = name[-length:]
        # A longer ending counts for more the more names have it, and else leaves the odds alone.
        prior = 1 / (1 + np.exp(-odds))
        odds = log((female[ending] + 6 * prior) / (male[ending] + 6 * (1 - prior)))
    row = vectors.rows([name.capitalize()])[0]
    return odds + float(vectors.table[row] @ _name_direction(vectors))


def noun_supersense(noun: str, vectors: WordVectors) -> str:
    """The supersense whose listed nouns are closest to this one, or the empty string."""
    if noun in noun_supersenses():
        return noun_supersenses()[noun]
    if (last := noun.rpartition("-")[2]) in noun_supersenses():
        return noun_supersenses()[last]
    if noun.endswith(_PERSON_ENDINGS) and not noun.endswith("ness"):
        return "person"
    names, centroids = _supersense_centroids(vectors)
    similarity = centroids @ vectors.table[vectors.rows([noun])[0]]
    return names[similarity.argmax()] if similarity.max() > 0.15 else ""


def noun_femininity(noun: str, vectors: WordVectors) -> float:
    """Above 1 for a noun that names women, below -1 for one that names men."""
    if noun in FEMALE_NOUNS or noun in MALE_NOUNS:
        return 5.0 if noun in FEMALE_NOUNS else -5.0
    if noun.endswith(("woman", "girl", "wife", "maid", "mother", "tress", "eress", "dess", "tess")):
        return 4.0
    if noun.endswith(("man", "boy", "father")) and noun not in ("human", "german", "roman"):
        return -3.0
    # Vectors also hold stereotypes, such as that nurses are women, so they never settle it alone.
    lean = vectors.table[vectors.rows([noun])[0]] @ _noun_direction(vectors)
    return float(np.clip(lean, -0.9, 0.9))


@cache
def _name_endings() -> tuple[Counter[str], Counter[str]]:
    def endings(gender: str) -> Counter[str]:
        names = [name for name, listed in first_names().items() if listed == gender]
        return Counter(name[-length:] for name in names for length in (1, 2, 3))

    return endings("female"), endings("male")


@lru_cache(maxsize=4)
def _name_direction(vectors: WordVectors) -> np.ndarray:
    def names(gender: str) -> list[str]:
        return [name.capitalize() for name, listed in first_names().items() if listed == gender]

    return _direction(vectors, names("female"), names("male"))


@lru_cache(maxsize=4)
def _noun_direction(vectors: WordVectors) -> np.ndarray:
    return _direction(vectors, sorted(FEMALE_NOUNS), sorted(MALE_NOUNS))


def _direction(vectors: WordVectors, female: list[str], male: list[str]) -> np.ndarray:
    """A vector whose product with a typical female word is 1 more than with a typical male one."""
    women, men = _mean(vectors, female), _mean(vectors, male)
    middle, direction = (women + men) / 2, women - men
    direction -= middle * (direction @ middle) / (middle @ middle + 1e-9)
    return direction / (direction @ direction + 1e-9)


@lru_cache(maxsize=4)
def _supersense_centroids(vectors: WordVectors) -> tuple[list[str], np.ndarray]:
    members: dict[str, list[str]] = {}
    for noun, supersense in noun_supersenses().items():
        members.setdefault(supersense, []).append(noun)
    names = [name for name, nouns in members.items() if len(nouns) > 300]
    centroids = np.array([_mean(vectors, members[name]) for name in names])
    centroids -= centroids.mean(axis=0)
    return names, centroids / (np.linalg.norm(centroids, axis=1, keepdims=True) + 1e-9)


def _mean(vectors: WordVectors, listed: list[str]) -> np.ndarray:
    rows = vectors.rows(listed)
    return vectors.table[rows[rows >= 0]].sum(axis=0) / max((rows >= 0).sum(), 1)
