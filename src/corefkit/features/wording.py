"""Features of how two mentions are worded, and of what their words mean."""

import numpy as np
import pandas as pd

from corefkit.features.helpers import all_found_in, categorical, found_in, same
from corefkit.features.pairs import Pairs
from corefkit.features.registry import feature
from corefkit.mentions import Word

_ROWS_AT_ONCE = 2000


@feature(group="lexical")
def lemma_match(pairs: Pairs) -> np.ndarray:
    """They have one head but for its number, or are forms of one pronoun."""
    return pairs.i.lemma_number == pairs.j.lemma_number


@feature(group="lexical")
def core_match(pairs: Pairs) -> np.ndarray:
    """The strings match up to the head."""
    return pairs.i.core_string == pairs.j.core_string


@feature(group="lexical")
def stem_match(pairs: Pairs) -> np.ndarray:
    """The heads start alike, as "arrived" and "arrival" do."""
    return pairs.i.head_stem == pairs.j.head_stem


@feature(group="lexical")
def head_inclusion(pairs: Pairs) -> pd.Categorical:
    """Whose head is among the other's words: neither, the anaphor's, the antecedent's or both."""
    of_j = found_in(pairs.j.head_number[:, None], pairs.i.content_words)[:, 0]
    of_i = found_in(pairs.i.head_number[:, None], pairs.j.content_words)[:, 0]
    return categorical(of_j + 2 * of_i, ("neither", "anaphor", "antecedent", "both"))


@feature(group="lexical")
def new_words(pairs: Pairs) -> np.ndarray:
    """How many of the anaphor's content words the antecedent lacks."""
    return _count_missing(pairs.j.content_words, pairs.i.content_words)


@feature(group="lexical")
def dropped_words(pairs: Pairs) -> np.ndarray:
    """How many of the antecedent's content words the anaphor lacks."""
    return _count_missing(pairs.i.content_words, pairs.j.content_words)


@feature(group="lexical")
def numeral_match(pairs: Pairs) -> pd.Categorical:
    """How the numbers in them compare: none, the same, only the antecedent's, or a new one."""
    i, j = pairs.i.numerals, pairs.j.numerals
    codes = np.select([~all_found_in(j, i), j[:, 0] > 0, i[:, 0] > 0], [3, 1, 2], 0)
    return categorical(codes, ("none", "same", "dropped", "new"))


@feature(group="lexical")
def first_word_match(pairs: Pairs) -> np.ndarray:
    """They start with the same word, as "her son" and "her boy" do."""
    words = pairs.document.codes.word
    return words[pairs.i.start] == words[pairs.j.start]


@feature(group="lexical")
def head_rarity(pairs: Pairs) -> np.ndarray:
    """How rare the anaphor's head is. A rare word that comes twice tends to name one thing."""
    return pairs.j.head_rarity


@feature(group="names")
def name_overlap(pairs: Pairs) -> pd.Categorical:
    """How two names' words compare: none shared, some, the anaphor's all, the other's, both."""
    i, j = pairs.i.name_parts, pairs.j.name_parts
    codes = found_in(j, i).any(axis=1) * (1 + all_found_in(j, i) + 2 * all_found_in(i, j))
    return categorical(codes, ("none", "some", "shorter", "longer", "same"))


@feature(group="names")
def nickname(pairs: Pairs) -> np.ndarray:
    """The names start alike, or one is the other's nickname: "Ben" or "Bill" for "William"."""
    return same(pairs.i.given_name, pairs.j.given_name)


@feature(group="names")
def abbreviation(pairs: Pairs) -> np.ndarray:
    """One's head is the other's initials."""
    return same(pairs.i.initials, pairs.j.head_word) | same(pairs.j.initials, pairs.i.head_word)


@feature(group="lexical")
def described_as(pairs: Pairs) -> np.ndarray:
    """One was said to be what the other's head names: "Fizz is a drink", then "the drink"."""
    i, j = pairs.i, pairs.j
    return ((i.description == j.head_number) & (i.description > 0)) | (
        (j.description == i.head_number) & (j.description > 0)
    )


