"""The sieve's passes. Each yields the antecedents that it accepts for a mention, best first."""

from collections.abc import Callable, Iterator

from corefkit.english.sieve.agreement import refusal
from corefkit.english.sieve.phrases import Phrase
from corefkit.english.sieve.state import SieveState
from corefkit.mentions import Determiner, Form, Gender, Role, SemanticClass

_HEAD_MATCH_SENTENCES = 10
"""How far back a common noun's head is matched. A name's is matched at any distance."""
_PRONOUN_SENTENCES = {"it": 1, "they": 3, "he": 3, "she": 3}

Pass = Callable[[SieveState, Phrase], Iterator[Phrase]]


def exact_match(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """The text is the same, apart from articles and a possessive ending."""
    yield from state.sharing(phrase, "match_string")


def precise_constructs(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """An acronym or alias; by option an apposition, predicate, relative pronoun or demonym."""
    if state.predicates:
        yield from predications(state, phrase)
    if phrase.is_name and not (phrase.is_coordination or state.is_indefinite(phrase)):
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
    """The heads match, the antecedent has all of its modifiers, and no phrase narrows it."""
    after = phrase.head + 1
    # "The roof of the barn" says for itself which roof it is.
    if after < phrase.end and state.tokens.tags[after] not in (",", "-LRB-", "POS"):
        return
    for other in _same_head(state, phrase):
        if _modifiers_included(state, phrase, other):
            yield other


def relaxed_head(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """Its head is any word of a name of the same class, whose cluster has all of its words."""
    if not (phrase.is_name and phrase.semantic_class):
        return
    for other in state.nearby(phrase):
        alike = other.is_name and other.semantic_class == phrase.semantic_class
        has_head = not other.is_coordination and phrase.head_word in other.core_string.split()
        if alike and has_head and _words_included(state, phrase, other):
            yield other


def pronouns(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """A pronoun agrees with a cluster in person, number, gender and animacy."""
    cluster = state.clusters[phrase]
    for other in _pronoun_candidates(state, phrase):
        agrees = cluster.agrees(state.clusters[other], "number", "gender", "animacy")
        if agrees and not refusal(phrase, other):
            yield other


def _pronoun_candidates(state: SieveState, pronoun: Phrase) -> Iterator[Phrase]:
    if pronoun.form == Form.REFLEXIVE and (binder := state.headed_by(pronoun.binder)):
        yield binder
    for other in state.nearby(pronoun) if pronoun.person == 3 else ():
        back = pronoun.sentence - other.sentence
        if pronoun.form == Form.DEMONSTRATIVE:  # Most stand for a clause, which is no mention.
            in_range = back <= 1 and other.head_lemma == pronoun.head_lemma
        elif back <= _PRONOUN_SENTENCES[pronoun.head_lemma]:
            in_range = True
        else:
            is_personal = pronoun.gender in (Gender.MALE, Gender.FEMALE)
            in_range = is_personal and pronoun.gender in state.clusters[other].traits["gender"]
        if in_range:
            yield other


def _same_head(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    for other in state.sharing(phrase, "head_word"):
        near = phrase.sentence - other.sentence <= _HEAD_MATCH_SENTENCES
        alike = other.is_coordination == phrase.is_coordination
        owners = {_owner(state, phrase), _owner(state, other)} - {None}
        if alike and len(owners) < 2 and (other.is_name if phrase.is_name else near):
            yield other


def _owner(state: SieveState, phrase: Phrase) -> str | None:
    """What tells "my brother" from "his brother"."""
    if phrase.determiner != Determiner.POSSESSIVE:
        return None
    owner = state.headed_by(state.tokens.child(phrase.head, "poss"))
    return owner.head_lemma if owner else None


def _words_included(state: SieveState, phrase: Phrase, other: Phrase) -> bool:
    return state.clusters[phrase].traits["words"] <= state.clusters[other].traits["words"]


def _modifiers_included(state: SieveState, phrase: Phrase, other: Phrase) -> bool:
    return state.modifiers[phrase.position] <= state.modifiers[other.position]


def _aliases(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    mentions, row, cluster = state.mentions, phrase.position, state.clusters[phrase]
    name = mentions.bare_name[row]
    yield from state.sharing(phrase, "bare_name")
    for initials in ("acronym", "bare_acronym"):
        if state.tokens.words[phrase.head].isupper():
            yield from state.sharing(phrase, initials, name)
        for other in state.sharing(phrase, "bare_name", getattr(mentions, initials)[row]):
            if state.tokens.words[other.head].isupper():
                yield other
    for other in state.sharing(phrase, "surname"):
        if cluster.agrees(state.clusters[other], "first_name", "gender", "number"):
            yield other
    if not mentions.first_name[row]:
        yield from state.sharing(phrase, "first_name", name)
    else:
        yield from state.sharing(phrase, "bare_name", mentions.first_name[row])


def predications(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """What it describes as an appositive, a predicate, a role, a relative pronoun or a demonym."""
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
