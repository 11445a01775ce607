"""Features of the text around and between two mentions: competitors, syntax and speakers.

The last few tell a learner what the classical algorithms make of the pair.
"""

import numpy as np
import pandas as pd

from corefkit.features.helpers import categorical, first_rows, same, yes_no_unknown
from corefkit.features.pairs import Pairs, earlier_with_same
from corefkit.features.registry import feature
from corefkit.keys import pair_keys
from corefkit.mentions import Form, Gender, Mentions, Number, Role, SemanticClass, Word
from corefkit.mentions.categories import MAIN_SIEVE_PASSES, SIEVE_PASSES, Attribution, among

_COMPETITORS = 30
_LAST_RANK = 10


@feature(group="salience")
def compatible_distance(pairs: Pairs) -> np.ndarray:
    """How many mentions between them could be the anaphor's antecedent too."""
    return _competitors_between(pairs, pairs.mentions.once(_competitors))


@feature(group="salience")
def compatible_subjects(pairs: Pairs) -> np.ndarray:
    """How many of those are subjects."""
    return _competitors_between(pairs, pairs.mentions.once(_competing_subjects))


@feature(group="agreement")
def compatible(pairs: Pairs) -> np.ndarray:
    """The anaphor could refer to the antecedent, by number, person, gender, animacy and class."""
    return pairs.mentions.could_be[pairs.i.row, pairs.j.agreement_class]


@feature(group="salience")
def repeats_between(pairs: Pairs) -> np.ndarray:
    """How many mentions between them have the anaphor's head or pronoun."""
    return _between(pairs, pairs.j.lemma_number)


@feature(group="salience")
def superseded(pairs: Pairs) -> np.ndarray:
    """How many mentions between them have the antecedent's head or pronoun."""
    return _between(pairs, pairs.i.lemma_number)


@feature(group="salience")
def repeat_distance(pairs: Pairs) -> np.ndarray:
    """How many sentences back the anaphor's head or pronoun last came, up to 50."""
    previous = pairs.mentions.once(_previous_repeat)[pairs.j.row]
    distance = pairs.j.sentence - pairs.mentions.sentence[previous]
    return np.where(previous < 0, 99, np.minimum(distance, 50))


@feature(group="salience")
def salience_rank(pairs: Pairs) -> np.ndarray:
    """How many candidates that agree with the anaphor are more salient than the antecedent."""
    own = _salience(pairs.mentions, pairs.i.row, pairs.j.row)
    ahead = np.zeros(len(pairs), dtype=np.int8)
    for competitor in pairs.mentions.once(_most_salient):
        ahead += competitor[pairs.j.row] > own
    return np.where(own > -np.inf, ahead, _LAST_RANK)


@feature(group="syntax")
def commands(pairs: Pairs) -> pd.Categorical:
    """Whose clause holds the other: neither's, the antecedent's, the anaphor's, or both."""
    codes, i, j = pairs.document.codes, pairs.i, pairs.j
    holds_j, holds_i = j.head < codes.right[i.governor], codes.left[j.governor] <= i.head
    return categorical(holds_j + 2 * holds_i, ("neither", "antecedent", "anaphor", "both"))


@feature(group="syntax")
def own_subject(pairs: Pairs) -> np.ndarray:
    """The antecedent is the subject of the clause in which the anaphor's noun phrase stands."""
    return pairs.mentions.once(_subjects_above)[pairs.j.maximal_np] == pairs.i.head


@feature(group="syntax")
def conjuncts(pairs: Pairs) -> np.ndarray:
    """The anaphor is joined to the antecedent by "and" or "or", or belongs to a noun that is."""
    codes = pairs.document.codes
    word = np.where(pairs.j.role == Role.POSSESSOR, codes.head[pairs.j.head], pairs.j.head)
    return (codes.head[word] == pairs.i.head) & codes.has_dep("conj")[word]


@feature(group="lexical")
def same_owner(pairs: Pairs) -> pd.Categorical:
    """Their possessors or "of" phrases have one head: yes, no, or unknown if one has none."""
    lemmas, i, j = pairs.mentions.lemma_number, pairs.i.owner, pairs.j.owner
    return yes_no_unknown(lemmas[i] == lemmas[j], (i >= 0) & (j >= 0))


