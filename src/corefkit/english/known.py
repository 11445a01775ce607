"""The entities that the caller lists, and the mentions that a table must have whatever it found."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from corefkit.english.cast import Cast
from corefkit.english.names import name_span
from corefkit.mentions.arcs import Arc
from corefkit.mentions.table import Found, Mentions, with_heads

_ESTIMATES = ("mention_score", "span_score", "anaphor_score", "pronoun_scores")


def with_mentions(mentions: Mentions, required: Iterable[Found]) -> Mentions:
    """The table with these mentions too, unless the caller has chosen the spans to resolve."""
    missing = {one for one in required if one[:2] not in mentions.row_of_span}
    if not missing or mentions.tokens.given_mentions is not None:
        return mentions
    table = Mentions(mentions.tokens, [*mentions.found, *missing])
    rows = np.array([table.row_of_span[span] for span in mentions.spans], dtype=np.intp)
    for name in _ESTIMATES:
        getattr(table, name)[rows] = getattr(mentions, name)
    return table


def unfound_known(mentions: Mentions) -> list[Found]:
    """The places where a known entity is named and no mention has its head."""
    tokens, heads = mentions.tokens, set(mentions.head[~mentions.is_coordination].tolist())

    def is_part_of_name(end: int) -> bool:
        return (
            end < len(tokens) and tokens.deps[end - 1] == "compound" and tokens.tags[end] == "NNP"
        )

    unfound = [
        (start, end)
        for spans in (tokens.known_entities or {}).values()
        for start, end in spans
        if heads.isdisjoint(range(start, end)) and not is_part_of_name(end)
    ]
    return with_heads(tokens, unfound)


def known_rows(mentions: Mentions) -> dict[int, str]:
    """The rows that name a known entity, in order, each with the caller's name for it.

    A longer name counts only if it may be the same person's: "Darcy" covers "Mr. Darcy", but in a
    text that has both it does not cover "Miss Darcy".
    """
    tokens, found = mentions.tokens, dict[int, str]()
    for name, spans in (tokens.known_entities or {}).items():
        people_of, exact, longer = mentions.once(Cast).people_of, list[int](), list[int]()
        for start, end in spans:
            heads = (mentions.row_of_head.get(word, -1) for word in reversed(range(start, end)))
            rows = [row for row in heads if row >= 0 and not mentions.is_coordination[row]]
            rows.sort(key=lambda row: mentions.start[row] > start or mentions.end[row] < end)
            if (row := mentions.row_of_span.get((start, end), rows[0] if rows else -1)) >= 0:
                first, last = name_span(tokens, *mentions.found[row])
                (exact if start <= first and last <= end else longer).append(row)
        people = {person for row in exact for person in people_of.get(row, ())}
        longer = [
            row for row in longer if not people or people.intersection(people_of.get(row, people))
        ]
        found |= dict.fromkeys(exact + longer, name)
    return dict(sorted(found.items()))


def known_links(mentions: Mentions) -> Iterator[Arc]:
    rows_of: dict[str, list[int]] = {}
    for row, name in mentions.once(known_rows).items():
        rows_of.setdefault(name, []).append(row)
    for name, rows in rows_of.items():
        for earlier, row in pairwise(rows):
            yield Arc(row, earlier, 1.0, f"both are listed as names of {name}")
