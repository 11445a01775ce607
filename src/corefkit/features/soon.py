"""The twelve features of Soon, Ng and Lim (2001), and the seven that the default set adds.

Then come Ng and Cardie's (2002): string match by kind of mention, heads, modifiers and roles.
"""

import numpy as np
import pandas as pd

from corefkit.features.helpers import agreement, all_found_in, categorical, clash, found_in, same
from corefkit.features.pairs import Pairs
from corefkit.features.registry import feature
from corefkit.mentions import Determiner, Form, Kind, Role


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


@feature(group="lexical")
def pronoun_match(pairs: Pairs) -> np.ndarray:
    """They are forms of one pronoun, such as "she" and "her"."""
    return pairs.i.is_pronoun & pairs.j.is_pronoun & (pairs.i.head_lemma == pairs.j.head_lemma)


@feature(group="lexical")
def name_match(pairs: Pairs) -> np.ndarray:
    """Both are names, and the strings match."""
    return pairs.i.is_name & pairs.j.is_name & string_match(pairs)


@feature(group="lexical")
def nominal_match(pairs: Pairs) -> np.ndarray:
    """Neither is a pronoun or a name, and the strings match."""
    return (pairs.i.kind == Kind.NOMINAL) & (pairs.j.kind == Kind.NOMINAL) & string_match(pairs)


@feature(group="lexical")
def head_match(pairs: Pairs) -> np.ndarray:
    """They have the same head word."""
    return pairs.i.head_word == pairs.j.head_word


@feature(group="lexical")
def modifier_match(pairs: Pairs) -> pd.Categorical:
    """How the words before the heads compare: none, same, fewer in the anaphor, more, or other."""
    i, j = pairs.i.modifiers, pairs.j.modifiers
    kept, nothing_new = all_found_in(i, j), all_found_in(j, i)
    neither = (i[:, 0] == 0) & (j[:, 0] == 0)
    codes = np.select([neither, kept & nothing_new, nothing_new, kept], [0, 1, 2, 3], 4)
    return categorical(codes, ("none", "same", "fewer", "more", "other"))


@feature(group="lexical")
def shared_words(pairs: Pairs) -> np.ndarray:
    """How many content words they share."""
    return found_in(pairs.j.content_words, pairs.i.content_words).sum(axis=1, dtype=np.int8)


@feature(group="role")
def i_role(pairs: Pairs) -> pd.Categorical:
    """The antecedent's grammatical role."""
    return categorical(pairs.i.role, Role)


@feature(group="role")
def j_role(pairs: Pairs) -> pd.Categorical:
    """The anaphor's grammatical role."""
    return categorical(pairs.j.role, Role)


@feature(group="role")
def same_role(pairs: Pairs) -> np.ndarray:
    """They have the same grammatical role."""
    return pairs.i.role == pairs.j.role


@feature(group="syntax")
def predicate_nominal(pairs: Pairs) -> np.ndarray:
    """The anaphor is predicated of the antecedent, as in "Ada is the pilot"."""
    return pairs.j.predicated_of == pairs.i.head


@feature(group="form")
def j_determiner(pairs: Pairs) -> pd.Categorical:
    """The anaphor's kind of determiner."""
    return categorical(pairs.j.determiner, Determiner)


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