@feature(group="lexical")
def same_host(pairs: Pairs) -> pd.Categorical:
    """The mentions around them have one head: yes, no, or unknown if one stands alone."""
    lemmas, i, j = pairs.mentions.lemma_number, pairs.i.host, pairs.j.host
    return yes_no_unknown(lemmas[i] == lemmas[j], (i >= 0) & (j >= 0))


@feature(group="speaker")
def same_speaker(pairs: Pairs) -> pd.Categorical:
    """The file gives them one speaker: yes, no or unknown."""
    i, j = pairs.i.speaker, pairs.j.speaker
    return yes_no_unknown(i == j, (i != "") | (j != ""))


@feature(group="speaker")
def same_voice(pairs: Pairs) -> pd.Categorical:
    """One person says both, by the file or by who is quoted: yes, no or unknown."""
    i, j = pairs.i, pairs.j
    one_turn = i.quote_turn == j.quote_turn
    known = one_turn | ((i.voice != "") & (j.voice != "")) | (i.quote_turn * j.quote_turn == 0)
    return yes_no_unknown((i.voice == j.voice) & (one_turn | (i.voice != "")), known)


@feature(group="speaker")
def turn_distance(pairs: Pairs) -> np.ndarray:
    """How often the file's speaker changes between them."""
    return pairs.j.speaker_turn - pairs.i.speaker_turn


@feature(group="speaker")
def quotation_distance(pairs: Pairs) -> np.ndarray:
    """How many quoted turns apart they are, or -1 unless both are quoted."""
    i, j = pairs.i.quote_turn, pairs.j.quote_turn
    return np.where((i > 0) & (j > 0), j - i, -1)


@feature(group="speaker")
def speech_role(pairs: Pairs) -> pd.Categorical:
    """One is an "I" or a "you", and the other names who says it or who hears it."""
    codes = np.zeros(len(pairs), dtype=np.int8)
    for inside, other in ((pairs.i, pairs.j), (pairs.j, pairs.i)):
        says = inside.quoted_speaker == other.head
        says |= (other.quote_turn == 0) & same(inside.voice, other.named_voice)
        hears = (inside.quoted_addressee == other.head) | (
            other.is_vocative & (other.sentence == inside.sentence)
        )
        first, second = inside.person == 1, inside.person == 2
        found = [says & first, hears & second, (says & second) | (hears & first), says]
        codes = np.maximum(codes, np.select(found, [4, 3, 2, 1], 0))
    return categorical(codes, ("none", "third person", "reversed", "hearer", "speaker"))


@feature(group="speaker")
def same_participant(pairs: Pairs) -> pd.Categorical:
    """They are one speaker, if "you" is who spoke last, if it is who speaks next, or either way."""
    i, j = pairs.i.identity, pairs.j.identity
    equal = (i == j) & (i > 0)
    known = i.any(axis=1) & j.any(axis=1)
    return categorical(
        known + equal[:, 0] + 2 * equal[:, 1], ("unknown", "no", "last", "next", "yes")
    )


@feature(group="speaker")
def attribution(pairs: Pairs) -> pd.Categorical:
    """How the speaker of the anaphor's quotation, or else of the antecedent's, was found."""
    j = pairs.j.attribution
    return categorical(np.where(j > 0, j, pairs.i.attribution), Attribution)


@feature(group="speaker")
def participant_match(pairs: Pairs) -> np.ndarray:
    """They name one participant: a speaker's "I" or name, the "you" said to them, or "we"."""
    first = pairs.mentions.first_of_participant
    return first[pairs.i.row] == first[pairs.j.row]


@feature(group="genre")
def genre(pairs: Pairs) -> pd.Categorical:
    """The document's genre, where the file gives one."""
    return categorical(np.zeros(len(pairs), np.int8), [pairs.document.genre or "unknown"])


@feature(group="genre")
def corpus(pairs: Pairs) -> pd.Categorical:
    """Whose conventions apply, when training mixes corpora."""
    return categorical(np.zeros(len(pairs), np.int8), [pairs.document.corpus or "main"])


