"""Entities under construction. Each has a record of its marks, and none ever breaks a rule."""

from collections.abc import Iterable, Sequence

from corefkit.english.constraints import RULES
from corefkit.mentions.arcs import Arc
from corefkit.mentions.language import Constraint as Rule
from corefkit.mentions.language import Values
from corefkit.mentions.table import Mentions

Question = tuple[int, int]
"""A rule's number, and the number of a question within that rule."""
Record = dict[Question, tuple[Values, int]]
"""For each question, the values that remain and a row that shows them."""


def _marks(mentions: Mentions, rules: Sequence[Rule] = RULES) -> list[Record]:
    records: list[Record] = [{} for _ in range(len(mentions))]
    for number, rule in enumerate(rules):
        for row, question, values in rule.marks(mentions):
            records[row][number, question] = values, row
    return records


class Entities:
    """A union-find over the mention table's rows. `links` has the links that it accepted."""

    def __init__(self, mentions: Mentions, rules: Sequence[Rule] = RULES) -> None:
        self._mentions, self._rules = mentions, rules
        self._leader = list(range(len(mentions)))
        marks = mentions.once(_marks) if rules is RULES else _marks(mentions, rules)
        self._records = [record.copy() for record in marks]
        self._refused: set[tuple[int, int]] = set()
        self.links: list[Arc] = []

    def find(self, row: int) -> int:
        """The row that stands for this row's entity."""
        leader = self._leader
        while leader[row] != row:
            leader[row] = leader[leader[row]]
            row = leader[row]
        return row

    def numbers(self) -> list[int]:
        """Each row's entity."""
        return [self.find(row) for row in range(len(self._leader))]

    def join(self, link: Arc, *, force: bool = False) -> bool:
        """Accept a link unless a rule forbids it, and say whether its two ends are now one."""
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
        self._records[small] = {}
        self._leader[small] = large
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
        return self._rules[question[0]].refusal.format(*texts)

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
