"""What Ng and Cardie (2002) add: string match by kind of mention, heads, modifiers and roles."""

import numpy as np
import pandas as pd

from corefkit.features.helpers import all_found_in, categorical, found_in
from corefkit.features.pairs import Pairs
from corefkit.features.registry import feature, named_set
from corefkit.features.soon import SOON, string_match
from corefkit.mentions import Determiner, Kind, Role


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


NG_CARDIE = named_set(
    "ng-cardie",
    [
        *(name for name in SOON if name != "string_match"),
        pronoun_match,
        name_match,
        nominal_match,
        head_match,
        modifier_match,
        shared_words,
        i_role,
        j_role,
        same_role,
        predicate_nominal,
        j_determiner,
    ],
)
