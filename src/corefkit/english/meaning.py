"""Columns for what a mention means: vectors, stems and nicknames."""

from sys import intern

import numpy as np

from corefkit.english.form import pronouns, word_numbers
from corefkit.english.lexicon import column
from corefkit.english.name_columns import personal_names
from corefkit.mentions.categories import Word
from corefkit.mentions.table import Mentions, padded

# Nicknames that simply shorten a name, as Ben does, need no list.
_NICKNAMES = {
    short: full
    for full, *shorts in map(
        str.split,
        (  # noqa: SIM905
            "william bill billy willie,robert bob bobby robbie,richard dick rick ricky,"
            "james jim jimmy jamie,john jack johnny,edward ned ted eddie,henry harry hank hal,"
            "thomas tom tommy,michael mike mick,charles charlie chuck,joseph joe joey,"
            "anthony tony,andrew andy drew,david dave,stephen steve,nicholas nick,"
            "lawrence larry,francis frank,margaret maggie meg peggy,mary molly polly,"
            "elizabeth liz lizzie lizzy beth betty bess,catherine kate cathy kitty katie,"
            "susan sue susie,sarah sally,rebecca becky,jennifer jenny,patricia patty trish,"
            "eleanor nell nellie ellie,victoria vicky,deborah debbie,dorothy dot dolly"
        ).split(","),
    )
    for short in shorts
}


@column(Word)
def pronoun(mentions: Mentions) -> list[Word]:
    """Which pronoun it is, whatever its case, or none."""
    return [Word[found.lemma.upper()] if found else Word.NONE for found in mentions.once(pronouns)]


@column(str)
def given_name(mentions: Mentions) -> list[str]:
    """The first three letters of a name, or of the name that it is a nickname of."""
    names = mentions.once(personal_names)
    return [intern(_NICKNAMES.get(name[0], name[0])[:3]) if name else "" for name in names]


@column(str)
def head_stem(mentions: Mentions) -> list[str]:
    """The head's first five letters, which "arrived" and "arrival" share."""
    return [intern(lemma[:5]) for lemma in mentions.head_lemma.tolist()]


@column(str)
def initials(mentions: Mentions) -> list[str]:
    """The first letters of `core_string`, if it has several words."""
    parts = ([word for word in core.split() if len(word) > 3] for core in mentions.core_string)
    return ["".join(word[0] for word in words) if len(words) > 1 else "" for words in parts]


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
