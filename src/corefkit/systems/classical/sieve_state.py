"""What the sieve's passes work on: the clusters so far, and each mention's candidates."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from corefkit.mentions import Determiner, Form, Kind, Mentions, Role, demonyms  # noqa: F401
from corefkit.mentions.form import word_numbers
from corefkit.systems.classical.entities import Entities, agreement_traits
from corefkit.systems.classical.rules import Phrase, phrases_of

_SAME_KEY = 20
"""How many of the latest mentions with a string, head or name are candidates."""
_NEAREST = 60
_PRONOUN_SENTENCES = 3
_LONGEST_MENTION = 30
_INDEFINITE = (Determiner.INDEFINITE, Determiner.QUANTIFIER, Determiner.NUMERAL)


class SieveState:
    def __init__(self, mentions: Mentions, predicates: bool) -> None:
        self.mentions, self.tokens, self.predicates = mentions, mentions.tokens, predicates
        self.phrases = phrases = mentions.once(phrases_of)
        self.given = self.tokens.given_mentions is not None
        numbers = mentions.once(word_numbers)
        self.entities = Entities(
            phrases,
            **agreement_traits(phrases),
            words=(numbers[p.start : min(p.end, p.start + _LONGEST_MENTION)] for p in phrases),
            heads=([] if p.is_pronoun else [p.head_word] for p in phrases),
            first_name=([name] for name in mentions.first_name),
        )
        self.modifiers = [set(filter(None, row)) for row in mentions.modifiers.tolist()]
        self._indexes: dict[str, dict[object, list[int]]] = {}
        self._hosts: dict[int, Phrase] = {}
        self.usable = [self._may_corefer(phrase) for phrase in phrases]
        for phrase in phrases if not (predicates or self.given) else ():
            host = self.headed_by(phrase.apposed_to)
            if host and host.start < phrase.start and phrase.end <= host.end:
                self._hosts[phrase.position] = self.host(host)
                if phrase.is_name != host.is_name:
                    self.entities.merge(phrase, host)
                else:
                    self.usable[phrase.position] = False

    def headed_by(self, word: int) -> Phrase | None:
        row = self.mentions.row_of_head.get(word)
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
        bare = phrase.determiner == Determiner.NONE and not self.mentions.date[phrase.position, 0]
        return bare or phrase.determiner in _INDEFINITE

    def sharing(self, phrase: Phrase, column: str, key: object = None) -> Iterator[Phrase]:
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

    def nearby(self, phrase: Phrase) -> Iterator[Phrase]:
        """The nearest mentions before it."""
        rows = range(phrase.position - 1, max(phrase.position - _NEAREST, 0) - 1, -1)
        return self._in_order(phrase, [row for row in rows if self.usable[row]])

    def _in_order(self, phrase: Phrase, rows: list[int]) -> Iterator[Phrase]:
        """Hobbs's order in its own sentence. Before that, a pronoun reads from the left."""
        candidates = [self.phrases[row] for row in rows]
        if len(candidates) > 1:
            proposals = self.mentions.hobbs_order[phrase.position].tolist()
            rank = {row - 1: place for place, row in enumerate(proposals)}

            def place(other: Phrase) -> tuple[int, ...]:
                back = phrase.sentence - other.sentence
                if not (back == 0 or phrase.is_pronoun):
                    return back, 0
                return ORDER(self, phrase, other, back, rank.get(other.position, len(proposals)))

            candidates.sort(key=place)
        own = self.entities[phrase]
        return (other for other in candidates if self.entities[other] is not own)

    def _may_corefer(self, phrase: Phrase) -> bool:
        if self.given:
            return True
        if self.mentions.predicated_of[phrase.position] >= 0 and not phrase.is_pronoun:
            return self.predicates
        return self.mentions.kind[phrase.position] != Kind.OTHER

def ORDER(s, p, o, back, rank):
    return back, rank, o.position if back else 0
