"""Features of one mention, each given twice: `i_` for the antecedent and `j_` for the anaphor."""

from collections.abc import Callable
from inspect import getdoc

import numpy as np
import pandas as pd

from corefkit.features.helpers import categorical
from corefkit.features.pairs import Pairs, Side
from corefkit.features.registry import FeatureFunction, feature
from corefkit.learners.columns import Values
from corefkit.mentions import Determiner, Form, Kind, Number, SemanticClass, Word
from corefkit.syntax.codes import DEPS, ENTITY_LABELS, FUNCTION_WORDS, TAGS, VERBS

Attribute = Callable[[Side], Values]


def of_each(group: str, sides: str = "ij") -> Callable[[Attribute], Attribute]:
    """Register a function of one side's columns as a feature of each side."""

    def register(attribute: Attribute) -> Attribute:
        for side in sides:
            feature(group=group)(_of_side(attribute, side))
        return attribute

    return register


def _of_side(attribute: Attribute, side: str) -> FeatureFunction:
    def function(pairs: Pairs) -> Values:
        return attribute(getattr(pairs, side))

    who = "antecedent" if side == "i" else "anaphor"
    function.__doc__ = (getdoc(attribute) or "").replace("mention", who, 1)
    function.__name__ = function.__qualname__ = f"{side}_{attribute.__name__}"
    globals()[function.__name__] = function  # Where pickle looks for it.
    return function


@of_each("form")
def kind(side: Side) -> pd.Categorical:
    """The mention is a pronoun, a name, a nominal or other."""
    return categorical(side.kind, Kind)


@of_each("form")
def word(side: Side) -> pd.Categorical:
    """Which pronoun the mention is."""
    if side.language != "en":  # The lemma tells more than a gloss, and a model learns its ways.
        return pd.Categorical(side.pronoun_lemma)
    return categorical(side.pronoun, Word)


@of_each("form")
def form(side: Side) -> pd.Categorical:
    """The mention's form as a pronoun: plain, possessive, reflexive or demonstrative."""
    return categorical(side.form, Form)


@of_each("form", "i")
def determiner(side: Side) -> pd.Categorical:
    """The mention's kind of determiner."""
    return categorical(side.determiner, Determiner)


@of_each("form")
def words_before_head(side: Side) -> np.ndarray:
    """How many of the mention's words stand before its head."""
    return side.head - side.start


@of_each("form")
def words_after_head(side: Side) -> np.ndarray:
    """How many of the mention's words stand after its head."""
    return side.end - side.head - 1


@of_each("form")
def coordination(side: Side) -> np.ndarray:
    """The mention joins several phrases."""
    return side.is_coordination


@of_each("names")
def rest_of_name(side: Side) -> np.ndarray:
    """How many words of a named entity follow the mention, as "Ramsay" does "Gordon"."""
    return np.maximum(side.codes.entity_end[side.head] - side.end, 0)


@of_each("agreement")
def number(side: Side) -> pd.Categorical:
    """The mention's number."""
    return categorical(side.number, Number)


@of_each("agreement")
def semantic_class(side: Side) -> pd.Categorical:
    """The mention's semantic class."""
    return categorical(side.semantic_class, SemanticClass)


@of_each("agreement")
def entity_label(side: Side) -> pd.Categorical:
    """The mention's label as a named entity."""
    return categorical(side.codes.entity[side.head], ENTITY_LABELS)


@of_each("form")
def pleonastic(side: Side) -> np.ndarray:
    """The mention is an "it" that by rule refers to nothing."""
    return side.is_pleonastic


@of_each("mention")
def in_chain(side: Side) -> np.ndarray:
    """The probability that the mention is in some chain, by the model that found it."""
    return side.mention_score


@of_each("mention")
def right_span(side: Side) -> np.ndarray:
    """The probability that the mention's boundaries are right, by the model that found it."""
    return side.span_score


@of_each("mention")
def anaphoric(side: Side) -> np.ndarray:
    """The score for the mention's having an antecedent, by the model that found it."""
    return side.anaphor_score


@of_each("salience")
def clause_depth(side: Side) -> np.ndarray:
    """How deep the mention's clause lies in its sentence."""
    return side.clause_depth


@of_each("salience")
def recent_repeats(side: Side) -> np.ndarray:
    """How often the mention's head came in the 600 words before."""
    return side.recent_repeats


@of_each("salience")
def coming_repeats(side: Side) -> np.ndarray:
    """How often the mention's head comes in the 600 words after."""
    return side.coming_repeats


@of_each("salience")
def place_in_sentence(side: Side) -> np.ndarray:
    """How many words of its sentence stand before the mention."""
    return side.start - side.codes.sentence_start[side.head]


@of_each("salience", "i")
def place_in_document(side: Side) -> np.ndarray:
    """The mention's sentence number, up to 10: titles and leads name what a text is about."""
    return np.minimum(side.sentence, 10)


@of_each("context")
def dependency(side: Side) -> pd.Categorical:
    """The mention's dependency label."""
    return categorical(side.codes.dep[side.head], DEPS)


@of_each("context")
def governor_tag(side: Side) -> pd.Categorical:
    """The tag of the word that the mention is an argument of."""
    return categorical(side.codes.tag[side.governor], TAGS)


@of_each("context")
def governor_dependency(side: Side) -> pd.Categorical:
    """The dependency label of the word that the mention is an argument of."""
    return categorical(side.codes.dep[side.governor], DEPS)


@of_each("context")
def verb(side: Side) -> pd.Categorical:
    """The word that the mention is an argument of, if it is one of the commonest verbs."""
    return categorical(side.codes.verb[side.governor], VERBS)


@of_each("context")
def next_tag(side: Side) -> pd.Categorical:
    """The tag of the word after the mention."""
    return categorical(side.codes.tag[side.end], TAGS)


@of_each("context", "j")
def previous_word(side: Side) -> pd.Categorical:
    """The word before the mention, if it is a common function word."""
    return categorical(side.codes.function_word[side.start - 1], FUNCTION_WORDS)


@of_each("speaker")
def quoted(side: Side) -> np.ndarray:
    """The mention stands in a quotation."""
    return side.quote_turn > 0


@of_each("speaker")
def vocative(side: Side) -> np.ndarray:
    """The mention addresses someone."""
    return side.is_vocative
