"""Columns for what a mention looks like: its words, its kind, its determiner and its vector."""

from sys import intern

import numpy as np

from corefkit.english import pleonastic
from corefkit.english.detect import is_pronoun_at
from corefkit.english.lexicon import DETERMINERS, PRONOUNS, Pronoun, column, words
from corefkit.mentions.categories import Determiner, Form, Kind, Word
from corefkit.mentions.table import Mentions, padded
from corefkit.syntax.tokens import Tokens
from corefkit.wordlists import noun_supersenses

_ARTICLES = words("a an the this that these those")
_IRREGULAR = {"children": "child", "people": "person", "feet": "foot", "teeth": "tooth"}
_PLURAL_ENDINGS = (("s", ""), ("ies", "y"), ("es", ""), ("ves", "f"), ("ves", "fe"), ("men", "man"))
_CONTENT_TAGS = ("NN", "JJ", "CD", "VBN", "VBG", "FW")
_WORDS_COMPARED = 6


def singular(word: str) -> str:
    for ending, replacement in _PLURAL_ENDINGS:
        if word.endswith(ending) and word[: -len(ending)] + replacement in noun_supersenses():
            return word[: -len(ending)] + replacement
    return _IRREGULAR.get(word, word)


def lemma_of(tokens: Tokens, word: int) -> str:
    return singular(tokens.lower[word]) if tokens.tags[word] == "NNS" else tokens.lower[word]


def pronouns(mentions: Mentions) -> list[Pronoun | None]:
    tokens = mentions.tokens
    return [
        PRONOUNS[tokens.lower[head]] if is_pronoun_at(tokens, head) and not joined else None
        for head, joined in zip(mentions.heads, mentions.is_coordination.tolist(), strict=True)
    ]


@column(str)
def head_lemma(mentions: Mentions) -> list[str]:
    """The head word in the singular, or a pronoun's subject form: "he" for "his"."""
    return [
        pronoun.lemma if pronoun else intern(lemma_of(mentions.tokens, head))
        for head, pronoun in zip(mentions.heads, mentions.once(pronouns), strict=True)
    ]


@column(str)
def match_string(mentions: Mentions) -> list[str]:
    """Its words in lower case, without a leading article or demonstrative or a final 's."""
    return [_plain(mentions.tokens, start, end) for start, end in mentions.spans]


@column(str)
def core_string(mentions: Mentions) -> list[str]:
    """`match_string` without what follows the head, unless that is part of a name."""
    tokens, cores = mentions.tokens, []
    for (start, end, head), joined in zip(mentions.found, mentions.is_coordination, strict=True):
        entity = tokens.entity_at[head]
        core_end = end if joined else min(end, entity[1]) if entity else head + 1
        cores.append(_plain(tokens, start, core_end))
    return cores


@column(bool)
def is_coordination(mentions: Mentions) -> list[bool]:
    """It joins several phrases, as "Ada and Bo" does."""
    tokens, joined = mentions.tokens, []
    for start, end, head in mentions.found:
        conjunct = tokens.child(head, "conj") if end - start > 2 else None
        entity = tokens.entity_at[head]
        one_name = entity and conjunct and entity[1] > conjunct and entity[2] != "PERSON"
        joined.append(conjunct is not None and conjunct < end and not one_name)
    return joined


@column(Kind)
def kind(mentions: Mentions) -> list[Kind]:
    """Pronoun, name, nominal, or other, such as a verb."""
    tokens = mentions.tokens

    def kind_of(head: int) -> Kind:
        tag = tokens.tags[head]
        if tag.startswith("NNP"):
            return Kind.NAME
        if tag.startswith(("V", "RB", "JJ")) and tokens.child(head, "det") is None:
            return Kind.OTHER
        return Kind.NOMINAL

    return [
        Kind.PRONOUN if pronoun else kind_of(head)
        for head, pronoun in zip(mentions.heads, mentions.once(pronouns), strict=True)
    ]


@column(bool)
def is_pleonastic(mentions: Mentions) -> list[bool]:
    """It is an "it" that by rule refers to nothing. Only a learned mention can be."""
    return [pleonastic.is_pleonastic(mentions.tokens, head) for head in mentions.heads]


@column(Form)
def form(mentions: Mentions) -> list[Form]:
    """A pronoun's form: plain, possessive, reflexive or demonstrative."""
    tags = mentions.tokens.tags
    return [
        Form.NONE if not pronoun else Form.POSSESSIVE if tags[head] == "PRP$" else pronoun.form
        for head, pronoun in zip(mentions.heads, mentions.once(pronouns), strict=True)
    ]


