"""Named features, and running them: on many pairs at once, or on two mentions at a time."""

import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from enum import IntEnum
from inspect import Parameter, getdoc, signature
from pathlib import Path
from typing import Any, overload

import numpy as np
import pandas as pd

from corefkit.errors import CorefkitError
from corefkit.features.pairs import Pairs
from corefkit.learners.columns import Columns, Values
from corefkit.mentions.table import Mentions
from corefkit.parallel.tasks import send_to_workers
from corefkit.plugins import home_of, is_built_in

FeatureFunction = Callable[..., Any]
FeatureChoice = str | FeatureFunction | Iterable[str | FeatureFunction]

_PACKAGE = Path(__file__).parent.parent
IDENTITY = ("document", "i_start", "i_end", "i_text", "j_start", "j_end", "j_text")
"""The columns of a pair table that say which pair a row is."""


@dataclass(frozen=True)
class Feature:
    """A function of `Pairs` that gives one value a pair, or a plain function of two mentions."""

    name: str
    group: str
    description: str
    function: FeatureFunction
    one_at_a_time: bool = False

    def values(self, pairs: Pairs) -> Values:
        try:
            function = self.function
            values = _call_on_each(function, pairs) if self.one_at_a_time else function(pairs)
        except Exception as error:
            raise CorefkitError(
                f"{_place_of(error)}The feature {self.name} failed on {pairs.document.name} with "
                f"{type(error).__name__}: {error}"
            ) from error
        if isinstance(values, pd.Series):
            values = values.array
        if not isinstance(values, pd.Categorical):
            try:
                values = np.asarray(values)
            except ValueError:  # A ragged list, which the checks below can name.
                values = np.fromiter(values, dtype=object)
        if values.shape != (len(pairs),):
            raise CorefkitError(
                f"The feature {self.name} gave values of shape {values.shape} for {len(pairs)} "
                "pairs. It must give one value a pair."
            )
        if isinstance(values, np.ndarray) and values.dtype.kind not in "biuf":
            if not len(values):
                return np.empty(0, dtype=bool)
            raise CorefkitError(
                f"The feature {self.name} gave values of type {values.dtype}. It must give "
                "booleans, numbers or a pandas Categorical."
            )
        return values


FEATURES: dict[str, Feature] = {}
send_to_workers(__name__, "FEATURES", "function")
BUILT_IN: dict[str, Feature] = {}
"""These stay here even where a user's feature takes the name of one in `FEATURES`."""
SETS: dict[str, tuple[str, ...]] = {}


@overload
def feature(function: FeatureFunction, /) -> FeatureFunction: ...
@overload
def feature(*, group: str = ...) -> Callable[[FeatureFunction], FeatureFunction]: ...
def feature(function: FeatureFunction | None = None, /, *, group: str = "custom") -> Any:
    """Register a function under its own name. Its docstring is its description."""

    def register(function: FeatureFunction) -> FeatureFunction:
        described = _describe(function, group)
        FEATURES[described.name] = described
        if is_built_in(function):
            BUILT_IN[described.name] = described
        return function

    if function is not None and not callable(function):
        raise CorefkitError(f"Give the group by keyword: @feature(group={function!r}).")
    return register(function) if function else register


def named_set(name: str, functions: Iterable[FeatureFunction | str]) -> tuple[str, ...]:
    SETS[name] = tuple(item if isinstance(item, str) else item.__name__ for item in functions)
    return SETS[name]


def choose(features: FeatureChoice, without: FeatureChoice = ()) -> list[Feature]:
    """Features from functions, and from names of features, sets or groups, with commas between."""
    left_out = {found.name for found in _expand(without)}
    chosen = {found.name: found for found in _expand(features) if found.name not in left_out}
    if not chosen:
        raise CorefkitError("No features are left. Choose at least one.")
    return list(chosen.values())


def compute(features: Iterable[Feature], pairs: Pairs) -> Columns:
    return {feature.name: feature.values(pairs) for feature in features}


def is_reserved(name: str) -> bool:
    """Whether release 1 had this feature. Any other name may belong to a user's feature."""
    in_a_set = any(name in SETS.get(listed, ()) for listed in ("soon", "ng-cardie", "entity"))
    return in_a_set or name in ("genre", "sieve_pass", "same_topic")


def _place_of(error: Exception) -> str:
    """`PATH:LINE: ` of the feature's own statement that failed."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    frames = [one for one in frames if _PACKAGE not in Path(one.filename).parents] or frames
    return f"{frames[0].filename}:{frames[0].lineno}: " if frames else ""


def _expand(choice: FeatureChoice) -> list[Feature]:
    found: list[Feature] = []
    is_many = isinstance(choice, Iterable) and not isinstance(choice, str)
    items: Any = choice if is_many else [choice]
    for item in items:
        if isinstance(item, str):
            for name in item.replace(",", " ").split():
                found += _named(name)
        else:
            name = getattr(item, "__name__", "")
            known = (FEATURES.get(name), BUILT_IN.get(name))
            same = [one for one in known if one and one.function is item]
            found.append(same[0] if same else _describe(item, "custom"))
    return found


def _named(name: str) -> list[Feature]:
    if name in FEATURES:
        return [FEATURES[name]]
    if name.lower() in SETS:
        return [BUILT_IN.get(member) or FEATURES[member] for member in SETS[name.lower()]]
    if group := [found for found in FEATURES.values() if found.group == name]:
        return group
    close = get_close_matches(name, [*FEATURES, *SETS], n=1)
    raise CorefkitError(
        f"There is no feature, set or group named {name}. "
        + (f"Did you mean {close[0]}? " if close else "")
        + "`corefkit features` lists them, and --plugin loads a module of your own."
    )


def _describe(function: FeatureFunction, group: str) -> Feature:
    name = getattr(function, "__name__", "")
    if not (callable(function) and name.isidentifier()):
        raise CorefkitError(
            f"{function!r} cannot be a feature, since tables and models know features by name. "
            "Give a function that is written with def, or a feature's name."
        )
    if name in (*IDENTITY, "label", *SETS):
        raise CorefkitError(f"The name {name} is taken. Give the feature another.")
    # Taking another module's name would silently change what stored models compute.
    known = FEATURES.get(name)
    may_hide = known is BUILT_IN.get(name) and not (is_reserved(name) or is_built_in(function))
    if known and home_of(known.function) != home_of(function) and not may_hide:
        raise CorefkitError(
            f"The name {name} is taken by a feature of {known.function.__module__}. Give yours "
            "another."
        )
    description = " ".join((getdoc(function) or "").partition("\n\n")[0].split())
    return Feature(name, group, description, function, _takes_two_mentions(function))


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


def _takes_two_mentions(function: Callable[..., Any]) -> bool:
    """Whether it has two required arguments, where a feature of many pairs has one."""
    positional = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
    # A decorator may supply the second argument, so the outermost signature is what counts.
    arguments = signature(function, follow_wrapped=False).parameters.values()
    return sum(one.kind in positional and one.default is one.empty for one in arguments) == 2


def _call_on_each(function: Callable[..., Any], pairs: Pairs) -> Any:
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
