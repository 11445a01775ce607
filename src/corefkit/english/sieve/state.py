"""What the sieve's passes work on: the clusters so far, and each mention's candidates."""

from bisect import bisect_left

from corefkit.english.form import word_numbers
from corefkit.english.sieve.clusters import Partition
from corefkit.english.sieve.phrases import Phrase, phrases_of
from corefkit.mentions import Determiner, Kind, Mentions, Role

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
