"""Making any system's result obey the caller's list of entities."""

import numpy as np

from corefkit.english.constraints import KNOWN
from corefkit.english.known import known_links, known_rows, unfound_known, with_mentions
from corefkit.english.records import Entities
from corefkit.linking.resolution import Resolution, ScoredPairs


def with_known_entities(resolution: Resolution) -> Resolution:
    """One chain for each known entity that the text names, and never one chain for two.

    The system's links are made again from the most probable down, leaving out any that would join
    two known entities. If a name was not among the mentions, the table gains a row, and the system
    can no longer explain the result: ask it about the resolution that it gave.
    """
    before = resolution.mentions
    if not before.tokens.known_entities:
        return resolution
    mentions = with_mentions(before, unfound_known(before))
    moved = [mentions.row_of_span[span] for span in before.spans]
    entities = Entities(mentions, (KNOWN,))
    entities.join_all(known_links(mentions))
    entities.join_all(
        link._replace(anaphor=moved[link.anaphor], antecedent=moved[link.antecedent])
        for link in sorted(resolution.links, key=lambda link: -link.score)
    )
    singletons = sorted({*(moved[row] for row in resolution.singletons), *known_rows(mentions)})
    pairs, rows = resolution.candidates, np.array(moved, dtype=np.intp)
    if pairs is not None:
        pairs = ScoredPairs(rows[pairs.antecedents], rows[pairs.anaphors], pairs.scores)
    working = resolution.working if mentions is before else None
    return Resolution(mentions, sorted(entities.links), singletons, working, pairs)
