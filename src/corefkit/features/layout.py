"""Features of paragraphs, headings and questions, by which a text announces what it is about."""

import numpy as np
import pandas as pd

from corefkit.features.attributes import of_each
from corefkit.features.helpers import categorical, first_rows
from corefkit.features.pairs import Pairs, Side
from corefkit.features.registry import feature
from corefkit.keys import pair_keys
from corefkit.mentions import Mentions, column

_MARKS = ("none", ".", "?", ":", "!", "other")
_CODES = {mark: code for code, mark in enumerate(_MARKS)}
_MOST = 12


@column(int)
def paragraph(mentions: Mentions) -> np.ndarray:
    """The number of its paragraph. A source that shows none is one paragraph."""
    return np.searchsorted(mentions.tokens.paragraph_starts, mentions.head, "right")


@column(int)
def paragraph_sentence(mentions: Mentions) -> np.ndarray:
    """How many sentences of its paragraph come before its own."""
    opening = np.array([0, *mentions.tokens.paragraph_starts])[mentions.paragraph]
    return mentions.sentence - mentions.tokens.sentence[opening]


@column(int)
def closing_mark(mentions: Mentions) -> list[int]:
    """A code for the mark that ends its sentence. A heading has none."""
    tokens = mentions.tokens
    last = (tokens.words[tokens.sentence_spans[at][1] - 1] for at in mentions.sentence.tolist())
    return [0 if word.isalnum() else _CODES.get(word, _CODES["other"]) for word in last]


@column(int)
def first_naming(mentions: Mentions) -> np.ndarray:
    """The row of the first mention with its head's lemma."""
    _, first, lemma = np.unique(mentions.head_lemma, return_index=True, return_inverse=True)
    return first[lemma]


@feature(group="distance")
def paragraph_distance(pairs: Pairs) -> np.ndarray:
    """How many paragraphs apart they are."""
    return np.minimum(pairs.j.paragraph - pairs.i.paragraph, _MOST)


@of_each("salience")
def place_in_paragraph(side: Side) -> np.ndarray:
    """How many sentences of its paragraph come before the mention's."""
    return np.minimum(side.paragraph_sentence, _MOST)


@of_each("context")
def sentence_mark(side: Side) -> pd.Categorical:
    """The mark that ends the mention's sentence, which tells a question or a heading."""
    return categorical(side.closing_mark, _MARKS)


@feature(group="salience")
def named_at_start(pairs: Pairs) -> np.ndarray:
    """How many mentions of the text come before the first with the antecedent's noun."""
    return np.where(pairs.i.is_pronoun, -1, np.minimum(pairs.i.first_naming, 2 * _MOST))


@feature(group="salience")
def named_in_opening(pairs: Pairs) -> np.ndarray:
    """The antecedent's noun stands in the first sentence of the anaphor's paragraph or the last."""
    mentions, j = pairs.mentions, pairs.j
    nouns = mentions.once(_nouns)
    opens = (mentions.paragraph_sentence == 0) & ~mentions.is_pronoun
    named = pair_keys(mentions.paragraph[opens], nouns[opens])
    own, last = (
        np.isin(pair_keys(j.paragraph - back, nouns[pairs.i.row]), named) for back in (0, 1)
    )
    return 2 * own + last


@feature(group="salience")
def named_beside(pairs: Pairs) -> np.ndarray:
    """The antecedent is in an earlier sentence, and the anaphor's own has its noun again."""
    mentions, i, j = pairs.mentions, pairs.i, pairs.j
    nouns = mentions.once(_nouns)
    named = pair_keys(mentions.sentence, nouns)
    return np.isin(pair_keys(j.sentence, nouns[i.row]), named) & (i.sentence < j.sentence)


def _nouns(mentions: Mentions) -> np.ndarray:
    """A number for each mention's noun, which no other text of a batch shares."""
    return mentions.once(first_rows) + mentions.first_naming
