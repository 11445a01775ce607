"""Adding the mentions that a caller's entities need, and holding any system's result to them."""

from collections.abc import Iterable

import numpy as np

from corefkit.linking.candidates import Candidates
from corefkit.linking.constraints import Entities, known_rows
from corefkit.linking.resolution import Resolution
from corefkit.mentions.table import Found, Mentions, with_heads

_ESTIMATES = ("mention_score", "span_score", "anaphor_score", "pronoun_scores")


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
    for name in _ESTIMATES:
        getattr(table, name)[rows] = getattr(mentions, name)
    return table


def _unfound_known(mentions: Mentions) -> list[Found]:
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


def with_known_entities(resolution: Resolution) -> Resolution:
    """One chain for each known entity that the text names, and never one chain for two.

    The system's links pass through `Entities` from the most probable down, as the entity linker's
    have already. If a name was not among the mentions, the table gains a row, and the system can
    no longer explain the result: ask it about the resolution that it gave.
    """
    before = resolution.mentions
    if not before.tokens.known_entities:
        return resolution
    mentions = with_mentions(before)
    moved = [mentions.row_of_span[span] for span in before.spans]
    entities = Entities(mentions)
    entities.join_all(
        link._replace(anaphor=moved[link.anaphor], antecedent=moved[link.antecedent])
        for link in sorted(resolution.links, key=lambda link: -link.score)
    )
    named = mentions.once(known_rows)
    singletons = sorted({*(moved[row] for row in resolution.singletons), *named})
    pairs, rows = resolution.candidates, np.array(moved, dtype=np.intp)
    if pairs is not None and mentions is not before:
        i, j = rows[pairs.antecedents], rows[pairs.anaphors]
        pairs = Candidates(mentions.spans, i, j, pairs.columns, pairs.scores)
    return Resolution(mentions, sorted(entities.links), singletons, pairs)
