"""The entities that a caller already knows: checking their list, and finding their names."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from corefkit.document import Span
from corefkit.errors import CorefkitError
from corefkit.formats.reading import quoted
from corefkit.reading.prose import Prose
from corefkit.syntax.text import paragraph_starts, tokenise

if TYPE_CHECKING:
    from spacy.language import Language

Entities = Mapping[str, Iterable[str]] | Iterable[str]

_LETTERS = re.compile(r"[^\W\d_]+")


def checked_entities(entities: Any) -> dict[str, list[str]]:
    """Each entity's name with its aliases, from such a mapping or from a list of names."""
    example = 'as in {"Elizabeth Bennet": ["Lizzy", "Eliza"]}'
    if isinstance(entities, (str, bytes)) or not isinstance(entities, Iterable):
        raise CorefkitError(f"`entities` maps names to aliases, {example}, not {quoted(entities)}.")
    pairs = entities.items() if hasattr(entities, "items") else ((one, ()) for one in entities)
    checked: dict[str, list[str]] = {}
    owners: dict[str, str] = {}
    for name, given in pairs:
        is_list = isinstance(given, Iterable) and not isinstance(given, (str, bytes))
        aliases: list[Any] = list(given) if is_list else [] if given is None else [given]
        for form in (name, *aliases):
            if not isinstance(form, str) or not form.strip():
                raise CorefkitError(
                    f"`entities` has {quoted(form)} for a name or alias. Give strings, {example}."
                )
            if (owner := owners.setdefault(" ".join(form.split()), name)) != name:
                raise CorefkitError(
                    f"`entities` gives {form!r} to both {owner!r} and {name!r}. List a name that "
                    "they share under neither, and it is settled mention by mention."
                )
        checked[name] = aliases
    return checked


def find_entities(
    nlp: "Language", prose: Prose, entities: dict[str, list[str]]
) -> dict[str, list[Span]]:
    """Where each entity's name or an alias stands. Of two that overlap, the longer is taken."""
    words = [word.replace("’", "'") for word in prose.document.words]
    owners = _spellings(nlp, entities, " ".join(words).lower())
    first_words, breaks = {form[0] for form in owners}, set(paragraph_starts(prose.parsed))
    starts = [at for at, word in enumerate(words) if word in first_words]
    found: dict[str, list[Span]] = {name: [] for name in entities}
    taken: set[int] = set()
    for length in sorted({len(form) for form in owners}, reverse=True):
        for start in starts:
            inside = range(start, start + length)
            name = owners.get(tuple(words[start : inside.stop]))
            is_whole = inside.stop <= len(words) and breaks.isdisjoint(inside[1:])
            if name is not None and is_whole and taken.isdisjoint(inside):
                taken.update(inside)
                found[name].append((start, inside.stop))
    return {name: sorted(spans) for name, spans in found.items()}


def _spellings(
    nlp: "Language", entities: dict[str, list[str]], text: str
) -> dict[tuple[str, ...], str]:
    """The entity of each run of words. Case counts, or "Will" would claim every "will"."""
    present = set(_LETTERS.findall(text))
    given: dict[tuple[str, ...], str] = {}
    variants: dict[tuple[str, ...], str] = {}
    for name, aliases in entities.items():
        for form in (name, *aliases):
            # A long list is mostly of names that this text lacks, which need no tokenising.
            if present.isdisjoint(_LETTERS.findall(form.lower())) and _LETTERS.search(form):
                continue
            first, *rest = words = tokenise(nlp, form.replace("’", "'")).words or [form]
            given[tuple(words)] = name
            variants[tuple(word.upper() for word in words)] = name
            variants[(first[0].upper() + first[1:], *rest)] = name
            if first == "The" and rest:
                variants[("the", *rest)] = name
    return variants | given
