"""The sieve's passes. Each offers a mention the antecedents that it accepts, the best first."""

from collections.abc import Callable, Iterator

from corefkit.mentions import Animacy, Determiner, Form, Gender, Number, Role, SemanticClass
from corefkit.mentions.quotes import Attribution
from corefkit.systems.classical.agreement import *
from corefkit.systems.classical.rules import Phrase
from corefkit.systems.classical.sieve_state import SieveState

Pass = Callable[[SieveState, Phrase], Iterator[Phrase]]


def exact_match(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """The text is the same, apart from articles and a possessive ending."""
    yield from state.sharing(phrase, "match_string")


def precise_constructs(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """An acronym or alias; by option an apposition, predicate, relative pronoun or demonym."""
    if state.predicates:
        yield from _predications(state, phrase)
    if phrase.is_name and not phrase.is_coordination:
        yield from _aliases(state, phrase)


def strict_head(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """The heads match, and it brings no new word and no new modifier."""
    for other in _same_head(state, phrase):
        if _words_included(state, phrase, other) and _modifiers_included(state, phrase, other):
            yield other


def head_and_words(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """The heads match, and the other cluster has all of its cluster's content words."""
    return (other for other in _same_head(state, phrase) if _words_included(state, phrase, other))


def head_and_modifiers(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """The heads match, and the antecedent has all of its modifiers."""
    for other in _same_head(state, phrase):
        if _modifiers_included(state, phrase, other):
            yield other


def relaxed_head(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """Its head is any word of a name of the same class, whose cluster has all of its words."""
    if phrase.is_name and phrase.semantic_class:
        for other in state.nearby(phrase):
            alike = other.is_name and other.semantic_class == phrase.semantic_class
            if alike and not other.is_coordination and _words_included(state, phrase, other):
                if state.mentions.head_number[phrase.position] in state.mentions.name_numbers[other.position] if 0 else phrase.head_word in state.mentions.core_string[other.position].split():
                    yield other


def pronouns(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """A pronoun agrees with a cluster in person, number, gender, animacy and class."""
    if not phrase.is_third_person_pronoun:
        return
    entity = state.entities[phrase]
    for other in state.nearby(phrase):
        if phrase.sentence - other.sentence > 3:
            return
        if disagreement(phrase, other) or binding_fault(phrase, other):
            continue
        if entity.agrees(state.entities[other], "number", "gender", "animacy"):
            yield other


def _same_head(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    for other in state.sharing(phrase, "head_word"):
        if other.is_coordination == phrase.is_coordination:
            yield other


def _words_included(state: SieveState, phrase: Phrase, other: Phrase) -> bool:
    return state.entities[phrase].traits["words"] <= state.entities[other].traits["words"]


def _modifiers_included(state: SieveState, phrase: Phrase, other: Phrase) -> bool:
    return state.modifiers[phrase.position] <= state.modifiers[other.position]


def _aliases(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    mentions, row, entity = state.mentions, phrase.position, state.entities[phrase]
    name = mentions.bare_name[row]
    yield from state.sharing(phrase, "bare_name")
    for initials in ("acronym", "bare_acronym"):
        if state.tokens.words[phrase.head].isupper():
            yield from state.sharing(phrase, initials, name)
        for other in state.sharing(phrase, "bare_name", getattr(mentions, initials)[row]):
            if state.tokens.words[other.head].isupper():
                yield other
    for other in state.sharing(phrase, "surname"):
        if entity.agrees(state.entities[other], "first_name", "gender", "number"):
            yield other
    if not mentions.first_name[row]:
        yield from state.sharing(phrase, "first_name", name)
    else:
        yield from state.sharing(phrase, "bare_name", mentions.first_name[row])


def _predications(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    mentions, tokens, head = state.mentions, state.tokens, phrase.head
    partners = [phrase.apposed_to, int(mentions.predicated_of[phrase.position])]
    if phrase.role == Role.MODIFIER and phrase.semantic_class == SemanticClass.PERSON:
        titled = state.headed_by(tokens.heads[head])  # As in "actress Ada Lee".
        if titled and titled.is_name and titled.semantic_class == SemanticClass.PERSON:
            partners.append(titled.head)
    if tokens.tags[head] in ("WP", "WDT") and tokens.deps[phrase.governor] == "relcl":
        partners.append(tokens.heads[phrase.governor])
    yield from filter(None, map(state.headed_by, partners))
    yield from state.sharing(phrase, "place_stem")