@feature(group="meaning")
def same_supersense(pairs: Pairs) -> np.ndarray:
    """Their heads are nouns of one WordNet supersense."""
    return same(pairs.i.supersense, pairs.j.supersense)


@feature(group="names")
def demonym(pairs: Pairs) -> np.ndarray:
    """They name one place, or the place and its people."""
    return same(pairs.i.place_stem, pairs.j.place_stem)


@feature(group="agreement")
def gender_evidence(pairs: Pairs) -> np.ndarray:
    """Positive where the evidence of their genders agrees, and negative where it clashes."""
    return pairs.i.femininity * pairs.j.femininity


@feature(group="meaning")
def head_similarity(pairs: Pairs) -> np.ndarray:
    """The cosine of the heads' word vectors."""
    return cosines(pairs.document.vectors.table, pairs.i.head_rarity, pairs.j.head_rarity)


@feature(group="meaning")
def phrase_similarity(pairs: Pairs) -> np.ndarray:
    """The cosine of the phrases' mean word vectors."""
    return cosines(pairs.mentions.phrase_vector, pairs.i.row, pairs.j.row)


@feature(group="meaning")
def governor_similarity(pairs: Pairs) -> np.ndarray:
    """The cosine of the words that they are arguments of."""
    rows = pairs.document.vector_rows
    return cosines(pairs.document.vectors.table, rows[pairs.i.governor], rows[pairs.j.governor])


@feature(group="meaning")
def argument_fit(pairs: Pairs) -> np.ndarray:
    """The cosine of the antecedent's head and the word that the anaphor is an argument of."""
    rows = pairs.document.vector_rows
    return cosines(pairs.document.vectors.table, pairs.i.head_rarity, rows[pairs.j.governor])


@feature(group="meaning")
def pronoun_fit(pairs: Pairs) -> np.ndarray:
    """Where one is "he", "she", "it" or "they": the log-odds that the other is ever called that."""
    i, j, rows = pairs.i, pairs.j, np.arange(len(pairs))
    fit = np.full(len(pairs), np.nan, dtype=np.float32)
    for pronoun, other in ((i, j), (j, i)):
        third = (pronoun.pronoun >= Word.HE) & (pronoun.pronoun <= Word.THEY)
        fit[third] = other.pronoun_scores[rows[third], pronoun.pronoun[third] - Word.HE]
    return fit


@feature(group="meaning")
def pronoun_profile(pairs: Pairs) -> np.ndarray:
    """How alike they are in which of "he", "she", "it" and "they" would suit them."""
    i, j = np.exp(pairs.i.pronoun_scores / 2), np.exp(pairs.j.pronoun_scores / 2)
    return (i * j).sum(axis=1) / np.sqrt((i * i).sum(axis=1) * (j * j).sum(axis=1) + 1e-12)


@feature(group="context")
def same_governor(pairs: Pairs) -> np.ndarray:
    """They are arguments of the same word, said twice."""
    words = pairs.document.codes.word
    i, j = pairs.i.governor, pairs.j.governor
    return (words[i] == words[j]) & (i != j)


@feature(group="context")
def same_neighbours(pairs: Pairs) -> np.ndarray:
    """Of the word before them and the word after them, how many are the same."""
    words, i, j = pairs.document.codes.word, pairs.i, pairs.j
    return np.add(
        words[i.start - 1] == words[j.start - 1], words[i.end] == words[j.end], dtype="i1"
    )


def cosines(vectors: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The products of pairs of rows, rounded so that every processor gives the same."""
    found = np.empty(len(first), dtype=np.float32)
    for start in range(0, len(first), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        found[part] = np.einsum("ij,ij->i", vectors[first[part]], vectors[second[part]])
    return found.round(3)


def _count_missing(words: np.ndarray, others: np.ndarray) -> np.ndarray:
    return ((words != 0) & ~found_in(words, others)).sum(axis=1, dtype=np.int8)
