"""Entities in a language that corefkit cannot rewrite, named by their own mentions."""

from collections import Counter
from collections.abc import Sequence

from corefkit.document import Document, Mention
from corefkit.linking.constraints import known_rows
from corefkit.linking.resolution import Resolution
from corefkit.mentions.categories import ENTITY_KINDS
from corefkit.rewriting.edits import Entity
from corefkit.rewriting.rewriter import mention_at


def plain_entity(
    mentions: list[Mention], names: Sequence[str], pronouns: Sequence[str], kind: str | None = None
) -> Entity:
    """Its name is its proper name with the most words, or else its first description."""
    proper, said = Counter(names), Counter(one.lower() for one in pronouns)
    phrases = Counter(one.text for one in mentions if one.text.lower() not in said)
    name = max(proper, key=lambda one: (len(one.split()), proper[one]), default=None)
    name = name or next(iter(phrases), None)
    others = dict.fromkeys(one for one, _ in (*proper.most_common(), *phrases.most_common()))
    aliases = [one for one in others if one != name]
    return Entity(name, aliases, mentions, [one for one, _ in said.most_common()], kind, {**proper})


def plain_entities(
    document: Document, resolution: Resolution, made: Sequence[Mention]
) -> list[Entity]:
    """One for each chain that has a word. `made` has a mention for each row of the table."""
    table, entities = resolution.mentions, []

    def name_at(row: int) -> str:
        span = table.language.name_span(table.tokens, *table.found[row])
        return mention_at(document, span, span[0]).text

    for chain in resolution.chains:
        if not (rows := [table.row_of_span[start, end] for start, end in chain if start < end]):
            continue
        names = [name_at(row) for row in rows if table.surname[row]]
        pronouns = [made[row].text for row in rows if table.is_pronoun[row]]
        kinds = [*filter(None, map(ENTITY_KINDS.get, table.semantic_class[rows].tolist()))]
        kind = max(kinds, key=kinds.count, default=None)
        entities.append(entity := plain_entity([made[row] for row in rows], names, pronouns, kind))
        if given := next(filter(None, map(table.once(known_rows).get, rows)), None):
            forms = filter(None, [entity.name, *entity.aliases])
            entity.name, entity.aliases = given, [one for one in forms if one != given]
    return entities
