"""The mention table: linguistic facts, worked out once a mention and only when asked for."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from corefkit.document import Span
from corefkit.errors import CorefkitError
from corefkit.mentions.language import Language, language_for
from corefkit.parallel.tasks import send_to_workers
from corefkit.plugins import home_of
from corefkit.syntax.tokens import Tokens

if TYPE_CHECKING:
    import pandas as pd

ColumnFunction = Callable[["Mentions"], Any]


@dataclass(frozen=True)
class Column:
    compute: ColumnFunction
    dtype: type


class Columns(dict[str, Column]):
    """Columns by name. Each language has its own."""

    def add(self, dtype: type) -> Callable[[ColumnFunction], ColumnFunction]:
        def register(compute: ColumnFunction) -> ColumnFunction:
            self[compute.__name__] = Column(compute, dtype)
            return compute

        return register


COLUMNS = Columns()
"""The columns that every language has: the plainest, a model's estimates, and the user's own."""
_NOT_COLUMNS = ("start", "end", "head", "tokens", "found", "row", "codes", "words", "document")
send_to_workers(__name__, "COLUMNS", "compute")


def column(dtype: type) -> Callable[[ColumnFunction], ColumnFunction]:
    """Register a function of `Mentions` that gives one value a mention, under its own name.

    `dtype` is `bool`, `int`, `float`, `str`, a NumPy type, or an IntEnum, which is kept as codes.
    """
    if not isinstance(dtype, type):
        raise CorefkitError("Give the type of the column's values, as in @column(bool).")

    def register(compute: ColumnFunction) -> ColumnFunction:
        name = compute.__name__
        known = COLUMNS.get(name) or language_for().columns.get(name)
        # Replacing another module's column would change what stored models compute.
        taken = known and home_of(known.compute) != home_of(compute)
        if taken or name in _NOT_COLUMNS or hasattr(Mentions, name):
            raise CorefkitError(f"The name {name} is taken. Give your column another.")
        return COLUMNS.add(dtype)(compute)

    return register


class Found(NamedTuple):
    start: int
    end: int
    head: int


def with_heads(tokens: Tokens, spans: Iterable[Span]) -> list[Found]:
    return [Found(start, end, tokens.head_of(start, end)) for start, end in set(spans)]


class Mentions:
    """One document's mentions in text order, outer ones first. Each column is an array attribute.

    `start`, `end` and `head` are word positions. The other columns are those in `columns`.
    """

    def __init__(self, tokens: Tokens, found: Iterable[Found]) -> None:
        self.tokens = tokens
        self.found = sorted(found, key=lambda mention: (mention.start, -mention.end))
        self.start, self.end, self.head = np.array(self.found, dtype=np.int32).reshape(-1, 3).T
        self._shared: dict[Callable[..., Any], Any] = {}

    def __len__(self) -> int:
        return len(self.found)

    @property
    def language(self) -> Language:
        return language_for(self.tokens.language)

    @property
    def columns(self) -> dict[str, Column]:
        return {**COLUMNS, **self.language.columns}

    def __getattr__(self, name: str) -> np.ndarray:
        if name.startswith("__") or "tokens" not in vars(self):  # As while it is being copied.
            raise AttributeError(name)
        if (spec := self.language.columns.get(name) or COLUMNS.get(name)) is None:
            raise AttributeError(
                f"mentions have no column {name!r}. They have start, end, head, "
                + ", ".join(self.columns)
            )
        dtype = spec.dtype
        stored = np.int8 if issubclass(dtype, IntEnum) else object if dtype is str else dtype
        computed = spec.compute(self)
        values = np.asarray(computed, dtype=stored)
        if dtype in (bool, int) and values is not computed and not np.array_equal(values, computed):
            raise CorefkitError(
                f"The column {name} gave values that are not of its type, {dtype.__name__}. "
                "Change the values, or the type in @column."
            )
        if values.shape[:1] != (len(self),):
            raise CorefkitError(
                f"The column {name} gave values of shape {values.shape} for {len(self)} mentions. "
                "It must give one value a mention."
            )
        self.__dict__[name] = values
        return values

    def with_columns(self, **columns: np.ndarray) -> "Mentions":
        """A copy in which a model's estimates stand in for these columns' defaults."""
        table = object.__new__(type(self))  # `copy` takes several times as long.
        table.__dict__.update(vars(self) | columns, _shared=dict(self._shared))
        return table

    def once(self, compute: Callable[["Mentions"], Any]) -> Any:
        """Work that several columns or features share, such as a search, done on first use."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]

    @cached_property
    def spans(self) -> list[Span]:
        return [(start, end) for start, end, _ in self.found]

    @cached_property
    def heads(self) -> list[int]:
        """`head` as a list, which loops read faster."""
        return [head for _, _, head in self.found]

    @cached_property
    def row_of_span(self) -> dict[Span, int]:
        return {span: row for row, span in enumerate(self.spans)}

    @cached_property
    def row_of_head(self) -> dict[int, int]:
        """The mention that each word heads. Of "Ada and Bo" and "Ada", it is the shorter."""
        return {head: row for row, head in enumerate(self.heads)}

    @cached_property
    def rows_of_words(self) -> np.ndarray:
        """`row_of_head` as an array, with -1 for any other word and for the position -1."""
        rows = np.full(len(self.tokens) + 1, -1)
        rows[self.head] = np.arange(len(self))
        return rows

    def to_frame(self) -> "pd.DataFrame":
        """Every column that holds one value a mention, with codes spelled out."""
        import pandas as pd

        table: dict[str, Any] = {"start": self.start, "end": self.end, "head": self.head}
        for name, spec in self.columns.items():
            values = getattr(self, name)
            if issubclass(spec.dtype, IntEnum):
                table[name] = pd.Categorical.from_codes(values, labels(spec.dtype))
            elif values.ndim == 1:
                table[name] = values
        return pd.DataFrame(table)


def find_mentions(tokens: Tokens, scheme: str | None = None) -> Mentions:
    """The mentions that the caller gave, or else those that the language's rules find."""
    if tokens.given_mentions is not None:
        return Mentions(tokens, with_heads(tokens, tokens.given_mentions))
    language = language_for(tokens.language)
    return Mentions(tokens, language.detect(tokens, scheme or language.schemes[0]))


def labels(categories: type[IntEnum]) -> list[str]:
    return [member.name.lower() for member in categories]


def padded(rows: list[list[int]], width: int) -> np.ndarray:
    """Short lists of positive numbers as a matrix, filled with zeros, for comparing in bulk."""
    filler = [0] * width
    return np.array([(row + filler)[:width] for row in rows], dtype=np.int32).reshape(-1, width)
