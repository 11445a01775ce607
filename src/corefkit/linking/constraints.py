"""Entities under construction, and the hard rules on what one entity can never be both of.

A constraint gives marks. A mark says that a mention takes one of some values on a question, such
as "which person is it?" or "what is it in clause 12?". Two entities conflict if they have no value
in common on some question, so a conflict holds however long the path of links between them.
"""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import pairwise

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from corefkit.mentions import Mentions, Word
from corefkit.mentions.arcs import Arc, Source
from corefkit.mentions.categories import among
from corefkit.mentions.language import Constraint, Mark, Values

Question = tuple[int, int]
"""A constraint's number, and the number of a question within that constraint."""
Record = dict[Question, tuple[Values, int]]
"""For each question, the values that remain and a row that shows them."""


def known_rows(mentions: Mentions) -> dict[int, str]:
    """The rows that name a known entity, in order, each with the caller's name for it.

    A longer name counts only if it may be the same person's: "Darcy" covers "Mr. Darcy", but in a
    text that has both it does not cover "Miss Darcy".
    """
    tokens, language, found = mentions.tokens, mentions.language, dict[int, str]()
    for name, spans in (tokens.known_entities or {}).items():
        people_of, exact, longer = mentions.once(language.people), list[int](), list[int]()
        for start, end in spans:
            heads = (mentions.row_of_head.get(word, -1) for word in reversed(range(start, end)))
            rows = [row for row in heads if row >= 0 and not mentions.is_coordination[row]]
            rows.sort(key=lambda row: mentions.start[row] > start or mentions.end[row] < end)
            if (row := mentions.row_of_span.get((start, end), rows[0] if rows else -1)) >= 0:
                first, last = language.name_span(tokens, *mentions.found[row])
                (exact if start <= first and last <= end else longer).append(row)
        people = {person for row in exact for person in people_of.get(row, ())}
        longer = [
            row for row in longer if not people or people.intersection(people_of.get(row, people))
        ]
        found |= dict.fromkeys(exact + longer, name)
    return dict(sorted(found.items()))


def _known_links(mentions: Mentions) -> Iterator[Arc]:
    rows_of: dict[str, list[int]] = {}
    for row, name in mentions.once(known_rows).items():
        rows_of.setdefault(name, []).append(row)
    for name, rows in rows_of.items():
        for earlier, row in pairwise(rows):
            yield Arc(row, earlier, 1.0, f"both are listed as names of {name}", Source.CALLER)


def _different_known(mentions: Mentions) -> Iterator[Mark]:
    for row, name in mentions.once(known_rows).items():
        yield row, 0, frozenset([name])


def _different_people(mentions: Mentions) -> Iterator[Mark]:
    """Names that the caller lists for one entity are one person's, however unlike they look."""
    people_of, known = mentions.once(mentions.language.people), mentions.once(known_rows)
    listed_as = {
        people_of[row][0]: name for row, name in known.items() if len(people_of.get(row, ())) == 1
    }
    for row, meant in people_of.items():
        if row in known:
            yield row, 0, frozenset([known[row]])
        else:
            yield row, 0, frozenset([listed_as.get(person, person) for person in meant])


def is_participant(mentions: Mentions) -> np.ndarray:
    """Which mentions are the first or the second person of a quoted turn."""
    return (mentions.quote_turn > 0) & among(mentions.pronoun, Word.I, Word.YOU)


def _different_participants(mentions: Mentions) -> Iterator[Mark]:
    """Within one quoted turn, the speaker and the hearer are two people."""
    for row in np.flatnonzero(is_participant(mentions)).tolist():
        yield row, int(mentions.quote_turn[row]), frozenset([mentions.pronoun.item(row)])


_KNOWN = Constraint("known", _different_known, "{} and {} are listed as different entities")


