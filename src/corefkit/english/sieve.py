"""The sieve's passes, the clusters that they work on, and the columns that they give a learner.

Each pass yields the antecedents that it accepts for a mention, best first.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from corefkit.english.cast import Cast
from corefkit.english.form import word_numbers
from corefkit.english.lexicon import column
from corefkit.english.phrases import Partition, Phrase, phrases_of, refusal
from corefkit.mentions import (
    Animacy,
    Determiner,
    Form,
    Gender,
    Kind,
    Mentions,
    Number,
    Role,
    SemanticClass,
)
from corefkit.mentions.categories import MAIN_SIEVE_PASSES, SIEVE_PASSES

_SAME_KEY = 20
"""How many of the latest mentions with a string, head or name are candidates."""
_NEAREST = 60
_LONGEST = 30
_INDEFINITE = (Determiner.INDEFINITE, Determiner.QUANTIFIER, Determiner.NUMERAL)


class SieveState:
    """`given` says that the mentions are the file's, so that each is known to refer."""

    def __init__(self, mentions: Mentions, predicates: bool) -> None:
        self.mentions, self.tokens, self.predicates = mentions, mentions.tokens, predicates
        self.phrases: list[Phrase] = mentions.once(phrases_of)
        self.given = self.tokens.given_mentions is not None
        numbers = mentions.once(word_numbers)
        self.clusters = Partition(
            self.phrases,
            words=(numbers[start : min(end, start + _LONGEST)] for start, end in mentions.spans),
            **{
                name: getattr(mentions, name)[:, None].tolist()
                for name in ("number", "gender", "animacy", "first_name")
            },
        )
        self.modifiers = [set(filter(None, row)) for row in mentions.modifiers.tolist()]
        self.usable = [self._may_corefer(phrase) for phrase in self.phrases]
        self._indexes: dict[str, dict[object, list[int]]] = {}
        self._hosts: dict[int, Phrase] = {}
        if not (predicates or self.given):
            self._fold_appositions()

    def headed_by(self, word: int | None) -> Phrase | None:
        row = None if word is None else self.mentions.row_of_head.get(word)
        return None if row is None else self.phrases[row]

    def host(self, phrase: Phrase) -> Phrase:
        """Where "Ada, the pilot" is one mention, "the pilot" is matched on behalf of the whole."""
        return self._hosts.get(phrase.position, phrase)

    def is_indefinite(self, phrase: Phrase) -> bool:
        """It introduces something new, as "a boat" and "boats" do."""
        if phrase.is_pronoun or self.given:
            return phrase.determiner == Determiner.INDEFINITE
        if phrase.is_name:
            return phrase.determiner in _INDEFINITE
        return phrase.determiner in (Determiner.NONE, *_INDEFINITE)

    def sharing(self, phrase: Phrase, column: str, key: object = None) -> list[Phrase]:
        """Earlier mentions whose value in a column is the key, which is by default its own."""
        values = getattr(self.mentions, column)
        if column not in self._indexes:
            index = self._indexes[column] = {}
            for row, value in enumerate(values.tolist()):
                if value and self.usable[row] and not self.phrases[row].is_pronoun:
                    index.setdefault(value, []).append(row)
        rows = self._indexes[column].get(values[phrase.position] if key is None else key, [])
        end = bisect_left(rows, phrase.position)
        return self._in_order(phrase, rows[max(0, end - _SAME_KEY) : end][::-1])

    def nearby(self, phrase: Phrase) -> list[Phrase]:
        """The nearest mentions before it."""
        rows = range(phrase.position - 1, max(phrase.position - _NEAREST, 0) - 1, -1)
        return self._in_order(phrase, [row for row in rows if self.usable[row]])

    def _in_order(self, phrase: Phrase, rows: list[int]) -> list[Phrase]:
        """Hobbs's order in its own sentence, and before that right to left.

        A pronoun takes each sentence's pronouns first, then its subjects, then the rest.
        """
        candidates = [self.phrases[row] for row in rows]
        if len(candidates) < 2:
            return candidates
        proposals = self.mentions.hobbs_order[phrase.position].tolist()
        ranks = {row - 1: rank for rank, row in enumerate(proposals)}

        def place(other: Phrase) -> tuple[int, ...]:
            back = phrase.sentence - other.sentence
            rank = ranks.get(other.position, len(proposals))
            if not phrase.is_pronoun:
                return back, 0 if back else rank
            from_left = other.position if back else 0
            return back, not other.is_pronoun, other.role != Role.SUBJECT, rank, from_left

        return sorted(candidates, key=place)

    def _may_corefer(self, phrase: Phrase) -> bool:
        if self.given:
            return True
        if self.mentions.predicated_of[phrase.position] >= 0 and not phrase.is_pronoun:
            return self.predicates
        return self.mentions.kind[phrase.position] != Kind.OTHER

    def _fold_appositions(self) -> None:
        """An appositive gives its host a name or a description, and is not linked by itself."""
        for phrase in self.phrases:
            host = self.headed_by(phrase.apposed_to)
            if host and host.start < phrase.start and phrase.end <= host.end:
                if phrase.is_name != host.is_name:
                    self._hosts[phrase.position] = self.host(host)
                    self.clusters.merge(phrase, host)
                elif self.mentions.entity_label[phrase.position] != "GPE":  # As in "Waco, Texas".
                    self.usable[phrase.position] = False


