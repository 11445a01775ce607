"""What the ranking systems take from a document in which only the pronouns are annotated."""

import numpy as np

import corefkit
from corefkit.features import Pairs
from corefkit.systems.ranking.annotation import Annotation

TEXT = "The firms sued the workers. They won. It is late. The workers left, and their cars too."


def verdicts(table_of, chains, anaphor):
    """For each earlier mention: whether it corefers, or None if the annotation does not say."""
    mentions = table_of(TEXT)
    document = corefkit.Document("d", mentions.tokens.words, chains=chains, partial=True)
    annotation, j = Annotation.of(mentions, document), mentions.row_of_span[anaphor]
    assert annotation.anaphors[j] and not annotation.anaphors[~mentions.is_pronoun].any()
    labels, known = annotation.labels(Pairs(mentions, np.arange(j), np.full(j, j)))
    return {mentions.text[i]: bool(labels[i]) if known[i] else None for i in range(j)}


def test_other_nouns_are_wrong_antecedents(table_of):
    found = verdicts(table_of, [[(0, 2), (6, 7)]], (6, 7))
    assert found == {"The firms": True, "the workers": False}


def test_an_unmarked_pronoun_or_repeat_may_be_right(table_of):
    found = verdicts(table_of, [[(13, 15), (18, 19)]], (18, 19))
    assert (found["The workers"], found["The firms"]) == (True, False)
    assert found["the workers"] is None and found["They"] is None


def test_a_pronoun_that_is_a_chain_alone_has_no_antecedent(table_of):
    assert set(verdicts(table_of, [[(6, 7)]], (6, 7)).values()) == {False}
