"""The speaker pass: who "I", "we" and "you" are."""

from collections.abc import Iterator

import numpy as np

from corefkit.english.lexicon import column
from corefkit.english.sieve.phrases import Phrase, phrases_of
from corefkit.english.sieve.state import SieveState
from corefkit.mentions import Animacy, Mentions, Number


def speakers(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """The speaker is "I", whoever is spoken to is "you", and "we" is one group."""
    if referent := state.mentions.once(participants).get(phrase):
        yield referent


def participants(mentions: Mentions) -> dict[Phrase, Phrase | None]:
    """Each "I", "we" and "you" with the last pronoun for that participant, or else their name."""
    phrases: list[Phrase] = mentions.once(phrases_of)
    by_name = _people_by_name(mentions, phrases)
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
            participant, person = (current, "i"), by_name.get(_letters(current))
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


def _people_by_name(mentions: Mentions, phrases: list[Phrase]) -> dict[str, Phrase]:
    """Each person's first mention, under the labels that a file may give them as a speaker."""
    people: dict[str, Phrase] = {}
    for phrase, first_name in zip(phrases, mentions.first_name, strict=True):
        for name in (first_name + phrase.surname, phrase.surname, first_name):
            if label := _letters(name):
                people.setdefault(label, phrase)
    return people


def _letters(name: str) -> str:
    return "".join(filter(str.isalpha, name))


@column(np.int32)
def first_of_participant(mentions: Mentions) -> np.ndarray:
    """For an "I", a "we" or a "you", the first row for that participant. Otherwise its own."""
    first = np.arange(len(mentions))
    for pronoun, referent in mentions.once(participants).items():
        if referent:
            first[pronoun.position] = first[referent.position]
    return first
