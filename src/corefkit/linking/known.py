"""Holding any system's result to what a caller asks for: known entities, and every name."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from corefkit.document import Span
from corefkit.linking.candidates import Candidates
from corefkit.linking.constraints import Entities, known_rows
from corefkit.linking.resolution import Resolution
from corefkit.mentions.estimates import ESTIMATES
from corefkit.mentions.table import Found, Mentions, with_heads

_NO_NAMES = ("DATE", "TIME", "CARDINAL", "ORDINAL", "MONEY", "PERCENT", "QUANTITY", "NORP")
"""The recogniser's labels for dates, numbers and words such as "French"."""


def with_mentions(mentions: Mentions, required: Iterable[Found] = ()) -> Mentions:
    """The table with these mentions too, and with each name of the caller's entities.

    Nothing is added if the caller has chosen the spans to resolve.
    """
    wanted = (*required, *_unfound_known(mentions))
    missing = {one for one in wanted if one[:2] not in mentions.row_of_span}
    if not missing or mentions.tokens.given_mentions is not None:
        return mentions
    table = Mentions(mentions.tokens, [*mentions.found, *missing])
    rows = np.array([table.row_of_span[span] for span in mentions.spans], dtype=np.intp)
    for name in ESTIMATES:
        getattr(table, name)[rows] = getattr(mentions, name)
    return table


def _unfound_known(mentions: Mentions) -> list[Found]:
    """The places where a known entity is named and no mention has its head."""
    tokens, heads = mentions.tokens, set(mentions.head[~mentions.is_coordination].tolist())
    unfound = [
        (start, end)
        for spans in (tokens.known_entities or {}).values()
        for start, end in spans
        if heads.isdisjoint(range(start, end)) and not tokens.name_goes_on(end)
    ]
    return with_heads(tokens, unfound)


def with_known_entities(resolution: Resolution) -> Resolution:
    """One chain for each known entity that the text names, and never one chain for two.

    The system's links pass through `Entities` from the most probable down, as the entity linker's
    have already. If a name was not among the mentions, the table gains a row, and the system can
    no longer explain the result: ask it about the resolution that it gave.
    """
    if not resolution.mentions.tokens.known_entities:
        return resolution
    resolution = _widened(resolution)
    entities = Entities(resolution.mentions)
    entities.join_all(sorted(resolution.links, key=lambda link: -link.score))
    singletons = sorted({*resolution.singletons, *resolution.mentions.once(known_rows)})
    return replace(resolution, links=sorted(entities.links), singletons=singletons)


def with_lone_names(resolution: Resolution) -> Resolution:
    """A chain of its own for each name that is in none. The other chains stay as they are.

    A model drops a name that is unlikely to come again, so the recogniser's names are added.
    """
    tokens, heads = resolution.mentions.tokens, resolution.mentions.row_of_head
    unfound = [
        (start, end)
        for start, end, label in tokens.entities
        if label not in _NO_NAMES and not any(word in heads for word in range(start, end))
    ]
    resolution = _widened(resolution, with_heads(tokens, unfound))
    mentions = resolution.mentions

    def name_at(row: int) -> Span:
        start, end, head = mentions.found[row]
        whole = tokens.entity_at[head]
        return whole[:2] if whole else mentions.language.name_span(tokens, start, end, head)

    chained = [mentions.row_of_span[span] for chain in resolution.chains for span in chain]
    is_single = ~mentions.is_coordination
    taken = {name_at(row) for row in chained if is_single[row]}
    # In "her sister, Ada", the name belongs to the mention that holds it.
    apposed = (tokens.child(mentions.heads[row], "appos") for row in chained)
    taken |= {name_at(mentions.row_of_head[at]) for at in apposed if at in mentions.row_of_head}
    lone: dict[Span, int] = {}
    for row in np.flatnonzero(mentions.is_name & is_single).tolist():
        head, name = mentions.heads[row], name_at(row)
        is_date = (entity := tokens.entity_at[head]) and entity[2] in _NO_NAMES
        if name not in taken and not is_date and not tokens.name_goes_on(head + 1):
            lone.setdefault(name, row)
    return replace(resolution, singletons=sorted({*resolution.singletons, *lone.values()}))


def _widened(resolution: Resolution, required: Iterable[Found] = ()) -> Resolution:
    """The same links, in a table that `with_mentions` may have added rows to."""
    before = resolution.mentions
    if (mentions := with_mentions(before, required)) is before:
        return resolution
    moved = [mentions.row_of_span[span] for span in before.spans]
    links = [
        link._replace(anaphor=moved[link.anaphor], antecedent=moved[link.antecedent])
        for link in resolution.links
    ]
    pairs, rows = resolution.candidates, np.array(moved, dtype=np.intp)
    if pairs is not None:
        i, j = rows[pairs.antecedents], rows[pairs.anaphors]
        pairs = Candidates(mentions.spans, i, j, pairs.columns, pairs.scores)
    return Resolution(mentions, links, [moved[row] for row in resolution.singletons], pairs)