def speakers(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """The speaker is "I", whoever is spoken to is "you", and "we" is one group."""
    if referent := state.mentions.once(participants).get(phrase):
        yield referent


def participants(mentions: Mentions) -> dict[Phrase, Phrase | None]:
    """Each "I", "we" and "you" with the last pronoun for that participant, or else their name."""
    phrases: list[Phrase] = mentions.once(phrases_of)
    people = mentions.once(Cast).speakers
    by_name = {label.lower(): phrases[person.rows[0]] for label, person in people.items()}
    latest: dict[tuple[object, ...], Phrase] = {}
    found = {}
    current = previous = ""
    for phrase, speaker, turn in zip(phrases, mentions.speaker, mentions.quote_turn, strict=True):
        if speaker != current:
            previous, current = current, speaker
        if phrase.person == 3:
            continue
        participant: tuple[object, ...]
        if turn:
            participant, person = (turn, phrase.head_lemma), _in_quotation(mentions, phrase)
        elif phrase.head_lemma == "i":
            participant, person = (current, "i"), by_name.get(current)
        elif phrase.head_lemma == "you" and previous:
            participant, person = (previous, "i"), None
        else:
            addressed_by = current if phrase.head_lemma == "you" else None
            participant, person = (addressed_by, phrase.head_lemma), None
        found[phrase] = latest.get(participant, person)
        latest[participant] = phrase
    return found


def _in_quotation(mentions: Mentions, pronoun: Phrase) -> Phrase | None:
    """The mention of who says or hears the quotation, if that can be one person."""
    heads = {"i": mentions.quoted_speaker, "you": mentions.quoted_addressee}.get(pronoun.head_lemma)
    row = None if heads is None else mentions.row_of_head.get(heads[pronoun.position])
    if row is None:
        return None
    person = mentions.once(phrases_of)[row]
    return None if person.number == Number.PLURAL or person.animacy == Animacy.INANIMATE else person


@column(np.int32)
def first_of_participant(mentions: Mentions) -> np.ndarray:
    """For an "I", a "we" or a "you", the first row for that participant. Otherwise its own."""
    first = np.arange(len(mentions))
    for pronoun, referent in mentions.once(participants).items():
        if referent:
            first[pronoun.position] = first[referent.position]
    return first


_HEAD_MATCH_SENTENCES = 10
"""How far back a common noun's head is matched. A name's is matched at any distance."""
_PRONOUN_SENTENCES = {"it": 1, "they": 3, "he": 3, "she": 3}

Pass = Callable[[SieveState, Phrase], Iterator[Phrase]]


def exact_match(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """The text is the same, apart from articles and a possessive ending."""
    yield from state.sharing(phrase, "match_string")


def precise_constructs(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """One is a short form of the other's name, or the sentence says that one is the other."""
    if state.predicates:
        yield from predications(state, phrase)
    if phrase.is_name and not (phrase.is_coordination or state.is_indefinite(phrase)):
        yield from _aliases(state, phrase)


def strict_head(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """Both have the same main word, and this one says nothing new of the thing."""
    for other in _same_head(state, phrase):
        if _words_included(state, phrase, other) and _modifiers_included(state, phrase, other):
            yield other


def head_and_words(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """Both have the same main word, and the earlier phrases have all of this one's words."""
    return (other for other in _same_head(state, phrase) if _words_included(state, phrase, other))


def head_and_modifiers(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """Both have the same main word, and no word before or after it sets this one apart."""
    after = phrase.head + 1
    # "The roof of the barn" says for itself which roof it is.
    if after < phrase.end and state.tokens.tags[after] not in (",", "-LRB-", "POS"):
        return
    for other in _same_head(state, phrase):
        if _modifiers_included(state, phrase, other):
            yield other


def relaxed_head(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """Its main word is part of an earlier name of the same kind, and it adds no word to that."""
    if not (phrase.is_name and phrase.semantic_class):
        return
    for other in state.nearby(phrase):
        alike = other.is_name and other.semantic_class == phrase.semantic_class
        has_head = not other.is_coordination and phrase.head_word in other.core_string.split()
        if alike and has_head and _words_included(state, phrase, other):
            yield other


def pronouns(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """It is the nearest likely phrase that fits the pronoun: one or many, he, she or it."""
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


PASSES: dict[str, Pass] = {
    one.__name__: one
    for one in (
        speakers,
        exact_match,
        precise_constructs,
        strict_head,
        head_and_words,
        head_and_modifiers,
        relaxed_head,
        pronouns,
    )
}
"""From the most precise to the least."""


@column(np.int32)
def sieve_clusters(mentions: Mentions) -> np.ndarray:
    """Its cluster after each of the sieve's passes."""
    return _clusters_by_pass(mentions, SIEVE_PASSES)


@column(np.int32)
def quick_sieve_clusters(mentions: Mentions) -> np.ndarray:
    """The same for a sieve of the main passes, without Hobbs's search."""
    unordered = mentions.with_columns(hobbs_order=np.zeros((len(mentions), 0), dtype=np.int32))
    return _clusters_by_pass(unordered, MAIN_SIEVE_PASSES)


def _clusters_by_pass(mentions: Mentions, names: Sequence[str]) -> np.ndarray:
    """Each mention's cluster after each of the passes, with one column a pass."""
    state = SieveState(mentions, predicates=False)
    clusters = np.empty((len(mentions), len(names)), dtype=np.int32)
    for at, name in enumerate(names):
        run_pass(state, name)
        clusters[:, at] = [
            state.clusters[phrase].first.position if state.host(phrase) is phrase else -1 - row
            for row, phrase in enumerate(state.phrases)
        ]
    return clusters


def run_pass(state: SieveState, name: str) -> None:
    for phrase in state.phrases:
        if _searches(state, phrase, name):
            for other in PASSES[name](state, phrase):
                if _may_merge(state, phrase, other):
                    state.clusters.link(state.host(phrase), state.host(other), name)
                    break


def _searches(state: SieveState, phrase: Phrase, name: str) -> bool:
    """Only a cluster's first mention looks for an antecedent, and an indefinite one does not."""
    if name == "speakers":
        return phrase.person < 3
    if not state.usable[phrase.position] or phrase.is_pronoun != (name == "pronouns"):
        return False
    is_first = state.clusters[phrase].first is state.host(phrase)
    # Syntax links "a pilot" in "Ada is a pilot", indefinite though it is.
    return is_first and (name == "precise_constructs" or not state.is_indefinite(phrase))


def _may_merge(state: SieveState, phrase: Phrase, other: Phrase) -> bool:
    """They are apart so far, and neither is inside the other, unless to describe it."""
    if state.clusters[phrase] is state.clusters[other]:
        return False
    if not state.host(phrase).overlaps(state.host(other)):
        return True
    return state.predicates and other in predications(state, phrase)
