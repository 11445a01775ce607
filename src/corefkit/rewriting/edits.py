"""A result's entities, quotations and edits, and the caller's choice of edits. Plain data."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from operator import attrgetter
from typing import Any, NamedTuple

from corefkit.document import Mention, Span
from corefkit.errors import CorefkitError
from corefkit.reading.prose import escape

KINDS = ("pronouns", "demonstratives", "descriptions", "speakers")


@dataclass
class Entity:
    """One chain of a result."""

    name: str | None
    """What a reader would call it. None if the chain holds only pronouns."""
    aliases: list[str]
    """Its other proper names and then its descriptions, the commonest of each first."""
    mentions: list[Mention]
    pronouns: list[str]
    """Its personal pronouns in lower case, the commonest first."""
    kind: str | None = None
    """One of "person", "organisation", "place" and "other", or None if nothing shows it."""
    proper_names: dict[str, int] = field(default_factory=dict)
    """How often it goes by each of its proper names, by which other documents may know it."""

    def to_dict(self) -> dict[str, Any]:
        """Lists, strings and numbers only. A mention is `[start_char, end_char]`."""
        return {
            "name": self.name,
            "kind": self.kind,
            "aliases": self.aliases,
            "count": len(self.mentions),
            "pronouns": self.pronouns,
            "mentions": [[one.start_char, one.end_char] for one in self.mentions],
        }

    def __repr__(self) -> str:
        facts = f"aliases={self.aliases}, pronouns={self.pronouns}, {len(self.mentions)} mentions"
        return f"Entity({self.name!r}, {facts})"


@dataclass
class Quotation:
    """Something that is said, with its marks. `start` and `end` count words, as a mention's do."""

    start: int
    end: int
    text: str
    start_char: int
    end_char: int
    speaker: Entity | None
    """None where it is unsure. Someone who is mentioned only once is an entity here too."""


Names = str | Callable[[Entity], str | None]


class Edit(NamedTuple):
    """Characters of the text, and what `resolved_text` puts in their place.

    A verb that must change with its subject is an edit of its own, with the subject's
    `probability` and `source`.
    """

    start: int
    end: int
    text: str
    probability: float = 1.0
    source: Mention | None = None
    """The mention that gave the name. None for a speaker whom only the caller has named."""


@dataclass(frozen=True)
class Options:
    """The arguments of `Result.edits`, checked."""

    threshold: float | None = None
    replace: str | Iterable[str] = ("pronouns",)
    names: Names = "full"
    quotations: bool = True
    span: Span | None = None

    def __post_init__(self) -> None:
        least = self.threshold
        if least is not None and not (isinstance(least, Real) and 0 <= least <= 1):
            raise CorefkitError(f"An edit's threshold is a probability from 0 to 1, not {least!r}.")
        given = self.replace
        is_many = isinstance(given, Iterable) and not isinstance(given, str)
        kinds = tuple(given) if is_many else tuple(str(given).replace(",", " ").split())
        if unknown := [kind for kind in kinds if kind not in KINDS]:
            raise CorefkitError(f"Cannot replace {unknown[0]!r}. Choose from {', '.join(KINDS)}.")
        object.__setattr__(self, "replace", kinds)
        if not callable(self.names) and self.names not in ("full", "short"):
            raise CorefkitError(
                f'`names` is "full", "short" or a function of the entity, not {self.names!r}.'
            )
        if self.span is not None:
            edges = tuple(self.span) if isinstance(self.span, Iterable) else ()
            is_pair = len(edges) == 2 and all(isinstance(edge, Integral) for edge in edges)
            if not (is_pair and 0 <= edges[0] <= edges[1]):
                raise CorefkitError(
                    f"`span` is (start_char, end_char) with 0 <= start <= end, not {self.span!r}."
                )
            object.__setattr__(self, "span", edges)


class Wording(NamedTuple):
    """A name as it would stand inside a sentence, escaped for the text's markup."""

    full: str
    short: str
    owner: str
    """The form for a possessive: "the output" of "the output from the pump"."""
    source: Mention | None
    is_plural: bool
    has_code: bool
    """It holds code or a path, whose case must stay."""


