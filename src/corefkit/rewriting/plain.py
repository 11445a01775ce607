"""Entities in a language that corefkit cannot rewrite, named by their own mentions."""

from collections import Counter
from collections.abc import Sequence

from corefkit.document import Mention
from corefkit.linking.constraints import known_rows
from corefkit.linking.resolution import Resolution
from corefkit.mentions import Mentions
from corefkit.mentions.categories import ENTITY_KINDS
from corefkit.reading.prose import Prose
from corefkit.rewriting.edits import Entity


def plain_entities(prose: Prose, resolution: Resolution, made: Sequence[Mention]) -> list[Entity]:
    """One for each chain that has a word. `made` has a mention for each row of the table."""
    table = resolution.mentions
    chains = ([table.row_of_span[a, b] for a, b in chain if a < b] for chain in resolution.chains)
    return [_entity(prose, table, rows, made) for rows in chains if rows]


def _entity(prose: Prose, table: Mentions, rows: list[int], made: Sequence[Mention]) -> Entity:
    """Its name is the caller's, its proper name with the most words, or its first description."""
    spans = (table.language.name_span(table.tokens, *table.found[row]) for row in rows)
    proper = Counter(
        prose.plain(*span) for span, row in zip(spans, rows, strict=True) if table.surname[row]
    )
    texts = {row: prose.plain(*table.spans[row]) for row in rows}
    pronouns = Counter(texts[row].lower() for row in rows if table.is_pronoun[row])
    phrases = Counter(text for text in texts.values() if text.lower() not in pronouns)
    given = next(filter(None, map(table.once(known_rows).get, rows)), None)
    fullest = max(proper, key=lambda one: (len(one.split()), proper[one]), default=None)
    name = given or fullest or next(iter(phrases), None)
    forms = dict.fromkeys(one for one, _ in (*proper.most_common(), *phrases.most_common()))
    kinds = [*filter(None, map(ENTITY_KINDS.get, table.semantic_class[rows].tolist()))]
    return Entity(
        name,
        [one for one in forms if one != name],
        [made[row] for row in rows],
        [one for one, _ in pronouns.most_common()],
        max(kinds, key=kinds.count, default=None),
        dict(proper),
    )