def constraints_for(mentions: Mentions) -> tuple[Constraint, ...]:
    """Those of the mentions' own language, between those that hold in every language."""
    return (
        Constraint("names", _different_people, "{} and {} are different people"),
        *mentions.language.constraints,
        Constraint(
            "participants", _different_participants, "one speaker says {} and {} in one turn"
        ),
    )


class Entities:
    """A union-find over the mention table's rows. `links` has the links that it accepted.

    This is where the caller's list of entities is obeyed: the names of one listed entity are
    joined from the start, and no link may join two of them.
    """

    def __init__(self, mentions: Mentions, constraints: Sequence[Constraint] = ()) -> None:
        self._mentions, self._constraints = mentions, (_KNOWN, *constraints)
        self._sets = DisjointSet(range(len(mentions)))
        self._records: list[Record] = [{} for _ in range(len(mentions))]
        for number, constraint in enumerate(self._constraints):
            for row, question, values in constraint.marks(mentions):
                self._records[row][number, question] = values, row
        self._refused: set[tuple[int, int]] = set()
        self.links: list[Arc] = []
        self.join_all(_known_links(mentions), force=True)

    def copy(self) -> "Entities":
        """Entities that grow apart from these. It is quicker than working the marks out again."""
        twin = copy(self)
        twin._sets = DisjointSet(range(len(self._mentions)))
        for link in self.links:
            twin._sets.merge(link.anaphor, link.antecedent)
        twin._records = [record.copy() for record in self._records]
        twin._refused, twin.links = set(self._refused), list(self.links)
        return twin

    def find(self, row: int) -> int:
        """The row that stands for this row's entity."""
        return self._sets[row]

    def numbers(self) -> list[int]:
        """Each row's entity."""
        return [self.find(row) for row in range(len(self._mentions))]

    def join(self, link: Arc, *, force: bool = False) -> bool:
        """Accept a link unless a constraint forbids it, and say whether its ends are now one."""
        small, large = self._by_size(link.anaphor, link.antecedent)
        if small == large:
            return True
        if not force and self._is_refused(small, large):
            return False
        kept = self._records[large]
        for question, mark in self._records[small].items():
            if question not in kept:
                kept[question] = mark
            elif not kept[question][0] <= mark[0] and (common := kept[question][0] & mark[0]):
                kept[question] = common, mark[1]
        self._records[small], self._records[large] = {}, {}
        self._sets.merge(link.anaphor, link.antecedent)
        self._records[self.find(large)] = kept
        self.links.append(link)
        return True

    def join_all(self, links: Iterable[Arc], *, force: bool = False) -> None:
        for link in links:
            self.join(link, force=force)

    def allows(self, one: int, other: int) -> bool:
        return not self._is_refused(*self._by_size(one, other))

    def conflict(self, one: int, other: int) -> str | None:
        """Why the entities of two rows cannot be one, in words, or None if they can."""
        small, large = self._by_size(one, other)
        if not (question := min(self._clashes(small, large), default=None)):
            return None
        rows = sorted(self._records[entity][question][1] for entity in (small, large))
        texts = (f'"{self._mentions.text[row]}"' for row in rows)
        return self._constraints[question[0]].refusal.format(*texts)

    def _by_size(self, one: int, other: int) -> tuple[int, int]:
        """The rows' entities. Going through the smaller record only keeps a book's cost low."""
        one, other = self.find(one), self.find(other)
        return (other, one) if len(self._records[one]) > len(self._records[other]) else (one, other)

    def _is_refused(self, small: int, large: int) -> bool:
        # Comparing two large records takes long, and a refusal is final, so it is remembered.
        if (small, large) not in self._refused and not self._clashes(small, large):
            return False
        self._refused.add((small, large))
        return True

    def _clashes(self, small: int, large: int) -> list[Question]:
        theirs = self._records[large]
        return [
            question
            for question, (values, _) in self._records[small].items()
            if question in theirs and values.isdisjoint(theirs[question][0])
        ]