@column(Determiner)
def determiner(mentions: Mentions) -> list[Determiner]:
    """Definite, demonstrative, indefinite, possessive, quantifier, numeral or none."""
    tokens = mentions.tokens

    def determiner_of(start: int, head: int) -> Determiner:
        if start == head:
            return Determiner.NONE
        if tokens.child(head, "poss") is not None:
            return Determiner.POSSESSIVE
        article = tokens.child(head, "det")
        word = start if article is None or article < start else article
        if tokens.lower[word] in DETERMINERS:
            return DETERMINERS[tokens.lower[word]]
        return Determiner.NUMERAL if tokens.deps[start] == "nummod" else Determiner.NONE

    return [determiner_of(start, head) for start, _, head in mentions.found]


def word_numbers(mentions: Mentions) -> list[int]:
    """A number for each content word of the document, shared by its plural, and 0 for others."""
    tokens, numbers = mentions.tokens, {"": 0}
    return [
        numbers.setdefault(lemma_of(tokens, word), len(numbers))
        if tag.startswith(_CONTENT_TAGS)
        else 0
        for word, tag in enumerate(tokens.tags)
    ]


@column(np.int32)
def head_number(mentions: Mentions) -> np.ndarray:
    """The head's number, as in `content_words`, or 0 if it is no content word."""
    return np.asarray(mentions.once(word_numbers), dtype=np.int32)[mentions.head]


@column(np.int32)
def content_words(mentions: Mentions) -> np.ndarray:
    """Numbers for its first six nouns, adjectives and numerals, then zeros."""
    numbers = mentions.once(word_numbers)
    found = [
        list(filter(None, numbers[start : min(end, start + 30)])) for start, end in mentions.spans
    ]
    return padded(found, _WORDS_COMPARED)


@column(np.int32)
def modifiers(mentions: Mentions) -> np.ndarray:
    """Numbers for up to four content words before the head, then zeros."""
    numbers = mentions.once(word_numbers)
    found = [
        list(filter(None, numbers[max(start, head - 8) : head]))
        for start, _, head in mentions.found
    ]
    return padded(found, 4)


def _plain(tokens: Tokens, start: int, end: int) -> str:
    if end - start > 1 and tokens.tags[end - 1] == "POS":
        end -= 1
    if end - start > 1 and tokens.lower[start] in _ARTICLES:
        start += 1
    return intern(" ".join(tokens.lower[start:end]))


@column(Word)
def pronoun(mentions: Mentions) -> list[Word]:
    """Which pronoun it is, whatever its case, or none."""
    return [Word[found.lemma.upper()] if found else Word.NONE for found in mentions.once(pronouns)]


@column(np.int32)
def description(mentions: Mentions) -> np.ndarray:
    """The `head_number` of a phrase that says what it is, by apposition or after "is", or 0."""
    codes = mentions.tokens.codes
    apposed = codes.child("appos")[mentions.head]
    predicate = codes.child("attr oprd")[codes.head[mentions.head]]
    is_subject = codes.has_dep("nsubj nsubjpass")[mentions.head]
    word = np.where(apposed >= 0, apposed, np.where(is_subject, predicate, -1))
    return np.append(mentions.once(word_numbers), 0)[word]


@column(np.int32)
def head_rarity(mentions: Mentions) -> np.ndarray:
    """The head's row among the word vectors, where common words come first, or -1."""
    return mentions.tokens.vector_rows[mentions.head]


@column(np.int32)
def numerals(mentions: Mentions) -> np.ndarray:
    """Checksums of its first two numbers, then zeros."""
    codes = mentions.tokens.codes
    positions = np.flatnonzero(codes.has_tag("CD"))
    first = np.searchsorted(positions, mentions.start)
    positions = np.append(positions, [len(mentions.tokens)] * 2)  # For mentions after the last.
    at = np.column_stack([positions[first], positions[first + 1]])
    return np.where(at < mentions.end[:, None], codes.word[at] >> 1, 0)


@column(np.float32)
def phrase_vector(mentions: Mentions) -> np.ndarray:
    """The mean direction of the vectors of its head and its modifiers."""
    tokens = mentions.tokens
    is_content = tokens.codes.has_tag("NN NNS NNP NNPS JJ").tolist()
    words = [
        [head + 1, *(word + 1 for word in range(start, min(end, start + 8)) if is_content[word])]
        for start, end, head in mentions.found
    ]
    total = np.zeros((len(mentions), tokens.vectors.table.shape[1]), dtype=np.float32)
    vector_rows = np.append(-1, tokens.vector_rows)  # Padding gets the vector of zeros.
    for positions in padded(words, 4).T:
        total += tokens.vectors.table[vector_rows[positions]]
    total /= np.linalg.norm(total, axis=1, keepdims=True) + 1e-9
    return total
