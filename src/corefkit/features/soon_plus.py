"""The features of `soon-plus`: Soon's, some of the ranking systems', and two of its own."""

import numpy as np

from corefkit.features.pairs import Pairs
from corefkit.features.registry import feature, named_set
from corefkit.features.soon import SOON
from corefkit.mentions import Form, Gender, Mentions, Number, Role, SemanticClass, Word

_COMPETITORS = 30
_LAST_RANK = 10


@feature(group="salience")
def salience_rank(pairs: Pairs) -> np.ndarray:
    """How many candidates that agree with the anaphor are more salient than the antecedent."""
    own = _salience(pairs.mentions, pairs.i.row, pairs.j.row)
    ahead = np.zeros(len(pairs), dtype=np.int8)
    for competitor in pairs.mentions.once(_most_salient):
        ahead += competitor[pairs.j.row] > own
    return np.where(own > -np.inf, ahead, _LAST_RANK)


@feature(group="speaker")
def participant_match(pairs: Pairs) -> np.ndarray:
    """They name one participant: a speaker's "I" or name, the "you" said to them, or "we"."""
    first = pairs.mentions.first_of_participant
    return first[pairs.i.row] == first[pairs.j.row]


def _most_salient(mentions: Mentions) -> np.ndarray:
    """The highest saliences among each mention's nearest candidates, with a column a mention."""
    anaphors = np.arange(len(mentions))
    candidates = anaphors - np.arange(1, _COMPETITORS + 1)[:, None]
    found = np.where(candidates >= 0, _salience(mentions, candidates.clip(0), anaphors), -np.inf)
    return np.sort(found, axis=0)[-_LAST_RANK:]


def _salience(mentions: Mentions, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """A sum of factors in the manner of Lappin and Leass (1994), or -inf if the two cannot corefer.

    The weights are rounded from a ranking model of third-person pronouns on OntoGUM train. They are
    whole numbers, so that ties are the same on every processor.
    """
    role, word, gender = mentions.role, mentions.pronoun, mentions.gender
    is_person = mentions.semantic_class == SemanticClass.PERSON
    prominence = (
        10 * np.isin(role, (Role.SUBJECT, Role.POSSESSOR))
        + 8 * (role == Role.OBJECT)
        - 4 * (role <= Role.PREDICATE)
        + 8 * (mentions.host < 0)
        + 4 * np.minimum(mentions.recent_repeats, 2)
        - 11 * ((mentions.number == Number.UNKNOWN) & ~mentions.is_pronoun)
    )
    is_own_subject = mentions.clause_subject[j] == mentions.head[i]
    may_be_bound = np.isin(mentions.form, (Form.POSSESSIVE, Form.REFLEXIVE))[j]
    is_gendered = np.isin(gender, (Gender.MALE, Gender.FEMALE))[j]
    score = (
        prominence[i]
        - 10 * np.minimum(mentions.sentence[j] - mentions.sentence[i], 4)
        - 6 * np.frexp(j - i)[1]  # The number of binary digits, which is a logarithm.
        + 13 * (word[i] == word[j])
        + 13 * is_own_subject
        + 7 * (role[i] == role[j])
        + 9 * (is_gendered & (gender[i] == gender[j]))
        + 15 * (is_person[i] & (is_gendered | (word[j] == Word.THEY)))
    )
    agrees = mentions.could_be[i, mentions.agreement_class[j]]
    possible = agrees & (mentions.end[i] <= mentions.start[j]) & (may_be_bound | ~is_own_subject)
    return np.where(possible, score, -np.inf).astype(np.float32)


_ADDED = """
    j_word j_role j_determiner i_kind i_role i_determiner lemma_match new_words name_overlap
    same_voice compatible i_semantic_class salience_rank repeat_distance compatible_subjects
    core_match head_match abbreviation participant_match
"""
SOON_PLUS = named_set("soon-plus", [*SOON, *_ADDED.split()])
