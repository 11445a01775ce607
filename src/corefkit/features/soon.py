"""The twelve features of Soon, Ng and Lim (2001), and the seven that the default set adds."""

import numpy as np
import pandas as pd

from corefkit.features.helpers import agreement, categorical, clash, same
from corefkit.features.pairs import Pairs
from corefkit.features.registry import feature, named_set
from corefkit.mentions import Determiner, Form, Role


@feature(group="distance")
def sentence_distance(pairs: Pairs) -> np.ndarray:
    """How many sentences apart they are: 0 within one sentence."""
    return pairs.j.sentence - pairs.i.sentence


@feature(group="form")
def i_pronoun(pairs: Pairs) -> np.ndarray:
    """The antecedent is a pronoun."""
    return pairs.i.is_pronoun


@feature(group="form")
def j_pronoun(pairs: Pairs) -> np.ndarray:
    """The anaphor is a pronoun."""
    return pairs.j.is_pronoun


@feature(group="lexical")
def string_match(pairs: Pairs) -> np.ndarray:
    """The strings match once articles and demonstratives are dropped."""
    return pairs.i.match_string == pairs.j.match_string


@feature(group="form")
def j_definite(pairs: Pairs) -> np.ndarray:
    """The anaphor starts with "the"."""
    return pairs.j.determiner == Determiner.DEFINITE


@feature(group="form")
def j_demonstrative(pairs: Pairs) -> np.ndarray:
    """The anaphor starts with "this", "that", "these" or "those"."""
    return (pairs.j.determiner == Determiner.DEMONSTRATIVE) | (pairs.j.form == Form.DEMONSTRATIVE)


@feature(group="agreement")
def number_agreement(pairs: Pairs) -> np.ndarray:
    """They agree in number. Where one is a pronoun, they must agree in person too."""
    return ~clash(pairs.i.number, pairs.j.number) & (pairs.i.person == pairs.j.person)


@feature(group="agreement")
def semantic_class_agreement(pairs: Pairs) -> pd.Categorical:
    """They are of one semantic class: yes, no or unknown."""
    return agreement(pairs.i.semantic_class, pairs.j.semantic_class)


@feature(group="agreement")
def gender_agreement(pairs: Pairs) -> pd.Categorical:
    """They agree in gender: yes, no or unknown."""
    return agreement(pairs.i.gender, pairs.j.gender)


@feature(group="form")
def both_proper_names(pairs: Pairs) -> np.ndarray:
    """Both are proper names."""
    return pairs.i.is_name & pairs.j.is_name


@feature(group="lexical")
def alias(pairs: Pairs) -> np.ndarray:
    """They are one name or date: by surname, by acronym, without "Inc.", or by value."""
    i, j = pairs.i, pairs.j
    dated = (i.date[:, 1] > 0) & (j.date[:, 1] > 0)
    dated[dated] = _same_date(i.date[dated], j.date[dated])
    has_name = pairs.mentions.name_parts[:, 0] > 0
    named = has_name[i.row] & has_name[j.row]
    named[named] = _same_name(pairs.subset(named))
    return named | dated


@feature(group="syntax")
def apposition(pairs: Pairs) -> np.ndarray:
    """The anaphor is in apposition to the antecedent."""
    return pairs.j.apposed_to == pairs.i.head


@feature(group="syntax")
def hobbs_rank(pairs: Pairs) -> np.ndarray:
    """The antecedent's place among the proposals of Hobbs's search: 1 to 20, else 21."""
    proposed = pairs.j.hobbs_order == pairs.i.row[:, None] + 1
    ranks = np.where(proposed.any(axis=1), proposed.argmax(axis=1), proposed.shape[1]) + 1
    return ranks.astype(np.int8)


@feature(group="agreement")
def animacy_agreement(pairs: Pairs) -> pd.Categorical:
    """Both are animate, or both inanimate: yes, no or unknown."""
    return agreement(pairs.i.animacy, pairs.j.animacy)


@feature(group="syntax")
def binding(pairs: Pairs) -> pd.Categorical:
    """What binding theory says of the link: forbidden, free, or required by a reflexive."""
    i, j = pairs.i, pairs.j
    is_subject = j.clause_subject == i.head
    is_argument = (j.role >= Role.INDIRECT_OBJECT) | (j.role == Role.OBLIQUE)
    coarguments = is_subject | ((i.governor == j.governor) & (i.role >= Role.INDIRECT_OBJECT))
    reflexive = j.form == Form.REFLEXIVE
    required = reflexive & (is_subject | (j.apposed_to == i.head))
    forbidden = np.where(
        reflexive, i.sentence != j.sentence, coarguments & is_argument & (i.head != j.head)
    )
    return categorical(1 + required - forbidden, ("forbidden", "free", "required"))


@feature(group="syntax")
def nested(pairs: Pairs) -> np.ndarray:
    """One span lies inside the other."""
    return pairs.j.end <= pairs.i.end


@feature(group="syntax")
def same_maximal_np(pairs: Pairs) -> np.ndarray:
    """They are parts of the same largest noun phrase."""
    return pairs.i.maximal_np == pairs.j.maximal_np


@feature(group="distance")
def word_distance(pairs: Pairs) -> np.ndarray:
    """How many words lie between them."""
    return np.maximum(pairs.j.start - pairs.i.end, 0)


@feature(group="distance")
def mention_distance(pairs: Pairs) -> np.ndarray:
    """How many mentions apart they are: 1 for neighbours."""
    return pairs.j.position - pairs.i.position


def _same_date(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first[:, 1:] == second[:, 1:]).all(axis=1) & ~clash(first[:, 0], second[:, 0])


def _same_name(pairs: Pairs) -> np.ndarray:
    i, j = pairs.i, pairs.j
    i_short, j_short = i.first_name == "", j.first_name == ""
    one_person = (
        (same(i.surname, j.surname) & (i_short | j_short | (i.first_name == j.first_name)))
        | (same(i.first_name, j.surname) & j_short)
        | (same(j.first_name, i.surname) & i_short)
    ) & ~clash(i.gender, j.gender)
    by_acronym = np.zeros(len(pairs), dtype=bool)
    for long, short in ((i, j), (j, i)):
        by_acronym |= same(long.acronym, short.bare_name) | same(long.bare_acronym, short.bare_name)
    return one_person | by_acronym | same(i.bare_name, j.bare_name)


SOON_2001 = named_set(
    "soon-2001",
    [
        sentence_distance,
        i_pronoun,
        j_pronoun,
        string_match,
        j_definite,
        j_demonstrative,
        number_agreement,
        semantic_class_agreement,
        gender_agreement,
        both_proper_names,
        alias,
        apposition,
    ],
)
SOON = named_set(
    "soon",
    [
        *SOON_2001,
        hobbs_rank,
        animacy_agreement,
        binding,
        nested,
        same_maximal_np,
        word_distance,
        mention_distance,
    ],
)
