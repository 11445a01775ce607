"""One id for each person, organisation or place, across any number of documents."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from operator import itemgetter
from typing import NamedTuple

import pandas as pd

from corefkit.english.cast import People, Person, Variant, fullest_first
from corefkit.english.lexicon import words
from corefkit.english.names import Name, acronym_of, parse_name, without_company_suffix
from corefkit.errors import CorefkitError
from corefkit.formats.reading import quoted
from corefkit.resolver.result import Result

COLUMNS = ("document", "entity", "id", "name", "kind", "count")
_LEANS = dict.fromkeys(words("he him his himself"), -1)
_LEANS |= dict.fromkeys(words("she her hers herself"), 1)
_FAMILIAR = 5
"""The uses of a name in one document which show that the reader knows whom it means."""

Meanings = dict[tuple[str | None, str], Hashable]
"""Who or what each name of each kind means. A name that several share is left out."""


class _Row(NamedTuple):
    """All that is kept of an entity."""

    document: int
    entity: int
    name: str | None
    kind: str | None
    mentions: int
    proper_names: dict[str, int]
    lean: int
    """1 if it is mostly a "she", and -1 if it is a "he"."""


def entity_table(results: Iterable[Result]) -> pd.DataFrame:
    """A row for each entity of each result. Those that are one person or thing share an `id`.

    `document` is the result's position, `entity` the index in its `entities`, and `count` the
    number of mentions. An entity with no proper name has an id of its own, and a name that several
    people share joins none of them.
    """
    rows = []
    for document, result in enumerate([results] if isinstance(results, Result) else results):
        if not isinstance(result, Result):
            raise CorefkitError(
                f"`entity_table` takes results, as `pipe` gives them, not {quoted(result)}."
            )
        for at, one in enumerate(result.entities):
            lean = next((_LEANS[word] for word in one.pronouns if word in _LEANS), 0)
            size = len(one.mentions)
            rows.append(_Row(document, at, one.name, one.kind, size, one.proper_names, lean))
    rows = _with_usual_kinds(rows)
    meant = _people([row for row in rows if row.kind == "person"])
    meant |= _things([row for row in rows if row.kind != "person"])
    ids: dict[Hashable, int] = {}
    table = []
    for row in rows:
        votes = Counter[Hashable]()
        for name, uses in row.proper_names.items():
            if (row.kind, name) in meant:
                votes[meant[row.kind, name]] += uses
        identity = votes.most_common(1)[0][0] if votes else _without_meaning(row)
        number = ids.setdefault(identity, len(ids))
        table.append((row.document, row.entity, number, row.name, row.kind, row.mentions))
    return pd.DataFrame(table, columns=COLUMNS)


def _without_meaning(row: _Row) -> Hashable:
    """Who an entity is whose names are all shared, if it has any.

    A document that calls someone Archer again and again, and never says which, takes him for
    known. He joins none of the other Archers, but he is the same in all such documents.
    """
    name, uses = max(row.proper_names.items(), key=itemgetter(1), default=("", 0))
    return (row.kind, name, row.lean) if uses >= _FAMILIAR else row[:2]


def _with_usual_kinds(rows: list[_Row]) -> list[_Row]:
    """One document may mistake a name's kind, so all of them vote.

    A single word keeps the kind that it has, since Ford may be a man here and a firm there.
    """
    main = [_words(max(row.proper_names, key=len, default="")) for row in rows]
    votes: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for row, name in zip(rows, main, strict=True):
        if row.kind and row.proper_names:
            votes[name][row.kind] += row.mentions
    return [
        row._replace(kind=votes[name].most_common(1)[0][0])
        if votes[name] and (len(name) > 1 or not row.kind)
        else row
        for row, name in zip(rows, main, strict=True)
    ]


def _people(rows: list[_Row]) -> Meanings:
    """Group the names as a single document's cast does, with all the documents as the text."""
    variants: dict[Name, Variant] = {}
    variant_of = {}
    for at, row in enumerate(rows):
        for written, uses in row.proper_names.items():
            if (name := _personal_name(written)).words:
                variant = variant_of[written] = variants.setdefault(name, Variant(name))
                variant.rows += [at] * uses
                variant.lean += row.lean * uses
    people, person_of = People(), {}
    bearers: dict[str, set[Person]] = defaultdict(set)
    for variant in fullest_first(list(variants.values())):
        titles, (first, *others), _ = variant.name
        # Within a text, a bare surname goes to whoever is named far more often. Another document
        # may well be about the other one.
        if not titles and not others and len(bearers[first]) > 1:
            continue
        if len(fitting := people.place(variant)) == 1:
            person = person_of[variant] = fitting[0]
            if person.given:
                bearers[person.surname].add(person)
    return {
        ("person", name): person_of[one] for name, one in variant_of.items() if one in person_of
    }


def _personal_name(written: str) -> Name:
    """A phrase may go on after the name, as "Miss Abbott of Sawston" and "Jane too" do."""
    found = _words(written)
    for at in range(1, len(found)):
        if found[at] in ("and", "or", "&") or found[at - 1].endswith("'s"):
            return parse_name(())  # It names several people, or somebody's relative.
        # "Joan of Arc" and "Maria dos Santos" are whole names.
        is_rest = "".join(found[at:]).islower() or (found[at] == "of" and at > 1)
        if is_rest and found[at - 1].istitle() and parse_name(found[:at]).words:
            return parse_name(found[:at])
    return parse_name(found)


def _things(rows: list[_Row]) -> Meanings:
    """A name is the same with or without "Ltd", and a short form goes to its only long form."""
    bare_of: dict[tuple[str | None, str], tuple[str | None, ...]] = {}
    long_forms: dict[Hashable, set[Hashable]] = defaultdict(set)
    for kind, written in dict.fromkeys((row.kind, one) for row in rows for one in row.proper_names):
        name = tuple(word.lower().replace(".", "") or word for word in _words(written))
        bare = without_company_suffix(name)
        own = bare_of[kind, written] = (kind if len(bare) == 1 else None, *bare)
        if len(bare) > 1:
            long_forms[acronym_of(bare).upper()].add(own)
        if bare != name:
            long_forms[kind, bare[0]].add(own)
    meant: Meanings = {}
    for (kind, written), own in bare_of.items():
        letters = "".join(_words(written)).replace(".", "")
        found = long_forms.get(letters if letters.isupper() else own) or {own}
        if own in found or len(found) == 1:
            meant[kind, written] = own if own in found else next(iter(found))
    return meant


def _words(name: str) -> tuple[str, ...]:
    found = tuple(name.replace(",", " ").replace("’", "'").split()) or (name,)
    return found[1:] if len(found) > 1 and found[0].lower() == "the" else found
