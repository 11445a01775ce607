"""Features written as plain functions of two mentions, which are called once a pair."""

from collections.abc import Callable
from enum import IntEnum
from inspect import Parameter, signature
from typing import Any

import numpy as np
import pandas as pd

from corefkit.features.pairs import Pairs
from corefkit.mentions.table import Mentions


class MentionRow:
    """One mention. Its attributes are the mention table's columns, `words` and `document`."""

    def __init__(self, mentions: Mentions, row: int) -> None:
        self._mentions, self.row, self.document = mentions, row, mentions.tokens
        self.words = mentions.tokens.words[slice(*mentions.spans[row])]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._mentions, name)[self.row]
        if (spec := self._mentions.columns.get(name)) and issubclass(spec.dtype, IntEnum):
            value = spec.dtype(value)
        elif isinstance(value, np.generic):
            value = value.item()
        self.__dict__[name] = value
        return value

    def __repr__(self) -> str:
        return f"<MentionRow {self.text!r}>"


def takes_two_mentions(function: Callable[..., Any]) -> bool:
    """Whether it has two required arguments, where a feature of many pairs has one."""
    positional = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    # A decorator may supply the second argument, so the outermost signature is what counts.
    arguments = signature(function, follow_wrapped=False).parameters.values()
    return sum(one.kind in positional and one.default is one.empty for one in arguments) == 2


def call_on_each(function: Callable[..., Any], pairs: Pairs) -> Any:
    """The function's value for each pair. Strings become categories, and None is missing."""
    rows = pairs.mentions.once(_rows)
    values = [
        function(rows[i], rows[j])
        for i, j in zip(pairs.i.row.tolist(), pairs.j.row.tolist(), strict=True)
    ]
    if any(isinstance(value, str) for value in values):
        return pd.Categorical(values)
    return [np.nan if value is None else value for value in values]


def _rows(mentions: Mentions) -> list[MentionRow]:
    return [MentionRow(mentions, row) for row in range(len(mentions))]