class Site(NamedTuple):
    """A mention that a name could replace."""

    start: int
    end: int
    kind: str
    """One of `KINDS`."""
    entity: int | None
    """Its chain's number. None for a speaker's "I" that is in no chain."""
    wording: Wording
    """The entity's name, or a nearer phrase of the chain where that is much surer."""
    probability: float
    name_probability: float
    """The probability of the entity's own name, whatever the wording."""
    named_at: int
    """Where the latest mention before it starts that names the entity, or -1."""
    quoted: bool
    possessive: bool
    case: str
    """Either "upper", "capital" for the first letter alone, or the empty string."""
    before_stop: bool
    """A full stop follows, which also serves a name such as "Acme Inc."."""
    verbs: tuple[tuple[int, int, str], ...]
    """The characters and new text of each verb that changes with it."""


class Sites(NamedTuple):
    """All that rewriting needs of a document, in text order."""

    sites: Sequence[Site]
    apostrophe: str
    markup: str
    threshold: float
    """The one that applies unless the caller gives another."""

    def edits(self, entities: Sequence[Entity], options: Options) -> list[Edit]:
        least = self.threshold if options.threshold is None else options.threshold
        edits: list[Edit] = []
        named: set[int | str] = set()
        for site in self._wanted(options):
            probability = site.name_probability if callable(options.names) else site.probability
            entity = site.wording.full if site.entity is None else site.entity
            if probability < least or (options.span and entity in named):
                continue
            if name := self._name(site, entities, options.names):
                named.add(entity)
                changes = [(site.start, site.end, self._fitted(name, site)), *site.verbs]
                edits += [Edit(*change, probability, site.wording.source) for change in changes]
        return sorted(edits, key=attrgetter("start"))

    def _wanted(self, options: Options) -> Iterator[Site]:
        sites = self.sites
        if options.span:
            start, end = options.span
            first, last = (bisect_left(sites, at, key=attrgetter("start")) for at in (start, end))
            sites = [
                site
                for site in sites[first:last]
                if site.named_at < start
                and site.end <= end
                and all(start <= verb[0] and verb[1] <= end for verb in site.verbs)
            ]
        for site in sites:
            if site.kind in options.replace and (options.quotations or not site.quoted):
                yield site

    def _name(self, site: Site, entities: Sequence[Entity], names: Names) -> str | None:
        if not callable(names) or site.entity is None:
            full, short, owner, *_ = site.wording
            return short if names == "short" else owner if site.possessive else full
        name = names(entities[site.entity])
        if not isinstance(name, str | None):
            raise CorefkitError(f"The `names` function must give a string or None, not {name!r}.")
        return name and escape(name, self.markup)

    def _fitted(self, name: str, site: Site) -> str:
        """The name with the possessive ending and the capitals of what it replaces."""
        if site.possessive:
            name = possessive(name, site.wording.is_plural, self.apostrophe)
        elif site.before_stop:
            name = name.removesuffix(".") or name
        if site.case == "upper" and not site.wording.has_code and "&" not in name.replace("& ", ""):
            return name.upper()
        first_word = name.partition(" ")[0]
        # "iPhone", "eBay" and "setup.py" keep their spelling.
        is_path = site.wording.has_code and not first_word.isalpha()
        if site.case and first_word.islower() and not is_path:
            return name[0].upper() + name[1:]
        return name


def possessive(name: str, is_plural: bool, apostrophe: str) -> str:
    if name.lower().endswith(("'s", "’s")):  # "McDonald's" takes no second ending.
        return name
    return name + apostrophe + ("" if is_plural and name[-1] in "sS" else "s")


def within(edits: Sequence[Edit], span: Span) -> Sequence[Edit]:
    """Those that start in this passage."""
    first, last = (bisect_left(edits, at, key=attrgetter("start")) for at in span)
    return edits[first:last]


def apply(text: str, edits: Iterable[Edit], span: Span | None = None) -> str:
    """The text, or one passage of it, with the edits made."""
    position, end = span or (0, len(text))
    pieces = []
    for edit in edits:
        pieces += [text[position : edit.start], edit.text]
        position = edit.end
    return "".join([*pieces, text[position:end]])
