"""A language, as a record of all that the features and the linker need to be told about it."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from corefkit.document import Span
from corefkit.errors import CorefkitError
from corefkit.mentions.arcs import Arc
from corefkit.syntax.tokens import Tokens

if TYPE_CHECKING:
    from corefkit.mentions.table import Column, Found, Mentions

PACKAGES = {"en": "corefkit.english"}
"""For a language with rules of its own, the package that has its record as `LANGUAGE`."""

Values = frozenset[Hashable]
Mark = tuple[int, int, Values]
"""A row, the number of a question within its constraint, and the values that the row may take."""


class Constraint(NamedTuple):
    """Two entities cannot be one if their marks have no value in common on some question."""

    name: str
    marks: Callable[["Mentions"], Iterable[Mark]]
    refusal: str
    """Says why two mentions cannot corefer, with a place for each one's text."""


@dataclass(frozen=True)
class Language:
    """The fields after `columns` are for the entity linker, and a language may do without them."""

    schemes: tuple[str, ...]
    """The conventions for mentions' boundaries that `detect` knows. The first is the default."""
    detect: Callable[[Tokens, str], list["Found"]]
    columns: Mapping[str, "Column"]

    required_mentions: Callable[[Tokens], list["Found"]] = lambda tokens: []
    """The mentions that its links need, whether or not a model finds them."""
    speaker_links: Callable[["Mentions"], Iterable[Arc]] = lambda mentions: ()
    name_links: Callable[["Mentions"], Iterable[Arc]] = lambda mentions: ()
    name_choices: Callable[["Mentions"], Iterable[list[Arc]]] = lambda mentions: ()
    """For each name that several people share, a link to each of them, the likeliest first."""
    speech_links: Callable[["Mentions", Sequence[int]], Iterable[Arc]] = lambda mentions, entity: ()
    """The links that follow from who speaks each quotation, given each row's entity so far."""
    people: Callable[["Mentions"], Mapping[int, Sequence[Hashable]]] = lambda mentions: {}
    """For each row that is a person's name, the people whom it may mean."""
    name_span: Callable[[Tokens, int, int, int], Span] = lambda _, start, end, head: (start, end)
    """The name within a mention, given the mention's start, end and head."""
    constraints: tuple[Constraint, ...] = ()


@cache
def language_for(code: str = "en") -> Language:
    """A language's own record, or else the one that needs only Universal Dependencies."""
    if not re.fullmatch("[a-z]{2,3}", str(code)):
        raise CorefkitError(f"Unknown language {code!r}. Give its ISO 639 code, such as nb or es.")
    return import_module(PACKAGES.get(code, "corefkit.universal")).LANGUAGE
