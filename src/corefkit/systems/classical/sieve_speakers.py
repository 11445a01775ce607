"""The speaker pass: who "I", "we" and "you" are."""

from collections.abc import Iterator

from corefkit.mentions import Mentions
from corefkit.mentions.quotes import Attribution
from corefkit.systems.classical.rules import Phrase, phrases_of
from corefkit.systems.classical.sieve_state import SieveState


def speakers(state: SieveState, phrase: Phrase) -> Iterator[Phrase]:
    """"I" is whoever speaks, "you" whoever is spoken to, and one speaker's "we" is one group."""
    for row in state.mentions.once(_participants).get(phrase.position, ()):
        yield state.phrases[row]


def _participants(mentions: Mentions) -> dict[int, list[int]]:
    """For each pronoun of the first or second person, the rows that play the same part."""
    phrases = mentions.once(phrases_of)
    latest: dict[tuple[object, ...], int] = {}
    found: dict[int, list[int]] = {}
    current = previous = ""
    for phrase in phrases:
        row = phrase.position
        if mentions.speaker[row] != current:
            previous, current = current, mentions.speaker[row]
        if phrase.person == 3:
            continue
        turn, lemma = mentions.quote_turn[row], phrase.head_lemma
        named = -1
        if turn:
            part = ("quote", turn, lemma)
            if lemma == "i":
                named = mentions.quoted_speaker[row]
            elif lemma == "you":
                named = mentions.quoted_addressee[row]
        elif lemma == "you" and previous:
            part = (previous, "i")
        else:
            part = (current, lemma)
        rows = found[row] = [latest[part]] if part in latest else []
        if named in mentions.row_of_head:
            other = phrases[mentions.row_of_head[named]]
            if other.number != 2 and other.animacy != 2:
                rows.append(other.position)
        latest[part] = row
    return found