@feature(group="classical")
def sieve_pass(pairs: Pairs) -> pd.Categorical:
    """The pass of the sieve after which the two are in one cluster, or none."""
    return _joining_pass(pairs, pairs.mentions.sieve_clusters, SIEVE_PASSES)


@feature(group="classical")
def quick_sieve_pass(pairs: Pairs) -> pd.Categorical:
    """Which of the sieve's five main passes joins the two, without Hobbs's search, or none."""
    return _joining_pass(pairs, pairs.mentions.quick_sieve_clusters, MAIN_SIEVE_PASSES)


@feature(group="classical")
def same_topic(pairs: Pairs) -> np.ndarray:
    """TextTiling finds no topic boundary between them."""
    segments = pairs.mentions.once(_topic_segments)
    return segments[pairs.i.row] == segments[pairs.j.row]


def _competitors(mentions: Mentions) -> np.ndarray:
    # A mention counts in proportion to the probability that it is one.
    return np.cumsum(mentions.could_be * mentions.mention_score[:, None].astype(float), axis=0)


def _competing_subjects(mentions: Mentions) -> np.ndarray:
    return np.cumsum(mentions.could_be & (mentions.role == Role.SUBJECT)[:, None], axis=0)


def _competitors_between(pairs: Pairs, totals: np.ndarray) -> np.ndarray:
    """`totals` counts, up to each row, the mentions that suit each agreement class."""
    wanted = pairs.j.agreement_class
    return (totals[pairs.j.row - 1, wanted] - totals[pairs.i.row, wanted]).astype(np.float32)


def _lemma_rows(mentions: Mentions) -> np.ndarray:
    return np.sort(pair_keys(mentions.lemma_number, mentions.position))


def _between(pairs: Pairs, lemmas: np.ndarray) -> np.ndarray:
    """How many mentions between the two of each pair have that pair's lemma."""
    ordered = pairs.mentions.once(_lemma_rows)
    before_j = np.searchsorted(ordered, pair_keys(lemmas, pairs.j.row))
    up_to_i = np.searchsorted(ordered, pair_keys(lemmas, pairs.i.row), "right")
    return (before_j - up_to_i).astype(np.int32)


def _previous_repeat(mentions: Mentions) -> np.ndarray:
    previous = earlier_with_same(mentions.head_lemma, 1)[:, 0]
    return np.where(previous < mentions.once(first_rows), -1, previous)


def _subjects_above(mentions: Mentions) -> np.ndarray:
    """For each word, the subject of the nearest clause around it that has one other than itself."""
    codes = mentions.tokens.codes
    subject, words = codes.child("nsubj nsubjpass"), np.arange(len(codes.head))
    found, above = np.full(len(words), -1), words
    for _ in range(5):
        above = codes.head[above]
        found = np.where((found < 0) & (subject[above] != words), subject[above], found)
    return found


def _joining_pass(pairs: Pairs, clusters: np.ndarray, passes: tuple[str, ...]) -> pd.Categorical:
    together = clusters[pairs.i.row] == clusters[pairs.j.row]
    return categorical((together.argmax(axis=1) + 1) * together[:, -1], ("none", *passes))


def _topic_segments(mentions: Mentions) -> np.ndarray:
    from corefkit.topics import segment_words  # No bundled model needs its stemmer.

    boundaries = segment_words(mentions.tokens.words, mentions.tokens.sentence_starts)
    return np.searchsorted(boundaries, mentions.head, side="right")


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
        10 * among(role, Role.SUBJECT, Role.POSSESSOR)
        + 8 * (role == Role.OBJECT)
        - 4 * (role <= Role.PREDICATE)
        + 8 * (mentions.host < 0)
        + 4 * np.minimum(mentions.recent_repeats, 2)
        - 11 * ((mentions.number == Number.UNKNOWN) & ~mentions.is_pronoun)
    )
    is_own_subject = mentions.clause_subject[j] == mentions.head[i]
    may_be_bound = among(mentions.form, Form.POSSESSIVE, Form.REFLEXIVE)[j]
    is_gendered = among(gender, Gender.MALE, Gender.FEMALE)[j]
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
